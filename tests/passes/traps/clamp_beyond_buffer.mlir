// The program's own minui allows more than the buffer holds.
func.func @f(%t: memref<100xf32>, %k: memref<128xi32>, %o: memref<128xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %c128 = arith.constant 128 : index
  %top = arith.constant 255 : index
  scf.for %i = %c0 to %c128 step %c1 {
    %j = memref.load %k[%i] : memref<128xi32>
    %p = arith.index_cast %j : i32 to index
    %q = arith.minui %p, %top : index
    %v = memref.load %t[%q] : memref<100xf32>
    memref.store %v, %o[%i] : memref<128xf32>
  }
  return
}
