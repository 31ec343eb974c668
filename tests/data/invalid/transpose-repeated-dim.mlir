// Rule broken: A permutation must name each dim once.
// The vendor verifier rejects this.
func.func @main(%arg0: tensor<4x4xf32>, %arg1: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // error: 'linalg.transpose' op permutation [1, 1] must name each of 2 dims once
  %0 = linalg.transpose ins(%arg0 : tensor<4x4xf32>) outs(%arg1 : tensor<4x4xf32>) permutation = [1, 1]
  return %0 : tensor<4x4xf32>
}
