module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @casts(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf16> {tt.tensor_kind = 1 : i32}, %arg5: memref<?xbf16> {tt.tensor_kind = 1 : i32}, %arg6: memref<?xi32> {tt.tensor_kind = 1 : i32}, %arg7: memref<?xi16> {tt.tensor_kind = 1 : i32}, %arg8: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg9: memref<?xi64> {tt.tensor_kind = 1 : i32}, %arg10: memref<?xi8> {tt.tensor_kind = 1 : i32}, %arg11: i32, %arg12: i32, %arg13: i32, %arg14: i32, %arg15: i32, %arg16: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c64_i32 = arith.constant 64 : i32
    %c0_i32 = arith.constant 0 : i32
    %0 = tensor.empty() : tensor<64xi32>
    %1 = linalg.fill ins(%c0_i32 : i32) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    %2 = arith.muli %arg14, %c64_i32 : i32
    %3 = arith.index_cast %2 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%3], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<64xf32>
    memref.copy %reinterpret_cast, %alloc : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
    %4 = bufferization.to_tensor %alloc restrict writable : memref<64xf32>
    %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%3], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %alloc_1 = memref.alloc() : memref<64xi32>
    memref.copy %reinterpret_cast_0, %alloc_1 : memref<64xi32, strided<[1], offset: ?>> to memref<64xi32>
    %5 = bufferization.to_tensor %alloc_1 restrict writable : memref<64xi32>
    %reinterpret_cast_2 = memref.reinterpret_cast %arg4 to offset: [%3], sizes: [64], strides: [1] : memref<?xf16> to memref<64xf16, strided<[1], offset: ?>>
    %6 = tensor.empty() : tensor<64xf16>
    %7 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%4 : tensor<64xf32>) outs(%6 : tensor<64xf16>) -> tensor<64xf16>
    bufferization.materialize_in_destination %7 in writable %reinterpret_cast_2 : (tensor<64xf16>, memref<64xf16, strided<[1], offset: ?>>) -> ()
    %reinterpret_cast_3 = memref.reinterpret_cast %arg5 to offset: [%3], sizes: [64], strides: [1] : memref<?xbf16> to memref<64xbf16, strided<[1], offset: ?>>
    %8 = tensor.empty() : tensor<64xbf16>
    %9 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%4 : tensor<64xf32>) outs(%8 : tensor<64xbf16>) -> tensor<64xbf16>
    bufferization.materialize_in_destination %9 in writable %reinterpret_cast_3 : (tensor<64xbf16>, memref<64xbf16, strided<[1], offset: ?>>) -> ()
    %reinterpret_cast_4 = memref.reinterpret_cast %arg6 to offset: [%3], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %10 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<trunc>} ins(%4 : tensor<64xf32>) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    %11 = hfusion.bitcast ins(%4 : tensor<64xf32>) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    %12 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%10, %11 : tensor<64xi32>, tensor<64xi32>) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    bufferization.materialize_in_destination %12 in writable %reinterpret_cast_4 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %reinterpret_cast_5 = memref.reinterpret_cast %arg7 to offset: [%3], sizes: [64], strides: [1] : memref<?xi16> to memref<64xi16, strided<[1], offset: ?>>
    %13 = tensor.empty() : tensor<64xi16>
    %14 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<truncwithoverflow>} ins(%4 : tensor<64xf32>) outs(%13 : tensor<64xi16>) -> tensor<64xi16>
    bufferization.materialize_in_destination %14 in writable %reinterpret_cast_5 : (tensor<64xi16>, memref<64xi16, strided<[1], offset: ?>>) -> ()
    %reinterpret_cast_6 = memref.reinterpret_cast %arg8 to offset: [%3], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %15 = tensor.empty() : tensor<64xf32>
    %16 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%5 : tensor<64xi32>) outs(%15 : tensor<64xf32>) -> tensor<64xf32>
    %17 = tensor.empty() : tensor<64xi8>
    %18 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<truncwithoverflow>} ins(%5 : tensor<64xi32>) outs(%17 : tensor<64xi8>) -> tensor<64xi8>
    %19 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%18 : tensor<64xi8>) outs(%15 : tensor<64xf32>) -> tensor<64xf32>
    %20 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%16, %19 : tensor<64xf32>, tensor<64xf32>) outs(%15 : tensor<64xf32>) -> tensor<64xf32>
    %21 = tensor.empty() : tensor<64xi1>
    %22 = hfusion.compare {compare_fn = #hfusion.compare_fn<vgt>} ins(%5, %1 : tensor<64xi32>, tensor<64xi32>) outs(%21 : tensor<64xi1>) -> tensor<64xi1>
    %23 = hfusion.cast {cast = #hfusion.type_fn<cast_unsigned>, round_mode = #hfusion.round_mode<rint>} ins(%22 : tensor<64xi1>) outs(%15 : tensor<64xf32>) -> tensor<64xf32>
    %24 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%20, %23 : tensor<64xf32>, tensor<64xf32>) outs(%15 : tensor<64xf32>) -> tensor<64xf32>
    bufferization.materialize_in_destination %24 in writable %reinterpret_cast_6 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %reinterpret_cast_7 = memref.reinterpret_cast %arg9 to offset: [%3], sizes: [64], strides: [1] : memref<?xi64> to memref<64xi64, strided<[1], offset: ?>>
    %25 = tensor.empty() : tensor<64xi64>
    %26 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%5 : tensor<64xi32>) outs(%25 : tensor<64xi64>) -> tensor<64xi64>
    bufferization.materialize_in_destination %26 in writable %reinterpret_cast_7 : (tensor<64xi64>, memref<64xi64, strided<[1], offset: ?>>) -> ()
    %reinterpret_cast_8 = memref.reinterpret_cast %arg10 to offset: [%3], sizes: [64], strides: [1] : memref<?xi8> to memref<64xi8, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %18 in writable %reinterpret_cast_8 : (tensor<64xi8>, memref<64xi8, strided<[1], offset: ?>>) -> ()
    return
  }
}

