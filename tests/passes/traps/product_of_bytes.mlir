// Bytes are multiplied in 16 bits, so their product needs lanes of that width.
func.func @main(%x: tensor<3x200xi8>) -> tensor<200xi8> {
  %one = arith.constant dense<1> : tensor<200xi8>
  %r = linalg.reduce { arith.muli } ins(%x : tensor<3x200xi8>) outs(%one : tensor<200xi8>) dimensions = [0]
  return %r : tensor<200xi8>
}
