module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @math_slow_f32(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c512 = arith.constant 512 : index
    %c384 = arith.constant 384 : index
    %c256 = arith.constant 256 : index
    %c128 = arith.constant 128 : index
    %c64_i32 = arith.constant 64 : i32
    %cst = arith.constant 7.500000e-01 : f32
    %0 = tensor.empty() : tensor<64xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    %2 = arith.muli %arg8, %c64_i32 : i32
    %3 = arith.index_cast %2 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%3], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<64xf32>
    memref.copy %reinterpret_cast, %alloc : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
    %4 = bufferization.to_tensor %alloc restrict writable : memref<64xf32>
    %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%3], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %alloc_1 = memref.alloc() : memref<64xf32>
    memref.copy %reinterpret_cast_0, %alloc_1 : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
    %5 = bufferization.to_tensor %alloc_1 restrict writable : memref<64xf32>
    %reinterpret_cast_2 = memref.reinterpret_cast %arg4 to offset: [%3], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %6 = hfusion.elemwise_unary {fun = #hfusion.unary_fn<sin>} ins(%4 : tensor<64xf32>) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    bufferization.materialize_in_destination %6 in writable %reinterpret_cast_2 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %7 = arith.addi %3, %c128 : index
    %reinterpret_cast_3 = memref.reinterpret_cast %arg4 to offset: [%7], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %8 = hfusion.elemwise_unary {fun = #hfusion.unary_fn<cos>} ins(%4 : tensor<64xf32>) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    bufferization.materialize_in_destination %8 in writable %reinterpret_cast_3 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %9 = arith.addi %3, %c256 : index
    %reinterpret_cast_4 = memref.reinterpret_cast %arg4 to offset: [%9], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %10 = hfusion.elemwise_unary {fun = #hfusion.unary_fn<erf>} ins(%4 : tensor<64xf32>) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    bufferization.materialize_in_destination %10 in writable %reinterpret_cast_4 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %11 = arith.addi %3, %c384 : index
    %reinterpret_cast_5 = memref.reinterpret_cast %arg4 to offset: [%11], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %12 = hfusion.elemwise_unary {fun = #hfusion.unary_fn<tanh>} ins(%4 : tensor<64xf32>) outs(%4 : tensor<64xf32>) -> tensor<64xf32>
    bufferization.materialize_in_destination %12 in writable %reinterpret_cast_5 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %13 = arith.addi %3, %c512 : index
    %reinterpret_cast_6 = memref.reinterpret_cast %arg4 to offset: [%13], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %14 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<mod>} ins(%5, %1 : tensor<64xf32>, tensor<64xf32>) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    bufferization.materialize_in_destination %14 in writable %reinterpret_cast_6 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}

