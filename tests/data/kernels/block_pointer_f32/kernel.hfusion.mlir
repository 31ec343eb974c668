module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @block_pointer_f32(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32, %arg11: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %cst = arith.constant 0.000000e+00 : f32
    %c32 = arith.constant 32 : index
    %c4 = arith.constant 4 : index
    %c0 = arith.constant 0 : index
    %c4_i32 = arith.constant 4 : i32
    %cst_0 = arith.constant 3.000000e+00 : f32
    %0 = tensor.empty() : tensor<4x32xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<4x32xf32>) -> tensor<4x32xf32>
    %2 = arith.muli %arg9, %c4_i32 : i32
    %3 = arith.index_cast %2 : i32 to index
    %4 = arith.index_cast %arg5 : i32 to index
    %5 = arith.muli %3, %4 : index
    %6 = arith.index_cast %arg4 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%5], sizes: [4, 32], strides: [%4, 1] : memref<?xf32> to memref<4x32xf32, strided<[?, 1], offset: ?>>
    %reinterpret_cast_1 = memref.reinterpret_cast %arg3 to offset: [%5], sizes: [4, 32], strides: [%4, 1] : memref<?xf32> to memref<4x32xf32, strided<[?, 1], offset: ?>>
    %alloc = memref.alloc() : memref<4x32xf32>
    %7 = arith.divsi %5, %4 : index
    %8 = arith.subi %6, %7 : index
    %9 = arith.maxsi %8, %c0 : index
    %10 = arith.minsi %9, %c4 : index
    %11 = arith.remsi %5, %4 : index
    %12 = arith.subi %4, %11 : index
    %13 = arith.maxsi %12, %c0 : index
    %14 = arith.minsi %13, %c32 : index
    %15 = arith.cmpi slt, %10, %c4 : index
    %16 = arith.cmpi slt, %14, %c32 : index
    %17 = arith.ori %15, %16 : i1
    scf.if %17 {
      linalg.fill ins(%cst : f32) outs(%alloc : memref<4x32xf32>)
    } {hivm.unlikely_condition}
    %subview = memref.subview %reinterpret_cast[0, 0] [%10, %14] [1, 1] : memref<4x32xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[?, 1], offset: ?>>
    %subview_2 = memref.subview %alloc[0, 0] [%10, %14] [1, 1] : memref<4x32xf32> to memref<?x?xf32, strided<[32, 1]>>
    memref.copy %subview, %subview_2 : memref<?x?xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[32, 1]>>
    %18 = bufferization.to_tensor %alloc restrict writable : memref<4x32xf32>
    %19 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%18, %1 : tensor<4x32xf32>, tensor<4x32xf32>) outs(%0 : tensor<4x32xf32>) -> tensor<4x32xf32>
    %extracted_slice = tensor.extract_slice %19[0, 0] [%10, %14] [1, 1] : tensor<4x32xf32> to tensor<?x?xf32>
    %subview_3 = memref.subview %reinterpret_cast_1[0, 0] [%10, %14] [1, 1] : memref<4x32xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[?, 1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice in writable %subview_3 : (tensor<?x?xf32>, memref<?x?xf32, strided<[?, 1], offset: ?>>) -> ()
    return
  }
}

