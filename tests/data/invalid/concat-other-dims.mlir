// Rule broken: Concat inputs must agree on every dim but the joined one.
// The vendor verifier rejects this.
func.func @main(%arg0: tensor<2x4xf32>, %arg1: tensor<3x4xf32>) -> tensor<2x8xf32> {
  // error: 'tensor.concat' op input 1 must have shape [2, ?] (the others', but for dim 1), but has [3, 4]
  %0 = tensor.concat dim(1) %arg0, %arg1 : (tensor<2x4xf32>, tensor<3x4xf32>) -> tensor<2x8xf32>
  return %0 : tensor<2x8xf32>
}
