module {
  func.func @big_tile_in_place_f32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 2 : i32}, %arg3: i32, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c512 = arith.constant 512 : index
    %c256_i32 = arith.constant 256 : i32
    %cst = arith.constant 2.000000e+00 : f32
    %0 = tensor.empty() : tensor<256x512xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<256x512xf32>) -> tensor<256x512xf32>
    %2 = arith.muli %arg6, %c256_i32 : i32
    %3 = arith.index_cast %2 : i32 to index
    %4 = arith.muli %3, %c512 : index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%4], sizes: [256, 512], strides: [512, 1] : memref<?xf32> to memref<256x512xf32, strided<[512, 1], offset: ?>>
    %alloc = memref.alloc() : memref<256x512xf32>
    memref.copy %reinterpret_cast, %alloc : memref<256x512xf32, strided<[512, 1], offset: ?>> to memref<256x512xf32>
    %5 = bufferization.to_tensor %alloc restrict writable : memref<256x512xf32>
    %6 = arith.mulf %5, %1 : tensor<256x512xf32>
    bufferization.materialize_in_destination %6 in writable %reinterpret_cast : (tensor<256x512xf32>, memref<256x512xf32, strided<[512, 1], offset: ?>>) -> ()
    return
  }
}

