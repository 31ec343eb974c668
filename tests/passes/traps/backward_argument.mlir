// The last element of this argument has its lowest address, and so does not tell where it ends.
!backward = memref<100xf32, strided<[-1], offset: 99>>
func.func @f(%a: !backward, %at: memref<64xi32>, %r: memref<64xf32>) {
  %all = memref.reinterpret_cast %a to offset: [0], sizes: [100], strides: [1]
      : !backward to memref<100xf32>
  %c0 = arith.constant 0 : i32
  affine.for %j = 0 to 64 {
    %x = affine.load %at[%j] : memref<64xi32>
    %is_wanted = arith.cmpi sge, %x, %c0 : i32
    scf.if %is_wanted {
      %k = arith.index_cast %x : i32 to index
      %v = memref.load %all[%k] : memref<100xf32>
      affine.store %v, %r[%j] : memref<64xf32>
    }
  }
  return
}
