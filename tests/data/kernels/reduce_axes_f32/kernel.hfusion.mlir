module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @reduce_axes_f32(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg4: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg5: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32, %arg11: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %c12_i32 = arith.constant 12 : i32
    %c80_i32 = arith.constant 80 : i32
    %c80 = arith.constant 80 : index
    %cst = arith.constant 0.000000e+00 : f32
    %c4 = arith.constant 4 : index
    %c320 = arith.constant 320 : index
    %cst_0 = arith.constant 0x7F800000 : f32
    %c48 = arith.constant 48 : index
    %c2 = arith.constant 2 : index
    %c160 = arith.constant 160 : index
    %cst_1 = arith.constant 0xFF800000 : f32
    %c24 = arith.constant 24 : index
    %c0 = arith.constant 0 : index
    %0 = arith.muli %arg9, %c12_i32 : i32
    %1 = arith.index_cast %0 : i32 to index
    %2 = arith.muli %1, %c80 : index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%2], sizes: [12, 80], strides: [80, 1] : memref<?xf32> to memref<12x80xf32, strided<[80, 1], offset: ?>>
    %alloc = memref.alloc() : memref<12x80xf32>
    memref.copy %reinterpret_cast, %alloc : memref<12x80xf32, strided<[80, 1], offset: ?>> to memref<12x80xf32>
    %3 = bufferization.to_tensor %alloc restrict writable : memref<12x80xf32>
    %reinterpret_cast_2 = memref.reinterpret_cast %arg3 to offset: [%1], sizes: [12], strides: [1] : memref<?xf32> to memref<12xf32, strided<[1], offset: ?>>
    %4 = tensor.empty() : tensor<12xf32>
    %5 = linalg.fill ins(%cst : f32) outs(%4 : tensor<12xf32>) -> tensor<12xf32>
    %reduced = linalg.reduce ins(%3 : tensor<12x80xf32>) outs(%5 : tensor<12xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %28 = arith.addf %in, %init : f32
        linalg.yield %28 : f32
      }
    bufferization.materialize_in_destination %reduced in writable %reinterpret_cast_2 : (tensor<12xf32>, memref<12xf32, strided<[1], offset: ?>>) -> ()
    %6 = arith.muli %arg9, %c80_i32 : i32
    %7 = arith.index_cast %6 : i32 to index
    %reinterpret_cast_3 = memref.reinterpret_cast %arg4 to offset: [%7], sizes: [80], strides: [1] : memref<?xf32> to memref<80xf32, strided<[1], offset: ?>>
    %8 = tensor.empty() : tensor<80xf32>
    %9 = linalg.fill ins(%cst : f32) outs(%8 : tensor<80xf32>) -> tensor<80xf32>
    %reduced_4 = linalg.reduce ins(%3 : tensor<12x80xf32>) outs(%9 : tensor<80xf32>) dimensions = [0] 
      (%in: f32, %init: f32) {
        %28 = arith.addf %in, %init : f32
        linalg.yield %28 : f32
      }
    bufferization.materialize_in_destination %reduced_4 in writable %reinterpret_cast_3 : (tensor<80xf32>, memref<80xf32, strided<[1], offset: ?>>) -> ()
    %10 = arith.index_cast %arg9 : i32 to index
    %collapsed = tensor.collapse_shape %3 [[0, 1]] : tensor<12x80xf32> into tensor<960xf32>
    %11 = bufferization.alloc_tensor() : tensor<f32>
    %12 = linalg.fill ins(%cst : f32) outs(%11 : tensor<f32>) -> tensor<f32>
    %reduced_5 = linalg.reduce ins(%collapsed : tensor<960xf32>) outs(%12 : tensor<f32>) dimensions = [0] 
      (%in: f32, %init: f32) {
        %28 = arith.addf %in, %init : f32
        linalg.yield %28 : f32
      }
    %extracted = tensor.extract %reduced_5[] : tensor<f32>
    %13 = tensor.empty() : tensor<1xf32>
    %inserted = tensor.insert %extracted into %13[%c0] : tensor<1xf32>
    %reinterpret_cast_6 = memref.reinterpret_cast %arg5 to offset: [%10], sizes: [1], strides: [1] : memref<?xf32> to memref<1xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %inserted in writable %reinterpret_cast_6 : (tensor<1xf32>, memref<1xf32, strided<[1], offset: ?>>) -> ()
    %14 = arith.addi %1, %c24 : index
    %reinterpret_cast_7 = memref.reinterpret_cast %arg3 to offset: [%14], sizes: [12], strides: [1] : memref<?xf32> to memref<12xf32, strided<[1], offset: ?>>
    %15 = linalg.fill ins(%cst_1 : f32) outs(%4 : tensor<12xf32>) -> tensor<12xf32>
    %reduced_8 = linalg.reduce ins(%3 : tensor<12x80xf32>) outs(%15 : tensor<12xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %28 = arith.maxnumf %in, %init : f32
        linalg.yield %28 : f32
      }
    bufferization.materialize_in_destination %reduced_8 in writable %reinterpret_cast_7 : (tensor<12xf32>, memref<12xf32, strided<[1], offset: ?>>) -> ()
    %16 = arith.addi %7, %c160 : index
    %reinterpret_cast_9 = memref.reinterpret_cast %arg4 to offset: [%16], sizes: [80], strides: [1] : memref<?xf32> to memref<80xf32, strided<[1], offset: ?>>
    %17 = linalg.fill ins(%cst_1 : f32) outs(%8 : tensor<80xf32>) -> tensor<80xf32>
    %reduced_10 = linalg.reduce ins(%3 : tensor<12x80xf32>) outs(%17 : tensor<80xf32>) dimensions = [0] 
      (%in: f32, %init: f32) {
        %28 = arith.maxnumf %in, %init : f32
        linalg.yield %28 : f32
      }
    bufferization.materialize_in_destination %reduced_10 in writable %reinterpret_cast_9 : (tensor<80xf32>, memref<80xf32, strided<[1], offset: ?>>) -> ()
    %18 = arith.addi %10, %c2 : index
    %19 = bufferization.alloc_tensor() : tensor<f32>
    %20 = linalg.fill ins(%cst_1 : f32) outs(%19 : tensor<f32>) -> tensor<f32>
    %reduced_11 = linalg.reduce ins(%collapsed : tensor<960xf32>) outs(%20 : tensor<f32>) dimensions = [0] 
      (%in: f32, %init: f32) {
        %28 = arith.maxnumf %in, %init : f32
        linalg.yield %28 : f32
      }
    %extracted_12 = tensor.extract %reduced_11[] : tensor<f32>
    %inserted_13 = tensor.insert %extracted_12 into %13[%c0] : tensor<1xf32>
    %reinterpret_cast_14 = memref.reinterpret_cast %arg5 to offset: [%18], sizes: [1], strides: [1] : memref<?xf32> to memref<1xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %inserted_13 in writable %reinterpret_cast_14 : (tensor<1xf32>, memref<1xf32, strided<[1], offset: ?>>) -> ()
    %21 = arith.addi %1, %c48 : index
    %reinterpret_cast_15 = memref.reinterpret_cast %arg3 to offset: [%21], sizes: [12], strides: [1] : memref<?xf32> to memref<12xf32, strided<[1], offset: ?>>
    %22 = linalg.fill ins(%cst_0 : f32) outs(%4 : tensor<12xf32>) -> tensor<12xf32>
    %reduced_16 = linalg.reduce ins(%3 : tensor<12x80xf32>) outs(%22 : tensor<12xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %28 = arith.minnumf %in, %init : f32
        linalg.yield %28 : f32
      }
    bufferization.materialize_in_destination %reduced_16 in writable %reinterpret_cast_15 : (tensor<12xf32>, memref<12xf32, strided<[1], offset: ?>>) -> ()
    %23 = arith.addi %7, %c320 : index
    %reinterpret_cast_17 = memref.reinterpret_cast %arg4 to offset: [%23], sizes: [80], strides: [1] : memref<?xf32> to memref<80xf32, strided<[1], offset: ?>>
    %24 = linalg.fill ins(%cst_0 : f32) outs(%8 : tensor<80xf32>) -> tensor<80xf32>
    %reduced_18 = linalg.reduce ins(%3 : tensor<12x80xf32>) outs(%24 : tensor<80xf32>) dimensions = [0] 
      (%in: f32, %init: f32) {
        %28 = arith.minnumf %in, %init : f32
        linalg.yield %28 : f32
      }
    bufferization.materialize_in_destination %reduced_18 in writable %reinterpret_cast_17 : (tensor<80xf32>, memref<80xf32, strided<[1], offset: ?>>) -> ()
    %25 = arith.addi %10, %c4 : index
    %26 = bufferization.alloc_tensor() : tensor<f32>
    %27 = linalg.fill ins(%cst_0 : f32) outs(%26 : tensor<f32>) -> tensor<f32>
    %reduced_19 = linalg.reduce ins(%collapsed : tensor<960xf32>) outs(%27 : tensor<f32>) dimensions = [0] 
      (%in: f32, %init: f32) {
        %28 = arith.minnumf %in, %init : f32
        linalg.yield %28 : f32
      }
    %extracted_20 = tensor.extract %reduced_19[] : tensor<f32>
    %inserted_21 = tensor.insert %extracted_20 into %13[%c0] : tensor<1xf32>
    %reinterpret_cast_22 = memref.reinterpret_cast %arg5 to offset: [%25], sizes: [1], strides: [1] : memref<?xf32> to memref<1xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %inserted_21 in writable %reinterpret_cast_22 : (tensor<1xf32>, memref<1xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}

