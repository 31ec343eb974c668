#map = affine_map<(d0) -> (d0)>
module {
  func.func @arange_from_offset_i32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xi32> {tt.tensor_kind = 1 : i32}, %arg3: i32, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c4_i32 = arith.constant 4 : i32
    %c100_i32 = arith.constant 100 : i32
    %0 = tensor.empty() : tensor<8x1xi32>
    %1 = linalg.fill ins(%c100_i32 : i32) outs(%0 : tensor<8x1xi32>) -> tensor<8x1xi32>
    %2 = tensor.empty() : tensor<8xi32>
    %3 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%2 : tensor<8xi32>) {
    ^bb0(%out: i32):
      %14 = linalg.index 0 : index
      %15 = arith.index_cast %14 : index to i32
      linalg.yield %15 : i32
    } -> tensor<8xi32>
    %4 = linalg.fill ins(%c4_i32 : i32) outs(%2 : tensor<8xi32>) -> tensor<8xi32>
    %5 = arith.addi %3, %4 : tensor<8xi32>
    %expanded = tensor.expand_shape %5 [[0, 1]] output_shape [8, 1] : tensor<8xi32> into tensor<8x1xi32>
    %6 = tensor.empty() : tensor<16xi32>
    %7 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%6 : tensor<16xi32>) {
    ^bb0(%out: i32):
      %14 = linalg.index 0 : index
      %15 = arith.index_cast %14 : index to i32
      linalg.yield %15 : i32
    } -> tensor<16xi32>
    %expanded_0 = tensor.expand_shape %7 [[0, 1]] output_shape [1, 16] : tensor<16xi32> into tensor<1x16xi32>
    %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [0], sizes: [8, 16], strides: [16, 1] : memref<?xi32> to memref<8x16xi32, strided<[16, 1]>>
    %8 = arith.muli %expanded, %1 : tensor<8x1xi32>
    %9 = tensor.empty() : tensor<1x16xi32>
    %10 = linalg.fill ins(%arg3 : i32) outs(%9 : tensor<1x16xi32>) -> tensor<1x16xi32>
    %11 = arith.muli %expanded_0, %10 : tensor<1x16xi32>
    %12 = tensor.empty() : tensor<8x16xi32>
    %collapsed = tensor.collapse_shape %8 [[0, 1]] : tensor<8x1xi32> into tensor<8xi32>
    %broadcasted = linalg.broadcast ins(%collapsed : tensor<8xi32>) outs(%12 : tensor<8x16xi32>) dimensions = [1] 
    %collapsed_1 = tensor.collapse_shape %11 [[0, 1]] : tensor<1x16xi32> into tensor<16xi32>
    %broadcasted_2 = linalg.broadcast ins(%collapsed_1 : tensor<16xi32>) outs(%12 : tensor<8x16xi32>) dimensions = [0] 
    %13 = arith.addi %broadcasted, %broadcasted_2 : tensor<8x16xi32>
    bufferization.materialize_in_destination %13 in writable %reinterpret_cast : (tensor<8x16xi32>, memref<8x16xi32, strided<[16, 1]>>) -> ()
    return
  }
}

