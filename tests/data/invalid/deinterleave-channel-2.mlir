// Rule broken: The channel must be 0, 1 or all.
// The vendor verifier accepts this.
func.func @main(%arg0: tensor<8xf16>) -> tensor<4xf16> {
  // error: 'hfusion.deinterleave' op the channel must be 0, 1 or all, but is 2
  %0 = hfusion.deinterleave %arg0 channel<2> : tensor<8xf16> -> tensor<4xf16>
  return %0 : tensor<4xf16>
}
