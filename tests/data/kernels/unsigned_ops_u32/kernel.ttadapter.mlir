module {
  func.func @unsigned_ops_u32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xi32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c640 = arith.constant 640 : index
    %c512 = arith.constant 512 : index
    %c384 = arith.constant 384 : index
    %c256 = arith.constant 256 : index
    %c128 = arith.constant 128 : index
    %c64_i32 = arith.constant 64 : i32
    %c15_i32 = arith.constant 15 : i32
    %0 = tensor.empty() : tensor<64xi32>
    %1 = linalg.fill ins(%c15_i32 : i32) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    %2 = arith.muli %arg8, %c64_i32 : i32
    %3 = arith.index_cast %2 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%3], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<64xi32>
    memref.copy %reinterpret_cast, %alloc : memref<64xi32, strided<[1], offset: ?>> to memref<64xi32>
    %4 = bufferization.to_tensor %alloc restrict writable : memref<64xi32>
    %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%3], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %alloc_1 = memref.alloc() : memref<64xi32>
    memref.copy %reinterpret_cast_0, %alloc_1 : memref<64xi32, strided<[1], offset: ?>> to memref<64xi32>
    %5 = bufferization.to_tensor %alloc_1 restrict writable : memref<64xi32>
    %reinterpret_cast_2 = memref.reinterpret_cast %arg4 to offset: [%3], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %6 = arith.andi %5, %1 : tensor<64xi32>
    %7 = arith.shrui %4, %6 : tensor<64xi32>
    bufferization.materialize_in_destination %7 in writable %reinterpret_cast_2 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %8 = arith.addi %3, %c128 : index
    %reinterpret_cast_3 = memref.reinterpret_cast %arg4 to offset: [%8], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %9 = arith.maxui %4, %5 : tensor<64xi32>
    bufferization.materialize_in_destination %9 in writable %reinterpret_cast_3 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %10 = arith.addi %3, %c256 : index
    %reinterpret_cast_4 = memref.reinterpret_cast %arg4 to offset: [%10], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %11 = arith.minui %4, %5 : tensor<64xi32>
    bufferization.materialize_in_destination %11 in writable %reinterpret_cast_4 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %12 = arith.addi %3, %c384 : index
    %reinterpret_cast_5 = memref.reinterpret_cast %arg4 to offset: [%12], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %13 = arith.cmpi ult, %4, %5 : tensor<64xi32>
    %14 = arith.extui %13 : tensor<64xi1> to tensor<64xi32>
    bufferization.materialize_in_destination %14 in writable %reinterpret_cast_5 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %15 = arith.addi %3, %c512 : index
    %reinterpret_cast_6 = memref.reinterpret_cast %arg4 to offset: [%15], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %16 = arith.divui %4, %5 : tensor<64xi32>
    bufferization.materialize_in_destination %16 in writable %reinterpret_cast_6 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %17 = arith.addi %3, %c640 : index
    %reinterpret_cast_7 = memref.reinterpret_cast %arg4 to offset: [%17], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %18 = arith.remui %4, %5 : tensor<64xi32>
    bufferization.materialize_in_destination %18 in writable %reinterpret_cast_7 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    return
  }
}

