// RUN: hfusion-opt %s -p hfusion-to-loops | filecheck %s --check-prefix LOOPS
// RUN: hfusion-opt %s -p hfusion-to-loops,a5-assign-spaces,a5-tile | filecheck %s

!m = memref<64xi32>

// DMA adds. Only the updates of %bits are under the lock, and there DMA's own are too.
func.func @f(%locks: memref<?xi8>, %x: !m, %sum: !m, %bits: !m,
    %nx: i32, %ny: i32, %nz: i32, %px: i32, %py: i32, %pz: i32)
    attributes {SyncBlockLockArgIdx = 0 : i64} {
  hfusion.store {atomic_kind = #hfusion.atomic_kind<add>} ins(%x : !m) outs(%sum : !m)
  hfusion.store {atomic_kind = #hfusion.atomic_kind<or>} ins(%x : !m) outs(%bits : !m)
  hfusion.store {atomic_kind = #hfusion.atomic_kind<max>} ins(%x : !m) outs(%bits : !m)
  hfusion.assert "zero" %x : !m
  hfusion.barrier
  return
}

// LOOPS:       %[[OLD:.*]] = memref.load %sum[%i]
// LOOPS:       %[[NEW:.*]] = arith.addi
// LOOPS-NEXT:  memref.store %[[NEW]], %sum[%i] {hfusion.atomic}

// CHECK:       func.func @f_infer_sync_block_lock_num_function() -> i64
// CHECK:       func.func @f_infer_sync_block_lock_init_function() -> i64
// CHECK:       hivm.hir.init_debug
// CHECK:       hivm.hir.store {{.*}} outs(%sum : {{.*}}) atomic = <add>
// CHECK:       hivm.hir.sync_block_lock lock_var(%lock
// CHECK:       hivm.hir.load ins(%bits
// CHECK:       arith.ori
// CHECK:       hivm.hir.store {{.*}} outs(%bits
// CHECK:       hivm.hir.store {{.*}} outs(%bits : {{.*}}) atomic = <max>
// CHECK-NEXT:  hivm.hir.sync_block_unlock lock_var(%lock
// CHECK:       hivm.hir.debug {debugtype = "assert", {{.*}} : memref<64xi8
// CHECK-NEXT:  hivm.hir.finish_debug
