// Rule broken: A slice must lie inside its source.
// The vendor verifier accepts this.
func.func @main(%arg0: tensor<16xf32>) -> tensor<8xf32> {
  // error: 'tensor.extract_slice' op reaches index 16 of dim 0, which has size 16 (offset 9, size 8, stride 1)
  %0 = tensor.extract_slice %arg0[9] [8] [1] : tensor<16xf32> to tensor<8xf32>
  return %0 : tensor<8xf32>
}
