// A sum of f32 data in an f64 accumulator.
func.func @f(%x: tensor<4x100xf32>) -> tensor<4xf32> {
  %w = arith.extf %x : tensor<4x100xf32> to tensor<4x100xf64>
  %z = arith.constant dense<0.0> : tensor<4xf64>
  %r = linalg.reduce ins(%w : tensor<4x100xf64>) outs(%z : tensor<4xf64>) dimensions = [1] (%a: f64, %b: f64) {
    %s = arith.addf %a, %b : f64
    linalg.yield %s : f64
  }
  %n = arith.truncf %r : tensor<4xf64> to tensor<4xf32>
  return %n : tensor<4xf32>
}
