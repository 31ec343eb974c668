module {
  func.func @loop_swaps_carried_i32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xi32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32, %arg11: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c64 = arith.constant 64 : index
    %c1_i32 = arith.constant 1 : i32
    %c0_i32 = arith.constant 0 : i32
    %c64_i32 = arith.constant 64 : i32
    %0 = arith.muli %arg9, %c64_i32 : i32
    %1 = arith.index_cast %0 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%1], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<64xi32>
    memref.copy %reinterpret_cast, %alloc : memref<64xi32, strided<[1], offset: ?>> to memref<64xi32>
    %2 = bufferization.to_tensor %alloc restrict writable : memref<64xi32>
    %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%1], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %alloc_1 = memref.alloc() : memref<64xi32>
    memref.copy %reinterpret_cast_0, %alloc_1 : memref<64xi32, strided<[1], offset: ?>> to memref<64xi32>
    %3 = bufferization.to_tensor %alloc_1 restrict writable : memref<64xi32>
    %4:2 = scf.for %arg12 = %c0_i32 to %arg5 step %c1_i32 iter_args(%arg13 = %2, %arg14 = %3) -> (tensor<64xi32>, tensor<64xi32>)  : i32 {
      %6 = arith.addi %arg13, %arg14 : tensor<64xi32>
      scf.yield %arg14, %6 : tensor<64xi32>, tensor<64xi32>
    }
    %reinterpret_cast_2 = memref.reinterpret_cast %arg4 to offset: [%1], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %4#0 in writable %reinterpret_cast_2 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %5 = arith.addi %1, %c64 : index
    %reinterpret_cast_3 = memref.reinterpret_cast %arg4 to offset: [%5], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %4#1 in writable %reinterpret_cast_3 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    return
  }
}

