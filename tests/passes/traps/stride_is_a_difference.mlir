// The stride 128 - cut is positive, although its run-time term is negative.
func.func @main(%x: tensor<?xi32>, %cut: index) -> tensor<4xi32> {
  %c128 = arith.constant 128 : index
  %n = arith.subi %c128, %cut : index
  %rows = tensor.expand_shape %x [[0, 1]] output_shape [4, %n] : tensor<?xi32> into tensor<4x?xi32>
  %zero = arith.constant dense<0> : tensor<4xi32>
  %r = linalg.reduce { arith.addi } ins(%rows : tensor<4x?xi32>) outs(%zero : tensor<4xi32>) dimensions = [1]
  return %r : tensor<4xi32>
}
