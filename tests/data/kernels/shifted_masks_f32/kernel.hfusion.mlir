module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @shifted_masks_f32(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c65 = arith.constant 65 : index
    %cst = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %c-1 = arith.constant -1 : index
    %c64_i32 = arith.constant 64 : i32
    %0 = arith.muli %arg8, %c64_i32 : i32
    %1 = arith.index_cast %0 : i32 to index
    %2 = arith.addi %1, %c-1 : index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%2], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<64xf32>
    %3 = arith.addi %1, %c64 : index
    %4 = arith.maxsi %1, %c1 : index
    %5 = arith.minsi %3, %4 : index
    %6 = arith.subi %5, %1 : index
    %7 = arith.subi %3, %5 : index
    %8 = arith.index_cast %arg4 : i32 to index
    %9 = arith.maxsi %1, %8 : index
    %10 = arith.minsi %3, %9 : index
    %11 = arith.subi %10, %1 : index
    %12 = arith.maxsi %6, %c0 : index
    %13 = arith.addi %6, %7 : index
    %14 = arith.minsi %13, %11 : index
    %15 = arith.subi %14, %12 : index
    %16 = arith.cmpi slt, %15, %c64 : index
    scf.if %16 {
      linalg.fill ins(%cst : f32) outs(%alloc : memref<64xf32>)
    } {hivm.unlikely_condition}
    %subview = memref.subview %reinterpret_cast[%12] [%15] [1] : memref<64xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    %subview_0 = memref.subview %alloc[%12] [%15] [1] : memref<64xf32> to memref<?xf32, strided<[1], offset: ?>>
    memref.copy %subview, %subview_0 : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    %17 = bufferization.to_tensor %alloc restrict writable : memref<64xf32>
    %18 = arith.addi %1, %c1 : index
    %reinterpret_cast_1 = memref.reinterpret_cast %arg2 to offset: [%18], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %alloc_2 = memref.alloc() : memref<64xf32>
    %19 = arith.addi %1, %c65 : index
    %20 = arith.maxsi %18, %8 : index
    %21 = arith.minsi %19, %20 : index
    %22 = arith.subi %21, %18 : index
    %23 = arith.cmpi slt, %22, %c64 : index
    scf.if %23 {
      linalg.fill ins(%cst : f32) outs(%alloc_2 : memref<64xf32>)
    } {hivm.unlikely_condition}
    %subview_3 = memref.subview %reinterpret_cast_1[0] [%22] [1] : memref<64xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    %subview_4 = memref.subview %alloc_2[0] [%22] [1] : memref<64xf32> to memref<?xf32, strided<[1]>>
    memref.copy %subview_3, %subview_4 : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
    %24 = bufferization.to_tensor %alloc_2 restrict writable : memref<64xf32>
    %reinterpret_cast_5 = memref.reinterpret_cast %arg3 to offset: [%1], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %25 = tensor.empty() : tensor<64xf32>
    %26 = linalg.elemwise_binary {fun = #linalg.binary_fn<sub>} ins(%24, %17 : tensor<64xf32>, tensor<64xf32>) outs(%25 : tensor<64xf32>) -> tensor<64xf32>
    %extracted_slice = tensor.extract_slice %26[0] [%11] [1] : tensor<64xf32> to tensor<?xf32>
    %subview_6 = memref.subview %reinterpret_cast_5[0] [%11] [1] : memref<64xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice in writable %subview_6 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}

