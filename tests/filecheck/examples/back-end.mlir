// RUN: hfusion-opt %s -p a5-assign-spaces | filecheck %s --check-prefix=SPACES
// RUN: hfusion-opt %s -p 'a5-assign-spaces,a5-tile{tile=1024}' | filecheck %s --check-prefix=TILE
// RUN: hfusion-opt %s -p 'a5-assign-spaces,a5-tile{tile=1024},a5-place' | filecheck %s --check-prefix=PLACE
// RUN: hfusion-opt %s -p 'a5-assign-spaces,a5-tile{tile=1024},a5-place,a5-vectorize' | filecheck %s --check-prefix=VECTOR
// RUN: hfusion-opt %s -p 'a5-assign-spaces,a5-tile{tile=1024},a5-place,a5-vectorize,a5-synchronise' | filecheck %s --check-prefix=SYNC

// SPACES:     %x: memref<8192xf32, #hivm.address_space<gm>>
// TILE:       memref.alloc() : memref<1024xf32, #hivm.address_space<ub>>
// TILE:       hivm.hir.load
// TILE:       math.exp
// TILE:       hivm.hir.store
// PLACE-NOT:  memref.alloc
// PLACE:      hivm.hir.pointer_cast
// VECTOR:     ave.hir.vexp
// VECTOR:     func.call @f_vector
// SYNC:       hivm.hir.load
// SYNC:       hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>
// SYNC:       func.call @f_vector
func.func @f(%x: memref<8192xf32>, %y: memref<8192xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8192 = arith.constant 8192 : index
  scf.for %i = %c0 to %c8192 step %c1 {
    %value = memref.load %x[%i] : memref<8192xf32>
    %power = math.exp %value : f32
    memref.store %power, %y[%i] : memref<8192xf32>
  }
  return
}
