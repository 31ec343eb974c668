// Rule broken: The inputs of interleave must have the same shape.
// The vendor verifier accepts this.
func.func @main(%arg0: tensor<2x4xf32>, %arg1: tensor<3x4xf32>) -> tensor<2x8xf32> {
  // error: 'hfusion.interleave' op the second input must have shape [2, 4] (that of the first), but has [3, 4]
  %0 = hfusion.interleave %arg0, %arg1 : tensor<2x4xf32>, tensor<3x4xf32> -> tensor<2x8xf32>
  return %0 : tensor<2x8xf32>
}
