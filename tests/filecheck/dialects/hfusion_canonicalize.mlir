// RUN: hfusion-opt %s -p canonicalize | filecheck %s
// RUN: xdsl-opt %s -p canonicalize -t bishengir | filecheck %s

// CHECK-LABEL: @flip_of_flip
// CHECK-NEXT:    %once = hfusion.flip %x {{.*}} flip_axis = 1
// CHECK-NEXT:    %other = hfusion.flip %once {{.*}} flip_axis = 0
// CHECK-NEXT:    return %x, %other
func.func @flip_of_flip(%x: tensor<2x4xf32>) -> (tensor<2x4xf32>, tensor<2x4xf32>) {
  %once = hfusion.flip %x : tensor<2x4xf32> flip_axis = 1 -> tensor<2x4xf32>
  %same = hfusion.flip %once : tensor<2x4xf32> flip_axis = -1 -> tensor<2x4xf32>
  %other = hfusion.flip %once : tensor<2x4xf32> flip_axis = 0 -> tensor<2x4xf32>
  return %same, %other : tensor<2x4xf32>, tensor<2x4xf32>
}

// CHECK-LABEL: @deinterleave_of_interleave
// CHECK-NEXT:    return %a, %b, %b
func.func @deinterleave_of_interleave(%a: tensor<4xi8>, %b: tensor<4xi8>) -> (tensor<4xi8>, tensor<4xi8>, tensor<4xi8>) {
  %both = hfusion.interleave %a, %b : tensor<4xi8>, tensor<4xi8> -> tensor<8xi8>
  %even, %odd = hfusion.deinterleave %both channel<all> : tensor<8xi8> -> tensor<4xi8>, tensor<4xi8>
  %again = hfusion.deinterleave %both channel<1> : tensor<8xi8> -> tensor<4xi8>
  return %even, %odd, %again : tensor<4xi8>, tensor<4xi8>, tensor<4xi8>
}

// Only the channels of one tensor, in their order, give it back.
// CHECK-LABEL: @interleave_of_deinterleave
// CHECK:         %swapped = hfusion.interleave %odd, %even
// CHECK-NEXT:    %mixed = hfusion.interleave %even, %foreign
// CHECK-NEXT:    return %x, %swapped, %mixed
func.func @interleave_of_deinterleave(%x: tensor<8xi8>, %y: tensor<8xi8>) -> (tensor<8xi8>, tensor<8xi8>, tensor<8xi8>) {
  %even, %odd = hfusion.deinterleave %x channel<all> : tensor<8xi8> -> tensor<4xi8>, tensor<4xi8>
  %foreign = hfusion.deinterleave %y channel<1> : tensor<8xi8> -> tensor<4xi8>
  %same = hfusion.interleave %even, %odd : tensor<4xi8>, tensor<4xi8> -> tensor<8xi8>
  %swapped = hfusion.interleave %odd, %even : tensor<4xi8>, tensor<4xi8> -> tensor<8xi8>
  %mixed = hfusion.interleave %even, %foreign : tensor<4xi8>, tensor<4xi8> -> tensor<8xi8>
  return %same, %swapped, %mixed : tensor<8xi8>, tensor<8xi8>, tensor<8xi8>
}

// CHECK-LABEL: @unused_channel
// CHECK-NEXT:    %odd = hfusion.deinterleave %x channel<1> : tensor<?xi8> -> tensor<?xi8>
// CHECK-NEXT:    return %odd
func.func @unused_channel(%x: tensor<?xi8>) -> tensor<?xi8> {
  %even, %odd = hfusion.deinterleave %x channel<all> : tensor<?xi8> -> tensor<?xi8>, tensor<?xi8>
  return %odd : tensor<?xi8>
}

// A shifted arange misses in its last column, so that gather stays.
// CHECK-LABEL: @gather_by_arange
// CHECK:         %reversed = hfusion.flip %x {{.*}} flip_axis = 1
// CHECK-NEXT:    %shifted = hfusion.gather
// CHECK-NEXT:    return %x, %reversed, %shifted
func.func @gather_by_arange(%x: tensor<2x4xf32>, %init: tensor<2x4xf32>, %e: tensor<2x4xi32>) -> (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %back = arith.constant -1 : index
  %up = hfusion.arange strides[%zero, %one] outs(%e : tensor<2x4xi32>) -> tensor<2x4xi32>
  %down = hfusion.arange offset[%three] strides[%zero, %back] outs(%e : tensor<2x4xi32>) -> tensor<2x4xi32>
  %next = hfusion.arange offset[%one] strides[%zero, %one] outs(%e : tensor<2x4xi32>) -> tensor<2x4xi32>
  %same = hfusion.gather ins(%x, %up : tensor<2x4xf32>, tensor<2x4xi32>) outs(%init : tensor<2x4xf32>) axis = 1 -> tensor<2x4xf32>
  %reversed = hfusion.gather ins(%x, %down : tensor<2x4xf32>, tensor<2x4xi32>) outs(%init : tensor<2x4xf32>) axis = 1 -> tensor<2x4xf32>
  %shifted = hfusion.gather ins(%x, %next : tensor<2x4xf32>, tensor<2x4xi32>) outs(%init : tensor<2x4xf32>) axis = 1 -> tensor<2x4xf32>
  return %same, %reversed, %shifted : tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>
}

// i8 indices wrap at 128, and then miss.
// CHECK-LABEL: @gather_by_arange_that_wraps
// CHECK:         hfusion.gather
func.func @gather_by_arange_that_wraps(%x: tensor<129xf32>, %init: tensor<129xf32>, %e: tensor<129xi8>) -> tensor<129xf32> {
  %one = arith.constant 1 : index
  %up = hfusion.arange strides[%one] outs(%e : tensor<129xi8>) -> tensor<129xi8>
  %r = hfusion.gather ins(%x, %up : tensor<129xf32>, tensor<129xi8>) outs(%init : tensor<129xf32>) axis = 0 -> tensor<129xf32>
  return %r : tensor<129xf32>
}

// CHECK-LABEL: @interleave_keeps_its_order
// CHECK:         hfusion.interleave %ones, %x
func.func @interleave_keeps_its_order(%x: tensor<4xi8>) -> tensor<8xi8> {
  %ones = arith.constant dense<1> : tensor<4xi8>
  %r = hfusion.interleave %ones, %x : tensor<4xi8>, tensor<4xi8> -> tensor<8xi8>
  return %r : tensor<8xi8>
}

// CHECK-LABEL: @write_to_a_memref_stays
// CHECK:         hfusion.arange
func.func @write_to_a_memref_stays(%m: memref<4xi32>, %step: index) {
  hfusion.arange strides[%step] outs(%m : memref<4xi32>)
  return
}
