// Rule broken: The gather axis must be below the rank.
// The vendor verifier rejects this.
func.func @main(%arg0: tensor<4x8xf32>, %arg1: tensor<4x8xi32>, %arg2: tensor<4x8xf32>) -> tensor<4x8xf32> {
  // error: 'hfusion.gather' op axis 2 names no dim of rank 2 (allowed: from 0 to 1)
  %0 = hfusion.gather ins(%arg0, %arg1 : tensor<4x8xf32>, tensor<4x8xi32>) outs(%arg2 : tensor<4x8xf32>) axis = 2 -> tensor<4x8xf32>
  return %0 : tensor<4x8xf32>
}
