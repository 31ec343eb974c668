// A load that an outer scf.if keeps in bounds stays under it.
func.func @f(%flag: memref<16xi32>, %x: memref<128xf32>, %y: memref<128xf32>, %k: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %c128 = arith.constant 128 : index
  %z = arith.constant 0 : i32
  scf.for %i = %c0 to %c128 step %c1 {
    %in = arith.cmpi slt, %k, %c16 : index
    scf.if %in {
      %g = memref.load %flag[%k] : memref<16xi32>
      %on = arith.cmpi ne, %g, %z : i32
      scf.if %on {
        %v = memref.load %x[%i] : memref<128xf32>
        memref.store %v, %y[%i] : memref<128xf32>
      }
    }
  }
  return
}
