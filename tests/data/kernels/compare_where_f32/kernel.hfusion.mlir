module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @compare_where_f32(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c768 = arith.constant 768 : index
    %c640 = arith.constant 640 : index
    %c512 = arith.constant 512 : index
    %c384 = arith.constant 384 : index
    %c256 = arith.constant 256 : index
    %c128 = arith.constant 128 : index
    %c64_i32 = arith.constant 64 : i32
    %cst = arith.constant 2.000000e+00 : f32
    %true = arith.constant true
    %c2_i32 = arith.constant 2 : i32
    %c0_i32 = arith.constant 0 : i32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<64xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    %2 = tensor.empty() : tensor<64xi32>
    %3 = linalg.fill ins(%c0_i32 : i32) outs(%2 : tensor<64xi32>) -> tensor<64xi32>
    %4 = linalg.fill ins(%c2_i32 : i32) outs(%2 : tensor<64xi32>) -> tensor<64xi32>
    %5 = tensor.empty() : tensor<64xi1>
    %6 = linalg.fill ins(%true : i1) outs(%5 : tensor<64xi1>) -> tensor<64xi1>
    %7 = linalg.fill ins(%cst : f32) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    %8 = arith.muli %arg8, %c64_i32 : i32
    %9 = hfusion.arange offset[%c0] strides[%c1] outs(%2 : tensor<64xi32>) -> tensor<64xi32>
    %10 = linalg.fill ins(%8 : i32) outs(%2 : tensor<64xi32>) -> tensor<64xi32>
    %11 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%10, %9 : tensor<64xi32>, tensor<64xi32>) outs(%2 : tensor<64xi32>) -> tensor<64xi32>
    %12 = arith.index_cast %8 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%12], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<64xf32>
    memref.copy %reinterpret_cast, %alloc : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
    %13 = bufferization.to_tensor %alloc restrict writable : memref<64xf32>
    %reinterpret_cast_1 = memref.reinterpret_cast %arg3 to offset: [%12], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %alloc_2 = memref.alloc() : memref<64xf32>
    memref.copy %reinterpret_cast_1, %alloc_2 : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
    %14 = bufferization.to_tensor %alloc_2 restrict writable : memref<64xf32>
    %reinterpret_cast_3 = memref.reinterpret_cast %arg4 to offset: [%12], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %15 = hfusion.compare {compare_fn = #hfusion.compare_fn<vlt>} ins(%13, %14 : tensor<64xf32>, tensor<64xf32>) outs(%5 : tensor<64xi1>) -> tensor<64xi1>
    %16 = hfusion.select ins(%15, %13, %7 : tensor<64xi1>, tensor<64xf32>, tensor<64xf32>) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    bufferization.materialize_in_destination %16 in writable %reinterpret_cast_3 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %17 = arith.addi %12, %c128 : index
    %reinterpret_cast_4 = memref.reinterpret_cast %arg4 to offset: [%17], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %18 = hfusion.compare {compare_fn = #hfusion.compare_fn<vle>} ins(%13, %14 : tensor<64xf32>, tensor<64xf32>) outs(%5 : tensor<64xi1>) -> tensor<64xi1>
    %19 = hfusion.select ins(%18, %13, %7 : tensor<64xi1>, tensor<64xf32>, tensor<64xf32>) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    bufferization.materialize_in_destination %19 in writable %reinterpret_cast_4 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %20 = arith.addi %12, %c256 : index
    %reinterpret_cast_5 = memref.reinterpret_cast %arg4 to offset: [%20], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %21 = hfusion.compare {compare_fn = #hfusion.compare_fn<veq>} ins(%13, %14 : tensor<64xf32>, tensor<64xf32>) outs(%5 : tensor<64xi1>) -> tensor<64xi1>
    %22 = hfusion.select ins(%21, %13, %7 : tensor<64xi1>, tensor<64xf32>, tensor<64xf32>) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    bufferization.materialize_in_destination %22 in writable %reinterpret_cast_5 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %23 = arith.addi %12, %c384 : index
    %reinterpret_cast_6 = memref.reinterpret_cast %arg4 to offset: [%23], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %24 = hfusion.compare {compare_fn = #hfusion.compare_fn<vne>} ins(%13, %14 : tensor<64xf32>, tensor<64xf32>) outs(%5 : tensor<64xi1>) -> tensor<64xi1>
    %25 = hfusion.select ins(%24, %13, %7 : tensor<64xi1>, tensor<64xf32>, tensor<64xf32>) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    bufferization.materialize_in_destination %25 in writable %reinterpret_cast_6 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %26 = arith.addi %12, %c512 : index
    %reinterpret_cast_7 = memref.reinterpret_cast %arg4 to offset: [%26], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %27 = hfusion.compare {compare_fn = #hfusion.compare_fn<vgt>} ins(%13, %1 : tensor<64xf32>, tensor<64xf32>) outs(%5 : tensor<64xi1>) -> tensor<64xi1>
    %28 = hfusion.compare {compare_fn = #hfusion.compare_fn<vge>} ins(%14, %1 : tensor<64xf32>, tensor<64xf32>) outs(%5 : tensor<64xi1>) -> tensor<64xi1>
    %29 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<vand>} ins(%27, %28 : tensor<64xi1>, tensor<64xi1>) outs(%5 : tensor<64xi1>) -> tensor<64xi1>
    %30 = hfusion.select ins(%29, %13, %7 : tensor<64xi1>, tensor<64xf32>, tensor<64xf32>) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    bufferization.materialize_in_destination %30 in writable %reinterpret_cast_7 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %31 = arith.addi %12, %c640 : index
    %reinterpret_cast_8 = memref.reinterpret_cast %arg4 to offset: [%31], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %32 = hfusion.compare {compare_fn = #hfusion.compare_fn<vgt>} ins(%14, %1 : tensor<64xf32>, tensor<64xf32>) outs(%5 : tensor<64xi1>) -> tensor<64xi1>
    %33 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<vxor>} ins(%32, %6 : tensor<64xi1>, tensor<64xi1>) outs(%5 : tensor<64xi1>) -> tensor<64xi1>
    %34 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<vor>} ins(%27, %33 : tensor<64xi1>, tensor<64xi1>) outs(%5 : tensor<64xi1>) -> tensor<64xi1>
    %35 = hfusion.select ins(%34, %13, %7 : tensor<64xi1>, tensor<64xf32>, tensor<64xf32>) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    bufferization.materialize_in_destination %35 in writable %reinterpret_cast_8 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %36 = arith.addi %12, %c768 : index
    %reinterpret_cast_9 = memref.reinterpret_cast %arg4 to offset: [%36], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %37 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<mod>} ins(%11, %4 : tensor<64xi32>, tensor<64xi32>) outs(%2 : tensor<64xi32>) -> tensor<64xi32>
    %38 = hfusion.compare {compare_fn = #hfusion.compare_fn<veq>} ins(%37, %3 : tensor<64xi32>, tensor<64xi32>) outs(%5 : tensor<64xi1>) -> tensor<64xi1>
    %39 = hfusion.select ins(%38, %13, %7 : tensor<64xi1>, tensor<64xf32>, tensor<64xf32>) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    bufferization.materialize_in_destination %39 in writable %reinterpret_cast_9 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}

