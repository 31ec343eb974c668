// RUN: hfusion-opt %s --split-input-file -p hfusion-to-loops,a5-assign-spaces,a5-tile,a5-place,a5-vectorize | filecheck %s

// CHECK-LABEL: func.func @interleave_vector
// CHECK:       scf.for
// CHECK:       %[[LOW:.*]], %[[HIGH:.*]] = ave.hir.vintlv
// CHECK:       ave.hir.masked_store <NORM_B16> {{.*}}, %[[LOW]] :
// CHECK:       ave.hir.masked_store <NORM_B16> {{.*}}, %[[HIGH]] :
// CHECK:       call @interleave_vector
func.func @interleave(%a: tensor<1024xf16>, %b: tensor<1024xf16>) -> tensor<2048xf16> {
  %0 = hfusion.interleave %a, %b : tensor<1024xf16>, tensor<1024xf16> -> tensor<2048xf16>
  return %0 : tensor<2048xf16>
}

// -----

// Eight rows go in one register, by one index vector that is built before the loop.
// CHECK-LABEL: func.func @flip_narrow_vector
// CHECK:       ave.hir.vci
// CHECK:       scf.for %i = %c0 to %c16
// CHECK-NOT:   ave.hir.vadd
// CHECK:       ave.hir.vgather
// CHECK-NEXT:  ave.hir.masked_store
func.func @flip_narrow(%a: tensor<128x8xf32>) -> tensor<128x8xf32> {
  %0 = hfusion.flip %a : tensor<128x8xf32> flip_axis = 1 -> tensor<128x8xf32>
  return %0 : tensor<128x8xf32>
}

// -----

// A narrow value sits in the low bytes of a wide lane; the tail is a mask.
// CHECK-LABEL: func.func @widen_vector
// CHECK-DAG:   ave.hir.plt
// CHECK-DAG:   ave.hir.vload <UNPK_B16>
// CHECK-DAG:   ave.hir.vextf
func.func @widen(%a: tensor<100xbf16>) -> tensor<100xf32> {
  %0 = arith.extf %a : tensor<100xbf16> to tensor<100xf32>
  return %0 : tensor<100xf32>
}

// -----

// CHECK-LABEL: func.func @row_sums_vector
// CHECK:       iter_args
// CHECK:       ave.hir.reduction <add>
// CHECK:       ave.hir.masked_store <ONEPT_B32>
func.func @row_sums(%a: tensor<4x512xf32>, %init: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.reduce { arith.addf } ins(%a : tensor<4x512xf32>) outs(%init : tensor<4xf32>) dimensions = [1]
  return %0 : tensor<4xf32>
}
