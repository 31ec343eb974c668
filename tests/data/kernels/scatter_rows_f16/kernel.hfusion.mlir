module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @scatter_rows_f16(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf16> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf16> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c32 = arith.constant 32 : index
    %c32_i32 = arith.constant 32 : i32
    %c4 = arith.constant 4 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c4_i32 = arith.constant 4 : i32
    %0 = arith.muli %arg8, %c4_i32 : i32
    %1 = arith.index_cast %0 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg3 to offset: [%1], sizes: [4], strides: [1] : memref<?xi32> to memref<4xi32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<4xi32>
    memref.copy %reinterpret_cast, %alloc : memref<4xi32, strided<[1], offset: ?>> to memref<4xi32>
    %2 = bufferization.to_tensor %alloc restrict writable : memref<4xi32>
    %3 = arith.muli %1, %c32 : index
    %reinterpret_cast_0 = memref.reinterpret_cast %arg2 to offset: [%3], sizes: [4, 32], strides: [32, 1] : memref<?xf16> to memref<4x32xf16, strided<[32, 1], offset: ?>>
    %alloc_1 = memref.alloc() : memref<4x32xf16>
    memref.copy %reinterpret_cast_0, %alloc_1 : memref<4x32xf16, strided<[32, 1], offset: ?>> to memref<4x32xf16>
    %4 = bufferization.to_tensor %alloc_1 restrict writable : memref<4x32xf16>
    scf.for %arg11 = %c0 to %c4 step %c1 {
      %extracted = tensor.extract %2[%arg11] {DiscreteMemAccess} : tensor<4xi32>
      %5 = arith.muli %extracted, %c32_i32 : i32
      %6 = arith.index_cast %5 : i32 to index
      %reinterpret_cast_2 = memref.reinterpret_cast %arg4 to offset: [%6], sizes: [1, 32], strides: [32, 1] : memref<?xf16> to memref<1x32xf16, strided<[32, 1], offset: ?>>
      %extracted_slice = tensor.extract_slice %4[%arg11, 0] [1, 32] [1, 1] {DiscreteMemAccess} : tensor<4x32xf16> to tensor<1x32xf16>
      bufferization.materialize_in_destination %extracted_slice in writable %reinterpret_cast_2 : (tensor<1x32xf16>, memref<1x32xf16, strided<[32, 1], offset: ?>>) -> ()
    } {ExtractedLoadOrStore}
    return
  }
}

