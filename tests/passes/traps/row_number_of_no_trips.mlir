// No iteration changes which row is read. With no iterations, its number must not be loaded.
func.func @f(%a: memref<64x64xf32>, %count: index, %k: index, %r: memref<64xf32>) {
  %c3 = arith.constant 3 : i32
  %c64 = arith.constant 64 : index
  %rows = memref.alloc() : memref<4xi32>
  linalg.fill ins(%c3 : i32) outs(%rows : memref<4xi32>)
  %n = arith.minsi %count, %c64 : index
  affine.for %j = 0 to %n {
    %number = memref.load %rows[%k] : memref<4xi32>
    %row = arith.index_cast %number : i32 to index
    %v = memref.load %a[%row, %j] : memref<64x64xf32>
    memref.store %v, %r[%j] : memref<64xf32>
  }
  return
}
