// Rule broken: channel<all> must have two results.
// The vendor verifier accepts this.
func.func @main(%arg0: tensor<8xf16>) -> tensor<4xf16> {
  // error: 'hfusion.deinterleave' op needs 2 results, one for each channel, but has 1
  %0 = hfusion.deinterleave %arg0 channel<all> : tensor<8xf16> -> tensor<4xf16>
  return %0 : tensor<4xf16>
}
