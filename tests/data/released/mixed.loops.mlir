builtin.module {
  func.func @main(%a: memref<6x50xf32>, %b: memref<6x50xf32>, %i: memref<6x8xi32>, %h: memref<?xbf16>, %m: memref<70xi1>, %result: memref<6x8xf32> {hfusion.result = 0 : i64}, %result_1: memref<6xf32> {hfusion.result = 1 : i64}, %result_2: memref<?xbf16> {hfusion.result = 2 : i64}, %result_3: memref<70xi1> {hfusion.result = 3 : i64}) attributes {hfusion.sizes = @main_sizes} {
    %c0 = arith.constant 0 : index
    %c6 = arith.constant 6 : index
    %c1 = arith.constant 1 : index
    %c50 = arith.constant 50 : index
    %c2 = arith.constant 2 : index
    %0 = arith.constant 0xFF800000 : f32
    %c8 = arith.constant 8 : index
    %c99 = arith.constant 99 : index
    %c70 = arith.constant 70 : index
    %c69 = arith.constant 69 : index
    %buffer = memref.alloc() : memref<6x100xf32>
    %buffer_1 = memref.alloc() : memref<6xf32>
    scf.for %i_1 = %c0 to %c6 step %c1 {
      scf.for %j = %c0 to %c50 step %c1 {
        %1 = memref.load %a[%i_1, %j] : memref<6x50xf32>
        %2 = arith.muli %j, %c2 : index
        %3 = memref.load %b[%i_1, %j] : memref<6x50xf32>
        %4 = arith.addi %c1, %2 : index
        memref.store %1, %buffer[%i_1, %2] : memref<6x100xf32>
        memref.store %3, %buffer[%i_1, %4] : memref<6x100xf32>
      }
    }
    scf.for %i_2 = %c0 to %c6 step %c1 {
      memref.store %0, %buffer_1[%i_2] : memref<6xf32>
    }
    scf.for %i_3 = %c0 to %c6 step %c1 {
      scf.for %j_1 = %c0 to %c50 step %c1 {
        %5 = memref.load %a[%i_3, %j_1] : memref<6x50xf32>
        %6 = memref.load %buffer_1[%i_3] : memref<6xf32>
        %7 = arith.maximumf %5, %6 : f32
        memref.store %7, %buffer_1[%i_3] : memref<6xf32>
      }
    }
    scf.for %i_4 = %c0 to %c6 step %c1 {
      scf.for %j_2 = %c0 to %c8 step %c1 {
        %8 = memref.load %i[%i_4, %j_2] : memref<6x8xi32>
        %9 = arith.index_cast %8 : i32 to index
        %10 = arith.minui %9, %c99 : index
        %11 = memref.load %buffer[%i_4, %10] : memref<6x100xf32>
        memref.store %11, %result[%i_4, %j_2] : memref<6x8xf32>
      }
    }
    scf.for %i_5 = %c0 to %c6 step %c1 {
      %12 = memref.load %buffer_1[%i_5] : memref<6xf32>
      memref.store %12, %result_1[%i_5] : memref<6xf32>
    }
    %13 = memref.dim %h, %c0 : memref<?xbf16>
    %14 = arith.subi %13, %c1 : index
    %view = memref.reinterpret_cast %result_2 to offset: [0], sizes: [%13], strides: [1] : memref<?xbf16> to memref<?xbf16, strided<[1]>>
    scf.for %i_6 = %c0 to %13 step %c1 {
      %15 = arith.subi %14, %i_6 : index
      %16 = memref.load %h[%15] : memref<?xbf16>
      memref.store %16, %view[%i_6] : memref<?xbf16, strided<[1]>>
    }
    scf.for %i_7 = %c0 to %c70 step %c1 {
      %17 = arith.subi %c69, %i_7 : index
      %18 = memref.load %m[%17] : memref<70xi1>
      memref.store %18, %result_3[%i_7] : memref<70xi1>
    }
    func.return
  }
  func.func @main_sizes(%0: memref<6x50xf32>, %1: memref<6x50xf32>, %2: memref<6x8xi32>, %3: memref<?xbf16>, %4: memref<70xi1>) -> index {
    %5 = arith.constant 0 : index
    %6 = memref.dim %3, %5 : memref<?xbf16>
    func.return %6 : index
  }
}
