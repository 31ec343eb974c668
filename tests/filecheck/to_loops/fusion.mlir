// RUN: hfusion-opt %s --split-input-file -p hfusion-lower-tensors | filecheck %s
// RUN: hfusion-opt %s --split-input-file -p hfusion-lower-tensors{fuse=false} | filecheck %s --check-prefix=APART

// CHECK-LABEL: @chain
// CHECK-NOT:   memref.alloc
// CHECK:       scf.for
// CHECK:         math.exp
// CHECK-NEXT:    arith.negf
// CHECK-NEXT:    memref.store %{{.*}}, %result[
// CHECK-NOT:   scf.for
// APART-LABEL: @chain
// APART:       scf.for
// APART:         math.exp
// APART-NEXT:    memref.store %{{.*}}, %buffer[
// APART:       scf.for
// APART:         memref.load %buffer[
// APART-NEXT:    memref.store %{{.*}}, %buffer_1[
// APART:       scf.for
// APART:         arith.negf
// APART-NEXT:    memref.store %{{.*}}, %result[
// APART-NOT:   scf.for
func.func @chain(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = math.exp %x : tensor<8xf32>
  %1 = hfusion.flip %0 : tensor<8xf32> flip_axis = 0 -> tensor<8xf32>
  %2 = arith.negf %1 : tensor<8xf32>
  return %2 : tensor<8xf32>
}

// -----

// Results that read the same memory share a loop, and so the load.
// CHECK-LABEL: @siblings
// CHECK:       scf.for
// CHECK-NEXT:    memref.load %x
// CHECK-NEXT:    arith.negf
// CHECK-NEXT:    math.absf
// APART-LABEL: @siblings
// APART:       arith.negf
// APART:       scf.for
// APART:       math.absf
func.func @siblings(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %0 = arith.negf %x : tensor<8xf32>
  %1 = math.absf %x : tensor<8xf32>
  return %0, %1 : tensor<8xf32>, tensor<8xf32>
}

// -----

// A broadcast would repeat the slow op, so that is stored first. The fast one is fused.
// CHECK-LABEL: @repeated
// CHECK:       math.exp
// CHECK-NEXT:  memref.store %{{.*}}, %buffer[%i]
// CHECK:       scf.for %j
// CHECK:         math.absf
// CHECK-NEXT:    memref.load %buffer[%j]
// CHECK-NEXT:    arith.addf
func.func @repeated(%x: tensor<8xf32>) -> tensor<16x8xf32> {
  %empty = tensor.empty() : tensor<16x8xf32>
  %slow = math.exp %x : tensor<8xf32>
  %fast = math.absf %x : tensor<8xf32>
  %0 = linalg.broadcast ins(%slow : tensor<8xf32>) outs(%empty : tensor<16x8xf32>) dimensions = [0]
  %1 = linalg.broadcast ins(%fast : tensor<8xf32>) outs(%empty : tensor<16x8xf32>) dimensions = [0]
  %2 = arith.addf %0, %1 : tensor<16x8xf32>
  return %2 : tensor<16x8xf32>
}

// -----

// A sum may run in any order, so its loop is cut at the concat.
// CHECK-LABEL: @any_order
// CHECK:       memref.load %a
// CHECK:       arith.addi
// CHECK:       scf.for
// CHECK:       memref.load %b
// CHECK:       arith.addi
func.func @any_order(%a: tensor<10xi32>, %b: tensor<30xi32>, %init: tensor<i32>) -> tensor<i32> {
  %0 = tensor.concat dim(0) %a, %b : (tensor<10xi32>, tensor<30xi32>) -> tensor<40xi32>
  %1 = linalg.reduce { arith.addi } ins(%0 : tensor<40xi32>) outs(%init : tensor<i32>) dimensions = [0]
  return %1 : tensor<i32>
}

// -----

// A difference may not, so the concat is stored and one loop runs over it.
// CHECK-LABEL: @in_order
// CHECK:       memref.load %a
// CHECK:       memref.load %b
// CHECK:       scf.for %{{.*}} = %c0 to %c40
// CHECK:         arith.subi
// CHECK-NOT:   arith.subi
func.func @in_order(%a: tensor<10xi32>, %b: tensor<30xi32>, %init: tensor<i32>) -> tensor<i32> {
  %0 = tensor.concat dim(0) %a, %b : (tensor<10xi32>, tensor<30xi32>) -> tensor<40xi32>
  %1 = linalg.reduce { arith.subi } ins(%0 : tensor<40xi32>) outs(%init : tensor<i32>) dimensions = [0]
  return %1 : tensor<i32>
}

// -----

// A carried tensor lives in one buffer, and is updated in place.
// CHECK-LABEL: @carried
// CHECK:       %buffer = memref.alloc() : memref<8xi32>
// CHECK-NOT:   iter_args
// CHECK:       %[[OLD:.*]] = memref.load %buffer[
// CHECK-NEXT:  %[[NEW:.*]] = arith.muli %[[OLD]], %[[OLD]]
// CHECK-NEXT:  memref.store %[[NEW]], %buffer[
func.func @carried(%x: tensor<8xi32>, %n: index) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %round = %c0 to %n step %c1 iter_args(%t = %x) -> (tensor<8xi32>) {
    %1 = arith.muli %t, %t : tensor<8xi32>
    scf.yield %1 : tensor<8xi32>
  }
  return %0 : tensor<8xi32>
}

// -----

// A call of an unknown function may write any buffer, so the tensor is stored before it.
// CHECK-LABEL: func.func @unknown_effects
// CHECK:       memref.load %x
// CHECK:       func.call @anything
// CHECK-NOT:   memref.load
func.func private @anything()
func.func @unknown_effects(%x: memref<8xf32>) -> tensor<8xf32> {
  %0 = bufferization.to_tensor %x : memref<8xf32>
  func.call @anything() : () -> ()
  return %0 : tensor<8xf32>
}

// -----

// Short rows are joined by a select, since DMA would waste most of each burst on them...
// CHECK-LABEL: @short_rows
// CHECK:       arith.select
func.func @short_rows(%a: tensor<512x3xf32>, %b: tensor<512x5xf32>) -> tensor<512x8xf32> {
  %0 = tensor.concat dim(1) %a, %b : (tensor<512x3xf32>, tensor<512x5xf32>) -> tensor<512x8xf32>
  return %0 : tensor<512x8xf32>
}

// -----

// ...but not on a machine with short bursts.
// CHECK-LABEL: @short_bursts
// CHECK-NOT:   arith.select
module attributes {hfusion.target = {dma_burst_bytes = 32}} {
  func.func @short_bursts(%a: tensor<512x3xf32>, %b: tensor<512x5xf32>) -> tensor<512x8xf32> {
    %0 = tensor.concat dim(1) %a, %b : (tensor<512x3xf32>, tensor<512x5xf32>) -> tensor<512x8xf32>
    return %0 : tensor<512x8xf32>
  }
}
