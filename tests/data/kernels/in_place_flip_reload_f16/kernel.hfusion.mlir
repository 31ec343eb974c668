module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @in_place_flip_reload_f16(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf16> {tt.tensor_kind = 2 : i32}, %arg3: memref<?xf16> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c512_i32 = arith.constant 512 : i32
    %cst = arith.constant 2.000000e+00 : f16
    %0 = tensor.empty() : tensor<512xf16>
    %1 = linalg.fill ins(%cst : f16) outs(%0 : tensor<512xf16>) -> tensor<512xf16>
    %2 = arith.muli %arg7, %c512_i32 : i32
    %3 = arith.index_cast %2 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%3], sizes: [512], strides: [1] : memref<?xf16> to memref<512xf16, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<512xf16>
    memref.copy %reinterpret_cast, %alloc : memref<512xf16, strided<[1], offset: ?>> to memref<512xf16>
    %4 = bufferization.to_tensor %alloc restrict writable : memref<512xf16>
    %5 = hfusion.flip %4 : tensor<512xf16> flip_axis = 0 -> tensor<512xf16>
    bufferization.materialize_in_destination %5 in writable %reinterpret_cast : (tensor<512xf16>, memref<512xf16, strided<[1], offset: ?>>) -> ()
    %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%3], sizes: [512], strides: [1] : memref<?xf16> to memref<512xf16, strided<[1], offset: ?>>
    %alloc_1 = memref.alloc() : memref<512xf16>
    memref.copy %reinterpret_cast, %alloc_1 : memref<512xf16, strided<[1], offset: ?>> to memref<512xf16>
    %6 = bufferization.to_tensor %alloc_1 restrict writable : memref<512xf16>
    %7 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%6, %1 : tensor<512xf16>, tensor<512xf16>) outs(%0 : tensor<512xf16>) -> tensor<512xf16>
    bufferization.materialize_in_destination %7 in writable %reinterpret_cast_0 : (tensor<512xf16>, memref<512xf16, strided<[1], offset: ?>>) -> ()
    return
  }
}

