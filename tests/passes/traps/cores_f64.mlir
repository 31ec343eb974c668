// An f64 nest is scalar, so it cannot be spread over cores.
func.func @f(%x: tensor<64xf64>) -> tensor<64xf64> {
  %r = arith.addf %x, %x : tensor<64xf64>
  return %r : tensor<64xf64>
}
