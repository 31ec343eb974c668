module {
  func.func @in_place_flip_reload_f16(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf16> {tt.tensor_kind = 2 : i32}, %arg3: memref<?xf16> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c0_i64 = arith.constant 0 : i64
    %c512_i32 = arith.constant 512 : i32
    %cst = arith.constant 2.000000e+00 : f16
    %0 = tensor.empty() : tensor<512xf16>
    %1 = linalg.fill ins(%cst : f16) outs(%0 : tensor<512xf16>) -> tensor<512xf16>
    %2 = arith.muli %arg7, %c512_i32 : i32
    %3 = arith.index_cast %2 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%3], sizes: [512], strides: [1] : memref<?xf16> to memref<512xf16, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<512xf16>
    memref.copy %reinterpret_cast, %alloc : memref<512xf16, strided<[1], offset: ?>> to memref<512xf16>
    %4 = bufferization.to_tensor %alloc restrict writable : memref<512xf16>
    %5 = call @triton_flip(%4, %c0_i64) : (tensor<512xf16>, i64) -> tensor<512xf16>
    bufferization.materialize_in_destination %5 in writable %reinterpret_cast : (tensor<512xf16>, memref<512xf16, strided<[1], offset: ?>>) -> ()
    %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%3], sizes: [512], strides: [1] : memref<?xf16> to memref<512xf16, strided<[1], offset: ?>>
    %alloc_1 = memref.alloc() : memref<512xf16>
    memref.copy %reinterpret_cast, %alloc_1 : memref<512xf16, strided<[1], offset: ?>> to memref<512xf16>
    %6 = bufferization.to_tensor %alloc_1 restrict writable : memref<512xf16>
    %7 = arith.mulf %6, %1 : tensor<512xf16>
    bufferization.materialize_in_destination %7 in writable %reinterpret_cast_0 : (tensor<512xf16>, memref<512xf16, strided<[1], offset: ?>>) -> ()
    return
  }
  func.func private @triton_flip(tensor<512xf16>, i64) -> tensor<512xf16>
}

