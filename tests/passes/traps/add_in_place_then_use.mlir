// a += x, and the new a is also stored transposed: the two stores cannot be split.
func.func @f(%a: memref<16x16xf32>, %x: memref<16x16xf32>, %b: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %c128 = arith.constant 128 : index
  scf.for %i = %c0 to %c16 step %c1 {
   scf.for %j = %c0 to %c16 step %c1 {
    %v = memref.load %a[%i, %j] : memref<16x16xf32>
    %w = memref.load %x[%i, %j] : memref<16x16xf32>
    %u = arith.addf %v, %w : f32
    memref.store %u, %a[%i, %j] : memref<16x16xf32>
    memref.store %u, %b[%j, %i] : memref<16x16xf32>
   }
  }
  return
}
