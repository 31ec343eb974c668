// RUN: hfusion-opt %s -p a5-tile | filecheck %s

#gm = #hivm.address_space<gm>
#ub = #hivm.address_space<ub>

// All tiles are one loop. The row that every tile reads is loaded once.
// CHECK-LABEL: @repeat_row
// CHECK:       hivm.hir.load
// CHECK:       scf.for %tile
// CHECK-NOT:     hivm.hir.load
// CHECK:         memref.store
// CHECK:         hivm.hir.store
// CHECK-NEXT:  } {hivm.parallel_loop}
func.func @repeat_row(%x: memref<256xf32, #gm>, %y: memref<4096x256xf32, #gm>) {
  affine.for %r = 0 to 4096 {
    affine.for %j = 0 to 256 {
      %v = affine.load %x[%j] : memref<256xf32, #gm>
      affine.store %v, %y[%r, %j] : memref<4096x256xf32, #gm>
    }
  }
  return
}

// A plain copy is DMA alone, through rows that are padded to whole blocks.
// CHECK-LABEL: @window
// CHECK-NOT:   scf.for
// CHECK:       hivm.hir.load {{.*}} outs(%{{.*}} : memref<10x50xf32, strided<[56, 1]>
// CHECK-NOT:   scf.for
// CHECK:       hivm.hir.store
func.func @window(%x: memref<20x100xf32, #gm>, %y: memref<10x50xf32, #gm>) {
  affine.for %r = 0 to 10 {
    affine.for %j = 0 to 50 {
      %v = affine.load %x[%r + 3, %j + 7] : memref<20x100xf32, #gm>
      affine.store %v, %y[%r, %j] : memref<10x50xf32, #gm>
    }
  }
  return
}

// A copy to a buffer that is in UB already is one transfer, with no buffer of its own.
// CHECK-LABEL: @direct
// CHECK:       memref.alloc
// CHECK-NOT:   memref.alloc
// CHECK:       hivm.hir.load
// CHECK-NEXT:  return
func.func @direct(%x: memref<64xf32, #gm>) {
  %a = memref.alloc() : memref<64xf32, #ub>
  memref.copy %x, %a : memref<64xf32, #gm> to memref<64xf32, #ub>
  return
}

// The worked example of tile/layout.py: the two reads of a pair share one transfer.
// CHECK-LABEL: @pairs
// CHECK:       memref.alloc() : memref<224xf32
// CHECK:       hivm.hir.load ins(%{{.*}} : memref<4x50xf32, strided<[100, 1]>{{.*}} outs(%{{.*}} : memref<4x50xf32, strided<[56, 1]>
// CHECK-NOT:   hivm.hir.load
// CHECK:       hivm.hir.store
func.func @pairs(%x: memref<4x100xf32, #gm>, %y: memref<4x25xf32, #gm>) {
  affine.for %r = 0 to 4 {
    affine.for %j = 0 to 25 {
      %a = affine.load %x[%r, 2 * %j] : memref<4x100xf32, #gm>
      %b = affine.load %x[%r, 2 * %j + 1] : memref<4x100xf32, #gm>
      %v = arith.subf %a, %b : f32
      affine.store %v, %y[%r, %j] : memref<4x25xf32, #gm>
    }
  }
  return
}

// A load spans small gaps. A store must leave them alone, and so has rows of one element.
// CHECK-LABEL: @gaps
// CHECK:       hivm.hir.load ins(%{{.*}} : memref<127xf32
// CHECK:       hivm.hir.store {{.*}} outs(%{{.*}} : memref<64x1xf32, strided<[2, 1]>
func.func @gaps(%x: memref<128xf32, #gm>, %y: memref<128xf32, #gm>) {
  affine.for %i = 0 to 64 {
    %v = affine.load %x[2 * %i] : memref<128xf32, #gm>
    affine.store %v, %y[2 * %i] : memref<128xf32, #gm>
  }
  return
}

// Lanes will cross the rows of the source, so its pitch is an odd number of blocks.
// CHECK-LABEL: @transpose
// CHECK:       hivm.hir.load {{.*}} outs(%{{.*}} : memref<64x32xf32, strided<[40, 1]>
func.func @transpose(%x: memref<64x64xf32, #gm>, %y: memref<64x64xf32, #gm>) {
  affine.for %r = 0 to 64 {
    affine.for %j = 0 to 64 {
      %v = affine.load %x[%j, %r] : memref<64x64xf32, #gm>
      affine.store %v, %y[%r, %j] : memref<64x64xf32, #gm>
    }
  }
  return
}

// A source that does not fit is walked in pieces.
// CHECK-LABEL: @long_source
// CHECK:       scf.for %tile
// CHECK:         hivm.hir.load
// CHECK:         arith.select
// CHECK:       hivm.hir.store
func.func @long_source(%x: memref<100000xf32, #gm>, %at: memref<65536xi32, #gm>, %y: memref<65536xf32, #gm>) {
  affine.for %i = 0 to 65536 {
    %narrow = affine.load %at[%i] : memref<65536xi32, #gm>
    %j = arith.index_cast %narrow : i32 to index
    %v = memref.load %x[%j] : memref<100000xf32, #gm>
    affine.store %v, %y[%i] : memref<65536xf32, #gm>
  }
  return
}

// For few indices, each element is fetched by a transfer.
// CHECK-LABEL: @few_indices
// CHECK:       hivm.hir.load ins(%{{.*}} : memref<1xf32
// CHECK-NOT:   arith.select
// CHECK:       hivm.hir.store
func.func @few_indices(%x: memref<1000000xf32, #gm>, %at: memref<4096xi32, #gm>, %y: memref<4096xf32, #gm>) {
  affine.for %i = 0 to 4096 {
    %narrow = affine.load %at[%i] : memref<4096xi32, #gm>
    %j = arith.index_cast %narrow : i32 to index
    %v = memref.load %x[%j] : memref<1000000xf32, #gm>
    affine.store %v, %y[%i] : memref<4096xf32, #gm>
  }
  return
}

// A total in GM is loaded and stored by each tile, so the tiles keep their order.
// CHECK-LABEL: @sum
// CHECK:       scf.for %tile
// CHECK:         hivm.hir.store
// CHECK-NOT:   hivm.parallel_loop
// CHECK:       return
func.func @sum(%x: memref<1000000xi32, #gm>, %total: memref<1xi32, #gm>) {
  affine.for %i = 0 to 1000000 {
    %old = affine.load %total[0] : memref<1xi32, #gm>
    %v = affine.load %x[%i] : memref<1000000xi32, #gm>
    %new = arith.addi %old, %v : i32
    affine.store %new, %total[0] : memref<1xi32, #gm>
  }
  return
}

// A loop whose iterations depend on each other keeps its order, and moves single elements.
// CHECK-LABEL: @shift
// CHECK-NOT:   hivm.hir
// CHECK:       affine.for
// CHECK:         hivm.hir.load ins(%{{.*}} : memref<1xf32
// CHECK:         hivm.hir.store ins(%{{.*}} : memref<1xf32
// CHECK-NEXT:  }
// CHECK-NOT:   hivm.parallel_loop
func.func @shift(%x: memref<65xf32, #gm>) {
  affine.for %i = 0 to 64 {
    %v = affine.load %x[%i] : memref<65xf32, #gm>
    affine.store %v, %x[%i + 1] : memref<65xf32, #gm>
  }
  return
}
