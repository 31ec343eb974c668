// RUN: hfusion-opt %s -p 'convert-triton-to-hfusion{name_ops=false}' | filecheck %s

// CHECK-NOT:   private
// CHECK-LABEL: @casts
// CHECK-NEXT:  %bits = arith.bitcast %x : tensor<8xf32> to tensor<8xi32>
// CHECK-NEXT:  %near = arith.truncf %x : tensor<8xf32> to tensor<8xf16>
// CHECK:       %down = hfusion.cast {round_mode = #hfusion.round_mode<trunc>} ins(%x :
// CHECK-NEXT:  %[[WIDE:.*]] = arith.extf %near : tensor<8xf16> to tensor<8xf32>
// CHECK-NEXT:  %byte = arith.truncf %[[WIDE]] : tensor<8xf32> to tensor<8xf8E5M2>
tt.func public @casts(%x: tensor<8xf32>) {
  %bits = tt.bitcast %x : tensor<8xf32> -> tensor<8xi32>
  %near = tt.fp_to_fp %x, rounding = rtne : tensor<8xf32> -> tensor<8xf16>
  %down = tt.fp_to_fp %x, rounding = rtz : tensor<8xf32> -> tensor<8xf16>
  %byte = tt.fp_to_fp %near, rounding = rtne : tensor<8xf16> -> tensor<8xf8E5M2>
  tt.return
}

// CHECK-LABEL: @arithmetic
// CHECK-NEXT:  %root = math.sqrt %x
// CHECK-NEXT:  %ratio = arith.divf %x, %y
// CHECK-NEXT:  %[[CAPPED:.*]] = arith.minnumf %x, %root
// CHECK-NEXT:  %held = arith.maxnumf %[[CAPPED]], %y
// CHECK-NEXT:  %[[CAPPED:.*]] = arith.minimumf %x, %root
// CHECK-NEXT:  %or_nan = arith.maximumf %[[CAPPED]], %y
// CHECK-NEXT:  %rest = arith.remf %x, %y
// CHECK-NEXT:  %left = arith.remsi %i, %i
// CHECK-NEXT:  %{{.*}}, %high = arith.mului_extended %i, %i
// CHECK-NEXT:  %any = arith.constant 0 : i32
tt.func public @arithmetic(%x: tensor<8xf32>, %y: tensor<8xf32>, %i: tensor<8xi32>) {
  %root = tt.precise_sqrt %x : tensor<8xf32>
  %ratio = tt.precise_divf %x, %y : tensor<8xf32>
  %held = tt.clampf %x, %y, %root, propagateNan = none : tensor<8xf32>
  %or_nan = tt.clampf %x, %y, %root, propagateNan = all : tensor<8xf32>
  %rest = tt.mod %x, %y : tensor<8xf32> tensor<8xf32> -> tensor<8xf32>
  %left = tt.mod %i, %i : tensor<8xi32> tensor<8xi32> -> tensor<8xi32>
  %high = tt.mulhiui %i, %i : tensor<8xi32>
  %any = ub.poison : i32
  tt.return
}

// CHECK-LABEL: @library
// CHECK:       %named = hfusion.elemwise_unary {fun = #hfusion.unary_fn<tanh>} ins(%x :
// CHECK:       %mapped = linalg.map ins(%x :
// CHECK-NEXT:  math.asin
// CHECK:       %scalar = math.tanh %y : f32
tt.func public @library(%x: tensor<8xf32>, %y: f32) {
  %named = tt.extern_elementwise %x {libname = "", libpath = "", pure = true, symbol = "__hmf_tanhf"} : (tensor<8xf32>) -> tensor<8xf32>
  %mapped = tt.extern_elementwise %x {libname = "", libpath = "", pure = true, symbol = "__hmf_asin_fp32"} : (tensor<8xf32>) -> tensor<8xf32>
  %scalar = tt.extern_elementwise %y {libname = "", libpath = "", pure = true, symbol = "__hmf_tanhf"} : (f32) -> f32
  tt.return
}

// CHECK-LABEL: @map
// CHECK:       linalg.generic {{.*}} ins(%x : tensor<8xi1>)
// CHECK:       %[[CHOICE:.*]] = scf.if
// CHECK:       linalg.yield %[[CHOICE]] : f32
tt.func public @map(%x: tensor<8xi1>, %a: f32, %b: f32) {
  %r = "tt.map_elementwise"(%x) <{pack = 1 : i32}> ({
  ^bb0(%is_first: i1):
    cf.cond_br %is_first, ^bb1, ^bb2
  ^bb1:
    tt.map_elementwise.return %a : f32
  ^bb2:
    tt.map_elementwise.return %b : f32
  }) : (tensor<8xi1>) -> tensor<8xf32>
  tt.return
}

// CHECK-LABEL: @device
// CHECK:       hfusion.print " x: " {hex = true} %x
// CHECK-NEXT:  printf.print_format " here\0A"
// CHECK-NEXT:  hfusion.assert "must hold" %ok
// CHECK-NEXT:  annotation.mark %x {hivm.multi_buffer = 2 : i32}
tt.func public @device(%x: tensor<8xi32>, %ok: tensor<8xi1>) {
  tt.print " x: " {hex = true, isSigned = array<i32: 1>} : %x : tensor<8xi32>
  tt.print " here" {hex = false, isSigned = array<i32>}
  tt.assert %ok, "must hold" : tensor<8xi1>
  tt.annotation %x {hivm.multi_buffer = 2 : i32} : tensor<8xi32>
  tt.return
}
