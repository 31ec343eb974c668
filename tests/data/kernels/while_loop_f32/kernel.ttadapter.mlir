module {
  func.func @while_loop_f32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c32_i32 = arith.constant 32 : i32
    %c1_i32 = arith.constant 1 : i32
    %cst = arith.constant 5.000000e-01 : f32
    %c2_i32 = arith.constant 2 : i32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %0 = tensor.empty() : tensor<32xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<32xf32>) -> tensor<32xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%0 : tensor<32xf32>) -> tensor<32xf32>
    %3 = arith.muli %arg8, %c32_i32 : i32
    %4 = arith.index_cast %3 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%4], sizes: [32], strides: [1] : memref<?xf32> to memref<32xf32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<32xf32>
    memref.copy %reinterpret_cast, %alloc : memref<32xf32, strided<[1], offset: ?>> to memref<32xf32>
    %5 = bufferization.to_tensor %alloc restrict writable : memref<32xf32>
    %6:2 = scf.while (%arg11 = %5, %arg12 = %arg4) : (tensor<32xf32>, i32) -> (tensor<32xf32>, i32) {
      %7 = arith.cmpi sgt, %arg12, %c1_i32 : i32
      scf.condition(%7) %arg11, %arg12 : tensor<32xf32>, i32
    } do {
    ^bb0(%arg11: tensor<32xf32>, %arg12: i32):
      %7 = arith.mulf %arg11, %2 : tensor<32xf32>
      %8 = arith.addf %7, %1 : tensor<32xf32>
      %9 = arith.divsi %arg12, %c2_i32 : i32
      scf.yield %8, %9 : tensor<32xf32>, i32
    }
    %reinterpret_cast_1 = memref.reinterpret_cast %arg3 to offset: [%4], sizes: [32], strides: [1] : memref<?xf32> to memref<32xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %6#0 in writable %reinterpret_cast_1 : (tensor<32xf32>, memref<32xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}

