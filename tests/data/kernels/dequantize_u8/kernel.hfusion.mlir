module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @dequantize_u8(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xi8> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32, %arg11: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c0 = arith.constant 0 : index
    %c0_i8 = arith.constant 0 : i8
    %c128 = arith.constant 128 : index
    %c128_i32 = arith.constant 128 : i32
    %cst = arith.constant 1.280000e+02 : f32
    %0 = tensor.empty() : tensor<128xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %2 = arith.muli %arg9, %c128_i32 : i32
    %3 = arith.index_cast %2 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%3], sizes: [128], strides: [1] : memref<?xi8> to memref<128xi8, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<128xi8>
    %4 = arith.addi %3, %c128 : index
    %5 = arith.index_cast %arg5 : i32 to index
    %6 = arith.maxsi %3, %5 : index
    %7 = arith.minsi %4, %6 : index
    %8 = arith.subi %7, %3 : index
    %9 = arith.cmpi slt, %8, %c128 : index
    scf.if %9 {
      linalg.fill ins(%c0_i8 : i8) outs(%alloc : memref<128xi8>)
    } {hivm.unlikely_condition}
    %subview = memref.subview %reinterpret_cast[0] [%8] [1] : memref<128xi8, strided<[1], offset: ?>> to memref<?xi8, strided<[1], offset: ?>>
    %subview_0 = memref.subview %alloc[0] [%8] [1] : memref<128xi8> to memref<?xi8, strided<[1]>>
    memref.copy %subview, %subview_0 : memref<?xi8, strided<[1], offset: ?>> to memref<?xi8, strided<[1]>>
    %10 = bufferization.to_tensor %alloc restrict writable : memref<128xi8>
    %reinterpret_cast_1 = memref.reinterpret_cast %arg4 to offset: [%3], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %11 = hfusion.cast {cast = #hfusion.type_fn<cast_unsigned>, round_mode = #hfusion.round_mode<rint>} ins(%10 : tensor<128xi8>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %12 = linalg.elemwise_binary {fun = #linalg.binary_fn<sub>} ins(%11, %1 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %13 = arith.index_cast %arg9 : i32 to index
    %reinterpret_cast_2 = memref.reinterpret_cast %arg3 to offset: [%13], sizes: [1], strides: [1] : memref<?xf32> to memref<1xf32, strided<[1], offset: ?>>
    %14 = memref.load %reinterpret_cast_2[%c0] : memref<1xf32, strided<[1], offset: ?>>
    %15 = linalg.fill ins(%14 : f32) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %16 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%12, %15 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %extracted_slice = tensor.extract_slice %16[0] [%8] [1] : tensor<128xf32> to tensor<?xf32>
    %subview_3 = memref.subview %reinterpret_cast_1[0] [%8] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice in writable %subview_3 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}

