module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @bool_pointers(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf16> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi8> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf16> {tt.tensor_kind = 1 : i32}, %arg5: memref<?xi8> {tt.tensor_kind = 1 : i32}, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32, %arg11: i32, %arg12: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c128 = arith.constant 128 : index
    %c128_i32 = arith.constant 128 : i32
    %c0_i8 = arith.constant 0 : i8
    %cst = arith.constant 0.000000e+00 : f16
    %0 = tensor.empty() : tensor<128xf16>
    %1 = linalg.fill ins(%cst : f16) outs(%0 : tensor<128xf16>) -> tensor<128xf16>
    %2 = tensor.empty() : tensor<128xi8>
    %3 = linalg.fill ins(%c0_i8 : i8) outs(%2 : tensor<128xi8>) -> tensor<128xi8>
    %4 = arith.muli %arg10, %c128_i32 : i32
    %5 = arith.index_cast %4 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%5], sizes: [128], strides: [1] : memref<?xf16> to memref<128xf16, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<128xf16>
    %6 = arith.addi %5, %c128 : index
    %7 = arith.index_cast %arg6 : i32 to index
    %8 = arith.maxsi %5, %7 : index
    %9 = arith.minsi %6, %8 : index
    %10 = arith.subi %9, %5 : index
    %11 = arith.cmpi slt, %10, %c128 : index
    scf.if %11 {
      linalg.fill ins(%cst : f16) outs(%alloc : memref<128xf16>)
    } {hivm.unlikely_condition}
    %subview = memref.subview %reinterpret_cast[0] [%10] [1] : memref<128xf16, strided<[1], offset: ?>> to memref<?xf16, strided<[1], offset: ?>>
    %subview_0 = memref.subview %alloc[0] [%10] [1] : memref<128xf16> to memref<?xf16, strided<[1]>>
    memref.copy %subview, %subview_0 : memref<?xf16, strided<[1], offset: ?>> to memref<?xf16, strided<[1]>>
    %12 = bufferization.to_tensor %alloc restrict writable : memref<128xf16>
    %reinterpret_cast_1 = memref.reinterpret_cast %arg3 to offset: [%5], sizes: [128], strides: [1] : memref<?xi8> to memref<128xi8, strided<[1], offset: ?>>
    %alloc_2 = memref.alloc() : memref<128xi8>
    scf.if %11 {
      linalg.fill ins(%c0_i8 : i8) outs(%alloc_2 : memref<128xi8>)
    } {hivm.unlikely_condition}
    %subview_3 = memref.subview %reinterpret_cast_1[0] [%10] [1] : memref<128xi8, strided<[1], offset: ?>> to memref<?xi8, strided<[1], offset: ?>>
    %subview_4 = memref.subview %alloc_2[0] [%10] [1] : memref<128xi8> to memref<?xi8, strided<[1]>>
    memref.copy %subview_3, %subview_4 : memref<?xi8, strided<[1], offset: ?>> to memref<?xi8, strided<[1]>>
    %13 = bufferization.to_tensor %alloc_2 restrict writable : memref<128xi8>
    %reinterpret_cast_5 = memref.reinterpret_cast %arg4 to offset: [%5], sizes: [128], strides: [1] : memref<?xf16> to memref<128xf16, strided<[1], offset: ?>>
    %14 = tensor.empty() : tensor<128xi1>
    %15 = hfusion.compare {compare_fn = #hfusion.compare_fn<vne>} ins(%13, %3 : tensor<128xi8>, tensor<128xi8>) outs(%14 : tensor<128xi1>) -> tensor<128xi1>
    %16 = hfusion.select ins(%15, %12, %1 : tensor<128xi1>, tensor<128xf16>, tensor<128xf16>) outs(%0 : tensor<128xf16>) -> tensor<128xf16>
    %extracted_slice = tensor.extract_slice %16[0] [%10] [1] : tensor<128xf16> to tensor<?xf16>
    %subview_6 = memref.subview %reinterpret_cast_5[0] [%10] [1] : memref<128xf16, strided<[1], offset: ?>> to memref<?xf16, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice in writable %subview_6 : (tensor<?xf16>, memref<?xf16, strided<[1], offset: ?>>) -> ()
    %17 = hfusion.compare {compare_fn = #hfusion.compare_fn<vgt>} ins(%12, %1 : tensor<128xf16>, tensor<128xf16>) outs(%14 : tensor<128xi1>) -> tensor<128xi1>
    %18 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%17 : tensor<128xi1>) outs(%2 : tensor<128xi8>) -> tensor<128xi8>
    %19 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<vand>} ins(%13, %18 : tensor<128xi8>, tensor<128xi8>) outs(%2 : tensor<128xi8>) -> tensor<128xi8>
    %reinterpret_cast_7 = memref.reinterpret_cast %arg5 to offset: [%5], sizes: [128], strides: [1] : memref<?xi8> to memref<128xi8, strided<[1], offset: ?>>
    %extracted_slice_8 = tensor.extract_slice %19[0] [%10] [1] : tensor<128xi8> to tensor<?xi8>
    %subview_9 = memref.subview %reinterpret_cast_7[0] [%10] [1] : memref<128xi8, strided<[1], offset: ?>> to memref<?xi8, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_8 in writable %subview_9 : (tensor<?xi8>, memref<?xi8, strided<[1], offset: ?>>) -> ()
    return
  }
}

