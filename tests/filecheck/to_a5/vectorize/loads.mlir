// RUN: hfusion-opt %s -p a5-vectorize | filecheck %s

#ub = #hivm.address_space<ub>

// Lanes read consecutive elements.
// CHECK-LABEL: func.func @plain_vector
// CHECK:       scf.for %i = %c0 to %c4
// CHECK:       %[[V:.*]] = ave.hir.vload <NORM> %{{.*}}[%{{.*}}] : memref
// CHECK-NEXT:  ave.hir.masked_store <NORM_B32> {{.*}}, %[[V]] :
func.func @plain() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<256xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<256xf32, #ub>
  affine.for %i = 0 to 256 {
    %v = affine.load %x[%i] : memref<256xf32, #ub>
    affine.store %v, %y[%i] : memref<256xf32, #ub>
  }
  return
}

// The start is not at a block.
// CHECK-LABEL: func.func @unaligned_vector
// CHECK:       ave.hir.vload <NORM> {{.*}}ave.unaligned_ub_access
func.func @unaligned() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<257xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<256xf32, #ub>
  affine.for %i = 0 to 256 {
    %v = affine.load %x[%i + 1] : memref<257xf32, #ub>
    affine.store %v, %y[%i] : memref<256xf32, #ub>
  }
  return
}

// All lanes read one element, outside the loop over its row.
// CHECK-LABEL: func.func @broadcast_vector
// CHECK:       scf.for
// CHECK:       ave.hir.vload <BRC_B32>
// CHECK:       scf.for
func.func @broadcast() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<4xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<4x256xf32, #ub>
  affine.for %r = 0 to 4 {
    affine.for %i = 0 to 256 {
      %v = affine.load %x[%r] : memref<4xf32, #ub>
      affine.store %v, %y[%r, %i] : memref<4x256xf32, #ub>
    }
  }
  return
}

// A stride of 2 in 32-bit data is one deinterleaving load.
// CHECK-LABEL: func.func @every_second_vector
// CHECK:       %{{.*}}, %[[ODD:.*]] = ave.hir.vload <DINTLV_B32>
// CHECK-NEXT:  vector.bitcast %[[ODD]]
func.func @every_second() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<512xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<256xf32, #ub>
  affine.for %i = 0 to 256 {
    %v = affine.load %x[2 * %i + 1] : memref<512xf32, #ub>
    affine.store %v, %y[%i] : memref<256xf32, #ub>
  }
  return
}

// A stride of 4 is two rounds of vdintlv.
// CHECK-LABEL: func.func @every_fourth_vector
// CHECK-COUNT-3: ave.hir.vdintlv
// CHECK:       ave.hir.masked_store
func.func @every_fourth() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<1024xf16, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<256xf16, #ub>
  affine.for %i = 0 to 256 {
    %v = affine.load %x[4 * %i] : memref<1024xf16, #ub>
    affine.store %v, %y[%i] : memref<256xf16, #ub>
  }
  return
}

// Each element fills a block.
// CHECK-LABEL: func.func @element_to_block_vector
// CHECK:       ave.hir.vload <E2B_B32>
func.func @element_to_block() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<64xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<64x8xf32, #ub>
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 8 {
      %v = affine.load %x[%i] : memref<64xf32, #ub>
      affine.store %v, %y[%i, %j] : memref<64x8xf32, #ub>
    }
  }
  return
}

// One block fills the register.
// CHECK-LABEL: func.func @repeated_block_vector
// CHECK:       ave.hir.vload <BLK>
// CHECK:       scf.for
func.func @repeated_block() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<8xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<64x8xf32, #ub>
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 8 {
      %v = affine.load %x[%j] : memref<8xf32, #ub>
      affine.store %v, %y[%i, %j] : memref<64x8xf32, #ub>
    }
  }
  return
}

// Any other stride is a gather. Its base moves, so that its indices need not.
// CHECK-LABEL: func.func @reversed_vector
// CHECK:       ave.hir.vci
// CHECK:       scf.for
// CHECK-NOT:   ave.hir.vadd
// CHECK:       ave.hir.vgather
// CHECK:       ave.hir.masked_store
func.func @reversed() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<256xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<256xf32, #ub>
  affine.for %i = 0 to 256 {
    %v = affine.load %x[255 - %i] : memref<256xf32, #ub>
    affine.store %v, %y[%i] : memref<256xf32, #ub>
  }
  return
}

// A column starts at any element of a block, so its loop runs in 8 phases, each with its own
// indices.
// CHECK-LABEL: func.func @phased_vector
// CHECK:       scf.for %{{.*}} = %c0 to %c8
// CHECK:       ave.hir.vadds
// CHECK:       scf.for %{{.*}} = %c0 to %c9
// CHECK-NOT:   ave.hir.vadd
// CHECK:       ave.hir.vgather
func.func @phased() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<64x72xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<72x64xf32, #ub>
  affine.for %i = 0 to 72 {
    affine.for %j = 0 to 64 {
      %v = affine.load %x[%j, %i] : memref<64x72xf32, #ub>
      affine.store %v, %y[%i, %j] : memref<72x64xf32, #ub>
    }
  }
  return
}

// An index from memory is clamped in its lane.
// CHECK-LABEL: func.func @lookup_vector
// CHECK:       ave.hir.vload <NORM>
// CHECK:       ave.hir.vumin
// CHECK:       ave.hir.vgather
func.func @lookup() {
  %at0 = arith.constant 0 : i64
  %table = hivm.hir.pointer_cast(%at0) : memref<100xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %at = hivm.hir.pointer_cast(%at1) : memref<256xi32, #ub>
  %at2 = arith.constant 65536 : i64
  %y = hivm.hir.pointer_cast(%at2) : memref<256xf32, #ub>
  affine.for %i = 0 to 256 {
    %k = affine.load %at[%i] : memref<256xi32, #ub>
    %wide = arith.index_cast %k : i32 to index
    %last = arith.constant 99 : index
    %clamped = arith.minui %wide, %last : index
    %v = memref.load %table[%clamped] : memref<100xf32, #ub>
    affine.store %v, %y[%i] : memref<256xf32, #ub>
  }
  return
}

// A gather's index has 16 bits, so one gather fetches a byte of two columns.
// CHECK-LABEL: func.func @byte_pairs_vector
// CHECK:       ave.hir.vgather {{.*}} into vector<128xi16>
// CHECK-NOT:   ave.hir.vgather
// CHECK-COUNT-2: ave.hir.masked_store <PK_B16>
func.func @byte_pairs() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<128x96xi8, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<96x128xi8, #ub>
  affine.for %i = 0 to 96 {
    affine.for %j = 0 to 128 {
      %v = affine.load %x[%j, %i] : memref<128x96xi8, #ub>
      affine.store %v, %y[%i, %j] : memref<96x128xi8, #ub>
    }
  }
  return
}
