// Rule broken: Interleave takes exactly two inputs.
// The vendor verifier rejects this.
func.func @main(%arg0: tensor<4xi32>) -> tensor<12xi32> {
  // error: 'hfusion.interleave' op needs 2 inputs, but has 3
  %0 = hfusion.interleave %arg0, %arg0, %arg0 : tensor<4xi32>, tensor<4xi32>, tensor<4xi32> -> tensor<12xi32>
  return %0 : tensor<12xi32>
}
