// RUN: hfusion-opt %s --split-input-file -p hfusion-lower-tensors | filecheck %s

// A linear mask cuts the box. The load is fused into the store, and nothing is masked or staged.
// CHECK-LABEL: @tail
// CHECK-NOT:   memref.alloc
// CHECK:       %[[COUNT:.*]] = arith.minsi
// CHECK:       scf.for %i = %c0 to %[[COUNT]] step %c1
// CHECK-NEXT:    %[[X:.*]] = memref.load %{{.*}}[%i]
// CHECK-NEXT:    memref.store %[[X]], %{{.*}}[%i]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @tail(%x: memref<?xf32>, %y: memref<?xf32>, %n: i32, %other: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ints = tensor.empty() : tensor<64xi32>
  %floats = tensor.empty() : tensor<64xf32>
  %i = hfusion.arange offset[%c0] strides[%c1] outs(%ints : tensor<64xi32>) -> tensor<64xi32>
  %end = linalg.fill ins(%n : i32) outs(%ints : tensor<64xi32>) -> tensor<64xi32>
  %mask = arith.cmpi slt, %i, %end : tensor<64xi32>
  %v = hfusion.indirect_load ins(%x : memref<?xf32>, %i : tensor<64xi32>, %mask : tensor<64xi1>, %other : f32) outs(%floats : tensor<64xf32>) -> tensor<64xf32>
  hfusion.indirect_store ins(%v : tensor<64xf32>, %i : tensor<64xi32>, %mask : tensor<64xi1>) outs(%y : memref<?xf32>)
  return
}

// -----

// Rows that data picks are a guarded loop of boxes.
// CHECK-LABEL: @rows
// CHECK:       scf.for %lane = %c0 to %c4 step %c1
// CHECK:         memref.load %starts[%lane]
// CHECK:         memref.reinterpret_cast %y {{.*}} sizes: [64], strides: [1]
// CHECK:         scf.for %{{.*}} = %c0 to %c64 step %c1
// CHECK:       } {hfusion.guarded
func.func @rows(%y: memref<?xf32>, %starts: tensor<4xi32>, %v: tensor<4x64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ints = tensor.empty() : tensor<4x64xi32>
  %column = hfusion.arange offset[%c0] strides[%c0, %c1] outs(%ints : tensor<4x64xi32>) -> tensor<4x64xi32>
  %row = linalg.broadcast ins(%starts : tensor<4xi32>) outs(%ints : tensor<4x64xi32>) dimensions = [1]
  %i = arith.addi %row, %column : tensor<4x64xi32>
  hfusion.indirect_store ins(%v : tensor<4x64xf32>, %i : tensor<4x64xi32>) outs(%y : memref<?xf32>)
  return
}

// -----

// Under a mask from data, each lane is tested before its store, and nothing is read back.
// CHECK-LABEL: @elements
// CHECK:       scf.for %lane = %c0 to %c8 step %c1
// CHECK:         scf.if
// CHECK:           %[[AT:.*]] = memref.reinterpret_cast %y
// CHECK-NOT:       memref.load %[[AT]]
// CHECK:           memref.store %{{.*}}, %[[AT]][%c0]
// CHECK:       } {hfusion.guarded
func.func @elements(%y: memref<?xf32>, %i: tensor<8xi32>, %mask: tensor<8xi1>, %v: tensor<8xf32>) {
  hfusion.indirect_store ins(%v : tensor<8xf32>, %i : tensor<8xi32>, %mask : tensor<8xi1>) outs(%y : memref<?xf32>)
  return
}
