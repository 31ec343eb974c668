module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @int_ops_i64(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xi64> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi64> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xi64> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c2304 = arith.constant 2304 : index
    %c2112 = arith.constant 2112 : index
    %c1920 = arith.constant 1920 : index
    %c1728 = arith.constant 1728 : index
    %c1536 = arith.constant 1536 : index
    %c1344 = arith.constant 1344 : index
    %c1152 = arith.constant 1152 : index
    %c960 = arith.constant 960 : index
    %c768 = arith.constant 768 : index
    %c576 = arith.constant 576 : index
    %c384 = arith.constant 384 : index
    %c192 = arith.constant 192 : index
    %c96_i32 = arith.constant 96 : i32
    %c-1_i64 = arith.constant -1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c7_i64 = arith.constant 7 : i64
    %0 = tensor.empty() : tensor<96xi64>
    %1 = linalg.fill ins(%c7_i64 : i64) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    %2 = linalg.fill ins(%c0_i64 : i64) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    %3 = linalg.fill ins(%c-1_i64 : i64) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    %4 = arith.muli %arg8, %c96_i32 : i32
    %5 = arith.index_cast %4 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%5], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<96xi64>
    memref.copy %reinterpret_cast, %alloc : memref<96xi64, strided<[1], offset: ?>> to memref<96xi64>
    %6 = bufferization.to_tensor %alloc restrict writable : memref<96xi64>
    %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%5], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %alloc_1 = memref.alloc() : memref<96xi64>
    memref.copy %reinterpret_cast_0, %alloc_1 : memref<96xi64, strided<[1], offset: ?>> to memref<96xi64>
    %7 = bufferization.to_tensor %alloc_1 restrict writable : memref<96xi64>
    %reinterpret_cast_2 = memref.reinterpret_cast %arg4 to offset: [%5], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %8 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%6, %7 : tensor<96xi64>, tensor<96xi64>) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    bufferization.materialize_in_destination %8 in writable %reinterpret_cast_2 : (tensor<96xi64>, memref<96xi64, strided<[1], offset: ?>>) -> ()
    %9 = arith.addi %5, %c192 : index
    %reinterpret_cast_3 = memref.reinterpret_cast %arg4 to offset: [%9], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %10 = linalg.elemwise_binary {fun = #linalg.binary_fn<sub>} ins(%6, %7 : tensor<96xi64>, tensor<96xi64>) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    bufferization.materialize_in_destination %10 in writable %reinterpret_cast_3 : (tensor<96xi64>, memref<96xi64, strided<[1], offset: ?>>) -> ()
    %11 = arith.addi %5, %c384 : index
    %reinterpret_cast_4 = memref.reinterpret_cast %arg4 to offset: [%11], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %12 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%6, %7 : tensor<96xi64>, tensor<96xi64>) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    bufferization.materialize_in_destination %12 in writable %reinterpret_cast_4 : (tensor<96xi64>, memref<96xi64, strided<[1], offset: ?>>) -> ()
    %13 = arith.addi %5, %c576 : index
    %reinterpret_cast_5 = memref.reinterpret_cast %arg4 to offset: [%13], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %14 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<vand>} ins(%6, %7 : tensor<96xi64>, tensor<96xi64>) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    bufferization.materialize_in_destination %14 in writable %reinterpret_cast_5 : (tensor<96xi64>, memref<96xi64, strided<[1], offset: ?>>) -> ()
    %15 = arith.addi %5, %c768 : index
    %reinterpret_cast_6 = memref.reinterpret_cast %arg4 to offset: [%15], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %16 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<vor>} ins(%6, %7 : tensor<96xi64>, tensor<96xi64>) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    bufferization.materialize_in_destination %16 in writable %reinterpret_cast_6 : (tensor<96xi64>, memref<96xi64, strided<[1], offset: ?>>) -> ()
    %17 = arith.addi %5, %c960 : index
    %reinterpret_cast_7 = memref.reinterpret_cast %arg4 to offset: [%17], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %18 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<vxor>} ins(%6, %7 : tensor<96xi64>, tensor<96xi64>) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    bufferization.materialize_in_destination %18 in writable %reinterpret_cast_7 : (tensor<96xi64>, memref<96xi64, strided<[1], offset: ?>>) -> ()
    %19 = arith.addi %5, %c1152 : index
    %reinterpret_cast_8 = memref.reinterpret_cast %arg4 to offset: [%19], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %20 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<vxor>} ins(%6, %3 : tensor<96xi64>, tensor<96xi64>) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    bufferization.materialize_in_destination %20 in writable %reinterpret_cast_8 : (tensor<96xi64>, memref<96xi64, strided<[1], offset: ?>>) -> ()
    %21 = arith.addi %5, %c1344 : index
    %reinterpret_cast_9 = memref.reinterpret_cast %arg4 to offset: [%21], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %22 = linalg.elemwise_binary {fun = #linalg.binary_fn<sub>} ins(%2, %6 : tensor<96xi64>, tensor<96xi64>) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    bufferization.materialize_in_destination %22 in writable %reinterpret_cast_9 : (tensor<96xi64>, memref<96xi64, strided<[1], offset: ?>>) -> ()
    %23 = arith.addi %5, %c1536 : index
    %reinterpret_cast_10 = memref.reinterpret_cast %arg4 to offset: [%23], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %24 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<vand>} ins(%7, %1 : tensor<96xi64>, tensor<96xi64>) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    %25 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<shli>} ins(%6, %24 : tensor<96xi64>, tensor<96xi64>) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    bufferization.materialize_in_destination %25 in writable %reinterpret_cast_10 : (tensor<96xi64>, memref<96xi64, strided<[1], offset: ?>>) -> ()
    %26 = arith.addi %5, %c1728 : index
    %reinterpret_cast_11 = memref.reinterpret_cast %arg4 to offset: [%26], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %27 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<shrsi>} ins(%6, %24 : tensor<96xi64>, tensor<96xi64>) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    bufferization.materialize_in_destination %27 in writable %reinterpret_cast_11 : (tensor<96xi64>, memref<96xi64, strided<[1], offset: ?>>) -> ()
    %28 = arith.addi %5, %c1920 : index
    %reinterpret_cast_12 = memref.reinterpret_cast %arg4 to offset: [%28], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %29 = linalg.elemwise_binary {fun = #linalg.binary_fn<max_signed>} ins(%6, %7 : tensor<96xi64>, tensor<96xi64>) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    bufferization.materialize_in_destination %29 in writable %reinterpret_cast_12 : (tensor<96xi64>, memref<96xi64, strided<[1], offset: ?>>) -> ()
    %30 = arith.addi %5, %c2112 : index
    %reinterpret_cast_13 = memref.reinterpret_cast %arg4 to offset: [%30], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %31 = linalg.elemwise_binary {fun = #linalg.binary_fn<min_signed>} ins(%6, %7 : tensor<96xi64>, tensor<96xi64>) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    bufferization.materialize_in_destination %31 in writable %reinterpret_cast_13 : (tensor<96xi64>, memref<96xi64, strided<[1], offset: ?>>) -> ()
    %32 = arith.addi %5, %c2304 : index
    %reinterpret_cast_14 = memref.reinterpret_cast %arg4 to offset: [%32], sizes: [96], strides: [1] : memref<?xi64> to memref<96xi64, strided<[1], offset: ?>>
    %33 = hfusion.elemwise_unary {fun = #hfusion.unary_fn<absi>} ins(%6 : tensor<96xi64>) outs(%0 : tensor<96xi64>) -> tensor<96xi64>
    bufferization.materialize_in_destination %33 in writable %reinterpret_cast_14 : (tensor<96xi64>, memref<96xi64, strided<[1], offset: ?>>) -> ()
    return
  }
}

