// RUN: hfusion-opt %s -p convert-buffer-to-memref | filecheck %s

!ub = memref<8x16xf16, #hivm.address_space<ub>>
!view = memref<4x16xf16, strided<[16, 1], offset: ?>, #hivm.address_space<ub>>

func.func @every_op(%t: tensor<8x16xf16>, %n: index) {
  // CHECK:      %a = memref.alloc() : memref<8x16xf16>
  // CHECK-NEXT: annotation.mark %a {effects = ["write", "read"]} : memref<8x16xf16>
  %a = buffer.alloc : memref<8x16xf16>

  // CHECK-NEXT: %u = memref.alloc() : memref<8x16xf16, #hivm.address_space<ub>>
  // CHECK-NEXT: annotation.mark %u {mem_unique} :
  // CHECK-NEXT: annotation.mark %u {effects = ["write", "read"]} :
  %u = buffer.alloc unique : !ub

  // CHECK-NEXT: %p = bufferization.to_memref %t : memref<8x16xf16>
  %p = buffer.to_buffer %t : tensor<8x16xf16> to memref<8x16xf16>

  // CHECK-NEXT: %[[COPY:.*]] = bufferization.to_memref %t : memref<8x16xf16>
  // CHECK-NEXT: %q = memref.memory_space_cast %[[COPY]] : memref<8x16xf16> to memref<8x16xf16, #hivm.address_space<ub>>
  %q = buffer.to_buffer %t : tensor<8x16xf16> to !ub

  // CHECK-NEXT: annotation.mark %t keys = ["bind_buffer"] values = [%u : memref<8x16xf16, #hivm.address_space<ub>>] : tensor<8x16xf16>
  buffer.to_buffer %t : tensor<8x16xf16> bind_buffer %u : !ub

  // CHECK-NEXT: %v = memref.subview %q[%n, 0] [4, 16] [1, 1] : memref<{{.*}}> to memref<4x16xf16, strided<[16, 1], offset: ?>, #hivm.address_space<ub>>
  %v = buffer.subview %q[%n, 0] [4, 16] [1, 1] : !ub to !view

  // CHECK-NEXT: %whole = bufferization.to_tensor %a restrict writable : memref<8x16xf16>
  %whole = buffer.to_tensor %a writable : memref<8x16xf16> to tensor<8x16xf16>

  // CHECK-NEXT: %[[PLAIN:.*]] = memref.memory_space_cast %v : memref<{{.*}}> to memref<4x16xf16, strided<[16, 1], offset: ?>>
  // CHECK-NEXT: %part = bufferization.to_tensor %[[PLAIN]] restrict : memref<4x16xf16, strided<[16, 1], offset: ?>>
  %part = buffer.to_tensor %v : !view to tensor<4x16xf16>

  // CHECK-NEXT: hivm.hir.copy ins(%q : memref<{{.*}}>) outs(%u : memref<{{.*}}>)
  buffer.copy %q, %u : !ub to !ub

  // CHECK-NEXT: %unused = memref.subview %u[%n, 0]
  %unused = buffer.subview %u[%n, 0] [4, 16] [1, 1] : !ub to !view
  return
}

!rows = memref<4x8xf32, strided<[8, 1], offset: ?>>

// CHECK-LABEL: @copies_within_a_buffer
// CHECK:       hivm.hir.copy ins(%top : {{.*}}) outs(%bottom :
// CHECK-NEXT:  %[[OLD:.*]] = bufferization.to_tensor %top restrict :
// CHECK-NEXT:  annotation.mark %[[OLD]] keys = ["bind_buffer"] values = [%middle :
func.func @copies_within_a_buffer() {
  %a = buffer.alloc : memref<8x8xf32>
  %top = buffer.subview %a[0, 0] [4, 8] [1, 1] : memref<8x8xf32> to !rows
  %middle = buffer.subview %a[3, 0] [4, 8] [1, 1] : memref<8x8xf32> to !rows
  %bottom = buffer.subview %a[4, 0] [4, 8] [1, 1] : memref<8x8xf32> to !rows
  buffer.copy %top, %bottom : !rows to !rows
  buffer.copy %top, %middle : !rows to !rows
  return
}

// A caller may give both arguments one buffer.
// CHECK-LABEL: @copies_between_arguments
// CHECK-NEXT:  %[[OLD:.*]] = bufferization.to_tensor %from restrict :
// CHECK-NEXT:  annotation.mark %[[OLD]] keys = ["bind_buffer"] values = [%to :
tt.func private @copies_between_arguments(%from: memref<8xf32>, %to: memref<8xf32>) {
  buffer.copy %from, %to : memref<8xf32> to memref<8xf32>
  tt.return
}

tt.func @caller(%m: memref<8xf32>) {
  tt.call @copies_between_arguments(%m, %m) : (memref<8xf32>, memref<8xf32>) -> ()
  tt.return
}
