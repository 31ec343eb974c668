// RUN: hfusion-opt %s -p hfusion-lower-tensors | filecheck %s

// CHECK-NOT:  memref.alloc
// CHECK:      scf.for
// CHECK:      memref.load %x
// CHECK-NEXT: math.exp
// CHECK-NEXT: memref.store
func.func @f(%x: tensor<64xf32>) -> tensor<64xf32> {
  %flipped = hfusion.flip %x : tensor<64xf32> flip_axis = 0 -> tensor<64xf32>
  %r = math.exp %flipped : tensor<64xf32>
  return %r : tensor<64xf32>
}
