// Each iteration has a buffer of its own, but as a workspace they share it, and so keep their order.
func.func @f(%r: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %t = memref.alloc() : memref<40000xi32>
    %x = arith.index_cast %i : index to i32
    affine.for %j = 0 to 64 {
      affine.store %x, %t[%j] : memref<40000xi32>
    }
    %y = memref.load %t[%i] : memref<40000xi32>
    memref.store %y, %r[%i] : memref<8xi32>
  } {hivm.parallel_loop}
  return
}
