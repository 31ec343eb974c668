// A running total that is also read through a second view keeps its order.
func.func @main(%x: memref<100xi32>, %acc: memref<1xi32>, %out: memref<100xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c99 = arith.constant 99 : index
  %c100 = arith.constant 100 : index
  %alias = memref.cast %acc : memref<1xi32> to memref<?xi32>
  scf.for %i = %c0 to %c100 step %c1 {
    %j = arith.subi %c99, %i : index
    %before = memref.load %alias[%c0] : memref<?xi32>
    memref.store %before, %out[%j] : memref<100xi32>
    %v = memref.load %acc[%c0] : memref<1xi32>
    %e = memref.load %x[%j] : memref<100xi32>
    %s = arith.addi %v, %e : i32
    memref.store %s, %acc[%c0] : memref<1xi32>
  }
  return
}
