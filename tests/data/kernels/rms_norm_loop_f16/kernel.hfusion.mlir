module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 32 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 64 : i32>, #dlti.dl_entry<"UB_SIZE", 2031616 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 2097152 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>, #dlti.dl_entry<"MINIMAL_D_CACHE_SIZE", 262144 : i32>, #dlti.dl_entry<"MAXIMUM_D_CACHE_SIZE", 983040 : i32>, #dlti.dl_entry<"ARCH", "dav-c310">>>, hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @rms_norm_loop_f16(%arg0: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg1: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg2: memref<?xf16> {tt.tensor_kind = 0 : i32}, %arg3: memref<?xf16> {tt.tensor_kind = 0 : i32}, %arg4: memref<?xf16> {tt.tensor_kind = 1 : i32}, %arg5: i32, %arg6: f32, %arg7: i32, %arg8: i32, %arg9: i32, %arg10: i32, %arg11: i32, %arg12: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, mix_mode = "aiv", parallel_mode = "simd"} {
    %cst = arith.constant 0.000000e+00 : f16
    %c128 = arith.constant 128 : index
    %c0_i32 = arith.constant 0 : i32
    %c128_i32 = arith.constant 128 : i32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %cst_1 = arith.constant 1.000000e+00 : f32
    %0 = tensor.empty() : tensor<1xf32>
    %1 = linalg.fill ins(%cst_1 : f32) outs(%0 : tensor<1xf32>) -> tensor<1xf32>
    %2 = tensor.empty() : tensor<128xf32>
    %3 = linalg.fill ins(%cst_0 : f32) outs(%2 : tensor<128xf32>) -> tensor<128xf32>
    %4 = arith.muli %arg10, %arg5 : i32
    %5 = arith.index_cast %4 : i32 to index
    %6 = scf.for %arg13 = %c0_i32 to %arg5 step %c128_i32 iter_args(%arg14 = %3) -> (tensor<128xf32>)  : i32 {
      %15 = arith.index_cast %arg13 : i32 to index
      %16 = arith.addi %5, %15 : index
      %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%16], sizes: [128], strides: [1] : memref<?xf16> to memref<128xf16, strided<[1], offset: ?>>
      %alloc = memref.alloc() : memref<128xf16>
      %17 = arith.addi %15, %c128 : index
      %18 = arith.index_cast %arg5 : i32 to index
      %19 = arith.maxsi %15, %18 : index
      %20 = arith.minsi %17, %19 : index
      %21 = arith.subi %20, %15 : index
      %22 = arith.cmpi slt, %21, %c128 : index
      scf.if %22 {
        linalg.fill ins(%cst : f16) outs(%alloc : memref<128xf16>)
      } {hivm.unlikely_condition}
      %subview = memref.subview %reinterpret_cast[0] [%21] [1] : memref<128xf16, strided<[1], offset: ?>> to memref<?xf16, strided<[1], offset: ?>>
      %subview_11 = memref.subview %alloc[0] [%21] [1] : memref<128xf16> to memref<?xf16, strided<[1]>>
      memref.copy %subview, %subview_11 : memref<?xf16, strided<[1], offset: ?>> to memref<?xf16, strided<[1]>>
      %23 = bufferization.to_tensor %alloc restrict writable : memref<128xf16>
      %24 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%23 : tensor<128xf16>) outs(%2 : tensor<128xf32>) -> tensor<128xf32>
      %25 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%24, %24 : tensor<128xf32>, tensor<128xf32>) outs(%2 : tensor<128xf32>) -> tensor<128xf32>
      %26 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%arg14, %25 : tensor<128xf32>, tensor<128xf32>) outs(%2 : tensor<128xf32>) -> tensor<128xf32>
      scf.yield %26 : tensor<128xf32>
    }
    %7 = bufferization.alloc_tensor() : tensor<f32>
    %8 = linalg.fill ins(%cst_0 : f32) outs(%7 : tensor<f32>) -> tensor<f32>
    %reduced = linalg.reduce ins(%6 : tensor<128xf32>) outs(%8 : tensor<f32>) dimensions = [0] 
      (%in: f32, %init: f32) {
        %15 = arith.addf %in, %init : f32
        linalg.yield %15 : f32
      }
    %extracted = tensor.extract %reduced[] : tensor<f32>
    %9 = arith.sitofp %arg5 : i32 to f32
    %inserted = tensor.insert %extracted into %0[%c0] : tensor<1xf32>
    %inserted_2 = tensor.insert %9 into %0[%c0] : tensor<1xf32>
    %10 = linalg.elemwise_binary {fun = #linalg.binary_fn<div>} ins(%inserted, %inserted_2 : tensor<1xf32>, tensor<1xf32>) outs(%0 : tensor<1xf32>) -> tensor<1xf32>
    %extracted_3 = tensor.extract %10[%c0] : tensor<1xf32>
    %inserted_4 = tensor.insert %extracted_3 into %0[%c0] : tensor<1xf32>
    %inserted_5 = tensor.insert %arg6 into %0[%c0] : tensor<1xf32>
    %11 = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%inserted_4, %inserted_5 : tensor<1xf32>, tensor<1xf32>) outs(%0 : tensor<1xf32>) -> tensor<1xf32>
    %extracted_6 = tensor.extract %11[%c0] : tensor<1xf32>
    %inserted_7 = tensor.insert %extracted_6 into %0[%c0] : tensor<1xf32>
    %12 = hfusion.elemwise_unary {fun = #hfusion.unary_fn<sqrt>} ins(%inserted_7 : tensor<1xf32>) outs(%0 : tensor<1xf32>) -> tensor<1xf32>
    %extracted_8 = tensor.extract %12[%c0] : tensor<1xf32>
    %inserted_9 = tensor.insert %extracted_8 into %0[%c0] : tensor<1xf32>
    %13 = linalg.elemwise_binary {fun = #linalg.binary_fn<div>} ins(%1, %inserted_9 : tensor<1xf32>, tensor<1xf32>) outs(%0 : tensor<1xf32>) -> tensor<1xf32>
    %extracted_10 = tensor.extract %13[%c0] : tensor<1xf32>
    %14 = linalg.fill ins(%extracted_10 : f32) outs(%2 : tensor<128xf32>) -> tensor<128xf32>
    scf.for %arg13 = %c0_i32 to %arg5 step %c128_i32  : i32 {
      %15 = arith.index_cast %arg13 : i32 to index
      %16 = arith.addi %5, %15 : index
      %reinterpret_cast = memref.reinterpret_cast %arg2 to offset: [%16], sizes: [128], strides: [1] : memref<?xf16> to memref<128xf16, strided<[1], offset: ?>>
      %alloc = memref.alloc() : memref<128xf16>
      %17 = arith.addi %15, %c128 : index
      %18 = arith.index_cast %arg5 : i32 to index
      %19 = arith.maxsi %15, %18 : index
      %20 = arith.minsi %17, %19 : index
      %21 = arith.subi %20, %15 : index
      %22 = arith.cmpi slt, %21, %c128 : index
      scf.if %22 {
        linalg.fill ins(%cst : f16) outs(%alloc : memref<128xf16>)
      } {hivm.unlikely_condition}
      %subview = memref.subview %reinterpret_cast[0] [%21] [1] : memref<128xf16, strided<[1], offset: ?>> to memref<?xf16, strided<[1], offset: ?>>
      %subview_11 = memref.subview %alloc[0] [%21] [1] : memref<128xf16> to memref<?xf16, strided<[1]>>
      memref.copy %subview, %subview_11 : memref<?xf16, strided<[1], offset: ?>> to memref<?xf16, strided<[1]>>
      %23 = bufferization.to_tensor %alloc restrict writable : memref<128xf16>
      %24 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%23 : tensor<128xf16>) outs(%2 : tensor<128xf32>) -> tensor<128xf32>
      %reinterpret_cast_12 = memref.reinterpret_cast %arg4 to offset: [%16], sizes: [128], strides: [1] : memref<?xf16> to memref<128xf16, strided<[1], offset: ?>>
      %25 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%24, %14 : tensor<128xf32>, tensor<128xf32>) outs(%2 : tensor<128xf32>) -> tensor<128xf32>
      %reinterpret_cast_13 = memref.reinterpret_cast %arg3 to offset: [%15], sizes: [128], strides: [1] : memref<?xf16> to memref<128xf16, strided<[1], offset: ?>>
      %alloc_14 = memref.alloc() : memref<128xf16>
      scf.if %22 {
        linalg.fill ins(%cst : f16) outs(%alloc_14 : memref<128xf16>)
      } {hivm.unlikely_condition}
      %subview_15 = memref.subview %reinterpret_cast_13[0] [%21] [1] : memref<128xf16, strided<[1], offset: ?>> to memref<?xf16, strided<[1], offset: ?>>
      %subview_16 = memref.subview %alloc_14[0] [%21] [1] : memref<128xf16> to memref<?xf16, strided<[1]>>
      memref.copy %subview_15, %subview_16 : memref<?xf16, strided<[1], offset: ?>> to memref<?xf16, strided<[1]>>
      %26 = bufferization.to_tensor %alloc_14 restrict writable : memref<128xf16>
      %27 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%26 : tensor<128xf16>) outs(%2 : tensor<128xf32>) -> tensor<128xf32>
      %28 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%25, %27 : tensor<128xf32>, tensor<128xf32>) outs(%2 : tensor<128xf32>) -> tensor<128xf32>
      %29 = tensor.empty() : tensor<128xf16>
      %30 = hfusion.cast {cast = #hfusion.type_fn<cast_signed>, round_mode = #hfusion.round_mode<rint>} ins(%28 : tensor<128xf32>) outs(%29 : tensor<128xf16>) -> tensor<128xf16>
      %extracted_slice = tensor.extract_slice %30[0] [%21] [1] : tensor<128xf16> to tensor<?xf16>
      %subview_17 = memref.subview %reinterpret_cast_12[0] [%21] [1] : memref<128xf16, strided<[1], offset: ?>> to memref<?xf16, strided<[1], offset: ?>>
      bufferization.materialize_in_destination %extracted_slice in writable %subview_17 : (tensor<?xf16>, memref<?xf16, strided<[1], offset: ?>>) -> ()
    }
    return
  }
}

