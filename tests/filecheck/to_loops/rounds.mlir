// RUN: hfusion-opt %s --split-input-file -p hfusion-lower-tensors | filecheck %s

// Each element takes in the one 1, then 2, places back. A select leaves the first ones as they are.
// In so short a scan, one nest does both rounds.
// CHECK-LABEL: @scan
// CHECK:       memref.store %{{.*}}, %[[FIRST:buffer[_0-9]*]][
// CHECK:       scf.for
// CHECK:         %[[EARLIER:.*]] = memref.load %[[FIRST]][
// CHECK:         %[[OWN:.*]] = memref.load %[[FIRST]][
// CHECK-NEXT:    %[[BOTH:.*]] = arith.addi %[[EARLIER]], %[[OWN]]
// CHECK-NEXT:    arith.select %{{.*}}, %[[BOTH]], %[[OWN]]
// CHECK-NOT:   scf.for
// CHECK:         arith.select
// CHECK-NOT:   scf.for
// CHECK:         arith.select
// CHECK-NEXT:    memref.store %{{.*}}, %result
// CHECK-NOT:   scf.for
func.func @scan(%x: tensor<4xi32>) -> tensor<4xi32> {
  %0 = hfusion.cumsum %x : tensor<4xi32> cum_dims = [0] reverse = false -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// -----

// Eight terms, with the initial value first, become 4, 2 and 1. Each pair keeps its order.
// CHECK-LABEL: @tree
// CHECK:       %[[FOUR:.*]] = memref.alloc() : memref<4xi32>
// CHECK:       %[[TWO:.*]] = memref.alloc() : memref<2xi32>
// CHECK:       %[[X:.*]] = memref.load %x[%c0]
// CHECK:       %[[FIRST:.*]] = memref.load %first[]
// CHECK-NEXT:  arith.select %{{.*}}, %[[X]], %[[FIRST]]
// CHECK:       scf.for %{{.*}} = %c0 to %c3
// CHECK:         memref.store %{{.*}}, %[[FOUR]][
// CHECK:       scf.for %{{.*}} = %c0 to %c2
// CHECK:         memref.store %{{.*}}, %[[TWO]][
// CHECK:       %[[LATER:.*]] = memref.load %[[TWO]][%c1]
// CHECK:       %[[EARLIER:.*]] = memref.load %[[TWO]][%c0]
// CHECK-NEXT:  arith.select %{{.*}}, %[[LATER]], %[[EARLIER]]
func.func @tree(%x: tensor<7xi32>, %first: tensor<i32>) -> tensor<i32> {
  %0 = linalg.reduce ins(%x : tensor<7xi32>) outs(%first : tensor<i32>) dimensions = [0] {hfusion.associative}
    (%later: i32, %earlier: i32) {
      %zero = arith.constant 0 : i32
      %is_set = arith.cmpi ne, %later, %zero : i32
      %last = arith.select %is_set, %later, %earlier : i32
      linalg.yield %last : i32
    }
  return %0 : tensor<i32>
}

// -----

// The 10 rounds of a sort of 16 are 5 iterations, each to another buffer and back.
// CHECK-LABEL: @sort
// CHECK:       memref.store %{{.*}}, %[[HELD:buffer[_0-9]*]][
// CHECK:       scf.for %{{.*}} = %c0 to %c5 step %c1 iter_args
// CHECK-NEXT:    scf.for %{{.*}} = %c0 to %c16
// CHECK:           arith.xori
// CHECK:           arith.minsi
// CHECK-NEXT:      arith.maxsi
// CHECK-NEXT:      arith.select
// CHECK:         scf.for %{{.*}} = %c0 to %c16
// CHECK:           memref.store %{{.*}}, %[[HELD]][
// CHECK:         scf.yield
func.func @sort(%x: tensor<16x8xi32>) -> tensor<16x8xi32> {
  %0 = hfusion.sort ins(%x : tensor<16x8xi32>) descending = false sort_axis = 0 -> tensor<16x8xi32>
  return %0 : tensor<16x8xi32>
}

// -----

// One short row: count the keys below each, then take the greatest whose count fits the place.
// CHECK-LABEL: @ranks
// CHECK:       arith.cmpi slt
// CHECK:       arith.addi
// CHECK:       arith.cmpi sle
// CHECK:       arith.maxsi
// CHECK-NOT:   iter_args
func.func @ranks(%x: tensor<16xi32>) -> tensor<16xi32> {
  %0 = hfusion.sort ins(%x : tensor<16xi32>) descending = false sort_axis = 0 -> tensor<16xi32>
  return %0 : tensor<16xi32>
}

// -----

// A factor is computed once, and not for each product.
// CHECK-LABEL: @matmul
// CHECK:       math.exp
// CHECK-NEXT:  memref.store %{{.*}}, %[[FACTOR:buffer[_0-9]*]][
// CHECK:       scf.for %k = %c0 to %c3
// CHECK-NEXT:    memref.load %[[FACTOR]][%{{.*}}, %k]
// CHECK-NEXT:    memref.load %b[%k,
// CHECK-NEXT:    arith.mulf
// CHECK-NEXT:    memref.load
// CHECK-NEXT:    arith.addf
func.func @matmul(%a: tensor<2x3xf32>, %b: tensor<3x5xf32>, %c: tensor<2x5xf32>) -> tensor<2x5xf32> {
  %e = math.exp %a : tensor<2x3xf32>
  %0 = linalg.matmul ins(%e, %b : tensor<2x3xf32>, tensor<3x5xf32>) outs(%c : tensor<2x5xf32>) -> tensor<2x5xf32>
  return %0 : tensor<2x5xf32>
}
