// RUN: hfusion-opt %s -p convert-triton-to-hfusion | filecheck %s

// CHECK-NOT: private
func.func private @__hmf_recipf(f32) -> f32
func.func private @__hmf_roundf(f32) -> f32
func.func private @__hmf_sinhf(f32) -> f32
func.func private @__hmf_isinf(f32) -> i1

// A map of one call becomes the named op, if there is one. Any other call becomes scalar ops.
// CHECK-LABEL: @calls
// CHECK-NEXT:  %a = hfusion.elemwise_unary {fun = #hfusion.unary_fn<rec>} ins(%x :
// CHECK-NEXT:  %b = hfusion.cast {round_mode = #hfusion.round_mode<round>} ins(%a :
// CHECK-NEXT:  %c = linalg.map ins(%b :
// CHECK-NEXT:    math.sinh
// CHECK:       %d = hfusion.isinf %c
// CHECK-NEXT:  %[[ONE:.*]] = arith.constant 1.0{{.*}} : f32
// CHECK-NEXT:  %e = arith.divf %[[ONE]], %s
func.func @calls(%x: tensor<8xf32>, %init: tensor<8xi1>, %s: f32) -> (tensor<8xi1>, f32) {
  %a = linalg.map { func.call {callee = @__hmf_recipf} } ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>)
  %b = linalg.map { func.call {callee = @__hmf_roundf} } ins(%a : tensor<8xf32>) outs(%x : tensor<8xf32>)
  %c = linalg.map { func.call {callee = @__hmf_sinhf} } ins(%b : tensor<8xf32>) outs(%x : tensor<8xf32>)
  %d = linalg.map { func.call {callee = @__hmf_isinf} } ins(%c : tensor<8xf32>) outs(%init : tensor<8xi1>)
  %e = func.call @__hmf_recipf(%s) : (f32) -> f32
  return %d, %e : tensor<8xi1>, f32
}

// A function with a body means what its body says, whatever its name.
// CHECK-LABEL: @own
// CHECK-NEXT:  call @__hmf_expf(%s)
func.func @own(%s: f32) -> f32 {
  %r = func.call @__hmf_expf(%s) : (f32) -> f32
  return %r : f32
}
func.func @__hmf_expf(%s: f32) -> f32 {
  return %s : f32
}
