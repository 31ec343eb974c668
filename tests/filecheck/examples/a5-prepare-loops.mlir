// RUN: hfusion-opt %s -p a5-prepare-loops | filecheck %s

// CHECK:      memref.copy %low, %buffer
// CHECK-NEXT: memref.copy %buffer, %high
func.func @f(%x: memref<32xf32>) {
  %low = memref.subview %x[0] [24] [1] : memref<32xf32> to memref<24xf32, strided<[1]>>
  %high = memref.subview %x[8] [24] [1] : memref<32xf32> to memref<24xf32, strided<[1], offset: 8>>
  memref.copy %low, %high : memref<24xf32, strided<[1]>> to memref<24xf32, strided<[1], offset: 8>>
  return
}
