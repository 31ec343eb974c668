// Rule broken: A collapsed dim must be the product of its group.
// The vendor verifier rejects this.
func.func @main(%arg0: tensor<3x4xf32>) -> tensor<13xf32> {
  // error: 'tensor.collapse_shape' op groups [[0, 1]] of shape [3, 4] make [12], not [13]
  %0 = tensor.collapse_shape %arg0 [[0, 1]] : tensor<3x4xf32> into tensor<13xf32>
  return %0 : tensor<13xf32>
}
