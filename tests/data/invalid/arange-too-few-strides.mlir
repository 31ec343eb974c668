// Rule broken: Arange needs one stride per dim.
// The vendor verifier rejects this.
func.func @main(%arg0: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %c1 = arith.constant 1 : index
  // error: 'hfusion.arange' op needs 2 strides, one for each dim, but has 1
  %0 = hfusion.arange strides[%c1] outs(%arg0 : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}
