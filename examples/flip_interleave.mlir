// Interleave two matrices along their rows, then reverse each row.
func.func @main(%a: tensor<64x500xf32>, %b: tensor<64x500xf32>) -> tensor<64x1000xf32> {
  %pairs = hfusion.interleave %a, %b : tensor<64x500xf32>, tensor<64x500xf32> -> tensor<64x1000xf32>
  %r = hfusion.flip %pairs : tensor<64x1000xf32> flip_axis = 1 -> tensor<64x1000xf32>
  return %r : tensor<64x1000xf32>
}
