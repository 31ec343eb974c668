// Rule broken: The inputs of interleave must have the same element type.
// The vendor verifier accepts this.
func.func @main(%arg0: tensor<4xf32>, %arg1: tensor<4xf16>) -> tensor<8xf32> {
  // error: 'hfusion.interleave' op the second input must have the element type of the first, f32, but has f16
  %0 = hfusion.interleave %arg0, %arg1 : tensor<4xf32>, tensor<4xf16> -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
