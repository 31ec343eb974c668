// RUN: hfusion-opt %s -p a5-place,a5-synchronise | filecheck %s

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @straight
// CHECK:       hivm.hir.load
// CHECK-NEXT:  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
// CHECK-NEXT:  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
// CHECK-NEXT:  hivm.hir.store
// CHECK-NEXT:  hivm.hir.pipe_barrier[<PIPE_ALL>]
func.func @straight(%x: !gm, %y: !gm) {
  %a = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  return
}

// Both slots start free, and no flag is left up.
// CHECK-LABEL: @pipelined
// CHECK:       hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT:  hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID1>]
// CHECK-NEXT:  scf.for
// CHECK:         hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, %[[SLOT:.*]]]
// CHECK-NEXT:    hivm.hir.load
// CHECK:         hivm.hir.store
// CHECK-NEXT:    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_MTE2>, %[[SLOT]]]
// CHECK:       hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT:  hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID1>]
func.func @pipelined(%x: !gm, %y: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.alloc() : !ub
    hivm.hir.load ins(%x : !gm) outs(%a : !ub)
    hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  }
  return
}

// A load of what the last iteration stored waits for that iteration, by one flag.
// CHECK-LABEL: @in_place
// CHECK:       scf.for
// CHECK:         hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT:    hivm.hir.load
func.func @in_place(%x: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.alloc() : !ub
    hivm.hir.load ins(%x : !gm) outs(%a : !ub)
    hivm.hir.store ins(%a : !ub) outs(%x : !gm)
  }
  return
}
