// RUN: hfusion-opt %s -p 'a5-place{ub_bytes=1216}' | filecheck %s

!one = memref<8xf32, #hivm.address_space<ub>>
!two = memref<16xf32, #hivm.address_space<ub>>
!four = memref<32xf32, #hivm.address_space<ub>>
!gm = memref<16xf32, #hivm.address_space<gm>>

// What fits with one slot is placed, even if the buffer that finds no room is outside the loop.
// CHECK-LABEL: @gaps
// CHECK:       scf.for
// CHECK-NEXT:    hivm.hir.pointer_cast(%c{{[0-9]+}}_i64)
func.func @gaps(%x: !gm, %n: index, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : !two
  %b = memref.alloc() : !one
  %c = memref.alloc() : !four
  %d = memref.alloc() : !two
  memref.store %v, %a[%c0] : !two
  memref.store %v, %b[%c0] : !one
  memref.store %v, %c[%c0] : !four
  memref.store %v, %d[%c0] : !two
  memref.store %v, %a[%c1] : !two
  scf.for %i = %c0 to %n step %c1 {
    %moved = memref.alloc() : !two
    hivm.hir.store ins(%moved : !two) outs(%x : !gm)
  }
  memref.store %v, %d[%c1] : !two
  return
}
