// Rule broken: Gather indices must be integers.
// The vendor verifier rejects this.
func.func @main(%arg0: tensor<8xf32>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>) -> tensor<3xf32> {
  // error: 'hfusion.gather' op indices must be signless integers or index, but are f32
  %0 = hfusion.gather ins(%arg0, %arg1 : tensor<8xf32>, tensor<3xf32>) outs(%arg2 : tensor<3xf32>) axis = 0 -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
