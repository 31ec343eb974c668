// RUN: hfusion-opt %s -p hfusion-inline-calls | filecheck %s

// CHECK-NOT:   @reverse
// CHECK:       @twice
// CHECK-NEXT:  %[[ONCE:.*]] = hfusion.flip %x
// CHECK-NEXT:  %[[TWICE:.*]] = hfusion.flip %[[ONCE]]
// CHECK-NEXT:  return %[[TWICE]]
func.func private @reverse(%a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = hfusion.flip %a : tensor<4xf32> flip_axis = 0 -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
func.func @twice(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = func.call @reverse(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = func.call @reverse(%0) : (tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
