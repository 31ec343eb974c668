// Rule broken: Dims that a broadcast keeps must keep their size.
// The vendor verifier rejects this.
func.func @main(%arg0: tensor<5xf32>, %arg1: tensor<3x4xf32>) -> tensor<3x4xf32> {
  // error: 'linalg.broadcast' op the input must have shape [4] (the output's without dims [0]), but has [5]
  %0 = linalg.broadcast ins(%arg0 : tensor<5xf32>) outs(%arg1 : tensor<3x4xf32>) dimensions = [0]
  return %0 : tensor<3x4xf32>
}
