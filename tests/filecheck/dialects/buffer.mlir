// RUN: hfusion-opt %s | hfusion-opt | filecheck %s
// RUN: hfusion-opt %s --print-op-generic | hfusion-opt | filecheck %s

!ub = memref<8x16xf16, #hivm.address_space<ub>>
!view = memref<4x16xf16, strided<[16, 1], offset: ?>, #hivm.address_space<ub>>

func.func @every_op(%t: tensor<8x16xf16>, %n: index) -> tensor<4x16xf16> {
  // CHECK:      %a = buffer.alloc : memref<8x16xf16>
  // CHECK-NEXT: %u = buffer.alloc unique : memref<8x16xf16, #hivm.address_space<ub>>
  // CHECK-NEXT: %q = buffer.to_buffer %t : tensor<8x16xf16> to memref<8x16xf16, #hivm.address_space<ub>>
  // CHECK-NEXT: buffer.to_buffer %t : tensor<8x16xf16> bind_buffer %a : memref<8x16xf16>
  // CHECK-NEXT: buffer.copy %q, %u : memref<{{.*}}> to memref<{{.*}}>
  // CHECK-NEXT: %v = buffer.subview %u[%n, 0] [4, 16] [1, 1] : memref<{{.*}}> to memref<4x16xf16, strided<[16, 1], offset: ?>, #hivm.address_space<ub>>
  // CHECK-NEXT: %r = buffer.to_tensor %v writable : memref<{{.*}}> to tensor<4x16xf16>
  %a = buffer.alloc : memref<8x16xf16>
  %u = buffer.alloc unique : !ub
  %q = buffer.to_buffer %t : tensor<8x16xf16> to !ub
  buffer.to_buffer %t : tensor<8x16xf16> bind_buffer %a : memref<8x16xf16>
  buffer.copy %q, %u : !ub to !ub
  %v = buffer.subview %u[%n, 0] [4, 16] [1, 1] : !ub to !view
  %r = buffer.to_tensor %v writable : !view to tensor<4x16xf16>
  return %r : tensor<4x16xf16>
}
