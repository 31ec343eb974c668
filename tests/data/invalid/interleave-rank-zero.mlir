// Rule broken: Interleave needs rank 1 or more.
// The vendor verifier crashes on this.
func.func @main(%arg0: tensor<f32>, %arg1: tensor<f32>) -> tensor<f32> {
  // error: 'hfusion.interleave' op works along the last dim, but tensor<f32> has none
  %0 = hfusion.interleave %arg0, %arg1 : tensor<f32>, tensor<f32> -> tensor<f32>
  return %0 : tensor<f32>
}
