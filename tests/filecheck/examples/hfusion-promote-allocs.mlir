// RUN: hfusion-opt %s -p hfusion-promote-allocs | filecheck %s

// CHECK-NOT: memref.alloc
// CHECK:     bufferization.to_tensor %x
func.func @f(%x: memref<64xf32>) -> tensor<64xf32> {
  %tile = memref.alloc() : memref<64xf32>
  memref.copy %x, %tile : memref<64xf32> to memref<64xf32>
  %r = bufferization.to_tensor %tile restrict writable : memref<64xf32>
  return %r : tensor<64xf32>
}
