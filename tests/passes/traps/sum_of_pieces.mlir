// Pieces that add to the same totals at different addresses must not share a loop.
func.func @main(%a: tensor<4x16xi32>, %b: tensor<4x16xi32>, %c: tensor<4x16xi32>, %d: tensor<4x16xi32>) -> tensor<32xi32> {
  %top = hfusion.interleave %a, %b : tensor<4x16xi32>, tensor<4x16xi32> -> tensor<4x32xi32>
  %bottom = tensor.concat dim(1) %c, %d : (tensor<4x16xi32>, tensor<4x16xi32>) -> tensor<4x32xi32>
  %all = tensor.concat dim(0) %top, %bottom : (tensor<4x32xi32>, tensor<4x32xi32>) -> tensor<8x32xi32>
  %zero = arith.constant dense<0> : tensor<32xi32>
  %r = linalg.reduce { arith.addi } ins(%all : tensor<8x32xi32>) outs(%zero : tensor<32xi32>) dimensions = [0]
  return %r : tensor<32xi32>
}
