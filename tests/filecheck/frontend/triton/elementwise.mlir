// RUN: hfusion-opt %s -p convert-triton-to-hfusion | filecheck %s
// RUN: hfusion-opt %s -p 'convert-triton-to-hfusion{name_ops=false}' | filecheck %s --check-prefix=UNNAMED

// UNNAMED-LABEL: @named
// UNNAMED-NEXT:  %sum = arith.addf %x, %x
// UNNAMED-NOT:   outs(

!f = tensor<8xf32>
!i = tensor<8xi32>
!b = tensor<8xi1>

// CHECK-LABEL: @named
// CHECK: %sum = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%x, %x :
// CHECK: %exp = linalg.elemwise_unary {fun = #linalg.unary_fn<exp>} ins(%sum :
// CHECK: %root = hfusion.elemwise_unary {fun = #hfusion.unary_fn<sqrt>} ins(%exp :
// CHECK: %most = hfusion.elemwise_binary {fun = #hfusion.binary_fn<maxf>} ins(%root, %x :
// CHECK: %whole = hfusion.cast {{.*}}cast_unsigned{{.*}}round_mode<trunc>{{.*}} ins(%most :
// CHECK: %less = hfusion.compare {compare_fn = #hfusion.compare_fn<vult>} ins(%whole, %n :
// CHECK: %bits = hfusion.bitcast ins(%x :
// CHECK: %r = hfusion.select ins(%less, %bits, %n :
func.func @named(%x: !f, %n: !i) -> !i {
  %sum = arith.addf %x, %x : !f
  %exp = math.exp %sum : !f
  %root = math.sqrt %exp : !f
  %most = arith.maximumf %root, %x : !f
  %whole = arith.fptoui %most : !f to !i
  %less = arith.cmpi ult, %whole, %n : !i
  %bits = arith.bitcast %x : !f to !i
  %r = arith.select %less, %bits, %n : !b, !i
  return %r : !i
}

// No named op means the same as any of these.
// CHECK-LABEL: @left_alone
// CHECK-NOT:   tensor.empty
// CHECK:       return
func.func @left_alone(%x: !f, %n: !i, %b: !b, %c: i1, %s: f32) {
  %scalar = arith.addf %s, %s : f32
  %wraps = arith.addi %b, %b : !b
  %minus_one = arith.extsi %b : !b to !i
  %low_bit = arith.trunci %n : !i to !b
  %true_for_nan = arith.cmpf ult, %x, %x : !f
  %false_for_nan = arith.cmpf one, %x, %x : !f
  %whole_tensor = arith.select %c, %x, %x : !f
  return
}
