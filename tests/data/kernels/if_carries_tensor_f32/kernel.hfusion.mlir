module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @if_carries_tensor_f32(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32, %arg11: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c64_i32 = arith.constant 64 : i32
    %c2_i32 = arith.constant 2 : i32
    %c0_i32 = arith.constant 0 : i32
    %cst = arith.constant 1.000000e+00 : f32
    %0 = tensor.empty() : tensor<64xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    %2 = arith.muli %arg9, %c64_i32 : i32
    %3 = arith.index_cast %2 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%3], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<64xf32>
    memref.copy %reinterpret_cast, %alloc : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
    %4 = bufferization.to_tensor %alloc restrict writable : memref<64xf32>
    %5 = arith.remsi %arg9, %c2_i32 : i32
    %6 = arith.cmpi eq, %5, %c0_i32 : i32
    %7 = scf.if %6 -> (tensor<64xf32>) {
      %9 = hfusion.flip %4 : tensor<64xf32> flip_axis = 0 -> tensor<64xf32>
      %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%3], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
      %alloc_1 = memref.alloc() : memref<64xf32>
      memref.copy %reinterpret_cast_0, %alloc_1 : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
      %10 = bufferization.to_tensor %alloc_1 restrict writable : memref<64xf32>
      %11 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%9, %10 : tensor<64xf32>, tensor<64xf32>) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
      scf.yield %11 : tensor<64xf32>
    } else {
      %9 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%4, %1 : tensor<64xf32>, tensor<64xf32>) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
      scf.yield %9 : tensor<64xf32>
    }
    %8 = arith.cmpi slt, %arg9, %arg5 : i32
    scf.if %8 {
      %reinterpret_cast_0 = memref.reinterpret_cast %arg4 to offset: [%3], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
      bufferization.materialize_in_destination %7 in writable %reinterpret_cast_0 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    }
    return
  }
}

