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
  func.func @main_vector_3(%0: memref<48xi32, #hivm.address_space<ub>>, %1: memref<600xf32, #hivm.address_space<ub>>, %2: memref<48xf32, #hivm.address_space<ub>>) attributes {hivm.vector_function, no_inline, hivm.func_core_type = #hivm.func_core_type<AIV>} {
    %c0_i32 = arith.constant 0 : i32
    %c3_i32 = arith.constant 3 : i32
    %c0_i1 = arith.constant false
    %c100_i32 = arith.constant 100 : i32
    %c0 = arith.constant 0 : index
    %c99_i32 = arith.constant 99 : i32
    %c48 = arith.constant 48 : index
    %3 = ave.hir.vci %c0_i32, <INCREASE> : i32, vector<64xi32>
    %4 = ave.hir.pge <ALL> : vector<64xi1>
    %5 = ave.hir.vshrs %3, %c3_i32, %4, %c0_i1 : vector<64xi32>, i32, vector<64xi1>
    %6 = ave.hir.vmuls %5, %c100_i32, %4 : vector<64xi32>, i32, vector<64xi1>
    %7 = ave.hir.vload <NORM> %0[%c0] : memref<48xi32, #hivm.address_space<ub>> into vector<64xi32>
    %8 = ave.hir.scalar_broadcast %c99_i32 : i32 -> vector<64xi32>
    %9 = ave.hir.vumin %7, %8, %4 : vector<64xi32>, vector<64xi1>
    %10 = ave.hir.vadd %6, %9, %4 : vector<64xi32>, vector<64xi1>
    %11, %12 = ave.hir.plt %c48 : vector<64xi1>, index
    %13 = ave.hir.vgather %1[%c0] [%10], %11 : memref<600xf32, #hivm.address_space<ub>>, vector<64xi32>, vector<64xi1> into vector<64xf32>
    ave.hir.masked_store <NORM_B32> %2[%c0], %11, %13 : memref<48xf32, #hivm.address_space<ub>>, vector<64xi1>, vector<64xf32>
    func.return
  }
  func.func @main_vector_4(%0: memref<16512xbf16, #hivm.address_space<ub>>, %1: memref<16384xbf16, #hivm.address_space<ub>>, %2: i16, %3: index, %4: index, %5: index) attributes {hivm.vector_function, no_inline, hivm.func_core_type = #hivm.func_core_type<AIV>} {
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
  func.func @main_vector_5(%0: memref<352xi8, #hivm.address_space<ub>>, %1: memref<96xi8, #hivm.address_space<ub>>) attributes {hivm.vector_function, no_inline, hivm.func_core_type = #hivm.func_core_type<AIV>} {
    %c0_i16 = arith.constant 0 : i16
    %c-1_i16 = arith.constant -1 : i16
    %c69_i16 = arith.constant 69 : i16
    %c70 = arith.constant 70 : index
    %c256 = arith.constant 256 : index
    %c0 = arith.constant 0 : index
    %2 = ave.hir.vci %c0_i16, <INCREASE> : i16, vector<128xi16>
    %3 = ave.hir.pge <ALL> : vector<128xi1>
    %4 = ave.hir.vmuls %2, %c-1_i16, %3 : vector<128xi16>, i16, vector<128xi1>
    %5 = ave.hir.vadds %4, %c69_i16, %3 : vector<128xi16>, i16, vector<128xi1>
    %6, %7 = ave.hir.plt %c70 : vector<128xi1>, index
    %8 = ave.hir.vgather %0[%c256] [%5], %6 : memref<352xi8, #hivm.address_space<ub>>, vector<128xi16>, vector<128xi1> into vector<256xi8>
    ave.hir.masked_store <PK_B16> %1[%c0], %6, %8 : memref<96xi8, #hivm.address_space<ub>>, vector<128xi1>, vector<256xi8>
    func.return
  }
  func.func @main(%a: memref<6x50xf32, #hivm.address_space<gm>>, %b: memref<6x50xf32, #hivm.address_space<gm>>, %i: memref<6x8xi32, #hivm.address_space<gm>>, %h: memref<?xbf16, #hivm.address_space<gm>>, %m: memref<70xi8, #hivm.address_space<gm>> {hfusion.element_type = i1}, %result: memref<6x8xf32, #hivm.address_space<gm>> {hfusion.result = 0 : i64}, %result_1: memref<6xf32, #hivm.address_space<gm>> {hfusion.result = 1 : i64}, %result_2: memref<?xbf16, #hivm.address_space<gm>> {hfusion.result = 2 : i64}, %result_3: memref<70xi8, #hivm.address_space<gm>> {hfusion.result = 3 : i64, hfusion.element_type = i1}) attributes {hfusion.sizes = @main_sizes, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c16383 = arith.constant 16383 : index
    %c16384 = arith.constant 16384 : index
    %c0_i64 = arith.constant 0 : i64
    %c2400_i64 = arith.constant 2400 : i64
    %c3616_i64 = arith.constant 3616 : i64
    %c2432_i64 = arith.constant 2432 : i64
    %c2624_i64 = arith.constant 2624 : i64
    %c33024 = arith.constant 33024 : index
    %c32768 = arith.constant 32768 : index
    %c66048 = arith.constant 66048 : index
    %c352_i64 = arith.constant 352 : i64
    %c127 = arith.constant 127 : index
    %c16 = arith.constant 16 : index
    %c128 = arith.constant 128 : index
    hivm.hir.set_ctrl false at ctrl[60]
    hivm.hir.set_ctrl true at ctrl[48]
    %buffer = hivm.hir.pointer_cast(%c2400_i64) : memref<6xf32, #hivm.address_space<ub>>
    %buffer_1 = hivm.hir.pointer_cast(%c2400_i64) : memref<304xf32, #hivm.address_space<ub>>
    %view = memref.reinterpret_cast %a to offset: [0], sizes: [300], strides: [1] : memref<6x50xf32, #hivm.address_space<gm>> to memref<300xf32, strided<[1]>, #hivm.address_space<gm>>
    %view_1 = memref.reinterpret_cast %buffer_1 to offset: [0], sizes: [300], strides: [1] : memref<304xf32, #hivm.address_space<ub>> to memref<300xf32, strided<[1]>, #hivm.address_space<ub>>
    hivm.hir.load ins(%view : memref<300xf32, strided<[1]>, #hivm.address_space<gm>>) outs(%view_1 : memref<300xf32, strided<[1]>, #hivm.address_space<ub>>)
    %buffer_2 = hivm.hir.pointer_cast(%c3616_i64) : memref<304xf32, #hivm.address_space<ub>>
    %view_2 = memref.reinterpret_cast %b to offset: [0], sizes: [300], strides: [1] : memref<6x50xf32, #hivm.address_space<gm>> to memref<300xf32, strided<[1]>, #hivm.address_space<gm>>
    %view_3 = memref.reinterpret_cast %buffer_2 to offset: [0], sizes: [300], strides: [1] : memref<304xf32, #hivm.address_space<ub>> to memref<300xf32, strided<[1]>, #hivm.address_space<ub>>
    hivm.hir.load ins(%view_2 : memref<300xf32, strided<[1]>, #hivm.address_space<gm>>) outs(%view_3 : memref<300xf32, strided<[1]>, #hivm.address_space<ub>>)
    %0 = hivm.hir.pointer_cast(%c0_i64) : memref<600xf32, #hivm.address_space<ub>>
    func.call @main_vector(%buffer_1, %buffer_2, %0) {hivm.vector_function, no_inline} : (memref<304xf32, #hivm.address_space<ub>>, memref<304xf32, #hivm.address_space<ub>>, memref<600xf32, #hivm.address_space<ub>>) -> ()
    func.call @main_vector_1(%buffer) {hivm.vector_function, no_inline} : (memref<6xf32, #hivm.address_space<ub>>) -> ()
    %buffer_3 = hivm.hir.pointer_cast(%c2432_i64) : memref<304xf32, #hivm.address_space<ub>>
    %view_4 = memref.reinterpret_cast %a to offset: [0], sizes: [300], strides: [1] : memref<6x50xf32, #hivm.address_space<gm>> to memref<300xf32, strided<[1]>, #hivm.address_space<gm>>
    %view_5 = memref.reinterpret_cast %buffer_3 to offset: [0], sizes: [300], strides: [1] : memref<304xf32, #hivm.address_space<ub>> to memref<300xf32, strided<[1]>, #hivm.address_space<ub>>
    hivm.hir.load ins(%view_4 : memref<300xf32, strided<[1]>, #hivm.address_space<gm>>) outs(%view_5 : memref<300xf32, strided<[1]>, #hivm.address_space<ub>>)
    func.call @main_vector_2(%buffer_3, %buffer) {hivm.vector_function, no_inline} : (memref<304xf32, #hivm.address_space<ub>>, memref<6xf32, #hivm.address_space<ub>>) -> ()
    %buffer_4 = hivm.hir.pointer_cast(%c2432_i64) : memref<48xi32, #hivm.address_space<ub>>
    %view_6 = memref.reinterpret_cast %i to offset: [0], sizes: [48], strides: [1] : memref<6x8xi32, #hivm.address_space<gm>> to memref<48xi32, strided<[1]>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view_6 : memref<48xi32, strided<[1]>, #hivm.address_space<gm>>) outs(%buffer_4 : memref<48xi32, #hivm.address_space<ub>>)
    %buffer_5 = hivm.hir.pointer_cast(%c2624_i64) : memref<48xf32, #hivm.address_space<ub>>
    %1 = hivm.hir.pointer_cast(%c0_i64) : memref<600xf32, #hivm.address_space<ub>>
    func.call @main_vector_3(%buffer_4, %1, %buffer_5) {hivm.vector_function, no_inline} : (memref<48xi32, #hivm.address_space<ub>>, memref<600xf32, #hivm.address_space<ub>>, memref<48xf32, #hivm.address_space<ub>>) -> ()
    %view_7 = memref.reinterpret_cast %result to offset: [0], sizes: [48], strides: [1] : memref<6x8xf32, #hivm.address_space<gm>> to memref<48xf32, strided<[1]>, #hivm.address_space<gm>>
    hivm.hir.store ins(%buffer_5 : memref<48xf32, #hivm.address_space<ub>>) outs(%view_7 : memref<48xf32, strided<[1]>, #hivm.address_space<gm>>)
    hivm.hir.store ins(%buffer : memref<6xf32, #hivm.address_space<ub>>) outs(%result_1 : memref<6xf32, #hivm.address_space<gm>>)
    %2 = memref.dim %h, %c0 : memref<?xbf16, #hivm.address_space<gm>>
    %3 = arith.addi %2, %c16383 : index
    %4 = arith.floordivsi %3, %c16384 : index
    scf.for %tile = %c0 to %4 step %c1 {
      %5 = arith.remui %tile, %c2 : index
      %6 = arith.muli %5, %c33024 : index
      %7 = arith.index_cast %6 : index to i64
      %buffer_6 = hivm.hir.pointer_cast(%7) : memref<16512xbf16, #hivm.address_space<ub>>
      %8 = arith.muli %tile, %c16384 : index
      %9 = arith.subi %2, %8 : index
      %10 = arith.minsi %9, %c16384 : index
      %11 = arith.subi %2, %10 : index
      %12 = arith.subi %11, %8 : index
      %view_8 = memref.reinterpret_cast %h to offset: [%12], sizes: [%10], strides: [1] : memref<?xbf16, #hivm.address_space<gm>> to memref<?xbf16, strided<[1], offset: ?>, #hivm.address_space<gm>>
      %view_9 = memref.reinterpret_cast %buffer_6 to offset: [128], sizes: [%10], strides: [1] : memref<16512xbf16, #hivm.address_space<ub>> to memref<?xbf16, strided<[1], offset: 128>, #hivm.address_space<ub>>
      hivm.hir.load ins(%view_8 : memref<?xbf16, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%view_9 : memref<?xbf16, strided<[1], offset: 128>, #hivm.address_space<ub>>)
      %13 = arith.muli %5, %c32768 : index
      %14 = arith.addi %13, %c66048 : index
      %15 = arith.index_cast %14 : index to i64
      %buffer_7 = hivm.hir.pointer_cast(%15) : memref<16384xbf16, #hivm.address_space<ub>>
      %16 = arith.addi %10, %c127 : index
      %17 = arith.floordivsi %10, %c16 : index
      %18 = arith.muli %17, %c16 : index
      %19 = arith.subi %16, %18 : index
      %20 = arith.index_cast %19 : index to i16
      %21 = arith.floordivsi %16, %c128 : index
      func.call @main_vector_4(%buffer_6, %buffer_7, %20, %10, %17, %21) {hivm.vector_function, no_inline} : (memref<16512xbf16, #hivm.address_space<ub>>, memref<16384xbf16, #hivm.address_space<ub>>, i16, index, index, index) -> ()
      %view_10 = memref.reinterpret_cast %result_2 to offset: [%8], sizes: [%10], strides: [1] : memref<?xbf16, #hivm.address_space<gm>> to memref<?xbf16, strided<[1], offset: ?>, #hivm.address_space<gm>>
      %view_11 = memref.reinterpret_cast %buffer_7 to offset: [0], sizes: [%10], strides: [1] : memref<16384xbf16, #hivm.address_space<ub>> to memref<?xbf16, strided<[1]>, #hivm.address_space<ub>>
      hivm.hir.store ins(%view_11 : memref<?xbf16, strided<[1]>, #hivm.address_space<ub>>) outs(%view_10 : memref<?xbf16, strided<[1], offset: ?>, #hivm.address_space<gm>>)
    } {hivm.parallel_loop}
    %buffer_8 = hivm.hir.pointer_cast(%c0_i64) : memref<352xi8, #hivm.address_space<ub>>
    %view_12 = memref.reinterpret_cast %buffer_8 to offset: [256], sizes: [70], strides: [1] : memref<352xi8, #hivm.address_space<ub>> to memref<70xi8, strided<[1], offset: 256>, #hivm.address_space<ub>>
    hivm.hir.load ins(%m : memref<70xi8, #hivm.address_space<gm>>) outs(%view_12 : memref<70xi8, strided<[1], offset: 256>, #hivm.address_space<ub>>)
    %buffer_9 = hivm.hir.pointer_cast(%c352_i64) : memref<96xi8, #hivm.address_space<ub>>
    func.call @main_vector_5(%buffer_8, %buffer_9) {hivm.vector_function, no_inline} : (memref<352xi8, #hivm.address_space<ub>>, memref<96xi8, #hivm.address_space<ub>>) -> ()
    %view_13 = memref.reinterpret_cast %buffer_9 to offset: [0], sizes: [70], strides: [1] : memref<96xi8, #hivm.address_space<ub>> to memref<70xi8, strided<[1]>, #hivm.address_space<ub>>
    hivm.hir.store ins(%view_13 : memref<70xi8, strided<[1]>, #hivm.address_space<ub>>) outs(%result_3 : memref<70xi8, #hivm.address_space<gm>>)
    hivm.hir.set_ctrl true at ctrl[60]
    func.return
  }
  func.func @main_sizes(%0: memref<6x50xf32, #hivm.address_space<gm>>, %1: memref<6x50xf32, #hivm.address_space<gm>>, %2: memref<6x8xi32, #hivm.address_space<gm>>, %3: memref<?xbf16, #hivm.address_space<gm>>, %4: memref<70xi8, #hivm.address_space<gm>> {hfusion.element_type = i1}) -> index {
    %c0 = arith.constant 0 : index
    %5 = memref.dim %3, %c0 : memref<?xbf16, #hivm.address_space<gm>>
    func.return %5 : index
  }
}
