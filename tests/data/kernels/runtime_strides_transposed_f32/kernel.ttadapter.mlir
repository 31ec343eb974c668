module {
  func.func @runtime_strides_transposed_f32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32, %arg11: i32, %arg12: i32, %arg13: i32, %arg14: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %cst = arith.constant 0.000000e+00 : f32
    %c16 = arith.constant 16 : index
    %c8 = arith.constant 8 : index
    %c8_i32 = arith.constant 8 : i32
    %c16_i32 = arith.constant 16 : i32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %0 = tensor.empty() : tensor<8x16xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<8x16xf32>) -> tensor<8x16xf32>
    %2 = arith.muli %arg12, %c8_i32 : i32
    %3 = arith.muli %arg13, %c16_i32 : i32
    %4 = arith.index_cast %2 : i32 to index
    %5 = arith.index_cast %arg8 : i32 to index
    %6 = arith.muli %4, %5 : index
    %7 = arith.index_cast %3 : i32 to index
    %8 = arith.addi %6, %7 : index
    %reinterpret_cast = memref.reinterpret_cast %arg3 to offset: [%8], sizes: [8, 16], strides: [%5, 1] : memref<?xf32> to memref<8x16xf32, strided<[?, 1], offset: ?>>
    %9 = arith.index_cast %arg6 : i32 to index
    %10 = arith.muli %4, %9 : index
    %11 = arith.index_cast %arg7 : i32 to index
    %12 = arith.muli %7, %11 : index
    %13 = arith.addi %10, %12 : index
    %reinterpret_cast_1 = memref.reinterpret_cast %arg2 to offset: [%13], sizes: [8, 16], strides: [%9, %11] : memref<?xf32> to memref<8x16xf32, strided<[?, ?], offset: ?>>
    %alloc = memref.alloc() : memref<8x16xf32>
    %14 = arith.addi %4, %c8 : index
    %15 = arith.index_cast %arg4 : i32 to index
    %16 = arith.maxsi %4, %15 : index
    %17 = arith.minsi %14, %16 : index
    %18 = arith.subi %17, %4 : index
    %19 = arith.addi %7, %c16 : index
    %20 = arith.index_cast %arg5 : i32 to index
    %21 = arith.maxsi %7, %20 : index
    %22 = arith.minsi %19, %21 : index
    %23 = arith.subi %22, %7 : index
    %24 = arith.minsi %18, %c8 : index
    %25 = arith.minsi %23, %c16 : index
    %26 = arith.cmpi slt, %24, %c8 : index
    %27 = arith.cmpi slt, %25, %c16 : index
    %28 = arith.ori %26, %27 : i1
    scf.if %28 {
      linalg.fill ins(%cst : f32) outs(%alloc : memref<8x16xf32>)
    } {hivm.unlikely_condition}
    %subview = memref.subview %reinterpret_cast_1[0, 0] [%24, %25] [1, 1] : memref<8x16xf32, strided<[?, ?], offset: ?>> to memref<?x?xf32, strided<[?, ?], offset: ?>>
    %subview_2 = memref.subview %alloc[0, 0] [%24, %25] [1, 1] : memref<8x16xf32> to memref<?x?xf32, strided<[16, 1]>>
    memref.copy %subview, %subview_2 : memref<?x?xf32, strided<[?, ?], offset: ?>> to memref<?x?xf32, strided<[16, 1]>>
    %29 = bufferization.to_tensor %alloc restrict writable : memref<8x16xf32>
    %30 = arith.addf %29, %1 : tensor<8x16xf32>
    %extracted_slice = tensor.extract_slice %30[0, 0] [%24, %25] [1, 1] : tensor<8x16xf32> to tensor<?x?xf32>
    %subview_3 = memref.subview %reinterpret_cast[0, 0] [%24, %25] [1, 1] : memref<8x16xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[?, 1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice in writable %subview_3 : (tensor<?x?xf32>, memref<?x?xf32, strided<[?, 1], offset: ?>>) -> ()
    return
  }
}

