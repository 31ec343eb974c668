// RUN: hfusion-opt %s -p convert-triton-to-hfusion | filecheck %s

// CHECK-NOT:   private
// CHECK-LABEL: @calls
// CHECK-NEXT:  %rows = hfusion.flip %x : tensor<4x8xf32> flip_axis = 0
// CHECK-NEXT:  %columns = hfusion.flip %rows : tensor<4x8xf32> flip_axis = 1
// CHECK-NEXT:  %[[INIT:.*]] = tensor.empty() : tensor<4x2xf32>
// CHECK-NEXT:  %picked = hfusion.gather ins(%columns, %index : tensor<4x8xf32>, tensor<4x2xi32>) outs(%[[INIT]] : tensor<4x2xf32>) axis = 1
// CHECK-NEXT:  %mapped = hfusion.elemwise_unary {fun = #hfusion.unary_fn<tanh>} ins(%picked :
// CHECK-NEXT:  %other = func.call @triton_flipper(%mapped)
// CHECK:       func.func private @triton_flipper
func.func private @triton_flip(tensor<4x8xf32>, i64) -> tensor<4x8xf32>
func.func private @triton_flip_0(tensor<4x8xf32>, i64) -> tensor<4x8xf32>
func.func private @triton_gather(tensor<4x8xf32>, tensor<4x2xi32>, i32) -> tensor<4x2xf32>
func.func private @__hmf_tanhf(f32) -> f32
func.func @calls(%x: tensor<4x8xf32>, %index: tensor<4x2xi32>) -> tensor<4x2xf32> {
  %first = arith.constant 0 : i64
  %last = arith.constant -1 : i64
  %one = arith.constant 1 : i32
  %rows = call @triton_flip(%x, %first) : (tensor<4x8xf32>, i64) -> tensor<4x8xf32>
  %columns = call @triton_flip_0(%rows, %last) : (tensor<4x8xf32>, i64) -> tensor<4x8xf32>
  %picked = call @triton_gather(%columns, %index, %one) : (tensor<4x8xf32>, tensor<4x2xi32>, i32) -> tensor<4x2xf32>
  %mapped = linalg.map { func.call {callee = @__hmf_tanhf} } ins(%picked : tensor<4x2xf32>) outs(%picked : tensor<4x2xf32>)
  %other = call @triton_flipper(%mapped) : (tensor<4x2xf32>) -> tensor<4x2xf32>
  return %other : tensor<4x2xf32>
}
func.func private @triton_flipper(tensor<4x2xf32>) -> tensor<4x2xf32>

// The odd half is inserted first here, and the slices drop their last dim.
// CHECK-LABEL: @split_and_join
// CHECK-NEXT:  %[[ODD:.*]] = hfusion.deinterleave %x channel<1> : tensor<4x2xi8> -> tensor<4x1xi8>
// CHECK-NEXT:  %odd = tensor.collapse_shape %[[ODD]]
// CHECK-NEXT:  %[[A:.*]] = tensor.expand_shape %y
// CHECK-NEXT:  %[[B:.*]] = tensor.expand_shape %odd
// CHECK-NEXT:  %both = hfusion.interleave %[[A]], %[[B]] : tensor<4x1xi8>, tensor<4x1xi8> -> tensor<4x2xi8>
// CHECK-NEXT:  return %both
func.func @split_and_join(%x: tensor<4x2xi8>, %y: tensor<4xi8>) -> tensor<4x2xi8> {
  %odd = tensor.extract_slice %x[0, 1] [4, 1] [1, 2] : tensor<4x2xi8> to tensor<4xi8>
  %empty = tensor.empty() : tensor<4x2xi8>
  %half = tensor.insert_slice %odd into %empty[0, 1] [4, 1] [1, 2] : tensor<4xi8> into tensor<4x2xi8>
  %both = tensor.insert_slice %y into %half[0, 0] [4, 1] [1, 2] : tensor<4xi8> into tensor<4x2xi8>
  return %both : tensor<4x2xi8>
}

// CHECK-LABEL: @other_slices
// CHECK-NOT:   hfusion
// CHECK:       return
func.func @other_slices(%x: tensor<4x8xi8>, %y: tensor<4x4xi8>) -> (tensor<4x3xi8>, tensor<2x8xi8>, tensor<4x8xi8>) {
  %short = tensor.extract_slice %x[0, 0] [4, 3] [1, 2] : tensor<4x8xi8> to tensor<4x3xi8>
  %rows = tensor.extract_slice %x[0, 0] [2, 8] [2, 1] : tensor<4x8xi8> to tensor<2x8xi8>
  %once = tensor.insert_slice %y into %x[0, 0] [4, 4] [1, 2] : tensor<4x4xi8> into tensor<4x8xi8>
  %again = tensor.insert_slice %y into %once[0, 0] [4, 4] [1, 2] : tensor<4x4xi8> into tensor<4x8xi8>
  return %short, %rows, %again : tensor<4x3xi8>, tensor<2x8xi8>, tensor<4x8xi8>
}

// CHECK-LABEL: @arange
// CHECK:       %[[ZERO:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[ONE:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %r = hfusion.arange offset[%[[ZERO]]] strides[%[[ZERO]], %[[ONE]]] outs(%init : tensor<2x8xi32>)
func.func @arange(%init: tensor<2x8xi32>) -> tensor<2x8xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%init : tensor<2x8xi32>) {
  ^bb0(%old: i32):
    %j = linalg.index 1 : index
    %value = arith.index_cast %j : index to i32
    linalg.yield %value : i32
  } -> tensor<2x8xi32>
  return %r : tensor<2x8xi32>
}

// CHECK-LABEL: @reshape
// CHECK-NEXT:  %[[MERGED:.*]] = tensor.collapse_shape %x {{.*}} into tensor<5x24xf16>
// CHECK-NEXT:  %r = tensor.expand_shape %[[MERGED]] {{.*}} into tensor<5x4x6x1xf16>
func.func @reshape(%x: tensor<5x6x4xf16>) -> tensor<5x4x6x1xf16> {
  %shape = arith.constant dense<[5, 4, 6, 1]> : tensor<4xi64>
  %r = tensor.reshape %x(%shape) : (tensor<5x6x4xf16>, tensor<4xi64>) -> tensor<5x4x6x1xf16>
  return %r : tensor<5x4x6x1xf16>
}

// CHECK-LABEL: func.func public @unused_view
// CHECK:       memref.subview
// CHECK-NEXT:  func.return
tt.func public @unused_view() attributes {noinline = false} {
  %alloc = memref.alloc() : memref<64xf32>
  %view = memref.subview %alloc[8] [16] [1] : memref<64xf32> to memref<16xf32, strided<[1], offset: 8>>
  tt.return
}

// CHECK-LABEL: @alloc_tensor
// CHECK-NEXT:  %fresh = tensor.empty() : tensor<f32>
// CHECK-NEXT:  return %fresh, %x
func.func @alloc_tensor(%x: tensor<8xf32>) -> (tensor<f32>, tensor<8xf32>) {
  %fresh = bufferization.alloc_tensor() : tensor<f32>
  %same = bufferization.alloc_tensor() copy(%x) : tensor<8xf32>
  return %fresh, %same : tensor<f32>, tensor<8xf32>
}
