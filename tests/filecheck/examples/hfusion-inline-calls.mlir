// RUN: hfusion-opt %s -p hfusion-inline-calls | filecheck %s

// CHECK-NOT: @square
// CHECK:     arith.mulf %x, %x
func.func private @square(%a: f32) -> f32 {
  %r = arith.mulf %a, %a : f32
  return %r : f32
}
func.func @f(%x: f32) -> f32 {
  %r = func.call @square(%x) : (f32) -> f32
  return %r : f32
}
