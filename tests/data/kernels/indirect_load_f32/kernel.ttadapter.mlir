module {
  func.func @indirect_load_f32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xf32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf32> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c32 = arith.constant 32 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c32_i32 = arith.constant 32 : i32
    %0 = arith.muli %arg8, %c32_i32 : i32
    %1 = arith.index_cast %0 : i32 to index
    %reinterpret_cast = memref.reinterpret_cast %arg4 to offset: [%1], sizes: [32], strides: [1] : memref<?xf32> to memref<32xf32, strided<[1], offset: ?>>
    %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%1], sizes: [32], strides: [1] : memref<?xi32> to memref<32xi32, strided<[1], offset: ?>>
    %alloc = memref.alloc() : memref<32xi32>
    memref.copy %reinterpret_cast_0, %alloc : memref<32xi32, strided<[1], offset: ?>> to memref<32xi32>
    %2 = bufferization.to_tensor %alloc restrict writable : memref<32xi32>
    %3 = tensor.empty() : tensor<32xf32>
    %4 = scf.for %arg11 = %c0 to %c32 step %c1 iter_args(%arg12 = %3) -> (tensor<32xf32>) {
      %extracted = tensor.extract %2[%arg11] {DiscreteMemAccess} : tensor<32xi32>
      %5 = arith.index_cast %extracted : i32 to index
      %reinterpret_cast_1 = memref.reinterpret_cast %arg2 to offset: [%5], sizes: [1], strides: [1] : memref<?xf32> to memref<1xf32, strided<[1], offset: ?>>
      %6 = memref.load %reinterpret_cast_1[%c0] : memref<1xf32, strided<[1], offset: ?>>
      %inserted = tensor.insert %6 into %arg12[%arg11] : tensor<32xf32>
      scf.yield {DiscreteMemAccess} %inserted : tensor<32xf32>
    } {ExtractedLoadOrStore}
    bufferization.materialize_in_destination %4 in writable %reinterpret_cast : (tensor<32xf32>, memref<32xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}

