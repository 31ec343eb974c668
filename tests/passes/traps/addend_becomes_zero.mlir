// Once the i64 is a pair, the addend is the constant 0. The store must still be an accumulation.
func.func @f(%a: memref<8x128xi64>, %sums: memref<128xi32>) {
  %c32 = arith.constant 32 : i64
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 128 {
      %x = affine.load %a[%i, %j] : memref<8x128xi64>
      %shifted = arith.shli %x, %c32 : i64
      %low = arith.trunci %shifted : i64 to i32
      %t = affine.load %sums[%j] : memref<128xi32>
      %s = arith.addi %t, %low : i32
      affine.store %s, %sums[%j] : memref<128xi32>
    }
  }
  return
}
