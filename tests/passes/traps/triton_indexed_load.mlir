// What Triton makes of tl.load(b + i // 32).
module {
  func.func @div_const_index(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c32_i32 = arith.constant 32 : i32
    %c256 = arith.constant 256 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c256_i32 = arith.constant 256 : i32
    %0 = arith.muli %arg8, %c256_i32 : i32
    %1 = arith.index_cast %0 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg4 to offset: [%1], sizes: [256], strides: [1] : memref<?xf32> to memref<256xf32, strided<[1], offset: ?>>
    %reinterpret_cast_0 = memref.reinterpret_cast %arg2 to offset: [%1], sizes: [256], strides: [1] : memref<?xf32> to memref<256xf32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<256xf32>
    memref.copy %reinterpret_cast_0, %alloc : memref<256xf32, strided<[1], offset: ?>> to memref<256xf32>
    %2 = bufferization.to_tensor %alloc restrict writable : memref<256xf32>
    %3 = tensor.empty() : tensor<256xf32>
    %4 = scf.for %arg11 = %c0 to %c256 step %c1 iter_args(%arg12 = %3) -> (tensor<256xf32>) {
      %6 = arith.index_cast %arg11 : index to i32
      %7 = arith.addi %0, %6 : i32
      %8 = arith.divsi %7, %c32_i32 : i32
      %9 = arith.index_cast %8 : i32 to index
      %reinterpret_cast_1 = memref.reinterpret_cast %arg3 to offset: [%9], sizes: [1], strides: [1] : memref<?xf32> to memref<1xf32, strided<[1], offset: ?>>
      %10 = memref.load %reinterpret_cast_1[%c0] : memref<1xf32, strided<[1], offset: ?>>
      %inserted = tensor.insert %10 into %arg12[%arg11] : tensor<256xf32>
      scf.yield {DiscreteMemAccess} %inserted : tensor<256xf32>
    } {ExtractedLoadOrStore}
    %5 = arith.mulf %2, %4 : tensor<256xf32>
    bufferization.materialize_in_destination %5 in writable %reinterpret_cast : (tensor<256xf32>, memref<256xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}
