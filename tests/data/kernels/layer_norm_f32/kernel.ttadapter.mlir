module {
  func.func @layer_norm_f32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32, %arg11: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c4 = arith.constant 4 : index
    %c4_i32 = arith.constant 4 : i32
    %cst = arith.constant 0.000000e+00 : f32
    %c64 = arith.constant 64 : index
    %c0 = arith.constant 0 : index
    %cst_0 = arith.constant 9.99999974E-6 : f32
    %0 = tensor.empty() : tensor<4xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<4xf32>) -> tensor<4xf32>
    %2 = tensor.empty() : tensor<4x64xf32>
    %3 = linalg.fill ins(%cst : f32) outs(%2 : tensor<4x64xf32>) -> tensor<4x64xf32>
    %4 = arith.muli %arg9, %c4_i32 : i32
    %5 = arith.index_cast %4 : i32 to index
    %6 = arith.index_cast %arg5 : i32 to index
    %7 = arith.muli %5, %6 : index
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%7], sizes: [4, 64], strides: [%6, 1] : memref<?xf32> to memref<4x64xf32, strided<[?, 1], offset: ?>>
    %alloc = memref.alloc() : memref<4x64xf32>
    %8 = arith.addi %5, %c4 : index
    %9 = arith.index_cast %arg4 : i32 to index
    %10 = arith.maxsi %5, %9 : index
    %11 = arith.minsi %8, %10 : index
    %12 = arith.subi %11, %5 : index
    %13 = arith.maxsi %6, %c0 : index
    %14 = arith.minsi %13, %c64 : index
    %15 = arith.minsi %12, %c4 : index
    %16 = arith.minsi %14, %c64 : index
    %17 = arith.cmpi slt, %15, %c4 : index
    %18 = arith.cmpi slt, %16, %c64 : index
    %19 = arith.ori %17, %18 : i1
    scf.if %19 {
      linalg.fill ins(%cst : f32) outs(%alloc : memref<4x64xf32>)
    } {hivm.unlikely_condition}
    %subview = memref.subview %reinterpret_cast[0, 0] [%15, %16] [1, 1] : memref<4x64xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[?, 1], offset: ?>>
    %subview_1 = memref.subview %alloc[0, 0] [%15, %16] [1, 1] : memref<4x64xf32> to memref<?x?xf32, strided<[64, 1]>>
    memref.copy %subview, %subview_1 : memref<?x?xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[64, 1]>>
    %20 = bufferization.to_tensor %alloc restrict writable : memref<4x64xf32>
    %21 = linalg.fill ins(%cst : f32) outs(%0 : tensor<4xf32>) -> tensor<4xf32>
    %reduced = linalg.reduce ins(%20 : tensor<4x64xf32>) outs(%21 : tensor<4xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %33 = arith.addf %in, %init : f32
        linalg.yield %33 : f32
      }
    %expanded = tensor.expand_shape %reduced [[0, 1]] output_shape [4, 1] : tensor<4xf32> into tensor<4x1xf32>
    %22 = arith.sitofp %arg5 : i32 to f32
    %23 = tensor.empty() : tensor<4x1xf32>
    %24 = linalg.fill ins(%22 : f32) outs(%23 : tensor<4x1xf32>) -> tensor<4x1xf32>
    %25 = arith.divf %expanded, %24 : tensor<4x1xf32>
    %collapsed = tensor.collapse_shape %25 [[0, 1]] : tensor<4x1xf32> into tensor<4xf32>
    %broadcasted = linalg.broadcast ins(%collapsed : tensor<4xf32>) outs(%2 : tensor<4x64xf32>) dimensions = [1] 
    %26 = arith.subf %20, %broadcasted : tensor<4x64xf32>
    %extracted_slice = tensor.extract_slice %26[0, 0] [4, %14] [1, 1] : tensor<4x64xf32> to tensor<4x?xf32>
    %inserted_slice = tensor.insert_slice %extracted_slice into %3[0, 0] [4, %14] [1, 1] : tensor<4x?xf32> into tensor<4x64xf32>
    %reinterpret_cast_2 = memref.reinterpret_cast %arg3 to offset: [%7], sizes: [4, 64], strides: [%6, 1] : memref<?xf32> to memref<4x64xf32, strided<[?, 1], offset: ?>>
    %27 = arith.mulf %inserted_slice, %inserted_slice : tensor<4x64xf32>
    %reduced_3 = linalg.reduce ins(%27 : tensor<4x64xf32>) outs(%21 : tensor<4xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %33 = arith.addf %in, %init : f32
        linalg.yield %33 : f32
      }
    %28 = linalg.fill ins(%22 : f32) outs(%0 : tensor<4xf32>) -> tensor<4xf32>
    %29 = arith.divf %reduced_3, %28 : tensor<4xf32>
    %30 = arith.addf %29, %1 : tensor<4xf32>
    %31 = math.rsqrt %30 : tensor<4xf32>
    %broadcasted_4 = linalg.broadcast ins(%31 : tensor<4xf32>) outs(%2 : tensor<4x64xf32>) dimensions = [1] 
    %32 = arith.mulf %inserted_slice, %broadcasted_4 : tensor<4x64xf32>
    %extracted_slice_5 = tensor.extract_slice %32[0, 0] [%15, %16] [1, 1] : tensor<4x64xf32> to tensor<?x?xf32>
    %subview_6 = memref.subview %reinterpret_cast_2[0, 0] [%15, %16] [1, 1] : memref<4x64xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[?, 1], offset: ?>>
    bufferization.materialize_in_destination %extracted_slice_5 in writable %subview_6 : (tensor<?x?xf32>, memref<?x?xf32, strided<[?, 1], offset: ?>>) -> ()
    return
  }
}

