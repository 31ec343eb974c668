// RUN: hfusion-opt %s -p convert-buffer-to-memref | filecheck %s

// CHECK: %all = memref.alloc()
// CHECK: memref.subview %all[8] [8] [1]
func.func @f() {
  %all = buffer.alloc : memref<64xf32>
  %part = buffer.subview %all[8] [8] [1] : memref<64xf32> to memref<8xf32, strided<[1], offset: 8>>
  return
}
