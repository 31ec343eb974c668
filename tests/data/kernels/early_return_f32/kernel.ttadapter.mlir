module {
  func.func @early_return_f32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c32_i32 = arith.constant 32 : i32
    %cst = arith.constant 2.000000e+00 : f32
    %0 = tensor.empty() : tensor<32xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<32xf32>) -> tensor<32xf32>
    %2 = arith.muli %arg8, %c32_i32 : i32
    %3 = arith.cmpi sge, %arg8, %arg4 : i32
    scf.if %3 {
    } else {
      %4 = arith.index_cast %2 : i32 to index
      %reinterpret_cast = memref.reinterpret_cast %arg3 to offset: [%4], sizes: [32], strides: [1] : memref<?xf32> to memref<32xf32, strided<[1], offset: ?>>
      %reinterpret_cast_0 = memref.reinterpret_cast %arg2 to offset: [%4], sizes: [32], strides: [1] : memref<?xf32> to memref<32xf32, strided<[1], offset: ?>>
      %alloc = memref.alloc() : memref<32xf32>
      memref.copy %reinterpret_cast_0, %alloc : memref<32xf32, strided<[1], offset: ?>> to memref<32xf32>
      %5 = bufferization.to_tensor %alloc restrict writable : memref<32xf32>
      %6 = arith.mulf %5, %1 : tensor<32xf32>
      bufferization.materialize_in_destination %6 in writable %reinterpret_cast : (tensor<32xf32>, memref<32xf32, strided<[1], offset: ?>>) -> ()
    }
    return
  }
}

