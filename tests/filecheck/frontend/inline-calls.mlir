// RUN: hfusion-opt %s -p hfusion-inline-calls | filecheck %s

// CHECK-NOT:   @reverse
// CHECK:       @twice
// CHECK-NEXT:  %[[ONCE:.*]] = hfusion.flip %x
// CHECK-NEXT:  %[[TWICE:.*]] = hfusion.flip %[[ONCE]]
// CHECK-NEXT:  return %[[TWICE]]
func.func private @reverse(%a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = hfusion.flip %a : tensor<4xf32> flip_axis = 0 -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
func.func @twice(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = func.call @reverse(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = func.call @reverse(%0) : (tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// A public function that is called is also a kernel of its own. A call in a region is inlined there.
// CHECK-LABEL: @double
// CHECK-LABEL: @in_a_branch
// CHECK-NEXT:  scf.if %c {
// CHECK-NEXT:    %[[V:.*]] = affine.load %x[0]
// CHECK-NEXT:    %[[SUM:.*]] = arith.addf %[[V]], %[[V]]
// CHECK-NEXT:    affine.store %[[SUM]], %x[0]
func.func @double(%m: memref<1xf32>) {
  %0 = affine.load %m[0] : memref<1xf32>
  %1 = arith.addf %0, %0 : f32
  affine.store %1, %m[0] : memref<1xf32>
  return
}
func.func @in_a_branch(%x: memref<1xf32>, %c: i1) {
  scf.if %c {
    func.call @double(%x) : (memref<1xf32>) -> ()
  }
  return
}
