// RUN: hfusion-opt %s --split-input-file -p hfusion-to-loops,a5-assign-spaces,a5-tile | filecheck %s

// All tiles are one loop. The row that every tile reads is loaded once.
// CHECK-LABEL: @repeat_row
// CHECK:       hivm.hir.load
// CHECK:       scf.for %tile
// CHECK-NOT:     hivm.hir.load
// CHECK:         memref.store
// CHECK:         hivm.hir.store
// CHECK-NEXT:  } {hivm.parallel_loop}
func.func @repeat_row(%row: tensor<256xf32>) -> tensor<4096x256xf32> {
  %0 = tensor.empty() : tensor<4096x256xf32>
  %1 = linalg.broadcast ins(%row : tensor<256xf32>) outs(%0 : tensor<4096x256xf32>) dimensions = [0]
  return %1 : tensor<4096x256xf32>
}

// -----

// A plain copy is DMA alone, through rows that are padded to whole blocks.
// CHECK-LABEL: @window
// CHECK-NOT:   scf.for
// CHECK:       hivm.hir.load {{.*}} outs(%{{.*}} : memref<10x50xf32, strided<[56, 1]>
// CHECK-NOT:   scf.for
// CHECK:       hivm.hir.store
func.func @window(%x: tensor<20x100xf32>) -> tensor<10x50xf32> {
  %0 = tensor.extract_slice %x[3, 7] [10, 50] [1, 1] : tensor<20x100xf32> to tensor<10x50xf32>
  return %0 : tensor<10x50xf32>
}

// -----

// Lanes will cross the rows of the source, so its pitch is an odd number of blocks.
// CHECK-LABEL: @transpose
// CHECK:       hivm.hir.load {{.*}} outs(%{{.*}} : memref<64x64xf32, strided<[72, 1]>
func.func @transpose(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %0 = tensor.empty() : tensor<64x64xf32>
  %1 = linalg.transpose ins(%x : tensor<64x64xf32>) outs(%0 : tensor<64x64xf32>) permutation = [1, 0]
  return %1 : tensor<64x64xf32>
}

// -----

// A source that does not fit is walked in pieces.
// CHECK-LABEL: @long_source
// CHECK:       scf.for %tile
// CHECK:         hivm.hir.load
// CHECK:         arith.select
// CHECK:       hivm.hir.store
func.func @long_source(%x: tensor<1000000xf32>, %index: tensor<64xi32>) -> tensor<64xf32> {
  %0 = tensor.empty() : tensor<64xf32>
  %1 = hfusion.gather ins(%x, %index : tensor<1000000xf32>, tensor<64xi32>) outs(%0 : tensor<64xf32>) axis = 0 -> tensor<64xf32>
  return %1 : tensor<64xf32>
}
