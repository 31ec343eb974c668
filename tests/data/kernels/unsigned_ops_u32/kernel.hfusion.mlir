module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @unsigned_ops_u32(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xi32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c640 = arith.constant 640 : index
    %c512 = arith.constant 512 : index
    %c384 = arith.constant 384 : index
    %c256 = arith.constant 256 : index
    %c128 = arith.constant 128 : index
    %c64_i32 = arith.constant 64 : i32
    %c15_i32 = arith.constant 15 : i32
    %0 = tensor.empty() : tensor<64xi32>
    %1 = linalg.fill ins(%c15_i32 : i32) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    %2 = arith.muli %arg8, %c64_i32 : i32
    %3 = arith.index_cast %2 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%3], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<64xi32>
    memref.copy %reinterpret_cast, %alloc : memref<64xi32, strided<[1], offset: ?>> to memref<64xi32>
    %4 = bufferization.to_tensor %alloc restrict writable : memref<64xi32>
    %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%3], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %alloc_1 = memref.alloc() : memref<64xi32>
    memref.copy %reinterpret_cast_0, %alloc_1 : memref<64xi32, strided<[1], offset: ?>> to memref<64xi32>
    %5 = bufferization.to_tensor %alloc_1 restrict writable : memref<64xi32>
    %reinterpret_cast_2 = memref.reinterpret_cast %arg4 to offset: [%3], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %6 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<vand>} ins(%5, %1 : tensor<64xi32>, tensor<64xi32>) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    %7 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<shrui>} ins(%4, %6 : tensor<64xi32>, tensor<64xi32>) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    bufferization.materialize_in_destination %7 in writable %reinterpret_cast_2 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %8 = arith.addi %3, %c128 : index
    %reinterpret_cast_3 = memref.reinterpret_cast %arg4 to offset: [%8], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %9 = linalg.elemwise_binary {fun = #linalg.binary_fn<max_unsigned>} ins(%4, %5 : tensor<64xi32>, tensor<64xi32>) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    bufferization.materialize_in_destination %9 in writable %reinterpret_cast_3 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %10 = arith.addi %3, %c256 : index
    %reinterpret_cast_4 = memref.reinterpret_cast %arg4 to offset: [%10], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %11 = linalg.elemwise_binary {fun = #linalg.binary_fn<min_unsigned>} ins(%4, %5 : tensor<64xi32>, tensor<64xi32>) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    bufferization.materialize_in_destination %11 in writable %reinterpret_cast_4 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %12 = arith.addi %3, %c384 : index
    %reinterpret_cast_5 = memref.reinterpret_cast %arg4 to offset: [%12], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %13 = tensor.empty() : tensor<64xi1>
    %14 = hfusion.compare {compare_fn = #hfusion.compare_fn<vult>} ins(%4, %5 : tensor<64xi32>, tensor<64xi32>) outs(%13 : tensor<64xi1>) -> tensor<64xi1>
    %15 = hfusion.cast {cast = #hfusion.type_fn<cast_unsigned>, round_mode = #hfusion.round_mode<rint>} ins(%14 : tensor<64xi1>) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    bufferization.materialize_in_destination %15 in writable %reinterpret_cast_5 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %16 = arith.addi %3, %c512 : index
    %reinterpret_cast_6 = memref.reinterpret_cast %arg4 to offset: [%16], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %17 = linalg.elemwise_binary {fun = #linalg.binary_fn<div_unsigned>} ins(%4, %5 : tensor<64xi32>, tensor<64xi32>) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    bufferization.materialize_in_destination %17 in writable %reinterpret_cast_6 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %18 = arith.addi %3, %c640 : index
    %reinterpret_cast_7 = memref.reinterpret_cast %arg4 to offset: [%18], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %19 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<modui>} ins(%4, %5 : tensor<64xi32>, tensor<64xi32>) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    bufferization.materialize_in_destination %19 in writable %reinterpret_cast_7 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    return
  }
}

