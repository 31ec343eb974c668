module {
  func.func @reduce_middle_f32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %cst = arith.constant dense<64> : tensor<1xi64>
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense<[4, 6, 16]> : tensor<3xi64>
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [0], sizes: [384], strides: [1] : memref<?xf32> to memref<384xf32, strided<[1]>>
    %alloc = memref.alloc() : memref<384xf32>
    memref.copy %reinterpret_cast, %alloc : memref<384xf32, strided<[1]>> to memref<384xf32>
    %0 = bufferization.to_tensor %alloc restrict writable : memref<384xf32>
    %reshape = tensor.reshape %0(%cst_1) : (tensor<384xf32>, tensor<3xi64>) -> tensor<4x6x16xf32>
    %reinterpret_cast_2 = memref.reinterpret_cast %arg3 to offset: [0], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1]>>
    %1 = tensor.empty() : tensor<4x16xf32>
    %2 = linalg.fill ins(%cst_0 : f32) outs(%1 : tensor<4x16xf32>) -> tensor<4x16xf32>
    %reduced = linalg.reduce ins(%reshape : tensor<4x6x16xf32>) outs(%2 : tensor<4x16xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %3 = arith.maxnumf %in, %init : f32
        linalg.yield %3 : f32
      }
    %reshape_3 = tensor.reshape %reduced(%cst) : (tensor<4x16xf32>, tensor<1xi64>) -> tensor<64xf32>
    bufferization.materialize_in_destination %reshape_3 in writable %reinterpret_cast_2 : (tensor<64xf32>, memref<64xf32, strided<[1]>>) -> ()
    return
  }
}

