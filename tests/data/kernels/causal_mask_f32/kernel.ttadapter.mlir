#map = affine_map<(d0) -> (d0)>
module {
  func.func @causal_mask_f32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c16 = arith.constant 16 : index
    %c4_i32 = arith.constant 4 : i32
    %cst = arith.constant 0xFF800000 : f32
    %0 = tensor.empty() : tensor<4x16xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<4x16xf32>) -> tensor<4x16xf32>
    %2 = arith.muli %arg7, %c4_i32 : i32
    %3 = tensor.empty() : tensor<4xi32>
    %4 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%3 : tensor<4xi32>) {
    ^bb0(%out: i32):
      %15 = linalg.index 0 : index
      %16 = arith.index_cast %15 : index to i32
      linalg.yield %16 : i32
    } -> tensor<4xi32>
    %5 = linalg.fill ins(%2 : i32) outs(%3 : tensor<4xi32>) -> tensor<4xi32>
    %6 = arith.addi %5, %4 : tensor<4xi32>
    %7 = tensor.empty() : tensor<16xi32>
    %8 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%7 : tensor<16xi32>) {
    ^bb0(%out: i32):
      %15 = linalg.index 0 : index
      %16 = arith.index_cast %15 : index to i32
      linalg.yield %16 : i32
    } -> tensor<16xi32>
    %9 = tensor.empty() : tensor<4x16xi32>
    %broadcasted = linalg.broadcast ins(%8 : tensor<16xi32>) outs(%9 : tensor<4x16xi32>) dimensions = [0] 
    %10 = arith.index_cast %2 : i32 to index
    %11 = arith.muli %10, %c16 : index
    %reinterpret_cast = memref.reinterpret_cast %arg3 to offset: [%11], sizes: [4, 16], strides: [16, 1] : memref<?xf32> to memref<4x16xf32, strided<[16, 1], offset: ?>>
    %broadcasted_0 = linalg.broadcast ins(%6 : tensor<4xi32>) outs(%9 : tensor<4x16xi32>) dimensions = [1] 
    %12 = arith.cmpi sle, %broadcasted, %broadcasted_0 : tensor<4x16xi32>
    %reinterpret_cast_1 = memref.reinterpret_cast %arg2 to offset: [%11], sizes: [4, 16], strides: [16, 1] : memref<?xf32> to memref<4x16xf32, strided<[16, 1], offset: ?>>
    %alloc = memref.alloc() : memref<4x16xf32>
    memref.copy %reinterpret_cast_1, %alloc : memref<4x16xf32, strided<[16, 1], offset: ?>> to memref<4x16xf32>
    %13 = bufferization.to_tensor %alloc restrict writable : memref<4x16xf32>
    %14 = arith.select %12, %13, %1 : tensor<4x16xi1>, tensor<4x16xf32>
    bufferization.materialize_in_destination %14 in writable %reinterpret_cast : (tensor<4x16xf32>, memref<4x16xf32, strided<[16, 1], offset: ?>>) -> ()
    return
  }
}

