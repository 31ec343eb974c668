module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @two_flips_two_gathers_f32(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c32 = arith.constant 32 : index
    %c8_i32 = arith.constant 8 : i32
    %0 = arith.muli %arg8, %c8_i32 : i32
    %1 = arith.index_cast %0 : i32 to index
    %2 = arith.muli %1, %c32 : index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%2], sizes: [8, 32], strides: [32, 1] : memref<?xf32> to memref<8x32xf32, strided<[32, 1], offset: ?>>
    %alloc = memref.alloc() : memref<8x32xf32>
    memref.copy %reinterpret_cast, %alloc : memref<8x32xf32, strided<[32, 1], offset: ?>> to memref<8x32xf32>
    %3 = bufferization.to_tensor %alloc restrict writable : memref<8x32xf32>
    %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%2], sizes: [8, 32], strides: [32, 1] : memref<?xi32> to memref<8x32xi32, strided<[32, 1], offset: ?>>
    %alloc_1 = memref.alloc() : memref<8x32xi32>
    memref.copy %reinterpret_cast_0, %alloc_1 : memref<8x32xi32, strided<[32, 1], offset: ?>> to memref<8x32xi32>
    %4 = bufferization.to_tensor %alloc_1 restrict writable : memref<8x32xi32>
    %reinterpret_cast_2 = memref.reinterpret_cast %arg4 to offset: [%2], sizes: [8, 32], strides: [32, 1] : memref<?xf32> to memref<8x32xf32, strided<[32, 1], offset: ?>>
    %5 = hfusion.flip %3 : tensor<8x32xf32> flip_axis = 0 -> tensor<8x32xf32>
    %6 = tensor.empty() : tensor<8x32xf32>
    %7 = hfusion.gather {operandSegmentSizes = array<i32: 2, 1>} ins(%5, %4 : tensor<8x32xf32>, tensor<8x32xi32>) outs(%6 : tensor<8x32xf32>) axis = 1 -> tensor<8x32xf32>
    %8 = hfusion.flip %3 : tensor<8x32xf32> flip_axis = 1 -> tensor<8x32xf32>
    %9 = hfusion.gather {operandSegmentSizes = array<i32: 2, 1>} ins(%8, %4 : tensor<8x32xf32>, tensor<8x32xi32>) outs(%6 : tensor<8x32xf32>) axis = 0 -> tensor<8x32xf32>
    %10 = linalg.elemwise_binary {fun = #linalg.binary_fn<sub>} ins(%7, %9 : tensor<8x32xf32>, tensor<8x32xf32>) outs(%6 : tensor<8x32xf32>) -> tensor<8x32xf32>
    bufferization.materialize_in_destination %10 in writable %reinterpret_cast_2 : (tensor<8x32xf32>, memref<8x32xf32, strided<[32, 1], offset: ?>>) -> ()
    return
  }
}

