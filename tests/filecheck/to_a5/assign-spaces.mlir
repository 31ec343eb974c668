// RUN: hfusion-opt %s -p a5-assign-spaces | filecheck %s
// RUN: hfusion-opt %s -p 'a5-assign-spaces{ub_bytes=32}' | filecheck %s --check-prefix=SMALL

// SMALL:       func.func @spaces({{.*}}memref<16xi8, #hivm.address_space<gm>> {hfusion.workspace
// SMALL-NOT:   memref.alloc

// CHECK:       hacc.target = #hacc.target<"Ascend950PR_9589">
// CHECK-LABEL: @spaces
// CHECK-SAME:  %flags: memref<16xi8, #hivm.address_space<gm>> {hfusion.element_type = i1}
// CHECK-SAME:  memref<100000xf32, #hivm.address_space<gm>> {hfusion.workspace}
// CHECK-SAME:  hacc.entry
// CHECK:       %small = memref.alloc() : memref<16xi8, #hivm.address_space<ub>>
// CHECK-NOT:   memref.alloc
func.func @spaces(%flags: memref<16xi1>, %x: memref<100000xf32>) {
  %small = memref.alloc() : memref<16xi1>
  memref.copy %flags, %small : memref<16xi1> to memref<16xi1>
  %large = memref.alloc() : memref<100000xf32>
  memref.copy %x, %large : memref<100000xf32> to memref<100000xf32>
  return
}

// CHECK-LABEL: @triton
// CHECK-SAME:  {hacc.arg_type = #hacc.arg_type<sync_block_lock>}
// CHECK-SAME:  {hacc.arg_type = #hacc.arg_type<workspace>}
// CHECK-SAME:  %nx: i32, %ny: i32, %nz: i32)
// CHECK-NOT:   global_kernel
// CHECK-SAME:  func_dyn_memref_args = dense<[true, true, false, false, false, false]>
// CHECK-SAME:  hivm.vf_mode = #hivm.vf_mode<SIMD>
// CHECK-NEXT:  %[[WIDE:.*]] = hivm.hir.get_block_idx
// CHECK-NEXT:  %[[BLOCK:.*]] = arith.trunci %[[WIDE]]
// CHECK-NEXT:  %[[ROW:.*]] = arith.divsi %[[BLOCK]], %nx
// CHECK-NEXT:  %[[Y:.*]] = arith.remsi %[[ROW]], %ny
// CHECK-NEXT:  memref.store %[[Y]]
func.func @triton(%lock: memref<?xi8>, %space: memref<?xi8>, %out: memref<i32>,
    %nx: i32, %ny: i32, %nz: i32, %x: i32, %y: i32, %z: i32)
    attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local"} {
  memref.store %y, %out[] : memref<i32>
  return
}
