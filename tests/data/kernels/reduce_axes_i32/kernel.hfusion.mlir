module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @reduce_axes_i32(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi32> {tt.tensor_kind = 1 : i32}, %arg4: memref<?xi32> {tt.tensor_kind = 1 : i32}, %arg5: memref<?xi32> {tt.tensor_kind = 1 : i32}, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32, %arg11: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c12_i32 = arith.constant 12 : i32
    %c80_i32 = arith.constant 80 : i32
    %c80 = arith.constant 80 : index
    %c0_i32 = arith.constant 0 : i32
    %c4 = arith.constant 4 : index
    %c320 = arith.constant 320 : index
    %c2147483647_i32 = arith.constant 2147483647 : i32
    %c48 = arith.constant 48 : index
    %c2 = arith.constant 2 : index
    %c160 = arith.constant 160 : index
    %c-2147483648_i32 = arith.constant -2147483648 : i32
    %c24 = arith.constant 24 : index
    %c0 = arith.constant 0 : index
    %0 = arith.muli %arg9, %c12_i32 : i32
    %1 = arith.index_cast %0 : i32 to index
    %2 = arith.muli %1, %c80 : index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%2], sizes: [12, 80], strides: [80, 1] : memref<?xi32> to memref<12x80xi32, strided<[80, 1], offset: ?>>
    %alloc = memref.alloc() : memref<12x80xi32>
    memref.copy %reinterpret_cast, %alloc : memref<12x80xi32, strided<[80, 1], offset: ?>> to memref<12x80xi32>
    %3 = bufferization.to_tensor %alloc restrict writable : memref<12x80xi32>
    %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%1], sizes: [12], strides: [1] : memref<?xi32> to memref<12xi32, strided<[1], offset: ?>>
    %4 = tensor.empty() : tensor<12xi32>
    %5 = linalg.fill ins(%c0_i32 : i32) outs(%4 : tensor<12xi32>) -> tensor<12xi32>
    %reduced = linalg.reduce ins(%3 : tensor<12x80xi32>) outs(%5 : tensor<12xi32>) dimensions = [1] 
      (%in: i32, %init: i32) {
        %28 = arith.addi %in, %init : i32
        linalg.yield %28 : i32
      }
    bufferization.materialize_in_destination %reduced in writable %reinterpret_cast_0 : (tensor<12xi32>, memref<12xi32, strided<[1], offset: ?>>) -> ()
    %6 = arith.muli %arg9, %c80_i32 : i32
    %7 = arith.index_cast %6 : i32 to index
    %reinterpret_cast_1 = memref.reinterpret_cast %arg4 to offset: [%7], sizes: [80], strides: [1] : memref<?xi32> to memref<80xi32, strided<[1], offset: ?>>
    %8 = tensor.empty() : tensor<80xi32>
    %9 = linalg.fill ins(%c0_i32 : i32) outs(%8 : tensor<80xi32>) -> tensor<80xi32>
    %reduced_2 = linalg.reduce ins(%3 : tensor<12x80xi32>) outs(%9 : tensor<80xi32>) dimensions = [0] 
      (%in: i32, %init: i32) {
        %28 = arith.addi %in, %init : i32
        linalg.yield %28 : i32
      }
    bufferization.materialize_in_destination %reduced_2 in writable %reinterpret_cast_1 : (tensor<80xi32>, memref<80xi32, strided<[1], offset: ?>>) -> ()
    %10 = arith.index_cast %arg9 : i32 to index
    %collapsed = tensor.collapse_shape %3 [[0, 1]] : tensor<12x80xi32> into tensor<960xi32>
    %11 = bufferization.alloc_tensor() : tensor<i32>
    %12 = linalg.fill ins(%c0_i32 : i32) outs(%11 : tensor<i32>) -> tensor<i32>
    %reduced_3 = linalg.reduce ins(%collapsed : tensor<960xi32>) outs(%12 : tensor<i32>) dimensions = [0] 
      (%in: i32, %init: i32) {
        %28 = arith.addi %in, %init : i32
        linalg.yield %28 : i32
      }
    %extracted = tensor.extract %reduced_3[] : tensor<i32>
    %13 = tensor.empty() : tensor<1xi32>
    %inserted = tensor.insert %extracted into %13[%c0] : tensor<1xi32>
    %reinterpret_cast_4 = memref.reinterpret_cast %arg5 to offset: [%10], sizes: [1], strides: [1] : memref<?xi32> to memref<1xi32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %inserted in writable %reinterpret_cast_4 : (tensor<1xi32>, memref<1xi32, strided<[1], offset: ?>>) -> ()
    %14 = arith.addi %1, %c24 : index
    %reinterpret_cast_5 = memref.reinterpret_cast %arg3 to offset: [%14], sizes: [12], strides: [1] : memref<?xi32> to memref<12xi32, strided<[1], offset: ?>>
    %15 = linalg.fill ins(%c-2147483648_i32 : i32) outs(%4 : tensor<12xi32>) -> tensor<12xi32>
    %reduced_6 = linalg.reduce ins(%3 : tensor<12x80xi32>) outs(%15 : tensor<12xi32>) dimensions = [1] 
      (%in: i32, %init: i32) {
        %28 = arith.maxsi %in, %init : i32
        linalg.yield %28 : i32
      }
    bufferization.materialize_in_destination %reduced_6 in writable %reinterpret_cast_5 : (tensor<12xi32>, memref<12xi32, strided<[1], offset: ?>>) -> ()
    %16 = arith.addi %7, %c160 : index
    %reinterpret_cast_7 = memref.reinterpret_cast %arg4 to offset: [%16], sizes: [80], strides: [1] : memref<?xi32> to memref<80xi32, strided<[1], offset: ?>>
    %17 = linalg.fill ins(%c-2147483648_i32 : i32) outs(%8 : tensor<80xi32>) -> tensor<80xi32>
    %reduced_8 = linalg.reduce ins(%3 : tensor<12x80xi32>) outs(%17 : tensor<80xi32>) dimensions = [0] 
      (%in: i32, %init: i32) {
        %28 = arith.maxsi %in, %init : i32
        linalg.yield %28 : i32
      }
    bufferization.materialize_in_destination %reduced_8 in writable %reinterpret_cast_7 : (tensor<80xi32>, memref<80xi32, strided<[1], offset: ?>>) -> ()
    %18 = arith.addi %10, %c2 : index
    %19 = bufferization.alloc_tensor() : tensor<i32>
    %20 = linalg.fill ins(%c-2147483648_i32 : i32) outs(%19 : tensor<i32>) -> tensor<i32>
    %reduced_9 = linalg.reduce ins(%collapsed : tensor<960xi32>) outs(%20 : tensor<i32>) dimensions = [0] 
      (%in: i32, %init: i32) {
        %28 = arith.maxsi %in, %init : i32
        linalg.yield %28 : i32
      }
    %extracted_10 = tensor.extract %reduced_9[] : tensor<i32>
    %inserted_11 = tensor.insert %extracted_10 into %13[%c0] : tensor<1xi32>
    %reinterpret_cast_12 = memref.reinterpret_cast %arg5 to offset: [%18], sizes: [1], strides: [1] : memref<?xi32> to memref<1xi32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %inserted_11 in writable %reinterpret_cast_12 : (tensor<1xi32>, memref<1xi32, strided<[1], offset: ?>>) -> ()
    %21 = arith.addi %1, %c48 : index
    %reinterpret_cast_13 = memref.reinterpret_cast %arg3 to offset: [%21], sizes: [12], strides: [1] : memref<?xi32> to memref<12xi32, strided<[1], offset: ?>>
    %22 = linalg.fill ins(%c2147483647_i32 : i32) outs(%4 : tensor<12xi32>) -> tensor<12xi32>
    %reduced_14 = linalg.reduce ins(%3 : tensor<12x80xi32>) outs(%22 : tensor<12xi32>) dimensions = [1] 
      (%in: i32, %init: i32) {
        %28 = arith.minsi %in, %init : i32
        linalg.yield %28 : i32
      }
    bufferization.materialize_in_destination %reduced_14 in writable %reinterpret_cast_13 : (tensor<12xi32>, memref<12xi32, strided<[1], offset: ?>>) -> ()
    %23 = arith.addi %7, %c320 : index
    %reinterpret_cast_15 = memref.reinterpret_cast %arg4 to offset: [%23], sizes: [80], strides: [1] : memref<?xi32> to memref<80xi32, strided<[1], offset: ?>>
    %24 = linalg.fill ins(%c2147483647_i32 : i32) outs(%8 : tensor<80xi32>) -> tensor<80xi32>
    %reduced_16 = linalg.reduce ins(%3 : tensor<12x80xi32>) outs(%24 : tensor<80xi32>) dimensions = [0] 
      (%in: i32, %init: i32) {
        %28 = arith.minsi %in, %init : i32
        linalg.yield %28 : i32
      }
    bufferization.materialize_in_destination %reduced_16 in writable %reinterpret_cast_15 : (tensor<80xi32>, memref<80xi32, strided<[1], offset: ?>>) -> ()
    %25 = arith.addi %10, %c4 : index
    %26 = bufferization.alloc_tensor() : tensor<i32>
    %27 = linalg.fill ins(%c2147483647_i32 : i32) outs(%26 : tensor<i32>) -> tensor<i32>
    %reduced_17 = linalg.reduce ins(%collapsed : tensor<960xi32>) outs(%27 : tensor<i32>) dimensions = [0] 
      (%in: i32, %init: i32) {
        %28 = arith.minsi %in, %init : i32
        linalg.yield %28 : i32
      }
    %extracted_18 = tensor.extract %reduced_17[] : tensor<i32>
    %inserted_19 = tensor.insert %extracted_18 into %13[%c0] : tensor<1xi32>
    %reinterpret_cast_20 = memref.reinterpret_cast %arg5 to offset: [%25], sizes: [1], strides: [1] : memref<?xi32> to memref<1xi32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %inserted_19 in writable %reinterpret_cast_20 : (tensor<1xi32>, memref<1xi32, strided<[1], offset: ?>>) -> ()
    return
  }
}

