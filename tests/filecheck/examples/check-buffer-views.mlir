// RUN: not hfusion-opt %s -p check-buffer-views 2>&1 | filecheck %s

// CHECK: error: subview breaks rule 6
func.func @f() {
  %all = buffer.alloc : memref<64xf32>
  %part = memref.subview %all[3] [8] [1] : memref<64xf32> to memref<8xf32, strided<[1], offset: 3>>
  return
}
