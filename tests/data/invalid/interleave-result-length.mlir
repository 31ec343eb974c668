// Rule broken: The last dim of an interleave result must be twice the input's.
// The vendor verifier accepts this.
func.func @main(%arg0: tensor<2x4xf32>, %arg1: tensor<2x4xf32>) -> tensor<2x6xf32> {
  // error: 'hfusion.interleave' op the result must have shape [2, 8] (an input's, with the last dim doubled), but has [2, 6]
  %0 = hfusion.interleave %arg0, %arg1 : tensor<2x4xf32>, tensor<2x4xf32> -> tensor<2x6xf32>
  return %0 : tensor<2x6xf32>
}
