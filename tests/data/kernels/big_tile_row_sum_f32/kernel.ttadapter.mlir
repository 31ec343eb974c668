module {
  func.func @big_tile_row_sum_f32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %cst = arith.constant 0.000000e+00 : f32
    %c512 = arith.constant 512 : index
    %c256_i32 = arith.constant 256 : i32
    %0 = arith.muli %arg7, %c256_i32 : i32
    %1 = arith.index_cast %0 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg3 to offset: [%1], sizes: [256], strides: [1] : memref<?xf32> to memref<256xf32, strided<[1], offset: ?>>
    %2 = arith.muli %1, %c512 : index
    %reinterpret_cast_0 = memref.reinterpret_cast %arg2 to offset: [%2], sizes: [256, 512], strides: [512, 1] : memref<?xf32> to memref<256x512xf32, strided<[512, 1], offset: ?>>
    %alloc = memref.alloc() : memref<256x512xf32>
    memref.copy %reinterpret_cast_0, %alloc : memref<256x512xf32, strided<[512, 1], offset: ?>> to memref<256x512xf32>
    %3 = bufferization.to_tensor %alloc restrict writable : memref<256x512xf32>
    %4 = tensor.empty() : tensor<256xf32>
    %5 = linalg.fill ins(%cst : f32) outs(%4 : tensor<256xf32>) -> tensor<256xf32>
    %reduced = linalg.reduce ins(%3 : tensor<256x512xf32>) outs(%5 : tensor<256xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %6 = arith.addf %in, %init : f32
        linalg.yield %6 : f32
      }
    bufferization.materialize_in_destination %reduced in writable %reinterpret_cast : (tensor<256xf32>, memref<256xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}

