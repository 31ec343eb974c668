// A view whose stride is a quotient is made after that quotient.
func.func @f(%s: tensor<8xf32>, %d: tensor<32xf32>, %n: index, %m: index) -> tensor<32xf32> {
  %k = arith.divui %n, %m : index
  %r = tensor.insert_slice %s into %d[0] [8] [%k] : tensor<8xf32> into tensor<32xf32>
  return %r : tensor<32xf32>
}
