module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @causal_mask_f32(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c4_i32 = arith.constant 4 : i32
    %cst = arith.constant 0xFF800000 : f32
    %0 = tensor.empty() : tensor<4x16xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<4x16xf32>) -> tensor<4x16xf32>
    %2 = arith.muli %arg7, %c4_i32 : i32
    %3 = tensor.empty() : tensor<4xi32>
    %4 = hfusion.arange offset[%c0] strides[%c1] outs(%3 : tensor<4xi32>) -> tensor<4xi32>
    %5 = linalg.fill ins(%2 : i32) outs(%3 : tensor<4xi32>) -> tensor<4xi32>
    %6 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%5, %4 : tensor<4xi32>, tensor<4xi32>) outs(%3 : tensor<4xi32>) -> tensor<4xi32>
    %7 = tensor.empty() : tensor<16xi32>
    %8 = hfusion.arange offset[%c0] strides[%c1] outs(%7 : tensor<16xi32>) -> tensor<16xi32>
    %9 = tensor.empty() : tensor<4x16xi32>
    %broadcasted = linalg.broadcast ins(%8 : tensor<16xi32>) outs(%9 : tensor<4x16xi32>) dimensions = [0] 
    %10 = arith.index_cast %2 : i32 to index
    %11 = arith.muli %10, %c16 : index
    %reinterpret_cast = memref.reinterpret_cast %arg3 to offset: [%11], sizes: [4, 16], strides: [16, 1] : memref<?xf32> to memref<4x16xf32, strided<[16, 1], offset: ?>>
    %broadcasted_0 = linalg.broadcast ins(%6 : tensor<4xi32>) outs(%9 : tensor<4x16xi32>) dimensions = [1] 
    %12 = tensor.empty() : tensor<4x16xi1>
    %13 = hfusion.compare {compare_fn = #hfusion.compare_fn<vle>} ins(%broadcasted, %broadcasted_0 : tensor<4x16xi32>, tensor<4x16xi32>) outs(%12 : tensor<4x16xi1>) -> tensor<4x16xi1>
    %reinterpret_cast_1 = memref.reinterpret_cast %arg2 to offset: [%11], sizes: [4, 16], strides: [16, 1] : memref<?xf32> to memref<4x16xf32, strided<[16, 1], offset: ?>>
    %alloc = memref.alloc() : memref<4x16xf32>
    memref.copy %reinterpret_cast_1, %alloc : memref<4x16xf32, strided<[16, 1], offset: ?>> to memref<4x16xf32>
    %14 = bufferization.to_tensor %alloc restrict writable : memref<4x16xf32>
    %15 = hfusion.select ins(%13, %14, %1 : tensor<4x16xi1>, tensor<4x16xf32>, tensor<4x16xf32>) outs(%0 : tensor<4x16xf32>) -> tensor<4x16xf32>
    bufferization.materialize_in_destination %15 in writable %reinterpret_cast : (tensor<4x16xf32>, memref<4x16xf32, strided<[16, 1], offset: ?>>) -> ()
    return
  }
}

