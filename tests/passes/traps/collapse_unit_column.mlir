// The inner dim is 1 only at run time, so the collapsed view steps by the outer stride.
func.func @f(%x: memref<100x8xi32>, %n: index, %out: memref<100xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %part = memref.subview %x[0, 0] [100, %n] [1, 1] : memref<100x8xi32> to memref<100x?xi32, strided<[8, 1]>>
  %flat = memref.collapse_shape %part [[0, 1]] : memref<100x?xi32, strided<[8, 1]>> into memref<?xi32, strided<[?]>>
  scf.for %i = %c0 to %c100 step %c1 {
    %v = memref.load %flat[%i] : memref<?xi32, strided<[?]>>
    memref.store %v, %out[%i] : memref<100xi32>
  }
  return
}
