// RUN: hfusion-opt %s -p hfusion-expand-ops | filecheck %s

// CHECK: arith.cmpf une, %x, %x
func.func @f(%x: f32) -> i1 {
  %r = math.isnan %x : f32
  return %r : i1
}
