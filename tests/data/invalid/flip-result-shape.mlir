// Rule broken: A flip result must have the input's shape.
// The vendor verifier accepts this.
func.func @main(%arg0: tensor<2x4xf32>) -> tensor<4x2xf32> {
  // error: 'hfusion.flip' op the result must have shape [2, 4] (that of the input), but has [4, 2]
  %0 = hfusion.flip %arg0 : tensor<2x4xf32> flip_axis = 1 -> tensor<4x2xf32>
  return %0 : tensor<4x2xf32>
}
