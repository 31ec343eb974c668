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

// CHECK-LABEL: @alloca
// CHECK-NOT:   memref.alloc
// CHECK:       %[[WHOLE:.*]] = bufferization.to_tensor %x
// CHECK-NEXT:  return %[[WHOLE]]
func.func @alloca(%x: memref<64xf32>) -> tensor<64xf32> {
  %tile = memref.alloca() : memref<64xf32>
  memref.copy %x, %tile : memref<64xf32> to memref<64xf32>
  %0 = bufferization.to_tensor %tile restrict writable : memref<64xf32>
  return %0 : tensor<64xf32>
}

// A buffer with any other use stays, and so does one whose author chose its address space.
// CHECK-LABEL: @other_uses
// CHECK:       %stored = memref.alloc
// CHECK:       %in_ub = memref.alloc
func.func @other_uses(%x: memref<64xf32>, %v: f32) -> (tensor<64xf32>, tensor<64xf32>) {
  %stored = memref.alloc() : memref<64xf32>
  memref.copy %x, %stored : memref<64xf32> to memref<64xf32>
  affine.store %v, %stored[0] : memref<64xf32>
  %0 = bufferization.to_tensor %stored restrict writable : memref<64xf32>
  %in_ub = memref.alloc() : memref<64xf32, #hivm.address_space<ub>>
  memref.copy %x, %in_ub : memref<64xf32> to memref<64xf32, #hivm.address_space<ub>>
  %1 = bufferization.to_tensor %in_ub restrict writable : memref<64xf32, #hivm.address_space<ub>>
  return %0, %1 : tensor<64xf32>, tensor<64xf32>
}

// In a Triton kernel, a copy out of a staging buffer stores the loaded tensor itself.
// CHECK-LABEL: @forwarded
// CHECK:       %[[LOADED:.*]] = bufferization.to_tensor %x
// CHECK-NEXT:  bufferization.materialize_in_destination %[[LOADED]] in writable %to
// CHECK-NEXT:  return
func.func @forwarded(%x: memref<64xf32>, %to: memref<64xf32, #hivm.address_space<ub>>) attributes {global_kernel = "local"} {
  %tile = memref.alloc() : memref<64xf32>
  memref.copy %x, %tile : memref<64xf32> to memref<64xf32>
  %from = memref.memory_space_cast %tile : memref<64xf32> to memref<64xf32, #hivm.address_space<ub>>
  hivm.hir.copy ins(%from : memref<64xf32, #hivm.address_space<ub>>) outs(%to : memref<64xf32, #hivm.address_space<ub>>)
  return
}
