module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @big_tile_transpose_f32(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c512 = arith.constant 512 : index
    %c256_i32 = arith.constant 256 : i32
    %0 = arith.muli %arg7, %c256_i32 : i32
    %1 = arith.index_cast %0 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg3 to offset: [%1], sizes: [512, 256], strides: [256, 1] : memref<?xf32> to memref<512x256xf32, strided<[256, 1], offset: ?>>
    %2 = arith.muli %1, %c512 : index
    %reinterpret_cast_0 = memref.reinterpret_cast %arg2 to offset: [%2], sizes: [256, 512], strides: [512, 1] : memref<?xf32> to memref<256x512xf32, strided<[512, 1], offset: ?>>
    %alloc = memref.alloc() : memref<256x512xf32>
    memref.copy %reinterpret_cast_0, %alloc : memref<256x512xf32, strided<[512, 1], offset: ?>> to memref<256x512xf32>
    %3 = bufferization.to_tensor %alloc restrict writable : memref<256x512xf32>
    %4 = tensor.empty() : tensor<512x256xf32>
    %transposed = linalg.transpose ins(%3 : tensor<256x512xf32>) outs(%4 : tensor<512x256xf32>) permutation = [1, 0] 
    bufferization.materialize_in_destination %transposed in writable %reinterpret_cast : (tensor<512x256xf32>, memref<512x256xf32, strided<[256, 1], offset: ?>>) -> ()
    return
  }
}

