// RUN: hfusion-opt %s -p 'convert-triton-to-hfusion{name_ops=false}' | filecheck %s

// Each operand has an op with an identity, once the helper is inlined.
// CHECK-LABEL: @from_identity
// CHECK:       arith.constant -0.000000e+00 : f32
// CHECK:       %[[SUM:.*]] = linalg.reduce ins(%x : tensor<8xf32>) outs({{.*}} : tensor<f32>)
// CHECK-NEXT:  arith.addf
// CHECK:       arith.constant 2147483647 : i32
// CHECK:       %[[LEAST:.*]] = linalg.reduce ins(%i : tensor<8xi32>)
// CHECK-NEXT:  arith.minsi
// CHECK:       %sum = tensor.extract %[[SUM]][]
// CHECK-NEXT:  %least = tensor.extract %[[LEAST]][]
// CHECK-NOT:   @add
tt.func public @from_identity(%x: tensor<8xf32>, %i: tensor<8xi32>) -> (f32, i32) {
  %sum, %least = "tt.reduce"(%x, %i) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %m: i32, %b: f32, %n: i32):
    %s = tt.call @add(%a, %b) : (f32, f32) -> f32
    %l = arith.minsi %n, %m : i32
    tt.reduce.return %s, %l : f32, i32
  }) : (tensor<8xf32>, tensor<8xi32>) -> (f32, i32)
  tt.return %sum, %least : f32, i32
}
tt.func private @add(%a: f32, %b: f32) -> f32 {
  %s = arith.addf %a, %b : f32
  tt.return %s : f32
^bb1:
  %p = ub.poison : f32
  tt.return %p : f32
}

// CHECK-LABEL: @from_first
// CHECK-NEXT:  %[[FIRST:.*]] = tensor.extract_slice %x[0, 0] [4, 1] [1, 1]
// CHECK-NEXT:  %[[REST:.*]] = tensor.extract_slice %x[0, 1] [4, 7] [1, 1]
// CHECK-NEXT:  linalg.reduce ins(%[[REST]] : tensor<4x7xi32>) outs(%[[FIRST]] : tensor<4xi32>) dimensions = [1] {hfusion.associative} (%next: i32, %total: i32)
// CHECK-NEXT:  arith.subi %total, %next
tt.func public @from_first(%x: tensor<4x8xi32>) -> tensor<4xi32> {
  %r = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%total: i32, %next: i32):
    %s = arith.subi %total, %next : i32
    tt.reduce.return %s : i32
  }) : (tensor<4x8xi32>) -> tensor<4xi32>
  tt.return %r : tensor<4xi32>
}

// An unsigned argmin whose ties go to the least position.
// CHECK-LABEL: @argmin
// CHECK:       linalg.reduce ins(%x : tensor<8xi32>)
// CHECK-NEXT:  arith.minui
// CHECK:       linalg.generic
// CHECK:       arith.minsi
tt.func public @argmin(%x: tensor<8xi32>, %at: tensor<8xi32>) -> (i32, i32) {
  %r:2 = "tt.reduce"(%x, %at) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %i: i32, %b: i32, %j: i32):
    %equal = arith.cmpi eq, %a, %b : i32
    %earlier = arith.cmpi slt, %i, %j : i32
    %tie = arith.andi %equal, %earlier : i1
    %less = arith.cmpi ugt, %b, %a : i32
    %first = arith.ori %less, %tie : i1
    %v = arith.select %first, %a, %b : i32
    %p = arith.select %first, %i, %j : i32
    tt.reduce.return %v, %p : i32, i32
  }) : (tensor<8xi32>, tensor<8xi32>) -> (i32, i32)
  tt.return %r#0, %r#1 : i32, i32
}

// A tie goes to the later pair. That is the greater position only if positions are known to rise.
// CHECK-LABEL: @argmax_of_any_positions
// CHECK:       linalg.reduce ins(%{{.*}}, %{{.*}} : tensor<7xf32>, tensor<7xi32>)
tt.func public @argmax_of_any_positions(%x: tensor<8xf32>, %at: tensor<8xi32>) -> i32 {
  %r:2 = "tt.reduce"(%x, %at) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %i: i32, %b: f32, %j: i32):
    %first = arith.cmpf ogt, %a, %b : f32
    %v = arith.select %first, %a, %b : f32
    %p = arith.select %first, %i, %j : i32
    tt.reduce.return %v, %p : f32, i32
  }) : (tensor<8xf32>, tensor<8xi32>) -> (f32, i32)
  tt.return %r#1 : i32
}

// CHECK-LABEL: @scans
// CHECK-NEXT:  %sums = hfusion.cumsum %x : tensor<8xf32> cum_dims = [0] reverse = true
// CHECK-NEXT:  %peaks = hfusion.cummax %x {propagate_nan = false} : tensor<8xf32> cum_dims = [0] reverse = true
// CHECK-NEXT:  %parity = "tt.scan"(%i)
tt.func public @scans(%x: tensor<8xf32>, %i: tensor<8xi32>) {
  %sums, %peaks = "tt.scan"(%x, %x) <{axis = 0 : i32, reverse = true}> ({
  ^bb0(%a: f32, %m: f32, %b: f32, %n: f32):
    %s = arith.addf %a, %b : f32
    %p = arith.maxnumf %m, %n : f32
    tt.scan.return %s, %p : f32, f32
  }) : (tensor<8xf32>, tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>)
  %parity = "tt.scan"(%i) <{axis = 0 : i32, reverse = false}> ({
  ^bb0(%a: i32, %b: i32):
    %s = arith.xori %a, %b : i32
    tt.scan.return %s : i32
  }) : (tensor<8xi32>) -> tensor<8xi32>
  tt.return
}

// CHECK-LABEL: @counterparts
// CHECK-NEXT:  %sorted = hfusion.sort ins(%i : tensor<8xi32>) descending = true sort_axis = 0
// CHECK-NEXT:  %counts = hfusion.histogram %i, 4 : tensor<8xi32> -> tensor<4xi32>
// CHECK-NEXT:  %product = linalg.matmul ins(%a, %a : {{.*}}) outs(%c :
// CHECK-NEXT:  %products = linalg.batch_matmul ins(%b, %b : {{.*}}) outs(%b :
tt.func public @counterparts(%i: tensor<8xi32>, %a: tensor<4x4xf16>, %c: tensor<4x4xf32>, %b: tensor<2x4x4xf32>) {
  %sorted = tt.sort %i, -1, true : tensor<8xi32> -> tensor<8xi32>
  %counts = tt.histogram %i : tensor<8xi32> -> tensor<4xi32>
  %product = tt.dot %a, %a, %c : tensor<4x4xf16> * tensor<4x4xf16> -> tensor<4x4xf32>
  %products = tt.dot %b, %b, %b : tensor<2x4x4xf32> * tensor<2x4x4xf32> -> tensor<2x4x4xf32>
  tt.return
}
