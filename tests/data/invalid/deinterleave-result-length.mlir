// Rule broken: The last dim of a deinterleave result must be half the input's.
// The vendor verifier accepts this.
func.func @main(%arg0: tensor<2x8xi32>) -> tensor<2x8xi32> {
  // error: 'hfusion.deinterleave' op the result must have shape [2, 4] (the input's, with the last dim halved), but has [2, 8]
  %0 = hfusion.deinterleave %arg0 channel<0> : tensor<2x8xi32> -> tensor<2x8xi32>
  return %0 : tensor<2x8xi32>
}
