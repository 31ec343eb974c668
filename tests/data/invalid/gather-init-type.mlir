// Rule broken: Source and init must have the same element type.
// The vendor verifier rejects this.
func.func @main(%arg0: tensor<8xf16>, %arg1: tensor<3xi32>, %arg2: tensor<3xf32>) -> tensor<3xf32> {
  // error: 'hfusion.gather' op init must have the element type of the source, f16, but has f32
  %0 = hfusion.gather ins(%arg0, %arg1 : tensor<8xf16>, tensor<3xi32>) outs(%arg2 : tensor<3xf32>) axis = 0 -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
