// Two addresses are equal only because a loop has one trip.
func.func @f(%a: memref<1x128xf32>, %x: memref<1x128xf32>, %b: memref<1x128xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %c128 = arith.constant 128 : index
  scf.for %i = %c0 to %c1 step %c1 {
   scf.for %j = %c0 to %c128 step %c1 {
    %v = memref.load %x[%i, %j] : memref<1x128xf32>
    memref.store %v, %a[%i, %j] : memref<1x128xf32>
    %w = memref.load %a[%c0, %j] : memref<1x128xf32>
    memref.store %w, %b[%i, %j] : memref<1x128xf32>
   }
  }
  return
}
