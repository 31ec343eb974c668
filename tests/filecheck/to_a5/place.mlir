// RUN: hfusion-opt %s -p a5-place | filecheck %s

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

// A dead buffer's space is used again.
// CHECK-LABEL: @reuse
// CHECK:       hivm.hir.pointer_cast(%c0_i64)
// CHECK:       hivm.hir.pointer_cast(%c0_i64)
func.func @reuse(%x: !gm, %y: !gm) {
  %a = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  %b = memref.alloc() : !ub
  hivm.hir.load ins(%y : !gm) outs(%b : !ub)
  hivm.hir.store ins(%b : !ub) outs(%x : !gm)
  return
}

// CHECK-LABEL: @two_slots
// CHECK:       %[[SLOT:.*]] = arith.remui %i, %c2
// CHECK-NEXT:  %[[BYTE:.*]] = arith.muli %[[SLOT]], %c256
// CHECK-NEXT:  %[[ADDRESS:.*]] = arith.index_cast %[[BYTE]]
// CHECK-NEXT:  hivm.hir.pointer_cast(%[[ADDRESS]])
func.func @two_slots(%x: !gm, %y: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.alloc() : !ub
    hivm.hir.load ins(%x : !gm) outs(%a : !ub)
    hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  }
  return
}
