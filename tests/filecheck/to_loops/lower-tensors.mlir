// RUN: hfusion-opt %s --split-input-file -p hfusion-lower-tensors | filecheck %s

// An interleave loops over pairs. The flip is fused, and swaps the channels.
// CHECK-LABEL: @flip_of_interleave
// CHECK-SAME:  %result: memref<8xf32> {hfusion.result = 0 : i64}
// CHECK-NOT:   memref.alloc
// CHECK:       scf.for %i = %c0 to %c4 step %c1
// CHECK-NEXT:    %[[FROM:.*]] = arith.subi %c3, %i
// CHECK-NEXT:    %[[B:.*]] = memref.load %b[%[[FROM]]]
// CHECK-NEXT:    %[[EVEN:.*]] = arith.muli %i, %c2
// CHECK-NEXT:    %[[A:.*]] = memref.load %a[%[[FROM]]]
// CHECK-NEXT:    %[[ODD:.*]] = arith.addi
// CHECK-NEXT:    memref.store %[[B]], %result[%[[EVEN]]]
// CHECK-NEXT:    memref.store %[[A]], %result[%[[ODD]]]
// CHECK-NOT:   scf.for
func.func @flip_of_interleave(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<8xf32> {
  %0 = hfusion.interleave %a, %b : tensor<4xf32>, tensor<4xf32> -> tensor<8xf32>
  %1 = hfusion.flip %0 : tensor<8xf32> flip_axis = 0 -> tensor<8xf32>
  return %1 : tensor<8xf32>
}

// -----

// A concat cuts the domain, and needs no branch.
// CHECK-LABEL: @concat
// CHECK:       scf.for %{{.*}} = %c0 to %c10
// CHECK-NEXT:    memref.load %a
// CHECK-NOT:   scf.if
// CHECK:       scf.for %{{.*}} = %c0 to %c30
// CHECK-NEXT:    memref.load %b
func.func @concat(%a: tensor<10xi8>, %b: tensor<30xi8>) -> tensor<40xi8> {
  %0 = tensor.concat dim(0) %a, %b : (tensor<10xi8>, tensor<30xi8>) -> tensor<40xi8>
  return %0 : tensor<40xi8>
}

// -----

// A gather reads at a clamped index, and selects.
// CHECK-LABEL: @gather
// CHECK:       %[[HIT:.*]] = arith.cmpi ult, %[[K:.*]], %c20
// CHECK-NEXT:  %[[SAFE:.*]] = arith.minui %[[K]], %c19
// CHECK-NEXT:  %[[FOUND:.*]] = memref.load %source[%[[SAFE]]]
// CHECK-NEXT:  %[[MISS:.*]] = memref.load %init[%i]
// CHECK-NEXT:  arith.select %[[HIT]], %[[FOUND]], %[[MISS]]
func.func @gather(%source: tensor<20xf32>, %index: tensor<5xi32>, %init: tensor<5xf32>) -> tensor<5xf32> {
  %0 = hfusion.gather ins(%source, %index : tensor<20xf32>, tensor<5xi32>) outs(%init : tensor<5xf32>) axis = 0 -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// -----

// The caller learns the size of a dynamic result from a function of the arguments.
// CHECK-LABEL: func.func @doubled(
// CHECK-SAME:  hfusion.sizes = @doubled_sizes
// CHECK:       func.func @doubled_sizes(%{{.*}}: memref<?xf16>) -> index
// CHECK:         memref.dim
// CHECK:         arith.muli
func.func @doubled(%a: tensor<?xf16>) -> tensor<?xf16> {
  %0 = hfusion.interleave %a, %a : tensor<?xf16>, tensor<?xf16> -> tensor<?xf16>
  return %0 : tensor<?xf16>
}

// -----

// A flip in place would read what it has written, so it goes by way of a buffer.
// CHECK-LABEL: @in_place
// CHECK:       %buffer = memref.alloc() : memref<16xf32>
// CHECK:       memref.store %{{.*}}, %buffer[
// CHECK:       memref.store %{{.*}}, %x[
func.func @in_place(%x: memref<16xf32>) {
  %0 = bufferization.to_tensor %x restrict : memref<16xf32>
  %1 = hfusion.flip %0 : tensor<16xf32> flip_axis = 0 -> tensor<16xf32>
  bufferization.materialize_in_destination %1 in writable %x : (tensor<16xf32>, memref<16xf32>) -> ()
  return
}
