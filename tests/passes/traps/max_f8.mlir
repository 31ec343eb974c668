// A reduction whose op has no vector instruction.
func.func @f(%x: tensor<64xf8E5M2>, %z: tensor<f8E5M2>) -> tensor<f8E5M2> {
  %r = linalg.reduce ins(%x : tensor<64xf8E5M2>) outs(%z : tensor<f8E5M2>) dimensions = [0] (%a: f8E5M2, %b: f8E5M2) {
    %s = arith.maximumf %a, %b : f8E5M2
    linalg.yield %s : f8E5M2
  }
  return %r : tensor<f8E5M2>
}
