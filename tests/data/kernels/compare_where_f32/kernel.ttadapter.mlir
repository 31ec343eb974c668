#map = affine_map<(d0) -> (d0)>
module {
  func.func @compare_where_f32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c768 = arith.constant 768 : index
    %c640 = arith.constant 640 : index
    %c512 = arith.constant 512 : index
    %c384 = arith.constant 384 : index
    %c256 = arith.constant 256 : index
    %c128 = arith.constant 128 : index
    %c64_i32 = arith.constant 64 : i32
    %cst = arith.constant 2.000000e+00 : f32
    %true = arith.constant true
    %c2_i32 = arith.constant 2 : i32
    %c0_i32 = arith.constant 0 : i32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<64xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    %2 = tensor.empty() : tensor<64xi32>
    %3 = linalg.fill ins(%c0_i32 : i32) outs(%2 : tensor<64xi32>) -> tensor<64xi32>
    %4 = linalg.fill ins(%c2_i32 : i32) outs(%2 : tensor<64xi32>) -> tensor<64xi32>
    %5 = tensor.empty() : tensor<64xi1>
    %6 = linalg.fill ins(%true : i1) outs(%5 : tensor<64xi1>) -> tensor<64xi1>
    %7 = linalg.fill ins(%cst : f32) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
    %8 = arith.muli %arg8, %c64_i32 : i32
    %9 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%2 : tensor<64xi32>) {
    ^bb0(%out: i32):
      %40 = linalg.index 0 : index
      %41 = arith.index_cast %40 : index to i32
      linalg.yield %41 : i32
    } -> tensor<64xi32>
    %10 = linalg.fill ins(%8 : i32) outs(%2 : tensor<64xi32>) -> tensor<64xi32>
    %11 = arith.addi %10, %9 : tensor<64xi32>
    %12 = arith.index_cast %8 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%12], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<64xf32>
    memref.copy %reinterpret_cast, %alloc : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
    %13 = bufferization.to_tensor %alloc restrict writable : memref<64xf32>
    %reinterpret_cast_1 = memref.reinterpret_cast %arg3 to offset: [%12], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %alloc_2 = memref.alloc() : memref<64xf32>
    memref.copy %reinterpret_cast_1, %alloc_2 : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
    %14 = bufferization.to_tensor %alloc_2 restrict writable : memref<64xf32>
    %reinterpret_cast_3 = memref.reinterpret_cast %arg4 to offset: [%12], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %15 = arith.cmpf olt, %13, %14 : tensor<64xf32>
    %16 = arith.select %15, %13, %7 : tensor<64xi1>, tensor<64xf32>
    bufferization.materialize_in_destination %16 in writable %reinterpret_cast_3 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %17 = arith.addi %12, %c128 : index
    %reinterpret_cast_4 = memref.reinterpret_cast %arg4 to offset: [%17], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %18 = arith.cmpf ole, %13, %14 : tensor<64xf32>
    %19 = arith.select %18, %13, %7 : tensor<64xi1>, tensor<64xf32>
    bufferization.materialize_in_destination %19 in writable %reinterpret_cast_4 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %20 = arith.addi %12, %c256 : index
    %reinterpret_cast_5 = memref.reinterpret_cast %arg4 to offset: [%20], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %21 = arith.cmpf oeq, %13, %14 : tensor<64xf32>
    %22 = arith.select %21, %13, %7 : tensor<64xi1>, tensor<64xf32>
    bufferization.materialize_in_destination %22 in writable %reinterpret_cast_5 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %23 = arith.addi %12, %c384 : index
    %reinterpret_cast_6 = memref.reinterpret_cast %arg4 to offset: [%23], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %24 = arith.cmpf une, %13, %14 : tensor<64xf32>
    %25 = arith.select %24, %13, %7 : tensor<64xi1>, tensor<64xf32>
    bufferization.materialize_in_destination %25 in writable %reinterpret_cast_6 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %26 = arith.addi %12, %c512 : index
    %reinterpret_cast_7 = memref.reinterpret_cast %arg4 to offset: [%26], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %27 = arith.cmpf ogt, %13, %1 : tensor<64xf32>
    %28 = arith.cmpf oge, %14, %1 : tensor<64xf32>
    %29 = arith.andi %27, %28 : tensor<64xi1>
    %30 = arith.select %29, %13, %7 : tensor<64xi1>, tensor<64xf32>
    bufferization.materialize_in_destination %30 in writable %reinterpret_cast_7 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %31 = arith.addi %12, %c640 : index
    %reinterpret_cast_8 = memref.reinterpret_cast %arg4 to offset: [%31], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %32 = arith.cmpf ogt, %14, %1 : tensor<64xf32>
    %33 = arith.xori %32, %6 : tensor<64xi1>
    %34 = arith.ori %27, %33 : tensor<64xi1>
    %35 = arith.select %34, %13, %7 : tensor<64xi1>, tensor<64xf32>
    bufferization.materialize_in_destination %35 in writable %reinterpret_cast_8 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    %36 = arith.addi %12, %c768 : index
    %reinterpret_cast_9 = memref.reinterpret_cast %arg4 to offset: [%36], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %37 = arith.remsi %11, %4 : tensor<64xi32>
    %38 = arith.cmpi eq, %37, %3 : tensor<64xi32>
    %39 = arith.select %38, %13, %7 : tensor<64xi1>, tensor<64xf32>
    bufferization.materialize_in_destination %39 in writable %reinterpret_cast_9 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}

