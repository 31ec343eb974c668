// Rule broken: The joined dim of a concat result must be the sum of the inputs'.
// The vendor verifier rejects this.
func.func @main(%arg0: tensor<3xi8>, %arg1: tensor<4xi8>) -> tensor<8xi8> {
  // error: 'tensor.concat' op the result must have shape [7] (joining lengths [3, 4]), but has [8]
  %0 = tensor.concat dim(0) %arg0, %arg1 : (tensor<3xi8>, tensor<4xi8>) -> tensor<8xi8>
  return %0 : tensor<8xi8>
}
