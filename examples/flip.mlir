func.func @reverse(%x: tensor<128xf32>) -> tensor<128xf32> {
  %r = hfusion.flip %x : tensor<128xf32> flip_axis = 0 -> tensor<128xf32>
  return %r : tensor<128xf32>
}
