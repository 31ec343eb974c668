// The caller cannot know a size that the kernel stores before it loads it.
func.func @main(%x: tensor<100xi32>, %count: memref<1xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %old = memref.load %count[%c0] : memref<1xi32>
  %half = arith.constant 2 : i32
  %new = arith.divsi %old, %half : i32
  memref.store %new, %count[%c0] : memref<1xi32>
  %again = memref.load %count[%c0] : memref<1xi32>
  %n = arith.index_cast %again : i32 to index
  %r = tensor.extract_slice %x[0] [%n] [1] : tensor<100xi32> to tensor<?xi32>
  return %r : tensor<?xi32>
}
