builtin.module attributes {hacc.target = #hacc.target<"Ascend950PR_9589">, hivm.module_core_type = #hivm.module_core_type<AIV>} {
  func.func @main(%a: memref<6x50xf32, #hivm.address_space<gm>>, %b: memref<6x50xf32, #hivm.address_space<gm>>, %i: memref<6x8xi32, #hivm.address_space<gm>>, %h: memref<?xbf16, #hivm.address_space<gm>>, %m: memref<70xi8, #hivm.address_space<gm>> {hfusion.element_type = i1}, %result: memref<6x8xf32, #hivm.address_space<gm>> {hfusion.result = 0 : i64}, %result_1: memref<6xf32, #hivm.address_space<gm>> {hfusion.result = 1 : i64}, %result_2: memref<?xbf16, #hivm.address_space<gm>> {hfusion.result = 2 : i64}, %result_3: memref<70xi8, #hivm.address_space<gm>> {hfusion.result = 3 : i64, hfusion.element_type = i1}) attributes {hfusion.sizes = @main_sizes, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>} {
    %c0 = arith.constant 0 : index
    %c300 = arith.constant 300 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c6 = arith.constant 6 : index
    %0 = arith.constant 0xFF800000 : f32
    %c50 = arith.constant 50 : index
    %c8 = arith.constant 8 : index
    %c99 = arith.constant 99 : index
    %c100 = arith.constant 100 : index
    %c16383 = arith.constant 16383 : index
    %c16384 = arith.constant 16384 : index
    %c127 = arith.constant 127 : index
    %c70 = arith.constant 70 : index
    %c325 = arith.constant 325 : index
    %buffer = memref.alloc() : memref<6x100xf32, #hivm.address_space<ub>>
    %buffer_1 = memref.alloc() : memref<6xf32, #hivm.address_space<ub>>
    %buffer_2 = memref.alloc() : memref<304xf32, #hivm.address_space<ub>>
    %view = memref.reinterpret_cast %a to offset: [0], sizes: [300], strides: [1] : memref<6x50xf32, #hivm.address_space<gm>> to memref<300xf32, strided<[1]>, #hivm.address_space<gm>>
    %view_1 = memref.reinterpret_cast %buffer_2 to offset: [0], sizes: [300], strides: [1] : memref<304xf32, #hivm.address_space<ub>> to memref<300xf32, strided<[1]>, #hivm.address_space<ub>>
    hivm.hir.load ins(%view : memref<300xf32, strided<[1]>, #hivm.address_space<gm>>) outs(%view_1 : memref<300xf32, strided<[1]>, #hivm.address_space<ub>>)
    %buffer_3 = memref.alloc() : memref<304xf32, #hivm.address_space<ub>>
    %view_2 = memref.reinterpret_cast %b to offset: [0], sizes: [300], strides: [1] : memref<6x50xf32, #hivm.address_space<gm>> to memref<300xf32, strided<[1]>, #hivm.address_space<gm>>
    %view_3 = memref.reinterpret_cast %buffer_3 to offset: [0], sizes: [300], strides: [1] : memref<304xf32, #hivm.address_space<ub>> to memref<300xf32, strided<[1]>, #hivm.address_space<ub>>
    hivm.hir.load ins(%view_2 : memref<300xf32, strided<[1]>, #hivm.address_space<gm>>) outs(%view_3 : memref<300xf32, strided<[1]>, #hivm.address_space<ub>>)
    %view_4 = memref.reinterpret_cast %buffer to offset: [0], sizes: [600], strides: [1] : memref<6x100xf32, #hivm.address_space<ub>> to memref<600xf32, strided<[1]>, #hivm.address_space<ub>>
    scf.for %i_1 = %c0 to %c300 step %c1 {
      %1 = memref.load %buffer_2[%i_1] : memref<304xf32, #hivm.address_space<ub>>
      %2 = arith.muli %i_1, %c2 : index
      %3 = memref.load %buffer_3[%i_1] : memref<304xf32, #hivm.address_space<ub>>
      %4 = arith.addi %c1, %2 : index
      memref.store %1, %view_4[%2] : memref<600xf32, strided<[1]>, #hivm.address_space<ub>>
      memref.store %3, %view_4[%4] : memref<600xf32, strided<[1]>, #hivm.address_space<ub>>
    }
    scf.for %i_2 = %c0 to %c6 step %c1 {
      memref.store %0, %buffer_1[%i_2] : memref<6xf32, #hivm.address_space<ub>>
    }
    %buffer_4 = memref.alloc() : memref<304xf32, #hivm.address_space<ub>>
    %view_5 = memref.reinterpret_cast %a to offset: [0], sizes: [300], strides: [1] : memref<6x50xf32, #hivm.address_space<gm>> to memref<300xf32, strided<[1]>, #hivm.address_space<gm>>
    %view_6 = memref.reinterpret_cast %buffer_4 to offset: [0], sizes: [300], strides: [1] : memref<304xf32, #hivm.address_space<ub>> to memref<300xf32, strided<[1]>, #hivm.address_space<ub>>
    hivm.hir.load ins(%view_5 : memref<300xf32, strided<[1]>, #hivm.address_space<gm>>) outs(%view_6 : memref<300xf32, strided<[1]>, #hivm.address_space<ub>>)
    scf.for %i_3 = %c0 to %c6 step %c1 {
      %5 = arith.muli %i_3, %c50 : index
      scf.for %j = %c0 to %c50 step %c1 {
        %6 = arith.addi %5, %j : index
        %7 = memref.load %buffer_4[%6] : memref<304xf32, #hivm.address_space<ub>>
        %8 = memref.load %buffer_1[%i_3] : memref<6xf32, #hivm.address_space<ub>>
        %9 = arith.maximumf %7, %8 : f32
        memref.store %9, %buffer_1[%i_3] : memref<6xf32, #hivm.address_space<ub>>
      }
    }
    %buffer_5 = memref.alloc() : memref<48xi32, #hivm.address_space<ub>>
    %view_7 = memref.reinterpret_cast %i to offset: [0], sizes: [48], strides: [1] : memref<6x8xi32, #hivm.address_space<gm>> to memref<48xi32, strided<[1]>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view_7 : memref<48xi32, strided<[1]>, #hivm.address_space<gm>>) outs(%buffer_5 : memref<48xi32, #hivm.address_space<ub>>)
    %buffer_6 = memref.alloc() : memref<48xf32, #hivm.address_space<ub>>
    %view_8 = memref.reinterpret_cast %buffer to offset: [0], sizes: [600], strides: [1] : memref<6x100xf32, #hivm.address_space<ub>> to memref<600xf32, strided<[1]>, #hivm.address_space<ub>>
    scf.for %i_4 = %c0 to %c6 step %c1 {
      %10 = arith.muli %i_4, %c8 : index
      %11 = arith.muli %i_4, %c100 : index
      scf.for %j_1 = %c0 to %c8 step %c1 {
        %12 = arith.addi %10, %j_1 : index
        %13 = memref.load %buffer_5[%12] : memref<48xi32, #hivm.address_space<ub>>
        %14 = arith.index_cast %13 : i32 to index
        %15 = arith.minui %14, %c99 : index
        %16 = arith.addi %11, %15 : index
        %17 = memref.load %view_8[%16] : memref<600xf32, strided<[1]>, #hivm.address_space<ub>>
        memref.store %17, %buffer_6[%12] : memref<48xf32, #hivm.address_space<ub>>
      }
    }
    %view_9 = memref.reinterpret_cast %result to offset: [0], sizes: [48], strides: [1] : memref<6x8xf32, #hivm.address_space<gm>> to memref<48xf32, strided<[1]>, #hivm.address_space<gm>>
    hivm.hir.store ins(%buffer_6 : memref<48xf32, #hivm.address_space<ub>>) outs(%view_9 : memref<48xf32, strided<[1]>, #hivm.address_space<gm>>)
    hivm.hir.store ins(%buffer_1 : memref<6xf32, #hivm.address_space<ub>>) outs(%result_1 : memref<6xf32, #hivm.address_space<gm>>)
    %18 = memref.dim %h, %c0 : memref<?xbf16, #hivm.address_space<gm>>
    %19 = arith.addi %18, %c16383 : index
    %20 = arith.floordivsi %19, %c16384 : index
    scf.for %tile = %c0 to %20 step %c1 {
      %buffer_7 = memref.alloc() : memref<16512xbf16, #hivm.address_space<ub>>
      %21 = arith.muli %tile, %c16384 : index
      %22 = arith.subi %18, %21 : index
      %23 = arith.minsi %22, %c16384 : index
      %24 = arith.subi %18, %23 : index
      %25 = arith.subi %24, %21 : index
      %view_10 = memref.reinterpret_cast %h to offset: [%25], sizes: [%23], strides: [1] : memref<?xbf16, #hivm.address_space<gm>> to memref<?xbf16, strided<[1], offset: ?>, #hivm.address_space<gm>>
      %view_11 = memref.reinterpret_cast %buffer_7 to offset: [128], sizes: [%23], strides: [1] : memref<16512xbf16, #hivm.address_space<ub>> to memref<?xbf16, strided<[1], offset: 128>, #hivm.address_space<ub>>
      hivm.hir.load ins(%view_10 : memref<?xbf16, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%view_11 : memref<?xbf16, strided<[1], offset: 128>, #hivm.address_space<ub>>)
      %buffer_8 = memref.alloc() : memref<16384xbf16, #hivm.address_space<ub>>
      %26 = arith.addi %23, %c127 : index
      scf.for %i_5 = %c0 to %23 step %c1 {
        %27 = arith.subi %26, %i_5 : index
        %28 = memref.load %buffer_7[%27] : memref<16512xbf16, #hivm.address_space<ub>>
        memref.store %28, %buffer_8[%i_5] : memref<16384xbf16, #hivm.address_space<ub>>
      }
      %view_12 = memref.reinterpret_cast %result_2 to offset: [%21], sizes: [%23], strides: [1] : memref<?xbf16, #hivm.address_space<gm>> to memref<?xbf16, strided<[1], offset: ?>, #hivm.address_space<gm>>
      %view_13 = memref.reinterpret_cast %buffer_8 to offset: [0], sizes: [%23], strides: [1] : memref<16384xbf16, #hivm.address_space<ub>> to memref<?xbf16, strided<[1]>, #hivm.address_space<ub>>
      hivm.hir.store ins(%view_13 : memref<?xbf16, strided<[1]>, #hivm.address_space<ub>>) outs(%view_12 : memref<?xbf16, strided<[1], offset: ?>, #hivm.address_space<gm>>)
    } {hivm.parallel_loop}
    %buffer_9 = memref.alloc() : memref<352xi8, #hivm.address_space<ub>>
    %view_14 = memref.reinterpret_cast %buffer_9 to offset: [256], sizes: [70], strides: [1] : memref<352xi8, #hivm.address_space<ub>> to memref<70xi8, strided<[1], offset: 256>, #hivm.address_space<ub>>
    hivm.hir.load ins(%m : memref<70xi8, #hivm.address_space<gm>>) outs(%view_14 : memref<70xi8, strided<[1], offset: 256>, #hivm.address_space<ub>>)
    %buffer_10 = memref.alloc() : memref<96xi8, #hivm.address_space<ub>>
    scf.for %i_6 = %c0 to %c70 step %c1 {
      %29 = arith.subi %c325, %i_6 : index
      %30 = memref.load %buffer_9[%29] : memref<352xi8, #hivm.address_space<ub>>
      memref.store %30, %buffer_10[%i_6] : memref<96xi8, #hivm.address_space<ub>>
    }
    %view_15 = memref.reinterpret_cast %buffer_10 to offset: [0], sizes: [70], strides: [1] : memref<96xi8, #hivm.address_space<ub>> to memref<70xi8, strided<[1]>, #hivm.address_space<ub>>
    hivm.hir.store ins(%view_15 : memref<70xi8, strided<[1]>, #hivm.address_space<ub>>) outs(%result_3 : memref<70xi8, #hivm.address_space<gm>>)
    func.return
  }
  func.func @main_sizes(%0: memref<6x50xf32, #hivm.address_space<gm>>, %1: memref<6x50xf32, #hivm.address_space<gm>>, %2: memref<6x8xi32, #hivm.address_space<gm>>, %3: memref<?xbf16, #hivm.address_space<gm>>, %4: memref<70xi8, #hivm.address_space<gm>> {hfusion.element_type = i1}) -> index {
    %c0 = arith.constant 0 : index
    %5 = memref.dim %3, %c0 : memref<?xbf16, #hivm.address_space<gm>>
    func.return %5 : index
  }
}
