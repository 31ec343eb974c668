// RUN: hfusion-opt %s -p 'a5-place{ub_bytes=1920}' | filecheck %s

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>
!wide_gm = memref<128xf32, #hivm.address_space<gm>>
!wide = memref<128xf32, #hivm.address_space<ub>>

// Of the 896 bytes, %a and %b must each leave 512 in one piece.
// CHECK:      hivm.hir.pointer_cast(%c0_i64) : memref<64xf32
// CHECK:      hivm.hir.pointer_cast(%c384_i64) : memref<128xf32
// CHECK:      hivm.hir.pointer_cast(%c640_i64) : memref<64xf32
// CHECK:      hivm.hir.pointer_cast(%c0_i64) : memref<128xf32
func.func @both_ends(%x: !gm, %y: !gm, %u: !wide_gm, %v: !wide_gm) {
  %a = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  %first = memref.alloc() : !wide
  hivm.hir.load ins(%u : !wide_gm) outs(%first : !wide)
  hivm.hir.store ins(%first : !wide) outs(%v : !wide_gm)
  %b = memref.alloc() : !ub
  hivm.hir.load ins(%y : !gm) outs(%b : !ub)
  hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  %second = memref.alloc() : !wide
  hivm.hir.load ins(%v : !wide_gm) outs(%second : !wide)
  hivm.hir.store ins(%second : !wide) outs(%u : !wide_gm)
  hivm.hir.store ins(%b : !ub) outs(%x : !gm)
  return
}
