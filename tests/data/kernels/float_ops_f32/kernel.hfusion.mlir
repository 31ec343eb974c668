module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @float_ops_f32(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: f32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32, %arg11: i32, %arg12: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c1800 = arith.constant 1800 : index
    %c1600 = arith.constant 1600 : index
    %c1400 = arith.constant 1400 : index
    %c1200 = arith.constant 1200 : index
    %c1000 = arith.constant 1000 : index
    %c800 = arith.constant 800 : index
    %c600 = arith.constant 600 : index
    %c400 = arith.constant 400 : index
    %c200 = arith.constant 200 : index
    %cst = arith.constant 1.000000e+00 : f32
    %c128 = arith.constant 128 : index
    %c128_i32 = arith.constant 128 : i32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant -5.000000e-01 : f32
    %cst_2 = arith.constant 5.000000e-01 : f32
    %0 = tensor.empty() : tensor<128xf32>
    %1 = linalg.fill ins(%cst_2 : f32) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %2 = linalg.fill ins(%cst_1 : f32) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %3 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %4 = arith.muli %arg10, %c128_i32 : i32
    %5 = arith.index_cast %4 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%5], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<128xf32>
    %6 = arith.addi %5, %c128 : index
    %7 = arith.index_cast %arg5 : i32 to index
    %8 = arith.maxsi %5, %7 : index
    %9 = arith.minsi %6, %8 : index
    %10 = arith.subi %9, %5 : index
    %11 = arith.cmpi slt, %10, %c128 : index
    scf.if %11 {
      linalg.fill ins(%cst_0 : f32) outs(%alloc : memref<128xf32>)
    } {hivm.unlikely_condition}
    %subview = memref.subview %reinterpret_cast[0] [%10] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    %subview_3 = memref.subview %alloc[0] [%10] [1] : memref<128xf32> to memref<?xf32, strided<[1]>>
    memref.copy %subview, %subview_3 : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
    %12 = bufferization.to_tensor %alloc restrict writable : memref<128xf32>
    %reinterpret_cast_4 = memref.reinterpret_cast %arg3 to offset: [%5], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %alloc_5 = memref.alloc() : memref<128xf32>
    scf.if %11 {
      linalg.fill ins(%cst : f32) outs(%alloc_5 : memref<128xf32>)
    } {hivm.unlikely_condition}
    %subview_6 = memref.subview %reinterpret_cast_4[0] [%10] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    %subview_7 = memref.subview %alloc_5[0] [%10] [1] : memref<128xf32> to memref<?xf32, strided<[1]>>
    memref.copy %subview_6, %subview_7 : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
    %13 = bufferization.to_tensor %alloc_5 restrict writable : memref<128xf32>
    %reinterpret_cast_8 = memref.reinterpret_cast %arg4 to offset: [%5], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %14 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%12, %13 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %extracted_slice = tensor.extract_slice %14[0] [%10] [1] : tensor<128xf32> to tensor<?xf32>
    %subview_9 = memref.subview %reinterpret_cast_8[0] [%10] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice in writable %subview_9 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    %15 = arith.addi %5, %c200 : index
    %reinterpret_cast_10 = memref.reinterpret_cast %arg4 to offset: [%15], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %16 = linalg.elemwise_binary {fun = #linalg.binary_fn<sub>} ins(%12, %13 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %extracted_slice_11 = tensor.extract_slice %16[0] [%10] [1] : tensor<128xf32> to tensor<?xf32>
    %subview_12 = memref.subview %reinterpret_cast_10[0] [%10] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_11 in writable %subview_12 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    %17 = arith.addi %5, %c400 : index
    %reinterpret_cast_13 = memref.reinterpret_cast %arg4 to offset: [%17], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %18 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%12, %13 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %extracted_slice_14 = tensor.extract_slice %18[0] [%10] [1] : tensor<128xf32> to tensor<?xf32>
    %subview_15 = memref.subview %reinterpret_cast_13[0] [%10] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_14 in writable %subview_15 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    %19 = arith.addi %5, %c600 : index
    %reinterpret_cast_16 = memref.reinterpret_cast %arg4 to offset: [%19], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %20 = linalg.elemwise_binary {fun = #linalg.binary_fn<div>} ins(%12, %13 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %extracted_slice_17 = tensor.extract_slice %20[0] [%10] [1] : tensor<128xf32> to tensor<?xf32>
    %subview_18 = memref.subview %reinterpret_cast_16[0] [%10] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_17 in writable %subview_18 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    %21 = arith.addi %5, %c800 : index
    %reinterpret_cast_19 = memref.reinterpret_cast %arg4 to offset: [%21], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %22 = linalg.elemwise_binary {fun = #linalg.binary_fn<sub>} ins(%3, %12 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %extracted_slice_20 = tensor.extract_slice %22[0] [%10] [1] : tensor<128xf32> to tensor<?xf32>
    %subview_21 = memref.subview %reinterpret_cast_19[0] [%10] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_20 in writable %subview_21 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    %23 = arith.addi %5, %c1000 : index
    %reinterpret_cast_22 = memref.reinterpret_cast %arg4 to offset: [%23], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %24 = linalg.elemwise_unary {fun = #linalg.unary_fn<abs>} ins(%12 : tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %extracted_slice_23 = tensor.extract_slice %24[0] [%10] [1] : tensor<128xf32> to tensor<?xf32>
    %subview_24 = memref.subview %reinterpret_cast_22[0] [%10] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_23 in writable %subview_24 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    %25 = arith.addi %5, %c1200 : index
    %reinterpret_cast_25 = memref.reinterpret_cast %arg4 to offset: [%25], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %26 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<maxnumf>} ins(%12, %13 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %extracted_slice_26 = tensor.extract_slice %26[0] [%10] [1] : tensor<128xf32> to tensor<?xf32>
    %subview_27 = memref.subview %reinterpret_cast_25[0] [%10] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_26 in writable %subview_27 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    %27 = arith.addi %5, %c1400 : index
    %reinterpret_cast_28 = memref.reinterpret_cast %arg4 to offset: [%27], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %28 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<minf>} ins(%12, %13 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %extracted_slice_29 = tensor.extract_slice %28[0] [%10] [1] : tensor<128xf32> to tensor<?xf32>
    %subview_30 = memref.subview %reinterpret_cast_28[0] [%10] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_29 in writable %subview_30 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    %29 = arith.addi %5, %c1600 : index
    %reinterpret_cast_31 = memref.reinterpret_cast %arg4 to offset: [%29], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %30 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<minnumf>} ins(%12, %1 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %31 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<maxnumf>} ins(%2, %30 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %extracted_slice_32 = tensor.extract_slice %31[0] [%10] [1] : tensor<128xf32> to tensor<?xf32>
    %subview_33 = memref.subview %reinterpret_cast_31[0] [%10] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_32 in writable %subview_33 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    %32 = arith.addi %5, %c1800 : index
    %reinterpret_cast_34 = memref.reinterpret_cast %arg4 to offset: [%32], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %33 = linalg.fill ins(%arg6 : f32) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %34 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%12, %33 : tensor<128xf32>, tensor<128xf32>) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %extracted_slice_35 = tensor.extract_slice %34[0] [%10] [1] : tensor<128xf32> to tensor<?xf32>
    %subview_36 = memref.subview %reinterpret_cast_34[0] [%10] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_35 in writable %subview_36 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}

