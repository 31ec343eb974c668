module {
  func.func @dequantize_u8(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xi8> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32, %arg11: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c0 = arith.constant 0 : index
    %c0_i8 = arith.constant 0 : i8
    %c128 = arith.constant 128 : index
    %c128_i32 = arith.constant 128 : i32
    %cst = arith.constant 1.280000e+02 : f32
    %0 = tensor.empty() : tensor<128xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %2 = arith.muli %arg9, %c128_i32 : i32
    %3 = arith.index_cast %2 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%3], sizes: [128], strides: [1] : memref<?xi8> to memref<128xi8, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<128xi8>
    %4 = arith.addi %3, %c128 : index
    %5 = arith.index_cast %arg5 : i32 to index
    %6 = arith.maxsi %3, %5 : index
    %7 = arith.minsi %4, %6 : index
    %8 = arith.subi %7, %3 : index
    %9 = arith.cmpi slt, %8, %c128 : index
    scf.if %9 {
      linalg.fill ins(%c0_i8 : i8) outs(%alloc : memref<128xi8>)
    } {hivm.unlikely_condition}
    %subview = memref.subview %reinterpret_cast[0] [%8] [1] : memref<128xi8, strided<[1], offset: ?>> to memref<?xi8, strided<[1], offset: ?>>
    %subview_0 = memref.subview %alloc[0] [%8] [1] : memref<128xi8> to memref<?xi8, strided<[1]>>
    memref.copy %subview, %subview_0 : memref<?xi8, strided<[1], offset: ?>> to memref<?xi8, strided<[1]>>
    %10 = bufferization.to_tensor %alloc restrict writable : memref<128xi8>
    %reinterpret_cast_1 = memref.reinterpret_cast %arg4 to offset: [%3], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %11 = arith.uitofp %10 : tensor<128xi8> to tensor<128xf32>
    %12 = arith.subf %11, %1 : tensor<128xf32>
    %13 = arith.index_cast %arg9 : i32 to index
    %reinterpret_cast_2 = memref.reinterpret_cast %arg3 to offset: [%13], sizes: [1], strides: [1] : memref<?xf32> to memref<1xf32, strided<[1], offset: ?>>
    %14 = memref.load %reinterpret_cast_2[%c0] : memref<1xf32, strided<[1], offset: ?>>
    %15 = linalg.fill ins(%14 : f32) outs(%0 : tensor<128xf32>) -> tensor<128xf32>
    %16 = arith.mulf %12, %15 : tensor<128xf32>
    %extracted_slice = tensor.extract_slice %16[0] [%8] [1] : tensor<128xf32> to tensor<?xf32>
    %subview_3 = memref.subview %reinterpret_cast_1[0] [%8] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice in writable %subview_3 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}

