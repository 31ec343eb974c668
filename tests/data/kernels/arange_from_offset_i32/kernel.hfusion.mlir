module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @arange_from_offset_i32(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xi32> {tt.tensor_kind = 1 : i32}, %arg3: i32, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4_i32 = arith.constant 4 : i32
    %c100_i32 = arith.constant 100 : i32
    %0 = tensor.empty() : tensor<8x1xi32>
    %1 = linalg.fill ins(%c100_i32 : i32) outs(%0 : tensor<8x1xi32>) -> tensor<8x1xi32>
    %2 = tensor.empty() : tensor<8xi32>
    %3 = hfusion.arange offset[%c0] strides[%c1] outs(%2 : tensor<8xi32>) -> tensor<8xi32>
    %4 = linalg.fill ins(%c4_i32 : i32) outs(%2 : tensor<8xi32>) -> tensor<8xi32>
    %5 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%3, %4 : tensor<8xi32>, tensor<8xi32>) outs(%2 : tensor<8xi32>) -> tensor<8xi32>
    %expanded = tensor.expand_shape %5 [[0, 1]] output_shape [8, 1] : tensor<8xi32> into tensor<8x1xi32>
    %6 = tensor.empty() : tensor<16xi32>
    %7 = hfusion.arange offset[%c0] strides[%c1] outs(%6 : tensor<16xi32>) -> tensor<16xi32>
    %expanded_0 = tensor.expand_shape %7 [[0, 1]] output_shape [1, 16] : tensor<16xi32> into tensor<1x16xi32>
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [0], sizes: [8, 16], strides: [16, 1] : memref<?xi32> to memref<8x16xi32, strided<[16, 1]>>
    %8 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%expanded, %1 : tensor<8x1xi32>, tensor<8x1xi32>) outs(%0 : tensor<8x1xi32>) -> tensor<8x1xi32>
    %9 = tensor.empty() : tensor<1x16xi32>
    %10 = linalg.fill ins(%arg3 : i32) outs(%9 : tensor<1x16xi32>) -> tensor<1x16xi32>
    %11 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%expanded_0, %10 : tensor<1x16xi32>, tensor<1x16xi32>) outs(%9 : tensor<1x16xi32>) -> tensor<1x16xi32>
    %12 = tensor.empty() : tensor<8x16xi32>
    %collapsed = tensor.collapse_shape %8 [[0, 1]] : tensor<8x1xi32> into tensor<8xi32>
    %broadcasted = linalg.broadcast ins(%collapsed : tensor<8xi32>) outs(%12 : tensor<8x16xi32>) dimensions = [1] 
    %collapsed_1 = tensor.collapse_shape %11 [[0, 1]] : tensor<1x16xi32> into tensor<16xi32>
    %broadcasted_2 = linalg.broadcast ins(%collapsed_1 : tensor<16xi32>) outs(%12 : tensor<8x16xi32>) dimensions = [0] 
    %13 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%broadcasted, %broadcasted_2 : tensor<8x16xi32>, tensor<8x16xi32>) outs(%12 : tensor<8x16xi32>) -> tensor<8x16xi32>
    bufferization.materialize_in_destination %13 in writable %reinterpret_cast : (tensor<8x16xi32>, memref<8x16xi32, strided<[16, 1]>>) -> ()
    return
  }
}

