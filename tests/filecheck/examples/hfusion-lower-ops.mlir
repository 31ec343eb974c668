// RUN: hfusion-opt %s -p 'hfusion-lower-ops{ops=flip}' | filecheck %s

// CHECK: scf.for
// CHECK: %flipped = bufferization.to_tensor
// CHECK: math.exp %flipped
func.func @f(%x: tensor<64xf32>) -> tensor<64xf32> {
  %flipped = hfusion.flip %x : tensor<64xf32> flip_axis = 0 -> tensor<64xf32>
  %r = math.exp %flipped : tensor<64xf32>
  return %r : tensor<64xf32>
}
