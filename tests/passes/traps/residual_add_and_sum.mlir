// a += x, and the new a is summed in the same loop.
func.func @f(%a: memref<128xf32>, %x: memref<128xf32>, %s: memref<1xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %c128 = arith.constant 128 : index
  scf.for %i = %c0 to %c128 step %c1 {
    %v = memref.load %a[%i] : memref<128xf32>
    %w = memref.load %x[%i] : memref<128xf32>
    %u = arith.addf %v, %w : f32
    memref.store %u, %a[%i] : memref<128xf32>
    %t = memref.load %s[%c0] : memref<1xf32>
    %n = arith.addf %t, %u : f32
    memref.store %n, %s[%c0] : memref<1xf32>
  }
  return
}
