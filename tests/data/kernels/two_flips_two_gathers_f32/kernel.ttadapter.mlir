module {
  func.func @two_flips_two_gathers_f32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c0_i32 = arith.constant 0 : i32
    %c1_i64 = arith.constant 1 : i64
    %c1_i32 = arith.constant 1 : i32
    %c0_i64 = arith.constant 0 : i64
    %c32 = arith.constant 32 : index
    %c8_i32 = arith.constant 8 : i32
    %0 = arith.muli %arg8, %c8_i32 : i32
    %1 = arith.index_cast %0 : i32 to index
    %2 = arith.muli %1, %c32 : index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%2], sizes: [8, 32], strides: [32, 1] : memref<?xf32> to memref<8x32xf32, strided<[32, 1], offset: ?>>
    %alloc = memref.alloc() : memref<8x32xf32>
    memref.copy %reinterpret_cast, %alloc : memref<8x32xf32, strided<[32, 1], offset: ?>> to memref<8x32xf32>
    %3 = bufferization.to_tensor %alloc restrict writable : memref<8x32xf32>
    %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%2], sizes: [8, 32], strides: [32, 1] : memref<?xi32> to memref<8x32xi32, strided<[32, 1], offset: ?>>
    %alloc_1 = memref.alloc() : memref<8x32xi32>
    memref.copy %reinterpret_cast_0, %alloc_1 : memref<8x32xi32, strided<[32, 1], offset: ?>> to memref<8x32xi32>
    %4 = bufferization.to_tensor %alloc_1 restrict writable : memref<8x32xi32>
    %reinterpret_cast_2 = memref.reinterpret_cast %arg4 to offset: [%2], sizes: [8, 32], strides: [32, 1] : memref<?xf32> to memref<8x32xf32, strided<[32, 1], offset: ?>>
    %5 = call @triton_flip(%3, %c0_i64) : (tensor<8x32xf32>, i64) -> tensor<8x32xf32>
    %6 = call @triton_gather(%5, %4, %c1_i32) : (tensor<8x32xf32>, tensor<8x32xi32>, i32) -> tensor<8x32xf32>
    %7 = call @triton_flip_0(%3, %c1_i64) : (tensor<8x32xf32>, i64) -> tensor<8x32xf32>
    %8 = call @triton_gather_0(%7, %4, %c0_i32) : (tensor<8x32xf32>, tensor<8x32xi32>, i32) -> tensor<8x32xf32>
    %9 = arith.subf %6, %8 : tensor<8x32xf32>
    bufferization.materialize_in_destination %9 in writable %reinterpret_cast_2 : (tensor<8x32xf32>, memref<8x32xf32, strided<[32, 1], offset: ?>>) -> ()
    return
  }
  func.func private @triton_gather(tensor<8x32xf32>, tensor<8x32xi32>, i32) -> tensor<8x32xf32>
  func.func private @triton_flip(tensor<8x32xf32>, i64) -> tensor<8x32xf32>
  func.func private @triton_gather_0(tensor<8x32xf32>, tensor<8x32xi32>, i32) -> tensor<8x32xf32>
  func.func private @triton_flip_0(tensor<8x32xf32>, i64) -> tensor<8x32xf32>
}

