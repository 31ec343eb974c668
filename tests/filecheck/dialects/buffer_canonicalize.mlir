// RUN: hfusion-opt %s -p canonicalize | filecheck %s

// CHECK-LABEL: @constant_offsets
// CHECK-NEXT:  %a = buffer.alloc
// CHECK-NEXT:  %inner = buffer.subview %a[3, 16] [4, 8] [1, 1] : memref<16x32xf32> to memref<4x8xf32, strided<[32, 1], offset: 112>>
// CHECK-NEXT:  buffer.to_tensor %inner
func.func @constant_offsets() -> tensor<4x8xf32> {
  %a = buffer.alloc : memref<16x32xf32>
  %outer = buffer.subview %a[2, 8] [8, 16] [1, 1] : memref<16x32xf32> to memref<8x16xf32, strided<[32, 1], offset: 72>>
  %inner = buffer.subview %outer[1, 8] [4, 8] [1, 1] : memref<8x16xf32, strided<[32, 1], offset: 72>> to memref<4x8xf32, strided<[32, 1], offset: 112>>
  %t = buffer.to_tensor %inner : memref<4x8xf32, strided<[32, 1], offset: 112>> to tensor<4x8xf32>
  return %t : tensor<4x8xf32>
}

!outer = memref<8x16xf32, strided<[32, 1], offset: ?>>
!inner = memref<4x8xf32, strided<[32, 1], offset: ?>>

// CHECK-LABEL: @runtime_offsets
// CHECK-NEXT:  %a = buffer.alloc
// CHECK-NEXT:  %[[ONE:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %[[ROW:.*]] = arith.addi %m, %[[ONE]]
// CHECK-NEXT:  buffer.subview %a[%[[ROW]], %n] [4, 8] [1, 1]
func.func @runtime_offsets(%m: index, %n: index) -> tensor<4x8xf32> {
  %a = buffer.alloc : memref<16x32xf32>
  %outer = buffer.subview %a[%m, 0] [8, 16] [1, 1] : memref<16x32xf32> to !outer
  %inner = buffer.subview %outer[1, %n] [4, 8] [1, 1] : !outer to !inner
  %t = buffer.to_tensor %inner : !inner to tensor<4x8xf32>
  return %t : tensor<4x8xf32>
}
