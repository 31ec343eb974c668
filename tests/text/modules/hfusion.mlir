// The data-movement ops, and the elementwise ops that come between them.

func.func @moves(%a: tensor<2x4xf32>, %d: tensor<2x?xi8>, %i: tensor<2x3xi32>, %o: tensor<2x3xf32>, %c: index) {
  %0 = hfusion.interleave %a, %a {note} : tensor<2x4xf32>, tensor<2x4xf32> -> tensor<2x8xf32>
  %1 = hfusion.deinterleave %a channel<1> {note} : tensor<2x4xf32> -> tensor<2x2xf32>
  %2:2 = hfusion.deinterleave %d channel<all> : tensor<2x?xi8> -> tensor<2x?xi8>, tensor<2x?xi8>
  %3 = hfusion.flip %a {note} : tensor<2x4xf32> flip_axis = -1 -> tensor<2x4xf32>
  %4 = hfusion.gather {note, operandSegmentSizes = array<i32: 2, 1>} ins(%a, %i : tensor<2x4xf32>, tensor<2x3xi32>) outs(%o : tensor<2x3xf32>) axis = 1 -> tensor<2x3xf32>
  %5 = hfusion.arange offset[%c] strides[%c, %c] {note} outs(%i : tensor<2x3xi32>) -> tensor<2x3xi32>
  return
}

// -----

func.func @on_memrefs(%a: memref<8xf16>, %i: memref<3xi16>, %o: memref<3xf16>, %c: index) {
  hfusion.arange strides[%c] outs(%i : memref<3xi16>)
  hfusion.gather ins(%a, %i : memref<8xf16>, memref<3xi16>) outs(%o : memref<3xf16>) axis = 0
  hfusion.elemwise_unary ins(%o : memref<3xf16>) outs(%o : memref<3xf16>)
  hfusion.store {atomic_kind = #hfusion.atomic_kind<max>} ins(%o : memref<3xf16>) outs(%o : memref<3xf16>)
  return
}

// -----

func.func @elementwise(%a: tensor<?xf32>, %i: tensor<?xi8>, %c: tensor<?xi1>, %x: f32) -> tensor<?xi8> {
  %0 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<minnumf>, note} ins(%a, %x : tensor<?xf32>, f32) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  %1 = linalg.elemwise_binary {cast = #linalg.type_fn<cast_unsigned>, fun = #linalg.binary_fn<mul>} ins(%0, %i : tensor<?xf32>, tensor<?xi8>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  %2 = hfusion.compare {compare_fn = #hfusion.compare_fn<vge>} ins(%1, %x : tensor<?xf32>, f32) outs(%c : tensor<?xi1>) -> tensor<?xi1>
  %3 = hfusion.select ins(%2, %x, %1 : tensor<?xi1>, f32, tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  %4 = hfusion.cast {enable_overflow = false, enable_saturate = true, round_mode = #hfusion.round_mode<trunc>, unsigned_mode = #hfusion.unsigned_mode<si2ui>} ins(%3 : tensor<?xf32>) outs(%i : tensor<?xi8>) -> tensor<?xi8>
  return %4 : tensor<?xi8>
}
