// RUN: hfusion-opt %s -p a5-place | filecheck %s
// RUN: hfusion-opt %s -p 'a5-place{double_buffer=false}' | filecheck %s --check-prefix=SINGLE
// RUN: hfusion-opt %s -p 'a5-place{ub_bytes=1280}' | filecheck %s --check-prefix=SINGLE
// RUN: not hfusion-opt %s -p 'a5-place{ub_bytes=1152}' 2>&1 | filecheck %s --check-prefix=FULL

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>
!small = memref<16xf32, #hivm.address_space<ub>>

// FULL:        error: these buffers are live at once, and do not fit in UB (256 bytes in 128)
// FULL-NEXT:   256 bytes (64xf32) from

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
// With the option, or where two slots do not fit, there is one.
// SINGLE-LABEL: @two_slots
// SINGLE:      scf.for
// SINGLE-NEXT: hivm.hir.pointer_cast(%c0_i64)
func.func @two_slots(%x: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.alloc() : !ub
    hivm.hir.load ins(%x : !gm) outs(%a : !ub)
    hivm.hir.store ins(%a : !ub) outs(%x : !gm)
  }
  return
}

// Nothing writes the source, so it is loaded once, if the loop runs at all.
// CHECK-LABEL: @invariant
// CHECK:       %[[RUNS:.*]] = arith.cmpi slt, %c0, %n
// CHECK-NEXT:  scf.if %[[RUNS]]
// CHECK-NEXT:    hivm.hir.load
// CHECK:       scf.for
// CHECK-NEXT:    hivm.hir.store
func.func @invariant(%x: !gm, %y: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.alloc() : !ub
    hivm.hir.load ins(%x : !gm) outs(%a : !ub)
    hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  }
  return
}

// A buffer that an op hands on under another name stays live.
// CHECK-LABEL: @handed_on
// CHECK:       hivm.hir.pointer_cast(%c0_i64)
// CHECK:       hivm.hir.pointer_cast(%c64_i64)
func.func @handed_on(%x: memref<16xf32, #hivm.address_space<gm>>) {
  %a = memref.alloc() : !small
  %alias = "test.op"(%a) : (!small) -> !small
  %b = memref.alloc() : !small
  hivm.hir.load ins(%x : memref<16xf32, #hivm.address_space<gm>>) outs(%b : !small)
  hivm.hir.store ins(%alias : !small) outs(%x : memref<16xf32, #hivm.address_space<gm>>)
  return
}
