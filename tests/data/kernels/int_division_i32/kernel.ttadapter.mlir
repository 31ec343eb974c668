#map = affine_map<(d0) -> (d0)>
module {
  func.func @int_division_i32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xi32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c512 = arith.constant 512 : index
    %c384 = arith.constant 384 : index
    %c256 = arith.constant 256 : index
    %c128 = arith.constant 128 : index
    %c64_i32 = arith.constant 64 : i32
    %c8_i32 = arith.constant 8 : i32
    %c5_i32 = arith.constant 5 : i32
    %c3_i32 = arith.constant 3 : i32
    %0 = tensor.empty() : tensor<64xi32>
    %1 = linalg.fill ins(%c3_i32 : i32) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    %2 = linalg.fill ins(%c5_i32 : i32) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    %3 = linalg.fill ins(%c8_i32 : i32) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    %4 = arith.muli %arg8, %c64_i32 : i32
    %5 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%0 : tensor<64xi32>) {
    ^bb0(%out: i32):
      %20 = linalg.index 0 : index
      %21 = arith.index_cast %20 : index to i32
      linalg.yield %21 : i32
    } -> tensor<64xi32>
    %6 = linalg.fill ins(%4 : i32) outs(%0 : tensor<64xi32>) -> tensor<64xi32>
    %7 = arith.addi %6, %5 : tensor<64xi32>
    %8 = arith.index_cast %4 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%8], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<64xi32>
    memref.copy %reinterpret_cast, %alloc : memref<64xi32, strided<[1], offset: ?>> to memref<64xi32>
    %9 = bufferization.to_tensor %alloc restrict writable : memref<64xi32>
    %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%8], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %alloc_1 = memref.alloc() : memref<64xi32>
    memref.copy %reinterpret_cast_0, %alloc_1 : memref<64xi32, strided<[1], offset: ?>> to memref<64xi32>
    %10 = bufferization.to_tensor %alloc_1 restrict writable : memref<64xi32>
    %reinterpret_cast_2 = memref.reinterpret_cast %arg4 to offset: [%8], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %11 = arith.divsi %9, %10 : tensor<64xi32>
    bufferization.materialize_in_destination %11 in writable %reinterpret_cast_2 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %12 = arith.addi %8, %c128 : index
    %reinterpret_cast_3 = memref.reinterpret_cast %arg4 to offset: [%12], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %13 = arith.remsi %9, %10 : tensor<64xi32>
    bufferization.materialize_in_destination %13 in writable %reinterpret_cast_3 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %14 = arith.addi %8, %c256 : index
    %reinterpret_cast_4 = memref.reinterpret_cast %arg4 to offset: [%14], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %15 = arith.divsi %9, %3 : tensor<64xi32>
    bufferization.materialize_in_destination %15 in writable %reinterpret_cast_4 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %16 = arith.addi %8, %c384 : index
    %reinterpret_cast_5 = memref.reinterpret_cast %arg4 to offset: [%16], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %17 = arith.remsi %7, %2 : tensor<64xi32>
    bufferization.materialize_in_destination %17 in writable %reinterpret_cast_5 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    %18 = arith.addi %8, %c512 : index
    %reinterpret_cast_6 = memref.reinterpret_cast %arg4 to offset: [%18], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
    %19 = arith.divsi %7, %1 : tensor<64xi32>
    bufferization.materialize_in_destination %19 in writable %reinterpret_cast_6 : (tensor<64xi32>, memref<64xi32, strided<[1], offset: ?>>) -> ()
    return
  }
}

