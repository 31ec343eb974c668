module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @loop_advances_pointer_f32(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c48 = arith.constant 48 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c1_i32 = arith.constant 1 : i32
    %c0_i32 = arith.constant 0 : i32
    %cst = arith.constant 0xFF800000 : f32
    %0 = tensor.empty() : tensor<48xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<48xf32>) -> tensor<48xf32>
    %2:3 = scf.for %arg11 = %c0_i32 to %arg4 step %c1_i32 iter_args(%arg12 = %1, %arg13 = %c0, %arg14 = %c0) -> (tensor<48xf32>, index, index)  : i32 {
      %reinterpret_cast = memref.reinterpret_cast %arg3 to offset: [%arg14], sizes: [48], strides: [%c1] : memref<?xf32> to memref<48xf32, strided<[?], offset: ?>>
      %reinterpret_cast_0 = memref.reinterpret_cast %arg2 to offset: [%arg13], sizes: [48], strides: [%c1] : memref<?xf32> to memref<48xf32, strided<[?], offset: ?>>
      %alloc = memref.alloc() : memref<48xf32>
      memref.copy %reinterpret_cast_0, %alloc : memref<48xf32, strided<[?], offset: ?>> to memref<48xf32>
      %3 = bufferization.to_tensor %alloc restrict writable : memref<48xf32>
      %4 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<maxnumf>} ins(%arg12, %3 : tensor<48xf32>, tensor<48xf32>) outs(%0 : tensor<48xf32>) -> tensor<48xf32>
      bufferization.materialize_in_destination %4 in writable %reinterpret_cast : (tensor<48xf32>, memref<48xf32, strided<[?], offset: ?>>) -> ()
      %5 = arith.addi %arg13, %c48 : index
      %6 = arith.addi %arg14, %c48 : index
      scf.yield %4, %5, %6 : tensor<48xf32>, index, index
    }
    return
  }
}

