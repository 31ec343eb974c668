module {
  func.func @math_vector_f32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c1152 = arith.constant 1152 : index
    %c1024 = arith.constant 1024 : index
    %c896 = arith.constant 896 : index
    %c768 = arith.constant 768 : index
    %c640 = arith.constant 640 : index
    %c512 = arith.constant 512 : index
    %c384 = arith.constant 384 : index
    %c256 = arith.constant 256 : index
    %c128 = arith.constant 128 : index
    %c64_i32 = arith.constant 64 : i32
    %cst = arith.constant 1.000000e+00 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<64xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    %3 = arith.muli %arg8, %c64_i32 : i32
    %4 = arith.index_cast %3 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%4], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<64xf32>
    memref.copy %reinterpret_cast, %alloc : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
    %5 = bufferization.to_tensor %alloc restrict writable : memref<64xf32>
    %reinterpret_cast_1 = memref.reinterpret_cast %arg3 to offset: [%4], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %alloc_2 = memref.alloc() : memref<64xf32>
    memref.copy %reinterpret_cast_1, %alloc_2 : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
    %6 = bufferization.to_tensor %alloc_2 restrict writable : memref<64xf32>
    %reinterpret_cast_3 = memref.reinterpret_cast %arg4 to offset: [%4], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %7 = math.exp %5 : tensor<64xf32>
    bufferization.materialize_in_destination %7 in writable %reinterpret_cast_3 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %8 = arith.addi %4, %c128 : index
    %reinterpret_cast_4 = memref.reinterpret_cast %arg4 to offset: [%8], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %9 = math.log %6 : tensor<64xf32>
    bufferization.materialize_in_destination %9 in writable %reinterpret_cast_4 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %10 = arith.addi %4, %c256 : index
    %reinterpret_cast_5 = memref.reinterpret_cast %arg4 to offset: [%10], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %11 = math.sqrt %6 : tensor<64xf32>
    bufferization.materialize_in_destination %11 in writable %reinterpret_cast_5 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %12 = arith.addi %4, %c384 : index
    %reinterpret_cast_6 = memref.reinterpret_cast %arg4 to offset: [%12], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %13 = math.rsqrt %6 : tensor<64xf32>
    bufferization.materialize_in_destination %13 in writable %reinterpret_cast_6 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %14 = arith.addi %4, %c512 : index
    %reinterpret_cast_7 = memref.reinterpret_cast %arg4 to offset: [%14], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %15 = math.floor %5 : tensor<64xf32>
    bufferization.materialize_in_destination %15 in writable %reinterpret_cast_7 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %16 = arith.addi %4, %c640 : index
    %reinterpret_cast_8 = memref.reinterpret_cast %arg4 to offset: [%16], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %17 = math.ceil %5 : tensor<64xf32>
    bufferization.materialize_in_destination %17 in writable %reinterpret_cast_8 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %18 = arith.addi %4, %c768 : index
    %reinterpret_cast_9 = memref.reinterpret_cast %arg4 to offset: [%18], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %19 = arith.subf %1, %5 : tensor<64xf32>
    %20 = math.exp %19 : tensor<64xf32>
    %21 = arith.addf %20, %2 : tensor<64xf32>
    %22 = arith.divf %2, %21 : tensor<64xf32>
    bufferization.materialize_in_destination %22 in writable %reinterpret_cast_9 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %23 = arith.addi %4, %c896 : index
    %reinterpret_cast_10 = memref.reinterpret_cast %arg4 to offset: [%23], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %24 = math.fma %5, %6, %5 : tensor<64xf32>
    bufferization.materialize_in_destination %24 in writable %reinterpret_cast_10 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %25 = arith.addi %4, %c1024 : index
    %reinterpret_cast_11 = memref.reinterpret_cast %arg4 to offset: [%25], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %26 = math.exp2 %5 : tensor<64xf32>
    bufferization.materialize_in_destination %26 in writable %reinterpret_cast_11 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %27 = arith.addi %4, %c1152 : index
    %reinterpret_cast_12 = memref.reinterpret_cast %arg4 to offset: [%27], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %28 = math.log2 %6 : tensor<64xf32>
    bufferization.materialize_in_destination %28 in writable %reinterpret_cast_12 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}

