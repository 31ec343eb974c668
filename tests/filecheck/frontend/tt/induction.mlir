// RUN: hfusion-opt %s -p 'convert-triton-to-hfusion{name_ops=false}' | filecheck %s

// CHECK-LABEL: @conditional_step
// CHECK:       scf.for {{.*}} iter_args(%[[MOVED:\w+]] = %{{\w+}}) -> (i32)
// CHECK:         linalg.fill ins(%[[MOVED]] : i32)
// CHECK:         %[[FURTHER:.*]] = arith.addi %[[MOVED]], %n
// CHECK-NEXT:    %[[NEXT:.*]] = arith.select %moves, %[[FURTHER]], %[[MOVED]] : i32
// CHECK-NEXT:    scf.yield %[[NEXT]] : i32
tt.func public @conditional_step(%x: !tt.ptr<i32>, %n: i32, %values: tensor<8xi32>) {
  %one = arith.constant 1 : i32
  %range = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %r = scf.for %i = %one to %n step %one iter_args(%at = %range) -> (tensor<8xi32>) : i32 {
    tt.indirect_store %x : <i32>, %at : tensor<8xi32>, %values : tensor<8xi32>
    %moves = arith.cmpi ne, %i, %one : i32
    %step = tt.splat %n : i32 -> tensor<8xi32>
    %further = arith.addi %at, %step : tensor<8xi32>
    %next = arith.select %moves, %further, %at : tensor<8xi32>
    scf.yield %next : tensor<8xi32>
  }
  tt.return
}

// CHECK-LABEL: @tensor_step
// CHECK:       scf.for %i = %zero to %n step %by : i32 {
// CHECK:         arith.divui
// CHECK:         arith.muli %{{\w+}}, %{{\w+}} : tensor<8xi32>
tt.func public @tensor_step(%x: !tt.ptr<i32>, %n: i32, %by: i32, %values: tensor<8xi32>) {
  %zero = arith.constant 0 : i32
  %range = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %r = scf.for %i = %zero to %n step %by iter_args(%at = %range) -> (tensor<8xi32>) : i32 {
    tt.indirect_store %x : <i32>, %at : tensor<8xi32>, %values : tensor<8xi32>
    %next = arith.addi %at, %range : tensor<8xi32>
    scf.yield %next : tensor<8xi32>
  }
  tt.return
}

// A sum of data is no formula.
// CHECK-LABEL: @data
// CHECK:       scf.for {{.*}} -> (tensor<8xi32>)
tt.func public @data(%x: !tt.ptr<i32>, %n: i32) -> tensor<8xi32> {
  %one = arith.constant 1 : i32
  %range = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %r = scf.for %i = %one to %n step %one iter_args(%sum = %range) -> (tensor<8xi32>) : i32 {
    %values = tt.indirect_load %x : <i32>, %range : tensor<8xi32> -> tensor<8xi32>
    %next = arith.addi %sum, %values : tensor<8xi32>
    scf.yield %next : tensor<8xi32>
  }
  tt.return %r : tensor<8xi32>
}
