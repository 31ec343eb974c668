// RUN: hfusion-opt %s -p hfusion-promote-allocs | filecheck %s

// CHECK-LABEL: @masked_load
// CHECK-NOT:   memref.alloc
// CHECK:       %[[FILL:.*]] = linalg.fill ins(%other : f32)
// CHECK:       %[[PART:.*]] = bufferization.to_tensor %from
// CHECK-NEXT:  %[[TILE:.*]] = tensor.insert_slice %[[PART]] into %[[FILL]][0] [%n] [1]
// CHECK-NEXT:  return %[[TILE]]
func.func @masked_load(%x: memref<64xf32>, %n: index, %short: i1, %other: f32) -> tensor<64xf32> {
  %tile = memref.alloc() : memref<64xf32>
  scf.if %short {
    linalg.fill ins(%other : f32) outs(%tile : memref<64xf32>)
  }
  %from = memref.subview %x[0] [%n] [1] : memref<64xf32> to memref<?xf32, strided<[1]>>
  %to = memref.subview %tile[0] [%n] [1] : memref<64xf32> to memref<?xf32, strided<[1]>>
  memref.copy %from, %to : memref<?xf32, strided<[1]>> to memref<?xf32, strided<[1]>>
  %0 = bufferization.to_tensor %tile restrict writable : memref<64xf32>
  return %0 : tensor<64xf32>
}

// A branch that overwrites data is not taken for granted.
// CHECK-LABEL: @filled_later
// CHECK:       memref.alloc
// CHECK:       scf.if
func.func @filled_later(%x: memref<64xf32>, %clear: i1, %other: f32) -> tensor<64xf32> {
  %tile = memref.alloc() : memref<64xf32>
  memref.copy %x, %tile : memref<64xf32> to memref<64xf32>
  scf.if %clear {
    linalg.fill ins(%other : f32) outs(%tile : memref<64xf32>)
  }
  %0 = bufferization.to_tensor %tile restrict writable : memref<64xf32>
  return %0 : tensor<64xf32>
}
