// RUN: hfusion-opt %s -p a5-synchronise | filecheck %s

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @straight
// CHECK:       hivm.hir.load
// CHECK-NEXT:  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
// CHECK-NEXT:  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
// CHECK-NEXT:  hivm.hir.store
// CHECK-NEXT:  hivm.hir.pipe_barrier[<PIPE_ALL>]
func.func @straight(%x: !gm, %y: !gm) {
  %zero = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%zero) : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  return
}

// Bytes tell which buffers overlap. Two loads may overtake each other, so those wait on their pipe.
// CHECK-LABEL: @overlapping
// CHECK:       hivm.hir.load
// CHECK-NEXT:  hivm.hir.load
// CHECK-NEXT:  hivm.hir.pipe_barrier[<PIPE_MTE2>]
// CHECK-NEXT:  hivm.hir.load
func.func @overlapping(%x: !gm) {
  %zero = arith.constant 0 : i64
  %beyond = arith.constant 256 : i64
  %between = arith.constant 128 : i64
  %a = hivm.hir.pointer_cast(%zero) : !ub
  %b = hivm.hir.pointer_cast(%beyond) : !ub
  %c = hivm.hir.pointer_cast(%between) : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  hivm.hir.load ins(%x : !gm) outs(%b : !ub)
  hivm.hir.load ins(%x : !gm) outs(%c : !ub)
  return
}

// A copy within UB runs on the vector pipe.
// CHECK-LABEL: @copy
// CHECK:       hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT:  hivm.hir.copy
// CHECK-NEXT:  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
func.func @copy(%x: !gm, %y: !gm) {
  %zero = arith.constant 0 : i64
  %beyond = arith.constant 256 : i64
  %a = hivm.hir.pointer_cast(%zero) : !ub
  %b = hivm.hir.pointer_cast(%beyond) : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  hivm.hir.copy ins(%a : !ub) outs(%b : !ub)
  hivm.hir.store ins(%b : !ub) outs(%y : !gm)
  return
}

// An op with unknown effects may touch any memory, even what it is not given.
// CHECK-LABEL: @unknown
// CHECK:       hivm.hir.load
// CHECK-NEXT:  hivm.hir.pipe_barrier[<PIPE_ALL>]
// CHECK-NEXT:  "test.op"
// CHECK-NEXT:  hivm.hir.pipe_barrier[<PIPE_ALL>]
// CHECK-NEXT:  hivm.hir.store
func.func @unknown(%x: !gm, %y: !gm) {
  %zero = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%zero) : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  "test.op"() : () -> ()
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
// CHECK:         hivm.hir.pipe_barrier[<PIPE_MTE3>]
// CHECK-NEXT:    hivm.hir.store
// CHECK-NEXT:    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_MTE2>, %[[SLOT]]]
// CHECK:       hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT:  hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID1>]
func.func @pipelined(%x: !gm, %y: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c256 = arith.constant 256 : index
  scf.for %i = %c0 to %n step %c1 {
    %slot = arith.remui %i, %c2 : index
    %byte = arith.muli %slot, %c256 : index
    %address = arith.index_cast %byte : index to i64
    %a = hivm.hir.pointer_cast(%address) : !ub
    hivm.hir.load ins(%x : !gm) outs(%a : !ub)
    hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  }
  return
}

// A load of what the last iteration stored waits for that iteration, by one flag.
// CHECK-LABEL: @in_place
// CHECK:       hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT:  scf.for
// CHECK:         hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT:    hivm.hir.load
func.func @in_place(%x: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c256 = arith.constant 256 : index
  scf.for %i = %c0 to %n step %c1 {
    %slot = arith.remui %i, %c2 : index
    %byte = arith.muli %slot, %c256 : index
    %address = arith.index_cast %byte : index to i64
    %a = hivm.hir.pointer_cast(%address) : !ub
    hivm.hir.load ins(%x : !gm) outs(%a : !ub)
    hivm.hir.store ins(%a : !ub) outs(%x : !gm)
  }
  return
}

// A branch that uses several pipes is fenced.
// CHECK-LABEL: @branch
// CHECK:       hivm.hir.load
// CHECK-NEXT:  hivm.hir.pipe_barrier[<PIPE_ALL>]
// CHECK-NEXT:  scf.if
// CHECK:         hivm.hir.load
// CHECK-NEXT:    hivm.hir.pipe_barrier[<PIPE_ALL>]
// CHECK-NEXT:  }
func.func @branch(%x: !gm, %y: !gm, %wanted: i1) {
  %zero = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%zero) : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  scf.if %wanted {
    hivm.hir.store ins(%a : !ub) outs(%y : !gm)
    hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  }
  return
}

// So is an access to a memref that may be either of two.
// CHECK-LABEL: @either
// CHECK:       hivm.hir.load
// CHECK-NEXT:  hivm.hir.pipe_barrier[<PIPE_ALL>]
// CHECK-NEXT:  hivm.hir.store
func.func @either(%x: !gm, %y: !gm, %first: i1) {
  %zero = arith.constant 0 : i64
  %beyond = arith.constant 256 : i64
  %a = hivm.hir.pointer_cast(%zero) : !ub
  %b = hivm.hir.pointer_cast(%beyond) : !ub
  %either = arith.select %first, %a, %b : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  hivm.hir.store ins(%either : !ub) outs(%y : !gm)
  return
}
