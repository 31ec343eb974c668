// RUN: hfusion-opt %s -p loops-to-a5 | filecheck %s

// A sum that may wrap is not replaced by one that promises not to.
// CHECK:      %[[PROMISED:.*]] = arith.addi %a, %a overflow<nsw> : i32
// CHECK-NEXT: %[[PLAIN:.*]] = arith.addi %a, %a : i32
// CHECK-NEXT: return %[[PROMISED]], %[[PLAIN]], %[[PLAIN]]
func.func @sums(%a: i32) -> (i32, i32, i32) {
  %0 = arith.addi %a, %a overflow<nsw> : i32
  %1 = arith.addi %a, %a : i32
  %2 = arith.addi %a, %a : i32
  return %0, %1, %2 : i32, i32, i32
}
