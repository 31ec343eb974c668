// RUN: hfusion-opt %s -p a5-vectorize | filecheck %s

#ub = #hivm.address_space<ub>

// The last register is masked.
// CHECK-LABEL: func.func @tail_vector
// CHECK:       %[[MASK:.*]], %{{.*}} = ave.hir.plt
// CHECK:       ave.hir.masked_store <NORM_B32> %{{.*}}[%{{.*}}], %[[MASK]],
func.func @tail() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<100xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<100xf32, #ub>
  affine.for %i = 0 to 100 {
    %v = affine.load %x[%i] : memref<100xf32, #ub>
    affine.store %v, %y[%i] : memref<100xf32, #ub>
  }
  return
}

// Eight rows share a register, by one index vector that is built before the loop.
// CHECK-LABEL: func.func @short_rows_vector
// CHECK:       ave.hir.vci
// CHECK:       scf.for %i = %c0 to %c16
// CHECK-NOT:   ave.hir.vadd
// CHECK:       ave.hir.vgather
// CHECK-NEXT:  ave.hir.masked_store
func.func @short_rows() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<128x8xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<128x8xf32, #ub>
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 8 {
      %v = affine.load %x[%i, 7 - %j] : memref<128x8xf32, #ub>
      affine.store %v, %y[%i, %j] : memref<128x8xf32, #ub>
    }
  }
  return
}

// Rows of 20 are 24 apart. Two share a register, and a mask skips the lanes between them.
// CHECK-LABEL: func.func @padded_rows_vector
// CHECK:       ave.hir.vcmp <ULT>
// CHECK:       scf.for %i = %c0 to %c50
func.func @padded_rows() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<100x24xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<100x24xf32, #ub>
  affine.for %i = 0 to 100 {
    affine.for %j = 0 to 20 {
      %v = affine.load %x[%i, %j] : memref<100x24xf32, #ub>
      affine.store %v, %y[%i, %j] : memref<100x24xf32, #ub>
    }
  }
  return
}

// Stores that fill each step between them are merged by vintlv.
// CHECK-LABEL: func.func @interleaved_vector
// CHECK:       %[[LOW:.*]], %[[HIGH:.*]] = ave.hir.vintlv
// CHECK:       ave.hir.masked_store <NORM_B16> {{.*}}, %[[LOW]] :
// CHECK:       ave.hir.masked_store <NORM_B16> {{.*}}, %[[HIGH]] :
func.func @interleaved() {
  %at0 = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%at0) : memref<256xf16, #ub>
  %at1 = arith.constant 32768 : i64
  %b = hivm.hir.pointer_cast(%at1) : memref<256xf16, #ub>
  %at2 = arith.constant 65536 : i64
  %y = hivm.hir.pointer_cast(%at2) : memref<512xf16, #ub>
  affine.for %i = 0 to 256 {
    %even = affine.load %a[%i] : memref<256xf16, #ub>
    %odd = affine.load %b[%i] : memref<256xf16, #ub>
    affine.store %even, %y[2 * %i] : memref<512xf16, #ub>
    affine.store %odd, %y[2 * %i + 1] : memref<512xf16, #ub>
  }
  return
}

// Three stores share a register, in which each lane selects its own value.
// CHECK-LABEL: func.func @three_slots_vector
// CHECK:       scf.for
// CHECK:       ave.hir.vsel
// CHECK:       ave.hir.masked_store
// CHECK-NOT:   ave.hir.masked_store
func.func @three_slots() {
  %at0 = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%at0) : memref<256xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %b = hivm.hir.pointer_cast(%at1) : memref<256xf32, #ub>
  %at2 = arith.constant 65536 : i64
  %y = hivm.hir.pointer_cast(%at2) : memref<768xf32, #ub>
  affine.for %i = 0 to 256 {
    %p = affine.load %a[%i] : memref<256xf32, #ub>
    %q = affine.load %b[%i] : memref<256xf32, #ub>
    affine.store %p, %y[3 * %i] : memref<768xf32, #ub>
    affine.store %q, %y[3 * %i + 1] : memref<768xf32, #ub>
    affine.store %p, %y[3 * %i + 2] : memref<768xf32, #ub>
  }
  return
}

// An inner loop of 2 is unrolled into a vintlv.
// CHECK-LABEL: func.func @unrolled_vector
// CHECK-NOT:   ave.hir.vgather
// CHECK:       ave.hir.vintlv
func.func @unrolled() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<2x256xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<256x2xf32, #ub>
  affine.for %i = 0 to 256 {
    affine.for %j = 0 to 2 {
      %v = affine.load %x[%j, %i] : memref<2x256xf32, #ub>
      affine.store %v, %y[%i, %j] : memref<256x2xf32, #ub>
    }
  }
  return
}

// Stores that are too far apart get one lane each.
// CHECK-LABEL: func.func @one_lane_vector
// CHECK:       ave.hir.vload <BRC_B32>
// CHECK:       ave.hir.masked_store <ONEPT_B32>
func.func @one_lane() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<16xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<16x100xf32, #ub>
  affine.for %i = 0 to 16 {
    %v = affine.load %x[%i] : memref<16xf32, #ub>
    affine.store %v, %y[%i, 0] : memref<16x100xf32, #ub>
  }
  return
}

// Stores wait for the loads of what they overwrite.
// CHECK-LABEL: func.func @swap_vector
// CHECK-COUNT-2: ave.hir.vload
// CHECK:       ave.hir.membar
// CHECK-COUNT-2: ave.hir.masked_store
func.func @swap() {
  %at0 = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%at0) : memref<256xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %b = hivm.hir.pointer_cast(%at1) : memref<256xf32, #ub>
  affine.for %i = 0 to 256 {
    %p = affine.load %a[%i] : memref<256xf32, #ub>
    %q = affine.load %b[%i] : memref<256xf32, #ub>
    affine.store %q, %a[%i] : memref<256xf32, #ub>
    affine.store %p, %b[%i] : memref<256xf32, #ub>
  }
  return
}

// Each store depends on the only load of its buffer, and so waits for it with no barrier.
// CHECK-LABEL: func.func @butterfly_vector
// CHECK-NOT:   ave.hir.membar
// CHECK:       return
func.func @butterfly() {
  %at0 = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%at0) : memref<256xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %b = hivm.hir.pointer_cast(%at1) : memref<256xf32, #ub>
  affine.for %i = 0 to 256 {
    %p = affine.load %a[%i] : memref<256xf32, #ub>
    %q = affine.load %b[%i] : memref<256xf32, #ub>
    %sum = arith.addf %p, %q : f32
    %difference = arith.subf %p, %q : f32
    affine.store %sum, %a[%i] : memref<256xf32, #ub>
    affine.store %difference, %b[%i] : memref<256xf32, #ub>
  }
  return
}

// Each row is one block. The lanes follow the read, and the store spreads the blocks.
// CHECK-LABEL: func.func @whole_blocks_vector
// CHECK:       %[[MATRIX:.*]] = memref.reinterpret_cast {{.*}} to memref<1x2048xf32
// CHECK:       %[[V:.*]] = ave.hir.vload <NORM>
// CHECK:       ave.hir.store_with_stride %[[MATRIX]][%c0, %{{.*}}], %c128, %{{.*}}, %[[V]]
func.func @whole_blocks() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<16x16x8xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<16x16x8xf32, #ub>
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 16 {
      affine.for %k = 0 to 8 {
        %v = affine.load %x[%j, %i, %k] : memref<16x16x8xf32, #ub>
        affine.store %v, %y[%i, %j, %k] : memref<16x16x8xf32, #ub>
      }
    }
  }
  return
}
