// Rule broken: The flip axis must name a dim; -3 names none of two, even counted from the end.
// The vendor verifier accepts this.
func.func @main(%arg0: tensor<2x4xf32>) -> tensor<2x4xf32> {
  // error: 'hfusion.flip' op flip_axis -3 names no dim of rank 2 (allowed: from -2 to 1)
  %0 = hfusion.flip %arg0 : tensor<2x4xf32> flip_axis = -3 -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}
