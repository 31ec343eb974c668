// As in Triton, the views have a block's length, and a condition keeps accesses in the buffers.
func.func @f(%x: memref<?xi32>, %flags: memref<128xi32>, %out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %zero = arith.constant 0 : i32
  %from = memref.reinterpret_cast %x to offset: [0], sizes: [128], strides: [1] : memref<?xi32> to memref<128xi32, strided<[1]>>
  %to = memref.reinterpret_cast %out to offset: [0], sizes: [128], strides: [1] : memref<?xi32> to memref<128xi32, strided<[1]>>
  scf.for %i = %c0 to %c128 step %c1 {
    %flag = memref.load %flags[%i] : memref<128xi32>
    %wanted = arith.cmpi sgt, %flag, %zero : i32
    scf.if %wanted {
      %v = memref.load %from[%i] : memref<128xi32, strided<[1]>>
      memref.store %v, %to[%i] : memref<128xi32, strided<[1]>>
    }
  }
  return
}
