// A strided insert must not overtake the copy of its destination.
func.func @f(%s: tensor<8xf32>, %d: tensor<32xf32>, %o: memref<8xf32>, %k: index) -> tensor<32xf32> {
  bufferization.materialize_in_destination %s in writable %o : (tensor<8xf32>, memref<8xf32>) -> ()
  %r = tensor.insert_slice %s into %d[0] [8] [%k] : tensor<8xf32> into tensor<32xf32>
  return %r : tensor<32xf32>
}
