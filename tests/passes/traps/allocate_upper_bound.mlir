// A temporary of min(n, 2**31 - 1) elements is not allocated at its bound.
func.func @f(%x: memref<?xf32>, %n: index) {
  %top = arith.constant 2147483647 : index
  %m = arith.minsi %n, %top : index
  %a = memref.subview %x[0] [%m] [1] : memref<?xf32> to memref<?xf32, strided<[1]>>
  %b = memref.subview %x[1] [%m] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: 1>>
  %t = bufferization.to_tensor %a restrict writable : memref<?xf32, strided<[1]>>
  bufferization.materialize_in_destination %t in writable %b : (tensor<?xf32>, memref<?xf32, strided<[1], offset: 1>>) -> ()
  return
}
