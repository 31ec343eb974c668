// RUN: hfusion-opt %s -p 'a5-tile{tile=8,256}' | filecheck %s --check-prefix=SHAPE
// RUN: hfusion-opt %s -p 'a5-tile{tile=8,256 cores=4}' | filecheck %s --check-prefix=CORES
// RUN: hfusion-opt %s -p 'a5-tile{tile=16,1024 double_buffer=false}' | filecheck %s --check-prefix=SINGLE
// RUN: not hfusion-opt %s -p 'a5-tile{tile=16,1024}' 2>&1 | filecheck %s --check-prefix=FIT
// RUN: not hfusion-opt %s -p 'a5-tile{tile=8}' 2>&1 | filecheck %s --check-prefix=RANK

#gm = #hivm.address_space<gm>

// SHAPE:       scf.for %tile = %c0 to %c32 step %c1
// SHAPE:         hivm.hir.load ins(%{{.*}} : memref<8x256xf32, strided<[1024, 1], offset: ?>
// SHAPE:         hivm.hir.store {{.*}} outs(%{{.*}} : memref<8x256xf32, strided<[1024, 1], offset: ?>

// CORES:       hfusion.cores = 4
// CORES:       %[[BLOCK:.*]] = hivm.hir.get_block_idx
// CORES:       %[[FIRST:.*]] = arith.index_cast %[[BLOCK]]
// CORES:       scf.for %tile = %[[FIRST]] to %c32 step %c4

// SINGLE:      scf.for %tile = %c0 to %c4 step %c1
// SINGLE:        memref.alloc() : memref<16384xf32
func.func @negate(%x: memref<64x1024xf32, #gm>, %y: memref<64x1024xf32, #gm>) {
  // FIT:  tile-options.mlir:23:3: error: tile=16,1024 does not fit in UB: it needs 262144 bytes when it is double buffered, and 252928 are free
  // RANK: tile-options.mlir:23:3: error: tile=8 has rank 1, but this nest has rank 2
  affine.for %r = 0 to 64 {
    affine.for %j = 0 to 1024 {
      %v = affine.load %x[%r, %j] : memref<64x1024xf32, #gm>
      %w = arith.negf %v : f32
      affine.store %w, %y[%r, %j] : memref<64x1024xf32, #gm>
    }
  }
  return
}
