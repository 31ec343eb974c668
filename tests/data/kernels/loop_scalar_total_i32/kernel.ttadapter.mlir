module {
  func.func @loop_scalar_total_i32(%arg0: memref<?xi8>, %arg1: memref<?xi8>, %arg2: memref<?xi32> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xi32> {tt.tensor_kind = 1 : i32}, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %c0_i32 = arith.constant 0 : i32
    %c64_i32 = arith.constant 64 : i32
    %0 = scf.for %arg11 = %c0_i32 to %arg4 step %c64_i32 iter_args(%arg12 = %c0_i32) -> (i32)  : i32 {
      %2 = arith.index_cast %arg11 : i32 to index
      %reinterpret_cast_0 = memref.reinterpret_cast %arg2 to offset: [%2], sizes: [64], strides: [1] : memref<?xi32> to memref<64xi32, strided<[1], offset: ?>>
      %alloc = memref.alloc() : memref<64xi32>
      %3 = arith.addi %2, %c64 : index
      %4 = arith.index_cast %arg4 : i32 to index
      %5 = arith.maxsi %2, %4 : index
      %6 = arith.minsi %3, %5 : index
      %7 = arith.subi %6, %2 : index
      %8 = arith.cmpi slt, %7, %c64 : index
      scf.if %8 {
        linalg.fill ins(%c0_i32 : i32) outs(%alloc : memref<64xi32>)
      } {hivm.unlikely_condition}
      %subview = memref.subview %reinterpret_cast_0[0] [%7] [1] : memref<64xi32, strided<[1], offset: ?>> to memref<?xi32, strided<[1], offset: ?>>
      %subview_1 = memref.subview %alloc[0] [%7] [1] : memref<64xi32> to memref<?xi32, strided<[1]>>
      memref.copy %subview, %subview_1 : memref<?xi32, strided<[1], offset: ?>> to memref<?xi32, strided<[1]>>
      %9 = bufferization.to_tensor %alloc restrict writable : memref<64xi32>
      %10 = bufferization.alloc_tensor() : tensor<i32>
      %11 = linalg.fill ins(%c0_i32 : i32) outs(%10 : tensor<i32>) -> tensor<i32>
      %reduced = linalg.reduce ins(%9 : tensor<64xi32>) outs(%11 : tensor<i32>) dimensions = [0] 
        (%in: i32, %init: i32) {
          %13 = arith.addi %in, %init : i32
          linalg.yield %13 : i32
        }
      %extracted = tensor.extract %reduced[] : tensor<i32>
      %12 = arith.addi %arg12, %extracted : i32
      scf.yield %12 : i32
    }
    %1 = tensor.empty() : tensor<1xi32>
    %inserted = tensor.insert %0 into %1[%c0] : tensor<1xi32>
    %reinterpret_cast = memref.reinterpret_cast %arg3 to offset: [0], sizes: [1], strides: [1] : memref<?xi32> to memref<1xi32, strided<[1]>>
    bufferization.materialize_in_destination %inserted in writable %reinterpret_cast : (tensor<1xi32>, memref<1xi32, strided<[1]>>) -> ()
    return
  }
}

