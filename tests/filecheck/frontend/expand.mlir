// RUN: hfusion-opt %s -p hfusion-expand-ops | filecheck %s

// CHECK-LABEL: @parallel
// CHECK:       %[[SUM:.*]] = scf.for %[[I:.*]] = %a to %b step %c iter_args(%[[SO_FAR:.*]] = %zero)
// CHECK-NEXT:    %v = memref.load %x[%[[I]]]
// CHECK-NEXT:    %s = arith.addf %[[SO_FAR]], %v
// CHECK-NEXT:    scf.yield %s
// CHECK:       return %[[SUM]]
func.func @parallel(%x: memref<8xf32>, %zero: f32, %a: index, %b: index, %c: index) -> f32 {
  %r = scf.parallel (%i) = (%a) to (%b) step (%c) init (%zero) -> f32 {
    %v = memref.load %x[%i] : memref<8xf32>
    gpu.barrier
    scf.reduce(%v : f32) {
    ^bb0(%p: f32, %q: f32):
      %s = arith.addf %p, %q : f32
      scf.reduce.return %s : f32
    }
  }
  return %r : f32
}

// A shared output is read as it was at the start, and written as the loop carries it.
// CHECK-LABEL: @forall
// CHECK:       scf.for %[[I:.*]] = {{.*}} iter_args(%[[OUT:.*]] = %x)
// CHECK-NEXT:    %part = tensor.extract_slice %x[0]
// CHECK-NEXT:    tensor.insert_slice %part into %[[OUT]][%[[I]]]
func.func @forall(%x: tensor<8xf32>) -> tensor<8xf32> {
  %r = scf.forall (%i) = (2) to (8) step (2) shared_outs(%out = %x) -> (tensor<8xf32>) {
    %part = tensor.extract_slice %out[0] [2] [1] : tensor<8xf32> to tensor<2xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @transpose
// CHECK-NEXT:  memref.reinterpret_cast %x to offset: [0], sizes: [4, 2], strides: [1, 4]
func.func @transpose(%x: memref<2x4xf32>) {
  %r = memref.transpose %x (i, j) -> (j, i) : memref<2x4xf32> to memref<4x2xf32, strided<[1, 4]>>
  return
}
