// RUN: hfusion-opt %s -p a5-vectorize | filecheck %s

#ub = #hivm.address_space<ub>

// A total goes from one nest to the next in a register, and is stored last.
// CHECK-LABEL: func.func @forwarded_vector
// CHECK-NOT:   membar
// CHECK:       ave.hir.reduction
// CHECK-NEXT:  %[[TOTAL:.*]] = ave.hir.vadd
// CHECK:       %[[ALL:.*]] = ave.hir.vector_broadcast %[[TOTAL]]
// CHECK-NOT:   membar
// CHECK:       ave.hir.vdiv %{{.*}}, %[[ALL]]
// CHECK-NOT:   membar
// CHECK:       ave.hir.masked_store <ONEPT_B32>
// CHECK-LABEL: func.func @forwarded(
// CHECK:       call @forwarded_vector(
// CHECK-NOT:   call
func.func @forwarded() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<128xf32, #ub>
  %at1 = arith.constant 512 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<128xf32, #ub>
  %at2 = arith.constant 1024 : i64
  %sum = hivm.hir.pointer_cast(%at2) : memref<1xf32, #ub>
  affine.for %i = 0 to 128 {
    %v = affine.load %x[%i] : memref<128xf32, #ub>
    %s = affine.load %sum[0] : memref<1xf32, #ub>
    %r = arith.addf %s, %v : f32
    affine.store %r, %sum[0] : memref<1xf32, #ub>
  }
  affine.for %i = 0 to 128 {
    %v = affine.load %x[%i] : memref<128xf32, #ub>
    %s = affine.load %sum[0] : memref<1xf32, #ub>
    %r = arith.divf %v, %s : f32
    affine.store %r, %y[%i] : memref<128xf32, #ub>
  }
  return
}

// The last nest overwrites, under another name, what the first has read. Its branch is a loop.
// CHECK-LABEL: func.func @reused_vector
// CHECK:       ave.hir.vneg
// CHECK:       scf.for
// CHECK-NEXT:    ave.hir.membar %c2_i32
// CHECK-LABEL: func.func @reused(
// CHECK-NOT:   scf.if
func.func @reused(%flag: i1) {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<128xf32, #ub>
  %at1 = arith.constant 512 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<128xf32, #ub>
  affine.for %i = 0 to 128 {
    %v = affine.load %x[%i] : memref<128xf32, #ub>
    %r = arith.negf %v : f32
    affine.store %r, %y[%i] : memref<128xf32, #ub>
  }
  scf.if %flag {
    %at2 = arith.constant 256 : i64
    %z = hivm.hir.pointer_cast(%at2) : memref<64xi32, #ub>
    %one = arith.constant 1 : i32
    affine.for %i = 0 to 64 {
      affine.store %one, %z[%i] : memref<64xi32, #ub>
    }
  }
  return
}
