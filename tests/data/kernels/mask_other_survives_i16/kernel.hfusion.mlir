module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @mask_other_survives_i16(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xi16> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi16> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c-5_i16 = arith.constant -5 : i16
    %c64 = arith.constant 64 : index
    %c64_i32 = arith.constant 64 : i32
    %c1_i16 = arith.constant 1 : i16
    %0 = tensor.empty() : tensor<64xi16>
    %1 = linalg.fill ins(%c1_i16 : i16) outs(%0 : tensor<64xi16>) -> tensor<64xi16>
    %2 = arith.muli %arg8, %c64_i32 : i32
    %3 = arith.index_cast %2 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg3 to offset: [%3], sizes: [64], strides: [1] : memref<?xi16> to memref<64xi16, strided<[1], offset: ?>>
    %reinterpret_cast_0 = memref.reinterpret_cast %arg2 to offset: [%3], sizes: [64], strides: [1] : memref<?xi16> to memref<64xi16, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<64xi16>
    %4 = arith.addi %3, %c64 : index
    %5 = arith.index_cast %arg4 : i32 to index
    %6 = arith.maxsi %3, %5 : index
    %7 = arith.minsi %4, %6 : index
    %8 = arith.subi %7, %3 : index
    %9 = arith.cmpi slt, %8, %c64 : index
    scf.if %9 {
      linalg.fill ins(%c-5_i16 : i16) outs(%alloc : memref<64xi16>)
    } {hivm.unlikely_condition}
    %subview = memref.subview %reinterpret_cast_0[0] [%8] [1] : memref<64xi16, strided<[1], offset: ?>> to memref<?xi16, strided<[1], offset: ?>>
    %subview_1 = memref.subview %alloc[0] [%8] [1] : memref<64xi16> to memref<?xi16, strided<[1]>>
    memref.copy %subview, %subview_1 : memref<?xi16, strided<[1], offset: ?>> to memref<?xi16, strided<[1]>>
    %10 = bufferization.to_tensor %alloc restrict writable : memref<64xi16>
    %11 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%10, %1 : tensor<64xi16>, tensor<64xi16>) outs(%0 : tensor<64xi16>) -> tensor<64xi16>
    bufferization.materialize_in_destination %11 in writable %reinterpret_cast : (tensor<64xi16>, memref<64xi16, strided<[1], offset: ?>>) -> ()
    return
  }
}

