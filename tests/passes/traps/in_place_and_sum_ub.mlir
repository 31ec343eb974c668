// One loop changes a local buffer in place and sums it.
func.func @f(%x: memref<128xf32>, %s: memref<1xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %c128 = arith.constant 128 : index
  %a = memref.alloc() : memref<128xf32>
  memref.copy %x, %a : memref<128xf32> to memref<128xf32>
  scf.for %i = %c0 to %c128 step %c1 {
    %v = memref.load %a[%i] : memref<128xf32>
    %w = math.absf %v : f32
    memref.store %w, %a[%i] : memref<128xf32>
    %t = memref.load %s[%c0] : memref<1xf32>
    %u = arith.addf %t, %w : f32
    memref.store %u, %s[%c0] : memref<1xf32>
  }
  memref.copy %a, %x : memref<128xf32> to memref<128xf32>
  return
}
