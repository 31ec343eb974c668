// Short rows are joined under one guard, and copied under its opposite.
func.func @f(%a: tensor<1x4096x4xf32>, %b: tensor<1x4096x4xf32>, %d: tensor<1x4096x8xf32>, %n: index) -> tensor<1x4096x8xf32> {
  %c = tensor.concat dim(2) %a, %b : (tensor<1x4096x4xf32>, tensor<1x4096x4xf32>) -> tensor<1x4096x8xf32>
  %s = tensor.extract_slice %c[0, 0, 0] [%n, 4096, 8] [1, 1, 1] : tensor<1x4096x8xf32> to tensor<?x4096x8xf32>
  %r = tensor.insert_slice %s into %d[0, 0, 0] [%n, 4096, 8] [1, 1, 1] : tensor<?x4096x8xf32> into tensor<1x4096x8xf32>
  return %r : tensor<1x4096x8xf32>
}
