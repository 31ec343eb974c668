// The two sides of a branch store to one address, which they spell differently.
func.func @main(%x: memref<100xi32>, %y: memref<100xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c99 = arith.constant 99 : index
  %c100 = arith.constant 100 : index
  %zero = arith.constant 0 : i32
  scf.for %i = %c0 to %c100 step %c1 {
    %v = memref.load %x[%i] : memref<100xi32>
    %positive = arith.cmpi sgt, %v, %zero : i32
    scf.if %positive {
      memref.store %v, %y[%i] : memref<100xi32>
    } else {
      %j = arith.minsi %i, %c99 : index
      memref.store %zero, %y[%j] : memref<100xi32>
    }
  }
  return
}
