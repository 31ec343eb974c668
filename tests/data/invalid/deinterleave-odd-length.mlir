// Rule broken: The last dim of a deinterleave input must be even.
// The vendor verifier rejects this.
func.func @main(%arg0: tensor<2x7xf32>) -> tensor<2x3xf32> {
  // error: 'hfusion.deinterleave' op the last dim of the input must be even, but is 7
  %0 = hfusion.deinterleave %arg0 channel<1> : tensor<2x7xf32> -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}
