// The view is made only where the data say so. Elsewhere it would be out of bounds.
func.func @f(%x: memref<150xi32>, %flags: memref<100xi32>, %n: index, %out: memref<100xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %zero = arith.constant 0 : i32
  scf.for %i = %c0 to %c100 step %c1 {
    %flag = memref.load %flags[%i] : memref<100xi32>
    %wanted = arith.cmpi sgt, %flag, %zero : i32
    %v = scf.if %wanted -> i32 {
      %part = memref.subview %x[%n] [100] [1] : memref<150xi32> to memref<100xi32, strided<[1], offset: ?>>
      %found = memref.load %part[%i] : memref<100xi32, strided<[1], offset: ?>>
      scf.yield %found : i32
    } else {
      scf.yield %zero : i32
    }
    memref.store %v, %out[%i] : memref<100xi32>
  }
  return
}
