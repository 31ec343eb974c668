// A multiplicative hash wraps at 64 bits before its remainder is taken.
func.func @main(%y: memref<100xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %c1000 = arith.constant 1000 : index
  %k = arith.constant 6364136223846793005 : index
  scf.for %i = %c0 to %c100 step %c1 {
    %h = arith.muli %i, %k : index
    %j = arith.remui %h, %c1000 : index
    %v = arith.index_cast %j : index to i32
    memref.store %v, %y[%i] : memref<100xi32>
  }
  return
}
