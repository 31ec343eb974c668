// Rule broken: Index and init must have the same shape.
// The vendor verifier rejects this.
func.func @main(%arg0: tensor<4x8xf32>, %arg1: tensor<4x2xi32>, %arg2: tensor<4x3xf32>) -> tensor<4x3xf32> {
  // error: 'hfusion.gather' op init must have shape [4, 2] (that of the index), but has [4, 3]
  %0 = hfusion.gather ins(%arg0, %arg1 : tensor<4x8xf32>, tensor<4x2xi32>) outs(%arg2 : tensor<4x3xf32>) axis = 1 -> tensor<4x3xf32>
  return %0 : tensor<4x3xf32>
}
