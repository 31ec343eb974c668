// The size of a workspace counts only under the branch around its allocation.
func.func @main(%x: memref<?xi32>, %y: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %d = memref.dim %x, %c0 : memref<?xi32>
  %some = arith.cmpi sgt, %d, %c0 : index
  scf.if %some {
    %n = arith.subi %d, %c1 : index
    %t = memref.alloc(%n) : memref<?xi32>
    scf.for %i = %c0 to %n step %c1 {
      %v = memref.load %x[%i] : memref<?xi32>
      memref.store %v, %t[%i] : memref<?xi32>
    }
    scf.for %i = %c0 to %n step %c1 {
      %v = memref.load %t[%i] : memref<?xi32>
      memref.store %v, %y[%i] : memref<?xi32>
    }
  }
  return
}
