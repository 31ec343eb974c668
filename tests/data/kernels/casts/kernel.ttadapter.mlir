module {
  func.func @casts(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf16> {tt.tensor_kind = 1 : i32}, %arg5: memref<?xbf16> {tt.tensor_kind = 1 : i32}, %arg6: memref<?xi32> {tt.tensor_kind = 1 : i32}, %arg7: memref<?xi16> {tt.tensor_kind = 1 : i32}, %arg8: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg9: memref<?xi64> {tt.tensor_kind = 1 : i32}, %arg10: memref<?xi8> {tt.tensor_kind = 1 : i32}, %arg11: i32, %arg12: i32, %arg13: i32, %arg14: i32, %arg15: i32, %arg16: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c64_i32 = arith.constant 64 : i32
    %c0_i32 = arith.constant 0 : i32
    %0 = tensor.empty() : tensor<64xi32>
    %1 = linalg.fill ins(%c0_i32 : i32) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    %2 = arith.muli %arg14, %c64_i32 : i32
    %3 = arith.index_cast %2 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%3], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<64xf32>
    memref.copy %reinterpret_cast, %alloc : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
    %4 = bufferization.to_tensor %alloc restrict writable : memref<64xf32>
    %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%3], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %alloc_1 = memref.alloc() : memref<64xi32>
    memref.copy %reinterpret_cast_0, %alloc_1 : memref<64xi32, strided<[1], offset: ?>> to memref<64xi32>
    %5 = bufferization.to_tensor %alloc_1 restrict writable : memref<64xi32>
    %reinterpret_cast_2 = memref.reinterpret_cast %arg4 to offset: [%3], sizes: [64], strides: [1] : memref<?xf16> to memref<64xf16, strided<[1], offset: ?>>
    %6 = arith.truncf %4 : tensor<64xf32> to tensor<64xf16>
    bufferization.materialize_in_destination %6 in writable %reinterpret_cast_2 : (tensor<64xf16>, memref<64xf16, strided<[1], offset: ?>>) -> ()
    %reinterpret_cast_3 = memref.reinterpret_cast %arg5 to offset: [%3], sizes: [64], strides: [1] : memref<?xbf16> to memref<64xbf16, strided<[1], offset: ?>>
    %7 = arith.truncf %4 : tensor<64xf32> to tensor<64xbf16>
    bufferization.materialize_in_destination %7 in writable %reinterpret_cast_3 : (tensor<64xbf16>, memref<64xbf16, strided<[1], offset: ?>>) -> ()
    %reinterpret_cast_4 = memref.reinterpret_cast %arg6 to offset: [%3], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %8 = arith.fptosi %4 : tensor<64xf32> to tensor<64xi32>
    %9 = arith.bitcast %4 : tensor<64xf32> to tensor<64xi32>
    %10 = arith.addi %8, %9 : tensor<64xi32>
    bufferization.materialize_in_destination %10 in writable %reinterpret_cast_4 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %reinterpret_cast_5 = memref.reinterpret_cast %arg7 to offset: [%3], sizes: [64], strides: [1] : memref<?xi16> to memref<64xi16, strided<[1], offset: ?>>
    %11 = arith.fptosi %4 : tensor<64xf32> to tensor<64xi16>
    bufferization.materialize_in_destination %11 in writable %reinterpret_cast_5 : (tensor<64xi16>, memref<64xi16, strided<[1], offset: ?>>) -> ()
    %reinterpret_cast_6 = memref.reinterpret_cast %arg8 to offset: [%3], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %12 = arith.sitofp %5 : tensor<64xi32> to tensor<64xf32>
    %13 = arith.trunci %5 : tensor<64xi32> to tensor<64xi8>
    %14 = arith.sitofp %13 : tensor<64xi8> to tensor<64xf32>
    %15 = arith.addf %12, %14 : tensor<64xf32>
    %16 = arith.cmpi sgt, %5, %1 : tensor<64xi32>
    %17 = arith.uitofp %16 : tensor<64xi1> to tensor<64xf32>
    %18 = arith.addf %15, %17 : tensor<64xf32>
    bufferization.materialize_in_destination %18 in writable %reinterpret_cast_6 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %reinterpret_cast_7 = memref.reinterpret_cast %arg9 to offset: [%3], sizes: [64], strides: [1] : memref<?xi64> to memref<64xi64, strided<[1], offset: ?>>
    %19 = arith.extsi %5 : tensor<64xi32> to tensor<64xi64>
    bufferization.materialize_in_destination %19 in writable %reinterpret_cast_7 : (tensor<64xi64>, memref<64xi64, strided<[1], offset: ?>>) -> ()
    %reinterpret_cast_8 = memref.reinterpret_cast %arg10 to offset: [%3], sizes: [64], strides: [1] : memref<?xi8> to memref<64xi8, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %13 in writable %reinterpret_cast_8 : (tensor<64xi8>, memref<64xi8, strided<[1], offset: ?>>) -> ()
    return
  }
}

