// Rule broken: Source and index must agree on every dim but the gather axis.
// The vendor verifier rejects this.
func.func @main(%arg0: tensor<5x8xf32>, %arg1: tensor<4x3xi32>, %arg2: tensor<4x3xf32>) -> tensor<4x3xf32> {
  // error: 'hfusion.gather' op the index must have shape [5, ?] (the source's, but for dim 1), but has [4, 3]
  %0 = hfusion.gather ins(%arg0, %arg1 : tensor<5x8xf32>, tensor<4x3xi32>) outs(%arg2 : tensor<4x3xf32>) axis = 1 -> tensor<4x3xf32>
  return %0 : tensor<4x3xf32>
}
