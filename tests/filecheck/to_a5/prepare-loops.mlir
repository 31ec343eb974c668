// RUN: hfusion-opt %s -p a5-prepare-loops | filecheck %s

// CHECK-LABEL: @shift
// CHECK:       %buffer = memref.alloc() : memref<24xf32>
// CHECK-NEXT:  memref.copy %low, %buffer
// CHECK-NEXT:  memref.copy %buffer, %high
func.func @shift(%x: memref<32xf32>) {
  %low = memref.subview %x[0] [24] [1] : memref<32xf32> to memref<24xf32, strided<[1]>>
  %high = memref.subview %x[8] [24] [1] : memref<32xf32> to memref<24xf32, strided<[1], offset: 8>>
  memref.copy %low, %high : memref<24xf32, strided<[1]>> to memref<24xf32, strided<[1], offset: 8>>
  return
}

// CHECK-LABEL: @sum
// CHECK:       memref.store %start, %[[CELL:.*]][
// CHECK-NOT:   iter_args
// CHECK:       memref.store %next, %[[CELL]][
// CHECK:       %[[TOTAL:.*]] = memref.load %[[CELL]][
// CHECK-NEXT:  return %[[TOTAL]]
func.func @sum(%x: memref<?xi32>, %from: index, %to: index, %by: index, %start: i32) -> i32 {
  %0 = scf.for %i = %from to %to step %by iter_args(%sum = %start) -> (i32) {
    %value = memref.load %x[%i] : memref<?xi32>
    %next = arith.addi %sum, %value : i32
    scf.yield %next : i32
  }
  return %0 : i32
}
