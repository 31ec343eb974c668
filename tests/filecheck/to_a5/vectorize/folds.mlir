// RUN: hfusion-opt %s -p a5-vectorize | filecheck %s

#ub = #hivm.address_space<ub>

// Each lane keeps a partial sum, and one instruction adds the lanes.
// CHECK-LABEL: func.func @row_sums_vector
// CHECK:       iter_args
// CHECK:       ave.hir.reduction <add>
// CHECK:       ave.hir.masked_store <ONEPT_B32>
func.func @row_sums() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<4x512xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<4xf32, #ub>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 512 {
      %v = affine.load %x[%i, %j] : memref<4x512xf32, #ub>
      %old = affine.load %y[%i] : memref<4xf32, #ub>
      %new = arith.addf %old, %v : f32
      affine.store %new, %y[%i] : memref<4xf32, #ub>
    }
  }
  return
}

// Lanes follow the totals, which stay in a register.
// CHECK-LABEL: func.func @column_sums_vector
// CHECK:       %[[TOTAL:.*]] = scf.for {{.*}} iter_args
// CHECK-NOT:   ave.hir.reduction
// CHECK:       ave.hir.masked_store <NORM_B32> {{.*}}, %[[TOTAL]] :
func.func @column_sums() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<32x64xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<64xf32, #ub>
  affine.for %i = 0 to 32 {
    affine.for %j = 0 to 64 {
      %v = affine.load %x[%i, %j] : memref<32x64xf32, #ub>
      %old = affine.load %y[%j] : memref<64xf32, #ub>
      %new = arith.addf %old, %v : f32
      affine.store %new, %y[%j] : memref<64xf32, #ub>
    }
  }
  return
}

// No instruction multiplies lanes, so they are halved six times.
// CHECK-LABEL: func.func @row_products_vector
// CHECK:       iter_args
// CHECK-COUNT-6: ave.hir.vdintlv
// CHECK:       ave.hir.masked_store <ONEPT_B32>
func.func @row_products() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<512xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<1xf32, #ub>
  affine.for %j = 0 to 512 {
    %v = affine.load %x[%j] : memref<512xf32, #ub>
    %old = affine.load %y[0] : memref<1xf32, #ub>
    %new = arith.mulf %old, %v : f32
    affine.store %new, %y[0] : memref<1xf32, #ub>
  }
  return
}

// One register needs no accumulator, and the reduction's mask leaves out the unused lanes.
// CHECK-LABEL: func.func @short_maximum_vector
// CHECK-DAG:   %[[V:.*]] = ave.hir.vload <NORM>
// CHECK-DAG:   %[[MASK:.*]], %{{.*}} = ave.hir.plt %c40
// CHECK:       ave.hir.reduction <max>, %[[V]], %[[MASK]] :
func.func @short_maximum() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<40xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<1xf32, #ub>
  affine.for %i = 0 to 40 {
    %v = affine.load %x[%i] : memref<40xf32, #ub>
    %s = affine.load %y[0] : memref<1xf32, #ub>
    %t = arith.maximumf %s, %v : f32
    affine.store %t, %y[0] : memref<1xf32, #ub>
  }
  return
}

// A float sum takes the unused lanes as -0, since its mask would add +0 for each.
// CHECK-LABEL: func.func @short_sum_vector
// CHECK-DAG:   %[[V:.*]] = ave.hir.vload <NORM>
// CHECK-DAG:   %[[MASK:.*]], %{{.*}} = ave.hir.plt %c40
// CHECK:       %[[TERMS:.*]] = ave.hir.vsel %[[MASK]], %[[V]],
// CHECK:       ave.hir.reduction <add>, %[[TERMS]],
func.func @short_sum() {
  %at0 = arith.constant 0 : i64
  %x = hivm.hir.pointer_cast(%at0) : memref<40xf32, #ub>
  %at1 = arith.constant 32768 : i64
  %y = hivm.hir.pointer_cast(%at1) : memref<1xf32, #ub>
  affine.for %i = 0 to 40 {
    %v = affine.load %x[%i] : memref<40xf32, #ub>
    %s = affine.load %y[0] : memref<1xf32, #ub>
    %t = arith.addf %s, %v : f32
    affine.store %t, %y[0] : memref<1xf32, #ub>
  }
  return
}
