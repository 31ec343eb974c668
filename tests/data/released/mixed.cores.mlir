builtin.module attributes {hacc.target = #hacc.target<"Ascend950PR_9589">, hivm.module_core_type = #hivm.module_core_type<AIV>} {
  func.func @main_vector(%0: memref<304xf32, #hivm.address_space<ub>>, %1: memref<304xf32, #hivm.address_space<ub>>, %2: memref<600xf32, #hivm.address_space<ub>>) attributes {hivm.vector_function, no_inline, hivm.func_core_type = #hivm.func_core_type<AIV>} {
    %c0 = arith.constant 0 : index
    %c5 = arith.constant 5 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %c128 = arith.constant 128 : index
    %c-64 = arith.constant -64 : index
    %c300 = arith.constant 300 : index
    %c2 = arith.constant 2 : index
    %3 = ave.hir.pge <ALL> : vector<64xi1>
    scf.for %i = %c0 to %c5 step %c1 {
      %4 = arith.muli %i, %c64 : index
      %5 = ave.hir.vload <NORM> %0[%4] : memref<304xf32, #hivm.address_space<ub>> into vector<64xf32>
      %6 = ave.hir.vload <NORM> %1[%4] : memref<304xf32, #hivm.address_space<ub>> into vector<64xf32>
      %7, %8 = ave.hir.vintlv %5, %6 : vector<64xf32>, vector<64xf32>
      %9 = arith.muli %i, %c128 : index
      ave.hir.masked_store <NORM_B32> %2[%9], %3, %7 : memref<600xf32, #hivm.address_space<ub>>, vector<64xi1>, vector<64xf32>
      %10 = arith.subi %c300, %4 : index
      %11 = arith.minsi %10, %c64 : index
      %12 = arith.muli %11, %c2 : index
      %13 = arith.addi %c-64, %12 : index
      %14, %15 = ave.hir.plt %13 : vector<64xi1>, index
      %16 = arith.addi %c64, %9 : index
      ave.hir.masked_store <NORM_B32> %2[%16], %14, %8 : memref<600xf32, #hivm.address_space<ub>>, vector<64xi1>, vector<64xf32>
    }
    func.return
  }
  func.func @main_vector_1(%0: memref<6xf32, #hivm.address_space<ub>>) attributes {hivm.vector_function, no_inline, hivm.func_core_type = #hivm.func_core_type<AIV>} {
    %c6 = arith.constant 6 : index
    %1 = arith.constant 0xFF800000 : f32
    %c0 = arith.constant 0 : index
    %2, %3 = ave.hir.plt %c6 : vector<64xi1>, index
    %4 = ave.hir.scalar_broadcast %1 : f32 -> vector<64xf32>
    ave.hir.masked_store <NORM_B32> %0[%c0], %2, %4 : memref<6xf32, #hivm.address_space<ub>>, vector<64xi1>, vector<64xf32>
    func.return
  }
  func.func @main_vector_2(%0: memref<304xf32, #hivm.address_space<ub>>, %1: memref<6xf32, #hivm.address_space<ub>>) attributes {hivm.vector_function, no_inline, hivm.func_core_type = #hivm.func_core_type<AIV>} {
    %c0 = arith.constant 0 : index
    %c6 = arith.constant 6 : index
    %c1 = arith.constant 1 : index
    %2 = arith.constant 0xFF800000 : f32
    %c50 = arith.constant 50 : index
    %3 = ave.hir.scalar_broadcast %2 : f32 -> vector<64xf32>
    %4 = ave.hir.pge <ALL> : vector<64xi1>
    %5, %6 = ave.hir.plt %c50 : vector<64xi1>, index
    scf.for %i = %c0 to %c6 step %c1 {
      %7 = arith.muli %i, %c50 : index
      %8 = ave.hir.vload <NORM> %0[%7] {ave.unaligned_ub_access = #ave.unaligned_ub_access} : memref<304xf32, #hivm.address_space<ub>> into vector<64xf32>
      %9 = ave.hir.vmax %3, %8, %4 : vector<64xf32>, vector<64xi1>
      %10 = ave.hir.vsel %5, %9, %3 : vector<64xi1>, vector<64xf32>
      %11 = ave.hir.reduction <max>, %10, %4 : vector<64xf32>, vector<64xi1> -> vector<64xf32>
      %12 = ave.hir.vload <BRC_B32> %1[%i] : memref<6xf32, #hivm.address_space<ub>> into vector<64xf32>
      %13 = ave.hir.vmax %12, %11, %4 : vector<64xf32>, vector<64xi1>
      ave.hir.masked_store <ONEPT_B32> %1[%i], %4, %13 : memref<6xf32, #hivm.address_space<ub>>, vector<64xi1>, vector<64xf32>
    }
    func.return
  }
  func.func @main_vector_3(%0: memref<32xi32, #hivm.address_space<ub>>, %1: memref<600xf32, #hivm.address_space<ub>>, %2: memref<32xf32, #hivm.address_space<ub>>, %3: i32, %4: i32, %5: index) attributes {hivm.vector_function, no_inline, hivm.func_core_type = #hivm.func_core_type<AIV>} {
    %c0_i32 = arith.constant 0 : i32
    %c3_i32 = arith.constant 3 : i32
    %c0_i1 = arith.constant false
    %c100_i32 = arith.constant 100 : i32
    %c0 = arith.constant 0 : index
    %c99_i32 = arith.constant 99 : i32
    %c1_i32 = arith.constant 1 : i32
    %c31_i32 = arith.constant 31 : i32
    %c-1_i1 = arith.constant true
    %c599_i32 = arith.constant 599 : i32
    %c8 = arith.constant 8 : index
    %6 = ave.hir.vci %c0_i32, <INCREASE> : i32, vector<64xi32>
    %7 = ave.hir.pge <ALL> : vector<64xi1>
    %8 = ave.hir.vshrs %6, %c3_i32, %7, %c0_i1 : vector<64xi32>, i32, vector<64xi1>
    %9 = ave.hir.vmuls %8, %c100_i32, %7 : vector<64xi32>, i32, vector<64xi1>
    %10 = ave.hir.vload <NORM> %0[%c0] : memref<32xi32, #hivm.address_space<ub>> into vector<64xi32>
    %11 = ave.hir.scalar_broadcast %c99_i32 : i32 -> vector<64xi32>
    %12 = ave.hir.vumin %10, %11, %7 : vector<64xi32>, vector<64xi1>
    %13 = ave.hir.vadd %9, %12, %7 : vector<64xi32>, vector<64xi1>
    %14 = ave.hir.vadds %13, %3, %7 : vector<64xi32>, i32, vector<64xi1>
    %15 = ave.hir.vcmp <ULT> %14, %13, %7 : vector<64xi32>, vector<64xi1> -> vector<64xi1>
    %16 = ave.hir.scalar_broadcast %c1_i32 : i32 -> vector<64xi32>
    %17 = ave.hir.scalar_broadcast %c0_i32 : i32 -> vector<64xi32>
    %18 = ave.hir.vsel %15, %16, %17 : vector<64xi1>, vector<64xi32>
    %19 = ave.hir.vshrs %13, %c31_i32, %7, %c-1_i1 : vector<64xi32>, i32, vector<64xi1>
    %20 = ave.hir.vadds %19, %4, %7 : vector<64xi32>, i32, vector<64xi1>
    %21 = ave.hir.vadd %20, %18, %7 : vector<64xi32>, vector<64xi1>
    %22 = ave.hir.vcmp <EQ> %21, %17, %7 : vector<64xi32>, vector<64xi1> -> vector<64xi1>
    %23 = ave.hir.scalar_broadcast %c599_i32 : i32 -> vector<64xi32>
    %24 = ave.hir.vumin %14, %23, %7 : vector<64xi32>, vector<64xi1>
    %25 = ave.hir.vsel %22, %24, %23 : vector<64xi1>, vector<64xi32>
    %26 = arith.muli %5, %c8 : index
    %27, %28 = ave.hir.plt %26 : vector<64xi1>, index
    %29 = ave.hir.vgather %1[%c0] [%25], %27 : memref<600xf32, #hivm.address_space<ub>>, vector<64xi32>, vector<64xi1> into vector<64xf32>
    ave.hir.masked_store <NORM_B32> %2[%c0], %27, %29 : memref<32xf32, #hivm.address_space<ub>>, vector<64xi1>, vector<64xf32>
    func.return
  }
  func.func @main_vector_4(%0: memref<6xf32, #hivm.address_space<ub>>, %1: memref<8xf32, #hivm.address_space<ub>>) attributes {hivm.vector_function, no_inline, hivm.func_core_type = #hivm.func_core_type<AIV>} {
    %c6 = arith.constant 6 : index
    %c0 = arith.constant 0 : index
    %2, %3 = ave.hir.plt %c6 : vector<64xi1>, index
    %4 = ave.hir.vload <NORM> %0[%c0] : memref<6xf32, #hivm.address_space<ub>> into vector<64xf32>
    ave.hir.masked_store <NORM_B32> %1[%c0], %2, %4 : memref<8xf32, #hivm.address_space<ub>>, vector<64xi1>, vector<64xf32>
    func.return
  }
  func.func @main_vector_5(%0: memref<16512xbf16, #hivm.address_space<ub>>, %1: memref<16384xbf16, #hivm.address_space<ub>>, %2: i16, %3: index, %4: index, %5: index) attributes {hivm.vector_function, no_inline, hivm.func_core_type = #hivm.func_core_type<AIV>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c0_i16 = arith.constant 0 : i16
    %c-1_i16 = arith.constant -1 : i16
    %c128 = arith.constant 128 : index
    %c16 = arith.constant 16 : index
    %6 = ave.hir.vci %c0_i16, <INCREASE> : i16, vector<128xi16>
    %7 = ave.hir.pge <ALL> : vector<128xi1>
    %8 = ave.hir.vmuls %6, %c-1_i16, %7 : vector<128xi16>, i16, vector<128xi1>
    %9 = ave.hir.vadds %8, %2, %7 : vector<128xi16>, i16, vector<128xi1>
    %10 = arith.muli %4, %c16 : index
    scf.for %i = %c0 to %5 step %c1 {
      %11 = arith.muli %i, %c128 : index
      %12 = arith.subi %3, %11 : index
      %13 = arith.minsi %12, %c128 : index
      %14, %15 = ave.hir.plt %13 : vector<128xi1>, index
      %16 = arith.subi %10, %11 : index
      %17 = ave.hir.vgather %0[%16] [%9], %14 : memref<16512xbf16, #hivm.address_space<ub>>, vector<128xi16>, vector<128xi1> into vector<128xbf16>
      ave.hir.masked_store <NORM_B16> %1[%11], %14, %17 : memref<16384xbf16, #hivm.address_space<ub>>, vector<128xi1>, vector<128xbf16>
    }
    func.return
  }
  func.func @main_vector_6(%0: memref<320xi8, #hivm.address_space<ub>>, %1: memref<64xi8, #hivm.address_space<ub>>, %2: i16, %3: index, %4: index) attributes {hivm.vector_function, no_inline, hivm.func_core_type = #hivm.func_core_type<AIV>} {
    %c0_i16 = arith.constant 0 : i16
    %c-1_i16 = arith.constant -1 : i16
    %c128 = arith.constant 128 : index
    %c32 = arith.constant 32 : index
    %c192 = arith.constant 192 : index
    %c0 = arith.constant 0 : index
    %5 = ave.hir.vci %c0_i16, <INCREASE> : i16, vector<128xi16>
    %6 = ave.hir.pge <ALL> : vector<128xi1>
    %7 = ave.hir.vmuls %5, %c-1_i16, %6 : vector<128xi16>, i16, vector<128xi1>
    %8 = ave.hir.vadds %7, %2, %6 : vector<128xi16>, i16, vector<128xi1>
    %9 = arith.minsi %3, %c128 : index
    %10, %11 = ave.hir.plt %9 : vector<128xi1>, index
    %12 = arith.muli %4, %c32 : index
    %13 = arith.addi %12, %c192 : index
    %14 = ave.hir.vgather %0[%13] [%8], %10 : memref<320xi8, #hivm.address_space<ub>>, vector<128xi16>, vector<128xi1> into vector<256xi8>
    ave.hir.masked_store <PK_B16> %1[%c0], %10, %14 : memref<64xi8, #hivm.address_space<ub>>, vector<128xi1>, vector<256xi8>
    func.return
  }
  func.func @main(%a: memref<6x50xf32, #hivm.address_space<gm>>, %b: memref<6x50xf32, #hivm.address_space<gm>>, %i: memref<6x8xi32, #hivm.address_space<gm>>, %h: memref<?xbf16, #hivm.address_space<gm>>, %m: memref<70xi8, #hivm.address_space<gm>> {hfusion.element_type = i1}, %result: memref<6x8xf32, #hivm.address_space<gm>> {hfusion.result = 0 : i64}, %result_1: memref<6xf32, #hivm.address_space<gm>> {hfusion.result = 1 : i64}, %result_2: memref<?xbf16, #hivm.address_space<gm>> {hfusion.result = 2 : i64}, %result_3: memref<70xi8, #hivm.address_space<gm>> {hfusion.result = 3 : i64, hfusion.element_type = i1}) attributes {hfusion.sizes = @main_sizes, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>, hfusion.cores = 2 : i64} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c6 = arith.constant 6 : index
    %c32 = arith.constant 32 : index
    %c4 = arith.constant 4 : index
    %c8 = arith.constant 8 : index
    %c16383 = arith.constant 16383 : index
    %c16384 = arith.constant 16384 : index
    %c70 = arith.constant 70 : index
    %c64 = arith.constant 64 : index
    %c32_i64 = arith.constant 32 : i64
    %c0_i64 = arith.constant 0 : i64
    %c2432_i64 = arith.constant 2432 : i64
    %c3648_i64 = arith.constant 3648 : i64
    %c128 = arith.constant 128 : index
    %c2432 = arith.constant 2432 : index
    %c2688 = arith.constant 2688 : index
    %c33024 = arith.constant 33024 : index
    %c32768 = arith.constant 32768 : index
    %c66048 = arith.constant 66048 : index
    %c320 = arith.constant 320 : index
    %c640 = arith.constant 640 : index
    %c400 = arith.constant 400 : index
    %c127 = arith.constant 127 : index
    %c16 = arith.constant 16 : index
    %c63 = arith.constant 63 : index
    hivm.hir.set_ctrl false at ctrl[60]
    hivm.hir.set_ctrl true at ctrl[48]
    %0 = hivm.hir.get_block_idx -> i64
    %buffer = hivm.hir.pointer_cast(%c0_i64) : memref<6xf32, #hivm.address_space<ub>>
    %buffer_1 = hivm.hir.pointer_cast(%c2432_i64) : memref<304xf32, #hivm.address_space<ub>>
    %view = memref.reinterpret_cast %a to offset: [0], sizes: [300], strides: [1] : memref<6x50xf32, #hivm.address_space<gm>> to memref<300xf32, strided<[1]>, #hivm.address_space<gm>>
    %view_1 = memref.reinterpret_cast %buffer_1 to offset: [0], sizes: [300], strides: [1] : memref<304xf32, #hivm.address_space<ub>> to memref<300xf32, strided<[1]>, #hivm.address_space<ub>>
    hivm.hir.load ins(%view : memref<300xf32, strided<[1]>, #hivm.address_space<gm>>) outs(%view_1 : memref<300xf32, strided<[1]>, #hivm.address_space<ub>>)
    %buffer_2 = hivm.hir.pointer_cast(%c3648_i64) : memref<304xf32, #hivm.address_space<ub>>
    %view_2 = memref.reinterpret_cast %b to offset: [0], sizes: [300], strides: [1] : memref<6x50xf32, #hivm.address_space<gm>> to memref<300xf32, strided<[1]>, #hivm.address_space<gm>>
    %view_3 = memref.reinterpret_cast %buffer_2 to offset: [0], sizes: [300], strides: [1] : memref<304xf32, #hivm.address_space<ub>> to memref<300xf32, strided<[1]>, #hivm.address_space<ub>>
    hivm.hir.load ins(%view_2 : memref<300xf32, strided<[1]>, #hivm.address_space<gm>>) outs(%view_3 : memref<300xf32, strided<[1]>, #hivm.address_space<ub>>)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    %1 = hivm.hir.pointer_cast(%c32_i64) : memref<600xf32, #hivm.address_space<ub>>
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    func.call @main_vector(%buffer_1, %buffer_2, %1) {hivm.vector_function, no_inline} : (memref<304xf32, #hivm.address_space<ub>>, memref<304xf32, #hivm.address_space<ub>>, memref<600xf32, #hivm.address_space<ub>>) -> ()
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    func.call @main_vector_1(%buffer) {hivm.vector_function, no_inline} : (memref<6xf32, #hivm.address_space<ub>>) -> ()
    %buffer_3 = hivm.hir.pointer_cast(%c2432_i64) : memref<304xf32, #hivm.address_space<ub>>
    %view_4 = memref.reinterpret_cast %a to offset: [0], sizes: [300], strides: [1] : memref<6x50xf32, #hivm.address_space<gm>> to memref<300xf32, strided<[1]>, #hivm.address_space<gm>>
    %view_5 = memref.reinterpret_cast %buffer_3 to offset: [0], sizes: [300], strides: [1] : memref<304xf32, #hivm.address_space<ub>> to memref<300xf32, strided<[1]>, #hivm.address_space<ub>>
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    hivm.hir.load ins(%view_4 : memref<300xf32, strided<[1]>, #hivm.address_space<gm>>) outs(%view_5 : memref<300xf32, strided<[1]>, #hivm.address_space<ub>>)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID1>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID1>]
    func.call @main_vector_2(%buffer_3, %buffer) {hivm.vector_function, no_inline} : (memref<304xf32, #hivm.address_space<ub>>, memref<6xf32, #hivm.address_space<ub>>) -> ()
    %2 = arith.index_cast %0 : i64 to index
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
    scf.for %tile = %2 to %c2 step %c2 {
      %3 = arith.subi %tile, %2 : index
      %4 = arith.divui %3, %c2 : index
      %5 = arith.remui %4, %c2 : index
      %6 = arith.index_cast %5 : index to i64
      %7 = arith.muli %5, %c128 : index
      %8 = arith.addi %7, %c2432 : index
      %9 = arith.index_cast %8 : index to i64
      %buffer_4 = hivm.hir.pointer_cast(%9) : memref<32xi32, #hivm.address_space<ub>>
      %10 = arith.muli %tile, %c32 : index
      %11 = arith.muli %tile, %c4 : index
      %12 = arith.subi %c6, %11 : index
      %13 = arith.minsi %12, %c4 : index
      %14 = arith.muli %13, %c8 : index
      %view_6 = memref.reinterpret_cast %i to offset: [%10], sizes: [%14], strides: [1] : memref<6x8xi32, #hivm.address_space<gm>> to memref<?xi32, strided<[1], offset: ?>, #hivm.address_space<gm>>
      %view_7 = memref.reinterpret_cast %buffer_4 to offset: [0], sizes: [%14], strides: [1] : memref<32xi32, #hivm.address_space<ub>> to memref<?xi32, strided<[1]>, #hivm.address_space<ub>>
      hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, %6]
      hivm.hir.load ins(%view_6 : memref<?xi32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%view_7 : memref<?xi32, strided<[1]>, #hivm.address_space<ub>>)
      hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, %6]
      %15 = arith.addi %7, %c2688 : index
      %16 = arith.index_cast %15 : index to i64
      %buffer_5 = hivm.hir.pointer_cast(%16) : memref<32xf32, #hivm.address_space<ub>>
      %17 = arith.subi %13, %c1 : index
      %18 = arith.cmpi sge, %17, %c0 : index
      hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, %6]
      hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, %6]
      scf.if %18 {
        %19 = hivm.hir.pointer_cast(%c32_i64) : memref<600xf32, #hivm.address_space<ub>>
        %20 = arith.muli %tile, %c400 : index
        %21 = arith.index_cast %20 : index to i64
        %22 = arith.trunci %21 : i64 to i32
        %23 = arith.shrsi %21, %c32_i64 : i64
        %24 = arith.trunci %23 : i64 to i32
        func.call @main_vector_3(%buffer_4, %19, %buffer_5, %22, %24, %13) {hivm.vector_function, no_inline} : (memref<32xi32, #hivm.address_space<ub>>, memref<600xf32, #hivm.address_space<ub>>, memref<32xf32, #hivm.address_space<ub>>, i32, i32, index) -> ()
      }
      hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, %6]
      hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, %6]
      %view_8 = memref.reinterpret_cast %result to offset: [%10], sizes: [%14], strides: [1] : memref<6x8xf32, #hivm.address_space<gm>> to memref<?xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
      %view_9 = memref.reinterpret_cast %buffer_5 to offset: [0], sizes: [%14], strides: [1] : memref<32xf32, #hivm.address_space<ub>> to memref<?xf32, strided<[1]>, #hivm.address_space<ub>>
      hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, %6]
      hivm.hir.store ins(%view_9 : memref<?xf32, strided<[1]>, #hivm.address_space<ub>>) outs(%view_8 : memref<?xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>)
      hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, %6]
    } {hivm.parallel_loop}
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
    scf.for %tile_1 = %2 to %c1 step %c2 {
      %25 = arith.subi %tile_1, %2 : index
      %26 = arith.divui %25, %c2 : index
      %27 = arith.remui %26, %c2 : index
      %28 = arith.index_cast %27 : index to i64
      %29 = arith.muli %27, %c32 : index
      %30 = arith.addi %29, %c32 : index
      %31 = arith.index_cast %30 : index to i64
      %buffer_6 = hivm.hir.pointer_cast(%31) : memref<8xf32, #hivm.address_space<ub>>
      hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, %28]
      func.call @main_vector_4(%buffer, %buffer_6) {hivm.vector_function, no_inline} : (memref<6xf32, #hivm.address_space<ub>>, memref<8xf32, #hivm.address_space<ub>>) -> ()
      hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, %28]
      %view_10 = memref.reinterpret_cast %buffer_6 to offset: [0], sizes: [6], strides: [1] : memref<8xf32, #hivm.address_space<ub>> to memref<6xf32, strided<[1]>, #hivm.address_space<ub>>
      hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, %28]
      hivm.hir.store ins(%view_10 : memref<6xf32, strided<[1]>, #hivm.address_space<ub>>) outs(%result_1 : memref<6xf32, #hivm.address_space<gm>>)
      hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, %28]
    } {hivm.parallel_loop}
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    %32 = memref.dim %h, %c0 : memref<?xbf16, #hivm.address_space<gm>>
    %33 = arith.addi %32, %c16383 : index
    %34 = arith.floordivsi %33, %c16384 : index
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
    scf.for %tile_2 = %2 to %34 step %c2 {
      %35 = arith.subi %tile_2, %2 : index
      %36 = arith.divui %35, %c2 : index
      %37 = arith.remui %36, %c2 : index
      %38 = arith.index_cast %37 : index to i64
      %39 = arith.muli %37, %c33024 : index
      %40 = arith.index_cast %39 : index to i64
      %buffer_7 = hivm.hir.pointer_cast(%40) : memref<16512xbf16, #hivm.address_space<ub>>
      %41 = arith.muli %tile_2, %c16384 : index
      %42 = arith.subi %32, %41 : index
      %43 = arith.minsi %42, %c16384 : index
      %44 = arith.subi %32, %43 : index
      %45 = arith.subi %44, %41 : index
      %view_11 = memref.reinterpret_cast %h to offset: [%45], sizes: [%43], strides: [1] : memref<?xbf16, #hivm.address_space<gm>> to memref<?xbf16, strided<[1], offset: ?>, #hivm.address_space<gm>>
      %view_12 = memref.reinterpret_cast %buffer_7 to offset: [128], sizes: [%43], strides: [1] : memref<16512xbf16, #hivm.address_space<ub>> to memref<?xbf16, strided<[1], offset: 128>, #hivm.address_space<ub>>
      hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, %38]
      hivm.hir.load ins(%view_11 : memref<?xbf16, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%view_12 : memref<?xbf16, strided<[1], offset: 128>, #hivm.address_space<ub>>)
      hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, %38]
      %46 = arith.muli %37, %c32768 : index
      %47 = arith.addi %46, %c66048 : index
      %48 = arith.index_cast %47 : index to i64
      %buffer_8 = hivm.hir.pointer_cast(%48) : memref<16384xbf16, #hivm.address_space<ub>>
      %49 = arith.addi %43, %c127 : index
      %50 = arith.floordivsi %43, %c16 : index
      %51 = arith.muli %50, %c16 : index
      %52 = arith.subi %49, %51 : index
      %53 = arith.index_cast %52 : index to i16
      %54 = arith.floordivsi %49, %c128 : index
      hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, %38]
      hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, %38]
      func.call @main_vector_5(%buffer_7, %buffer_8, %53, %43, %50, %54) {hivm.vector_function, no_inline} : (memref<16512xbf16, #hivm.address_space<ub>>, memref<16384xbf16, #hivm.address_space<ub>>, i16, index, index, index) -> ()
      hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, %38]
      hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, %38]
      %view_13 = memref.reinterpret_cast %result_2 to offset: [%41], sizes: [%43], strides: [1] : memref<?xbf16, #hivm.address_space<gm>> to memref<?xbf16, strided<[1], offset: ?>, #hivm.address_space<gm>>
      %view_14 = memref.reinterpret_cast %buffer_8 to offset: [0], sizes: [%43], strides: [1] : memref<16384xbf16, #hivm.address_space<ub>> to memref<?xbf16, strided<[1]>, #hivm.address_space<ub>>
      hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, %38]
      hivm.hir.store ins(%view_14 : memref<?xbf16, strided<[1]>, #hivm.address_space<ub>>) outs(%view_13 : memref<?xbf16, strided<[1], offset: ?>, #hivm.address_space<gm>>)
      hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, %38]
    } {hivm.parallel_loop}
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
    scf.for %tile_3 = %2 to %c2 step %c2 {
      %55 = arith.subi %tile_3, %2 : index
      %56 = arith.divui %55, %c2 : index
      %57 = arith.remui %56, %c2 : index
      %58 = arith.index_cast %57 : index to i64
      %59 = arith.muli %57, %c320 : index
      %60 = arith.index_cast %59 : index to i64
      %buffer_9 = hivm.hir.pointer_cast(%60) : memref<320xi8, #hivm.address_space<ub>>
      %61 = arith.muli %tile_3, %c64 : index
      %62 = arith.subi %c70, %61 : index
      %63 = arith.minsi %62, %c64 : index
      %64 = arith.subi %c70, %63 : index
      %65 = arith.subi %64, %61 : index
      %view_15 = memref.reinterpret_cast %m to offset: [%65], sizes: [%63], strides: [1] : memref<70xi8, #hivm.address_space<gm>> to memref<?xi8, strided<[1], offset: ?>, #hivm.address_space<gm>>
      %view_16 = memref.reinterpret_cast %buffer_9 to offset: [256], sizes: [%63], strides: [1] : memref<320xi8, #hivm.address_space<ub>> to memref<?xi8, strided<[1], offset: 256>, #hivm.address_space<ub>>
      hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, %58]
      hivm.hir.load ins(%view_15 : memref<?xi8, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%view_16 : memref<?xi8, strided<[1], offset: 256>, #hivm.address_space<ub>>)
      hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, %58]
      %66 = arith.muli %57, %c64 : index
      %67 = arith.addi %66, %c640 : index
      %68 = arith.index_cast %67 : index to i64
      %buffer_10 = hivm.hir.pointer_cast(%68) : memref<64xi8, #hivm.address_space<ub>>
      %69 = arith.subi %63, %c1 : index
      %70 = arith.cmpi sge, %69, %c0 : index
      hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, %58]
      hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, %58]
      scf.if %70 {
        %71 = arith.addi %63, %c63 : index
        %72 = arith.floordivsi %63, %c32 : index
        %73 = arith.muli %72, %c32 : index
        %74 = arith.subi %71, %73 : index
        %75 = arith.index_cast %74 : index to i16
        func.call @main_vector_6(%buffer_9, %buffer_10, %75, %63, %72) {hivm.vector_function, no_inline} : (memref<320xi8, #hivm.address_space<ub>>, memref<64xi8, #hivm.address_space<ub>>, i16, index, index) -> ()
      }
      hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, %58]
      hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, %58]
      %view_17 = memref.reinterpret_cast %result_3 to offset: [%61], sizes: [%63], strides: [1] : memref<70xi8, #hivm.address_space<gm>> to memref<?xi8, strided<[1], offset: ?>, #hivm.address_space<gm>>
      %view_18 = memref.reinterpret_cast %buffer_10 to offset: [0], sizes: [%63], strides: [1] : memref<64xi8, #hivm.address_space<ub>> to memref<?xi8, strided<[1]>, #hivm.address_space<ub>>
      hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, %58]
      hivm.hir.store ins(%view_18 : memref<?xi8, strided<[1]>, #hivm.address_space<ub>>) outs(%view_17 : memref<?xi8, strided<[1], offset: ?>, #hivm.address_space<gm>>)
      hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, %58]
    } {hivm.parallel_loop}
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    hivm.hir.set_ctrl true at ctrl[60]
    func.return
  }
  func.func @main_sizes(%0: memref<6x50xf32, #hivm.address_space<gm>>, %1: memref<6x50xf32, #hivm.address_space<gm>>, %2: memref<6x8xi32, #hivm.address_space<gm>>, %3: memref<?xbf16, #hivm.address_space<gm>>, %4: memref<70xi8, #hivm.address_space<gm>> {hfusion.element_type = i1}) -> index {
    %c0 = arith.constant 0 : index
    %5 = memref.dim %3, %c0 : memref<?xbf16, #hivm.address_space<gm>>
    func.return %5 : index
  }
}
