module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @float_ops_bf16(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xbf16> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xbf16> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xbf16> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: f32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32, %arg11: i32, %arg12: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c1800 = arith.constant 1800 : index
    %c1600 = arith.constant 1600 : index
    %c1400 = arith.constant 1400 : index
    %c1200 = arith.constant 1200 : index
    %c1000 = arith.constant 1000 : index
    %c800 = arith.constant 800 : index
    %c600 = arith.constant 600 : index
    %c400 = arith.constant 400 : index
    %c200 = arith.constant 200 : index
    %cst = arith.constant 1.000000e+00 : bf16
    %c128 = arith.constant 128 : index
    %c128_i32 = arith.constant 128 : i32
    %cst_0 = arith.constant 0.000000e+00 : bf16
    %cst_1 = arith.constant -5.000000e-01 : f32
    %cst_2 = arith.constant 5.000000e-01 : f32
    %0 = tensor.empty() : tensor<128xf32>
    %1 = linalg.fill ins(%cst_2 : f32) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %2 = linalg.fill ins(%cst_1 : f32) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %3 = tensor.empty() : tensor<128xbf16>
    %4 = linalg.fill ins(%cst_0 : bf16) outs(%3 : tensor<128xbf16>) -> tensor<128xbf16>
    %5 = arith.muli %arg10, %c128_i32 : i32
    %6 = arith.index_cast %5 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%6], sizes: [128], strides: [1] : memref<?xbf16> to memref<128xbf16, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<128xbf16>
    %7 = arith.addi %6, %c128 : index
    %8 = arith.index_cast %arg5 : i32 to index
    %9 = arith.maxsi %6, %8 : index
    %10 = arith.minsi %7, %9 : index
    %11 = arith.subi %10, %6 : index
    %12 = arith.cmpi slt, %11, %c128 : index
    scf.if %12 {
      linalg.fill ins(%cst_0 : bf16) outs(%alloc : memref<128xbf16>)
    } {hivm.unlikely_condition}
    %subview = memref.subview %reinterpret_cast[0] [%11] [1] : memref<128xbf16, strided<[1], offset: ?>> to memref<?xbf16, strided<[1], offset: ?>>
    %subview_3 = memref.subview %alloc[0] [%11] [1] : memref<128xbf16> to memref<?xbf16, strided<[1]>>
    memref.copy %subview, %subview_3 : memref<?xbf16, strided<[1], offset: ?>> to memref<?xbf16, strided<[1]>>
    %13 = bufferization.to_tensor %alloc restrict writable : memref<128xbf16>
    %reinterpret_cast_4 = memref.reinterpret_cast %arg3 to offset: [%6], sizes: [128], strides: [1] : memref<?xbf16> to memref<128xbf16, strided<[1], offset: ?>>
    %alloc_5 = memref.alloc() : memref<128xbf16>
    scf.if %12 {
      linalg.fill ins(%cst : bf16) outs(%alloc_5 : memref<128xbf16>)
    } {hivm.unlikely_condition}
    %subview_6 = memref.subview %reinterpret_cast_4[0] [%11] [1] : memref<128xbf16, strided<[1], offset: ?>> to memref<?xbf16, strided<[1], offset: ?>>
    %subview_7 = memref.subview %alloc_5[0] [%11] [1] : memref<128xbf16> to memref<?xbf16, strided<[1]>>
    memref.copy %subview_6, %subview_7 : memref<?xbf16, strided<[1], offset: ?>> to memref<?xbf16, strided<[1]>>
    %14 = bufferization.to_tensor %alloc_5 restrict writable : memref<128xbf16>
    %reinterpret_cast_8 = memref.reinterpret_cast %arg4 to offset: [%6], sizes: [128], strides: [1] : memref<?xbf16> to memref<128xbf16, strided<[1], offset: ?>>
    %15 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%13, %14 : tensor<128xbf16>, tensor<128xbf16>) outs(%3 : tensor<128xbf16>) -> tensor<128xbf16>
    %extracted_slice = tensor.extract_slice %15[0] [%11] [1] : tensor<128xbf16> to tensor<?xbf16>
    %subview_9 = memref.subview %reinterpret_cast_8[0] [%11] [1] : memref<128xbf16, strided<[1], offset: ?>> to memref<?xbf16, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice in writable %subview_9 : (tensor<?xbf16>, memref<?xbf16, strided<[1], offset: ?>>) -> ()
    %16 = arith.addi %6, %c200 : index
    %reinterpret_cast_10 = memref.reinterpret_cast %arg4 to offset: [%16], sizes: [128], strides: [1] : memref<?xbf16> to memref<128xbf16, strided<[1], offset: ?>>
    %17 = linalg.elemwise_binary {fun = #linalg.binary_fn<sub>} ins(%13, %14 : tensor<128xbf16>, tensor<128xbf16>) outs(%3 : tensor<128xbf16>) -> tensor<128xbf16>
    %extracted_slice_11 = tensor.extract_slice %17[0] [%11] [1] : tensor<128xbf16> to tensor<?xbf16>
    %subview_12 = memref.subview %reinterpret_cast_10[0] [%11] [1] : memref<128xbf16, strided<[1], offset: ?>> to memref<?xbf16, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_11 in writable %subview_12 : (tensor<?xbf16>, memref<?xbf16, strided<[1], offset: ?>>) -> ()
    %18 = arith.addi %6, %c400 : index
    %reinterpret_cast_13 = memref.reinterpret_cast %arg4 to offset: [%18], sizes: [128], strides: [1] : memref<?xbf16> to memref<128xbf16, strided<[1], offset: ?>>
    %19 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%13, %14 : tensor<128xbf16>, tensor<128xbf16>) outs(%3 : tensor<128xbf16>) -> tensor<128xbf16>
    %extracted_slice_14 = tensor.extract_slice %19[0] [%11] [1] : tensor<128xbf16> to tensor<?xbf16>
    %subview_15 = memref.subview %reinterpret_cast_13[0] [%11] [1] : memref<128xbf16, strided<[1], offset: ?>> to memref<?xbf16, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_14 in writable %subview_15 : (tensor<?xbf16>, memref<?xbf16, strided<[1], offset: ?>>) -> ()
    %20 = arith.addi %6, %c600 : index
    %reinterpret_cast_16 = memref.reinterpret_cast %arg4 to offset: [%20], sizes: [128], strides: [1] : memref<?xbf16> to memref<128xbf16, strided<[1], offset: ?>>
    %21 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%13 : tensor<128xbf16>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %22 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%14 : tensor<128xbf16>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %23 = linalg.elemwise_binary {fun = #linalg.binary_fn<div>} ins(%21, %22 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %24 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%23 : tensor<128xf32>) outs(%3 : tensor<128xbf16>) -> tensor<128xbf16>
    %extracted_slice_17 = tensor.extract_slice %24[0] [%11] [1] : tensor<128xbf16> to tensor<?xbf16>
    %subview_18 = memref.subview %reinterpret_cast_16[0] [%11] [1] : memref<128xbf16, strided<[1], offset: ?>> to memref<?xbf16, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_17 in writable %subview_18 : (tensor<?xbf16>, memref<?xbf16, strided<[1], offset: ?>>) -> ()
    %25 = arith.addi %6, %c800 : index
    %reinterpret_cast_19 = memref.reinterpret_cast %arg4 to offset: [%25], sizes: [128], strides: [1] : memref<?xbf16> to memref<128xbf16, strided<[1], offset: ?>>
    %26 = linalg.elemwise_binary {fun = #linalg.binary_fn<sub>} ins(%4, %13 : tensor<128xbf16>, tensor<128xbf16>) outs(%3 : tensor<128xbf16>) -> tensor<128xbf16>
    %extracted_slice_20 = tensor.extract_slice %26[0] [%11] [1] : tensor<128xbf16> to tensor<?xbf16>
    %subview_21 = memref.subview %reinterpret_cast_19[0] [%11] [1] : memref<128xbf16, strided<[1], offset: ?>> to memref<?xbf16, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_20 in writable %subview_21 : (tensor<?xbf16>, memref<?xbf16, strided<[1], offset: ?>>) -> ()
    %27 = arith.addi %6, %c1000 : index
    %reinterpret_cast_22 = memref.reinterpret_cast %arg4 to offset: [%27], sizes: [128], strides: [1] : memref<?xbf16> to memref<128xbf16, strided<[1], offset: ?>>
    %28 = linalg.elemwise_unary {fun = #linalg.unary_fn<abs>} ins(%13 : tensor<128xbf16>) outs(%3 : tensor<128xbf16>) -> tensor<128xbf16>
    %extracted_slice_23 = tensor.extract_slice %28[0] [%11] [1] : tensor<128xbf16> to tensor<?xbf16>
    %subview_24 = memref.subview %reinterpret_cast_22[0] [%11] [1] : memref<128xbf16, strided<[1], offset: ?>> to memref<?xbf16, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_23 in writable %subview_24 : (tensor<?xbf16>, memref<?xbf16, strided<[1], offset: ?>>) -> ()
    %29 = arith.addi %6, %c1200 : index
    %reinterpret_cast_25 = memref.reinterpret_cast %arg4 to offset: [%29], sizes: [128], strides: [1] : memref<?xbf16> to memref<128xbf16, strided<[1], offset: ?>>
    %30 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<maxnumf>} ins(%21, %22 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %31 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%30 : tensor<128xf32>) outs(%3 : tensor<128xbf16>) -> tensor<128xbf16>
    %extracted_slice_26 = tensor.extract_slice %31[0] [%11] [1] : tensor<128xbf16> to tensor<?xbf16>
    %subview_27 = memref.subview %reinterpret_cast_25[0] [%11] [1] : memref<128xbf16, strided<[1], offset: ?>> to memref<?xbf16, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_26 in writable %subview_27 : (tensor<?xbf16>, memref<?xbf16, strided<[1], offset: ?>>) -> ()
    %32 = arith.addi %6, %c1400 : index
    %reinterpret_cast_28 = memref.reinterpret_cast %arg4 to offset: [%32], sizes: [128], strides: [1] : memref<?xbf16> to memref<128xbf16, strided<[1], offset: ?>>
    %33 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<minf>} ins(%21, %22 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %34 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%33 : tensor<128xf32>) outs(%3 : tensor<128xbf16>) -> tensor<128xbf16>
    %extracted_slice_29 = tensor.extract_slice %34[0] [%11] [1] : tensor<128xbf16> to tensor<?xbf16>
    %subview_30 = memref.subview %reinterpret_cast_28[0] [%11] [1] : memref<128xbf16, strided<[1], offset: ?>> to memref<?xbf16, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_29 in writable %subview_30 : (tensor<?xbf16>, memref<?xbf16, strided<[1], offset: ?>>) -> ()
    %35 = arith.addi %6, %c1600 : index
    %reinterpret_cast_31 = memref.reinterpret_cast %arg4 to offset: [%35], sizes: [128], strides: [1] : memref<?xbf16> to memref<128xbf16, strided<[1], offset: ?>>
    %36 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<minnumf>} ins(%21, %1 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %37 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<maxnumf>} ins(%2, %36 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %38 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%37 : tensor<128xf32>) outs(%3 : tensor<128xbf16>) -> tensor<128xbf16>
    %extracted_slice_32 = tensor.extract_slice %38[0] [%11] [1] : tensor<128xbf16> to tensor<?xbf16>
    %subview_33 = memref.subview %reinterpret_cast_31[0] [%11] [1] : memref<128xbf16, strided<[1], offset: ?>> to memref<?xbf16, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_32 in writable %subview_33 : (tensor<?xbf16>, memref<?xbf16, strided<[1], offset: ?>>) -> ()
    %39 = arith.addi %6, %c1800 : index
    %reinterpret_cast_34 = memref.reinterpret_cast %arg4 to offset: [%39], sizes: [128], strides: [1] : memref<?xbf16> to memref<128xbf16, strided<[1], offset: ?>>
    %40 = linalg.fill ins(%arg6 : f32) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %41 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%21, %40 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %42 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%41 : tensor<128xf32>) outs(%3 : tensor<128xbf16>) -> tensor<128xbf16>
    %extracted_slice_35 = tensor.extract_slice %42[0] [%11] [1] : tensor<128xbf16> to tensor<?xbf16>
    %subview_36 = memref.subview %reinterpret_cast_34[0] [%11] [1] : memref<128xbf16, strided<[1], offset: ?>> to memref<?xbf16, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_35 in writable %subview_36 : (tensor<?xbf16>, memref<?xbf16, strided<[1], offset: ?>>) -> ()
    return
  }
}

