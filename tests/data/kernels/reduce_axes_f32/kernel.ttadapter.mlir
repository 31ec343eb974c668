module {
  func.func @reduce_axes_f32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg4: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg5: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32, %arg11: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c4 = arith.constant 4 : index
    %c320 = arith.constant 320 : index
    %cst = arith.constant 0x7F800000 : f32
    %c48 = arith.constant 48 : index
    %c2 = arith.constant 2 : index
    %c160 = arith.constant 160 : index
    %cst_0 = arith.constant 0xFF800000 : f32
    %c24 = arith.constant 24 : index
    %c0 = arith.constant 0 : index
    %cst_1 = arith.constant dense<960> : tensor<1xi64>
    %cst_2 = arith.constant 0.000000e+00 : f32
    %c80 = arith.constant 80 : index
    %c80_i32 = arith.constant 80 : i32
    %c12_i32 = arith.constant 12 : i32
    %0 = arith.muli %arg9, %c12_i32 : i32
    %1 = arith.index_cast %0 : i32 to index
    %2 = arith.muli %1, %c80 : index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%2], sizes: [12, 80], strides: [80, 1] : memref<?xf32> to memref<12x80xf32, strided<[80, 1], offset: ?>>
    %alloc = memref.alloc() : memref<12x80xf32>
    memref.copy %reinterpret_cast, %alloc : memref<12x80xf32, strided<[80, 1], offset: ?>> to memref<12x80xf32>
    %3 = bufferization.to_tensor %alloc restrict writable : memref<12x80xf32>
    %reinterpret_cast_3 = memref.reinterpret_cast %arg3 to offset: [%1], sizes: [12], strides: [1] : memref<?xf32> to memref<12xf32, strided<[1], offset: ?>>
    %4 = tensor.empty() : tensor<12xf32>
    %5 = linalg.fill ins(%cst_2 : f32) outs(%4 : tensor<12xf32>) -> tensor<12xf32>
    %reduced = linalg.reduce ins(%3 : tensor<12x80xf32>) outs(%5 : tensor<12xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %28 = arith.addf %in, %init : f32
        linalg.yield %28 : f32
      }
    bufferization.materialize_in_destination %reduced in writable %reinterpret_cast_3 : (tensor<12xf32>, memref<12xf32, strided<[1], offset: ?>>) -> ()
    %6 = arith.muli %arg9, %c80_i32 : i32
    %7 = arith.index_cast %6 : i32 to index
    %reinterpret_cast_4 = memref.reinterpret_cast %arg4 to offset: [%7], sizes: [80], strides: [1] : memref<?xf32> to memref<80xf32, strided<[1], offset: ?>>
    %8 = tensor.empty() : tensor<80xf32>
    %9 = linalg.fill ins(%cst_2 : f32) outs(%8 : tensor<80xf32>) -> tensor<80xf32>
    %reduced_5 = linalg.reduce ins(%3 : tensor<12x80xf32>) outs(%9 : tensor<80xf32>) dimensions = [0] 
      (%in: f32, %init: f32) {
        %28 = arith.addf %in, %init : f32
        linalg.yield %28 : f32
      }
    bufferization.materialize_in_destination %reduced_5 in writable %reinterpret_cast_4 : (tensor<80xf32>, memref<80xf32, strided<[1], offset: ?>>) -> ()
    %10 = arith.index_cast %arg9 : i32 to index
    %reshape = tensor.reshape %3(%cst_1) : (tensor<12x80xf32>, tensor<1xi64>) -> tensor<960xf32>
    %11 = bufferization.alloc_tensor() : tensor<f32>
    %12 = linalg.fill ins(%cst_2 : f32) outs(%11 : tensor<f32>) -> tensor<f32>
    %reduced_6 = linalg.reduce ins(%reshape : tensor<960xf32>) outs(%12 : tensor<f32>) dimensions = [0] 
      (%in: f32, %init: f32) {
        %28 = arith.addf %in, %init : f32
        linalg.yield %28 : f32
      }
    %extracted = tensor.extract %reduced_6[] : tensor<f32>
    %13 = tensor.empty() : tensor<1xf32>
    %inserted = tensor.insert %extracted into %13[%c0] : tensor<1xf32>
    %reinterpret_cast_7 = memref.reinterpret_cast %arg5 to offset: [%10], sizes: [1], strides: [1] : memref<?xf32> to memref<1xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %inserted in writable %reinterpret_cast_7 : (tensor<1xf32>, memref<1xf32, strided<[1], offset: ?>>) -> ()
    %14 = arith.addi %1, %c24 : index
    %reinterpret_cast_8 = memref.reinterpret_cast %arg3 to offset: [%14], sizes: [12], strides: [1] : memref<?xf32> to memref<12xf32, strided<[1], offset: ?>>
    %15 = linalg.fill ins(%cst_0 : f32) outs(%4 : tensor<12xf32>) -> tensor<12xf32>
    %reduced_9 = linalg.reduce ins(%3 : tensor<12x80xf32>) outs(%15 : tensor<12xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %28 = arith.maxnumf %in, %init : f32
        linalg.yield %28 : f32
      }
    bufferization.materialize_in_destination %reduced_9 in writable %reinterpret_cast_8 : (tensor<12xf32>, memref<12xf32, strided<[1], offset: ?>>) -> ()
    %16 = arith.addi %7, %c160 : index
    %reinterpret_cast_10 = memref.reinterpret_cast %arg4 to offset: [%16], sizes: [80], strides: [1] : memref<?xf32> to memref<80xf32, strided<[1], offset: ?>>
    %17 = linalg.fill ins(%cst_0 : f32) outs(%8 : tensor<80xf32>) -> tensor<80xf32>
    %reduced_11 = linalg.reduce ins(%3 : tensor<12x80xf32>) outs(%17 : tensor<80xf32>) dimensions = [0] 
      (%in: f32, %init: f32) {
        %28 = arith.maxnumf %in, %init : f32
        linalg.yield %28 : f32
      }
    bufferization.materialize_in_destination %reduced_11 in writable %reinterpret_cast_10 : (tensor<80xf32>, memref<80xf32, strided<[1], offset: ?>>) -> ()
    %18 = arith.addi %10, %c2 : index
    %19 = bufferization.alloc_tensor() : tensor<f32>
    %20 = linalg.fill ins(%cst_0 : f32) outs(%19 : tensor<f32>) -> tensor<f32>
    %reduced_12 = linalg.reduce ins(%reshape : tensor<960xf32>) outs(%20 : tensor<f32>) dimensions = [0] 
      (%in: f32, %init: f32) {
        %28 = arith.maxnumf %in, %init : f32
        linalg.yield %28 : f32
      }
    %extracted_13 = tensor.extract %reduced_12[] : tensor<f32>
    %inserted_14 = tensor.insert %extracted_13 into %13[%c0] : tensor<1xf32>
    %reinterpret_cast_15 = memref.reinterpret_cast %arg5 to offset: [%18], sizes: [1], strides: [1] : memref<?xf32> to memref<1xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %inserted_14 in writable %reinterpret_cast_15 : (tensor<1xf32>, memref<1xf32, strided<[1], offset: ?>>) -> ()
    %21 = arith.addi %1, %c48 : index
    %reinterpret_cast_16 = memref.reinterpret_cast %arg3 to offset: [%21], sizes: [12], strides: [1] : memref<?xf32> to memref<12xf32, strided<[1], offset: ?>>
    %22 = linalg.fill ins(%cst : f32) outs(%4 : tensor<12xf32>) -> tensor<12xf32>
    %reduced_17 = linalg.reduce ins(%3 : tensor<12x80xf32>) outs(%22 : tensor<12xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %28 = arith.minnumf %in, %init : f32
        linalg.yield %28 : f32
      }
    bufferization.materialize_in_destination %reduced_17 in writable %reinterpret_cast_16 : (tensor<12xf32>, memref<12xf32, strided<[1], offset: ?>>) -> ()
    %23 = arith.addi %7, %c320 : index
    %reinterpret_cast_18 = memref.reinterpret_cast %arg4 to offset: [%23], sizes: [80], strides: [1] : memref<?xf32> to memref<80xf32, strided<[1], offset: ?>>
    %24 = linalg.fill ins(%cst : f32) outs(%8 : tensor<80xf32>) -> tensor<80xf32>
    %reduced_19 = linalg.reduce ins(%3 : tensor<12x80xf32>) outs(%24 : tensor<80xf32>) dimensions = [0] 
      (%in: f32, %init: f32) {
        %28 = arith.minnumf %in, %init : f32
        linalg.yield %28 : f32
      }
    bufferization.materialize_in_destination %reduced_19 in writable %reinterpret_cast_18 : (tensor<80xf32>, memref<80xf32, strided<[1], offset: ?>>) -> ()
    %25 = arith.addi %10, %c4 : index
    %26 = bufferization.alloc_tensor() : tensor<f32>
    %27 = linalg.fill ins(%cst : f32) outs(%26 : tensor<f32>) -> tensor<f32>
    %reduced_20 = linalg.reduce ins(%reshape : tensor<960xf32>) outs(%27 : tensor<f32>) dimensions = [0] 
      (%in: f32, %init: f32) {
        %28 = arith.minnumf %in, %init : f32
        linalg.yield %28 : f32
      }
    %extracted_21 = tensor.extract %reduced_20[] : tensor<f32>
    %inserted_22 = tensor.insert %extracted_21 into %13[%c0] : tensor<1xf32>
    %reinterpret_cast_23 = memref.reinterpret_cast %arg5 to offset: [%25], sizes: [1], strides: [1] : memref<?xf32> to memref<1xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %inserted_22 in writable %reinterpret_cast_23 : (tensor<1xf32>, memref<1xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}

