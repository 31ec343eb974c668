// RUN: hfusion-opt %s -p convert-triton-to-hfusion | filecheck %s

// CHECK-LABEL: @casts
// CHECK:       %wrapped = hfusion.cast {{.*}}round_mode<truncwithoverflow>} ins(%x :
// CHECK:       %clamped = hfusion.cast {enable_saturate = true, {{.*}}unsigned_mode<si2ui>} ins(%n :
// CHECK-NOT:   annotation.mark
// CHECK:       %[[WIDE:.*]] = arith.fptosi %s : f32 to i32
// CHECK-NEXT:  %scalar = arith.trunci %[[WIDE]] : i32 to i16
func.func @casts(%x: tensor<8xf32>, %n: tensor<8xi32>, %s: f32) -> (tensor<8xi8>, tensor<8xi8>, i16)
    attributes {global_kernel = "local"} {
  %wrapped = arith.fptosi %x : tensor<8xf32> to tensor<8xi8>
  %clamped = arith.trunci %n : tensor<8xi32> to tensor<8xi8>
  annotation.mark %clamped {saturate_src_unsigned = false} : tensor<8xi8>
  annotation.mark %clamped {saturate_dst_unsigned = true} : tensor<8xi8>
  annotation.mark %clamped {overflow_mode = "saturate"} : tensor<8xi8>
  %scalar = arith.fptosi %s : f32 to i16
  return %wrapped, %clamped, %scalar : tensor<8xi8>, tensor<8xi8>, i16
}

// CHECK-LABEL: @no_initial_value
// CHECK-NEXT:  %[[FIRST:.*]] = tensor.extract_slice %x[0, 0] [4, 1] [1, 1] : tensor<4x8xi32> to tensor<4xi32>
// CHECK-NEXT:  %[[REST:.*]] = tensor.extract_slice %x[0, 1] [4, 7] [1, 1]
// CHECK-NEXT:  %r = linalg.reduce {{.*}}ins(%[[REST]] : tensor<4x7xi32>) outs(%[[FIRST]] : tensor<4xi32>)
func.func @no_initial_value(%x: tensor<4x8xi32>) -> tensor<4xi32> attributes {global_kernel = "local"} {
  %e = tensor.empty() : tensor<4xi32>
  %r = linalg.reduce { arith.xori } ins(%x : tensor<4x8xi32>) outs(%e : tensor<4xi32>) dimensions = [1]
  return %r : tensor<4xi32>
}

// CHECK-LABEL: @argmax
// CHECK:       linalg.reduce
// CHECK:       arith.maxnumf
// CHECK:       linalg.generic {{.*}}["reduction"]
// CHECK:       arith.cmpf oeq
// CHECK:       arith.select
// CHECK-NEXT:  arith.minsi
func.func @argmax(%x: tensor<8xf32>, %best: tensor<f32>, %at: tensor<i32>) -> tensor<i32> {
  %v, %i = hfusion.reduce_with_index {tie_break_left = true, unsigned_src = false} <max>
    ins(%x : tensor<8xf32>) outs(%best, %at : tensor<f32>, tensor<i32>) dimensions = [0] -> tensor<f32>, tensor<i32>
  return %i : tensor<i32>
}

// CHECK-LABEL: @saturated_scalar
// CHECK-NEXT:  %[[LOW:.*]] = arith.constant -128 : i32
// CHECK-NEXT:  %[[ABOVE:.*]] = arith.maxsi %n, %[[LOW]]
// CHECK-NEXT:  %[[HIGH:.*]] = arith.constant 127 : i32
// CHECK-NEXT:  %[[WITHIN:.*]] = arith.minsi %[[ABOVE]], %[[HIGH]]
// CHECK-NEXT:  %r = arith.trunci %[[WITHIN]] : i32 to i8
// CHECK-NEXT:  return %r
func.func @saturated_scalar(%n: i32) -> i8 {
  %r = arith.trunci %n : i32 to i8
  annotation.mark %r {overflow_mode = "saturate"} : i8
  return %r : i8
}
