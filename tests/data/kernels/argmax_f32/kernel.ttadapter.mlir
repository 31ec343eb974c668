#map = affine_map<(d0) -> (d0)>
module {
  func.func @argmax_f32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi32> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c-1_i32 = arith.constant -1 : i32
    %cst = arith.constant 0xFF800000 : f32
    %c64 = arith.constant 64 : index
    %c4_i32 = arith.constant 4 : i32
    %0 = arith.muli %arg7, %c4_i32 : i32
    %1 = tensor.empty() : tensor<64xi32>
    %2 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%1 : tensor<64xi32>) {
    ^bb0(%out: i32):
      %11 = linalg.index 0 : index
      %12 = arith.index_cast %11 : index to i32
      linalg.yield %12 : i32
    } -> tensor<64xi32>
    %3 = tensor.empty() : tensor<4x64xi32>
    %broadcasted = linalg.broadcast ins(%2 : tensor<64xi32>) outs(%3 : tensor<4x64xi32>) dimensions = [0] 
    %4 = arith.index_cast %0 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg3 to offset: [%4], sizes: [4], strides: [1] : memref<?xi32> to memref<4xi32, strided<[1], offset: ?>>
    %5 = arith.muli %4, %c64 : index
    %reinterpret_cast_0 = memref.reinterpret_cast %arg2 to offset: [%5], sizes: [4, 64], strides: [64, 1] : memref<?xf32> to memref<4x64xf32, strided<[64, 1], offset: ?>>
    %alloc = memref.alloc() : memref<4x64xf32>
    memref.copy %reinterpret_cast_0, %alloc : memref<4x64xf32, strided<[64, 1], offset: ?>> to memref<4x64xf32>
    %6 = bufferization.to_tensor %alloc restrict writable : memref<4x64xf32>
    %7 = tensor.empty() : tensor<4xf32>
    %8 = linalg.fill ins(%cst : f32) outs(%7 : tensor<4xf32>) -> tensor<4xf32>
    %9 = tensor.empty() : tensor<4xi32>
    %10 = linalg.fill ins(%c-1_i32 : i32) outs(%9 : tensor<4xi32>) -> tensor<4xi32>
    %reduced:2 = linalg.reduce ins(%6, %broadcasted : tensor<4x64xf32>, tensor<4x64xi32>) outs(%8, %10 : tensor<4xf32>, tensor<4xi32>) dimensions = [1]  {reduce_mode = "max_with_index", tie_break_left = "true"}
      (%in: f32, %in_1: i32, %init: f32, %init_2: i32) {
        %11 = arith.cmpf ogt, %in, %init : f32
        %12 = arith.cmpf oeq, %in, %init : f32
        %13 = arith.cmpi slt, %in_1, %init_2 : i32
        %14 = arith.andi %12, %13 : i1
        %15 = arith.ori %11, %14 : i1
        %16 = arith.select %15, %in, %init : f32
        %17 = arith.select %15, %in_1, %init_2 : i32
        linalg.yield %16, %17 : f32, i32
      }
    bufferization.materialize_in_destination %reduced#1 in writable %reinterpret_cast : (tensor<4xi32>, memref<4xi32, strided<[1], offset: ?>>) -> ()
    return
  }
}

