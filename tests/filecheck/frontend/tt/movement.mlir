// RUN: hfusion-opt %s -p convert-triton-to-hfusion | filecheck %s

// A kernel on whole tensors gets no launcher's arguments.
// CHECK-LABEL: func.func public @ranges(%x: i32) -> (tensor<4x8xi32>, tensor<4xi32>, i32) {
// CHECK:       %[[START:.*]] = arith.constant 3 : index
// CHECK-NEXT:  %range = hfusion.arange offset[%[[START]]]
// CHECK-NOT:   tensor.expand_shape
// CHECK:       %rows = linalg.broadcast ins(%range : tensor<8xi32>) outs({{.*}} : tensor<4x8xi32>) dimensions = [0]
// CHECK:       %splat = linalg.fill ins(%x : i32) outs({{.*}} : tensor<4xi32>)
// CHECK:       %only = tensor.extract %one[
tt.func public @ranges(%x: i32) -> (tensor<4x8xi32>, tensor<4xi32>, i32) {
  %range = tt.make_range {end = 11 : i32, start = 3 : i32} : tensor<8xi32>
  %row = tt.expand_dims %range {axis = 0 : i32} : tensor<8xi32> -> tensor<1x8xi32>
  %rows = tt.broadcast %row : tensor<1x8xi32> -> tensor<4x8xi32>
  %splat = tt.splat %x : i32 -> tensor<4xi32>
  %one = tt.splat %x : i32 -> tensor<1x1xi32>
  %only = tt.unsplat %one : tensor<1x1xi32>
  tt.return %rows, %splat, %only : tensor<4x8xi32>, tensor<4xi32>, i32
}

// The reshapes around a join and a split cancel.
// CHECK-LABEL: @pairs
// CHECK-NEXT:  %even = hfusion.deinterleave %x channel<0> : tensor<4x16xf32> -> tensor<4x8xf32>
// CHECK-NEXT:  %odd = hfusion.deinterleave %x channel<1>
// CHECK-NEXT:  %swapped = hfusion.interleave %odd, %even : tensor<4x8xf32>, tensor<4x8xf32> -> tensor<4x16xf32>
// CHECK-NEXT:  return %swapped
tt.func public @pairs(%x: tensor<4x16xf32>) -> tensor<4x16xf32> {
  %pairs = tt.reshape %x : tensor<4x16xf32> -> tensor<4x8x2xf32>
  %even, %odd = tt.split %pairs : tensor<4x8x2xf32> -> tensor<4x8xf32>
  %joined = tt.join %odd, %even : tensor<4x8xf32> -> tensor<4x8x2xf32>
  %swapped = tt.reshape %joined : tensor<4x8x2xf32> -> tensor<4x16xf32>
  tt.return %swapped : tensor<4x16xf32>
}

// CHECK-LABEL: @moves
// CHECK:       %turned = linalg.transpose ins(%x : tensor<4x8xf32>) {{.*}} permutation = [1, 0]
// CHECK-NEXT:  %flipped = hfusion.flip %turned : tensor<8x4xf32> flip_axis = 1
// CHECK-NEXT:  %both = tensor.concat dim(0) %turned, %flipped
// CHECK:       %picked = hfusion.gather ins(%both, %index : {{.*}} axis = 0
// CHECK-NEXT:  %flat = tensor.collapse_shape %picked
tt.func public @moves(%x: tensor<4x8xf32>, %index: tensor<2x4xi32>) -> tensor<8xf32> {
  %turned = tt.trans %x {order = array<i32: 1, 0>} : tensor<4x8xf32> -> tensor<8x4xf32>
  %flipped = tt.flip %turned, -1 : tensor<8x4xf32> -> tensor<8x4xf32>
  %both = tt.cat %turned, %flipped : tensor<8x4xf32> -> tensor<16x4xf32>
  %picked = tt.gather %both[%index] {axis = 0 : i32} : (tensor<16x4xf32>, tensor<2x4xi32>) -> tensor<2x4xf32>
  %flat = tt.reshape %picked allow_reorder : tensor<2x4xf32> -> tensor<8xf32>
  tt.return %flat : tensor<8xf32>
}
