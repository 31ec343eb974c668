// RUN: hfusion-opt %s -p a5-vectorize | filecheck %s

#ub = #hivm.address_space<ub>

// A uniform operand needs no register.
// CHECK-LABEL: func.func @with_constant_vector
// CHECK-NOT:   broadcast
// CHECK:       ave.hir.vmuls
func.func @with_constant() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<256xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<256xf32, #ub>
  affine.for %i = 0 to 256 {
    %v = affine.load %x[%i] : memref<256xf32, #ub>
    %two = arith.constant 2.0 : f32
    %r = arith.mulf %two, %v : f32
    affine.store %r, %y[%i] : memref<256xf32, #ub>
  }
  return
}

// The addend of an fma is the first operand of a vmula.
// CHECK-LABEL: func.func @fused_vector
// CHECK:       %[[V:.*]] = ave.hir.vload
// CHECK:       %[[E:.*]] = ave.hir.vexp
// CHECK-NEXT:  ave.hir.vmula %[[E]], %[[V]], %[[V]],
func.func @fused() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<256xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<256xf32, #ub>
  affine.for %i = 0 to 256 {
    %v = affine.load %x[%i] : memref<256xf32, #ub>
    %e = math.exp %v : f32
    %r = math.fma %v, %v, %e : f32
    affine.store %r, %y[%i] : memref<256xf32, #ub>
  }
  return
}

// One instruction covers the rounding and the cast.
// CHECK-LABEL: func.func @largest_match_vector
// CHECK:       ave.hir.vload
// CHECK-NEXT:  ave.hir.vfptosi {{.*}}floor
// CHECK-NEXT:  ave.hir.masked_store
func.func @largest_match() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<256xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<256xi32, #ub>
  affine.for %i = 0 to 256 {
    %v = affine.load %x[%i] : memref<256xf32, #ub>
    %f = math.floor %v : f32
    %r = arith.fptosi %f : f32 to i32
    affine.store %r, %y[%i] : memref<256xi32, #ub>
  }
  return
}

// A narrow value sits in the low bytes of a wide lane.
// CHECK-LABEL: func.func @widen_vector
// CHECK:       ave.hir.vload <UNPK_B16>
// CHECK-NEXT:  ave.hir.vextf
func.func @widen() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<256xbf16, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<256xf32, #ub>
  affine.for %i = 0 to 256 {
    %v = affine.load %x[%i] : memref<256xbf16, #ub>
    %r = arith.extf %v : bf16 to f32
    affine.store %r, %y[%i] : memref<256xf32, #ub>
  }
  return
}

// So to truncate an integer takes no instruction.
// CHECK-LABEL: func.func @narrow_vector
// CHECK:       ave.hir.vload <NORM>
// CHECK-NEXT:  vector.bitcast
// CHECK-NEXT:  ave.hir.masked_store <PK4_B32>
func.func @narrow() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<256xi32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<256xi8, #ub>
  affine.for %i = 0 to 256 {
    %v = affine.load %x[%i] : memref<256xi32, #ub>
    %r = arith.trunci %v : i32 to i8
    affine.store %r, %y[%i] : memref<256xi8, #ub>
  }
  return
}

// An op with no instruction is expanded.
// CHECK-LABEL: func.func @expanded_vector
// CHECK:       ave.hir.vsqrt
// CHECK-NEXT:  ave.hir.vdiv
func.func @expanded() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<256xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<256xf32, #ub>
  affine.for %i = 0 to 256 {
    %v = affine.load %x[%i] : memref<256xf32, #ub>
    %r = math.rsqrt %v : f32
    affine.store %r, %y[%i] : memref<256xf32, #ub>
  }
  return
}

// An i64 is two registers of i32, with a carry between them.
// CHECK-LABEL: func.func @pairs_vector
// CHECK:       ave.hir.vload <DINTLV_B32>
// CHECK:       ave.hir.vcmp <ULT>
// CHECK:       ave.hir.vintlv
func.func @pairs() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<256xi64, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<256xi64, #ub>
  affine.for %i = 0 to 256 {
    %v = affine.load %x[%i] : memref<256xi64, #ub>
    %five = arith.constant 5 : i64
    %r = arith.addi %v, %five : i64
    affine.store %r, %y[%i] : memref<256xi64, #ub>
  }
  return
}

// With neither an instruction nor an expansion, the loop stays.
// CHECK-LABEL: func.func @scalar
// CHECK-NOT:   ave.hir
// CHECK:       arith.mulf
func.func @scalar() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<256xf64, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<256xf64, #ub>
  affine.for %i = 0 to 256 {
    %v = affine.load %x[%i] : memref<256xf64, #ub>
    %r = arith.mulf %v, %v : f64
    affine.store %r, %y[%i] : memref<256xf64, #ub>
  }
  return
}
