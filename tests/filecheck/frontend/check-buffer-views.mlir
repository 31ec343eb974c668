// RUN: hfusion-opt %s -p check-buffer-views | filecheck %s

// Both views of a masked load have a runtime size and unaligned rows, and neither is a user's.
// CHECK-LABEL: @masked_load
// CHECK:       memref.subview %tile
// CHECK:       memref.subview %alloc
func.func @masked_load(%gm: memref<?xf32>, %n: index) attributes {global_kernel = "local"} {
  %tile = memref.reinterpret_cast %gm to offset: [0], sizes: [4, 3], strides: [3, 1] : memref<?xf32> to memref<4x3xf32, strided<[3, 1]>>
  %alloc = memref.alloc() : memref<4x3xf32>
  %from = memref.subview %tile[0, 0] [%n, 3] [1, 1] : memref<4x3xf32, strided<[3, 1]>> to memref<?x3xf32, strided<[3, 1]>>
  %to = memref.subview %alloc[0, 0] [%n, 3] [1, 1] : memref<4x3xf32> to memref<?x3xf32, strided<[3, 1]>>
  memref.copy %from, %to : memref<?x3xf32, strided<[3, 1]>> to memref<?x3xf32, strided<[3, 1]>>
  return
}

// A mask inside a row, loaded through a pointer that a loop carries.
// CHECK-LABEL: @masked_row
// CHECK:       memref.subview %row
func.func @masked_row(%gm: memref<3xf32>, %n: index) attributes {global_kernel = "local"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %alloc = memref.alloc() : memref<4x3xf32>
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%pointer = %gm) -> (memref<3xf32>) {
    %row = memref.subview %alloc[%i, 0] [1, 3] [1, 1] : memref<4x3xf32> to memref<3xf32, strided<[1], offset: ?>>
    %from = memref.subview %pointer[0] [%n] [1] : memref<3xf32> to memref<?xf32, strided<[1]>>
    %to = memref.subview %row[0] [%n] [1] : memref<3xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    memref.copy %from, %to : memref<?xf32, strided<[1]>> to memref<?xf32, strided<[1], offset: ?>>
    scf.yield %pointer : memref<3xf32>
  }
  return
}

// CHECK-LABEL: @legal_and_unused
// CHECK:       %view = memref.subview %alloc[%n, 8] [4, 8] [1, 1]
func.func @legal_and_unused(%n: index) attributes {global_kernel = "local"} {
  %alloc = memref.alloc() : memref<8x16xf32>
  %view = memref.subview %alloc[%n, 8] [4, 8] [1, 1] : memref<8x16xf32> to memref<4x8xf32, strided<[16, 1], offset: ?>>
  return
}

// Ordinary MLIR may take any view.
// CHECK-LABEL: @plain
// CHECK:       %view = memref.subview %alloc[1] [99] [1]
func.func @plain() {
  %alloc = memref.alloc() : memref<100xi32>
  %view = memref.subview %alloc[1] [99] [1] : memref<100xi32> to memref<99xi32, strided<[1], offset: 1>>
  return
}
