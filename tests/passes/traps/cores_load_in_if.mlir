// A load under scf.if reads what other cores would write.
func.func @f(%x: memref<65536xf32>, %y: memref<65536xf32>, %c: i1) -> f32 {
  %k = arith.constant 65535 : index
  %z = arith.constant 0.0 : f32
  memref.copy %x, %y : memref<65536xf32> to memref<65536xf32>
  %r = scf.if %c -> (f32) {
    %v = memref.load %y[%k] : memref<65536xf32>
    scf.yield %v : f32
  } else {
    scf.yield %z : f32
  }
  return %r : f32
}
