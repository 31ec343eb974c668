// RUN: hfusion-opt %s -p 'loops-to-a5{tile=4096}' | filecheck %s
// RUN: xdsl-opt %s -f bishengir -t bishengir -p 'loops-to-a5{tile=4096}' | filecheck %s
// RUN: hfusion-opt %s -p 'loops-to-a5{tile=4096 double_buffer=false}' | filecheck %s --check-prefix=SINGLE

// CHECK:       hacc.target
// CHECK:       func.func @[[VECTOR:[^(]*]]({{.*}}hivm.vector_function
// CHECK:         ave.hir.vload
// CHECK:         ave.hir.vneg
// CHECK:         ave.hir.masked_store

// CHECK:       func.func @negate(%x: memref<65536xf32, #hivm.address_space<gm>>
// CHECK-NOT:   hfusion.next_pass
// CHECK:       scf.for %tile = %c0 to %c16 step %c1
// CHECK:         arith.remui %tile, %c2
// CHECK:         hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, %[[SLOT:.*]]]
// CHECK-NEXT:    hivm.hir.load
// CHECK-NEXT:    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, %[[SLOT]]]
// CHECK:         func.call @[[VECTOR]]
// CHECK:         hivm.hir.store
// CHECK-NEXT:    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, %[[SLOT]]]

// SINGLE:      scf.for %tile
// SINGLE:        hivm.hir.pointer_cast(%c0_i64)
// SINGLE:        hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
// SINGLE-NEXT:   hivm.hir.load
// SINGLE:        hivm.hir.pointer_cast(%c16384_i64)
func.func @negate(%x: memref<65536xf32>, %y: memref<65536xf32>) {
  affine.for %i = 0 to 65536 {
    %v = affine.load %x[%i] : memref<65536xf32>
    %w = arith.negf %v : f32
    affine.store %w, %y[%i] : memref<65536xf32>
  }
  return
}
