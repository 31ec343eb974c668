// Rule broken: A padded dim must be low + size + high.
// The vendor verifier rejects this.
func.func @main(%arg0: tensor<4xf32>) -> tensor<8xf32> {
  %v = arith.constant 0.0 : f32
  // error: 'tensor.pad' op the result must have shape [9] (low + size + high), but has [8]
  %0 = tensor.pad %arg0 low[2] high[3] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<4xf32> to tensor<8xf32>
  return %0 : tensor<8xf32>
}
