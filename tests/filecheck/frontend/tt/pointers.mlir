// RUN: hfusion-opt %s -p 'convert-triton-to-hfusion{name_ops=false}' | filecheck %s

// Each offset is widened before it is added.
// CHECK-LABEL: @offsets
// CHECK:       %[[BASE:.*]] = arith.extsi %n : i32 to i64
// CHECK:       %[[LANES:.*]] = arith.extsi %range : tensor<8xi32> to tensor<8xi64>
// CHECK:       %[[SPLAT:.*]] = linalg.fill ins(%[[BASE]] : i64)
// CHECK:       %[[AT:.*]] = arith.addi %[[SPLAT]], %[[LANES]]
// CHECK:       %values = hfusion.indirect_load ins(%x : memref<?xf32>, %[[AT]] : tensor<8xi64>, %mask : tensor<8xi1>,
// CHECK:       hfusion.indirect_store ins(%values : tensor<8xf32>, %{{.*}} : tensor<8xi64>) outs(%y : memref<?xf32>)
tt.func public @offsets(%x: !tt.ptr<f32>, %y: !tt.ptr<f32>, %n: i32, %mask: tensor<8xi1>) {
  %start = tt.addptr %x, %n : !tt.ptr<f32>, i32
  %range = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %all = tt.splat %start : !tt.ptr<f32> -> tensor<8x!tt.ptr<f32>>
  %from = tt.addptr %all, %range : tensor<8x!tt.ptr<f32>>, tensor<8xi32>
  %values = tt.load %from, %mask : tensor<8x!tt.ptr<f32>>
  tt.indirect_store %y : <f32>, %range : tensor<8xi32>, %values : tensor<8xf32>
  tt.return
}

// CHECK-LABEL: @scalars
// CHECK:       %value = scf.if %ok -> (f32) {
// CHECK:         memref.load %x[
// CHECK:       } else {
// CHECK-NEXT:    scf.yield %other
// CHECK:       hfusion.indirect_store ins(%{{.*}} : tensor<1xf32>, %{{.*}} : tensor<1xi64>, %{{.*}} : tensor<1xi1>) outs(%x :
tt.func public @scalars(%x: !tt.ptr<f32>, %ok: i1, %other: f32) {
  %value = tt.load %x, %ok, %other : !tt.ptr<f32>
  tt.store %x, %value, %ok : !tt.ptr<f32>
  tt.return
}

// CHECK-LABEL: @swapped_roots
// CHECK:       scf.for {{.*}} iter_args(%[[FROM:\w+]] = %{{\w+}}, %[[TO:\w+]] = %{{\w+}}) -> (i32, i32)
// CHECK:         arith.cmpi eq, %[[FROM]]
// CHECK-NEXT:    scf.if
// CHECK:           memref.load %x[
// CHECK:         } else {
// CHECK:           memref.load %y[
// CHECK:         arith.cmpi eq, %[[TO]]
// CHECK:           outs(%x : memref<?xf32>)
// CHECK:           outs(%y : memref<?xf32>)
// CHECK:         scf.yield %[[TO]], %[[FROM]]
tt.func public @swapped_roots(%x: !tt.ptr<f32>, %y: !tt.ptr<f32>, %n: i32) {
  %one = arith.constant 1 : i32
  %r:2 = scf.for %i = %one to %n step %one iter_args(%from = %x, %to = %y) -> (!tt.ptr<f32>, !tt.ptr<f32>) : i32 {
    %value = tt.load %from : !tt.ptr<f32>
    tt.store %to, %value : !tt.ptr<f32>
    scf.yield %to, %from : !tt.ptr<f32>, !tt.ptr<f32>
  }
  tt.return
}

// CHECK-LABEL: @root_for_each_lane
// CHECK-NOT:   scf.if
// CHECK:       %[[SOME:.*]] = hfusion.indirect_load ins(%x :
// CHECK:       %values = hfusion.indirect_load ins(%y : {{.*}}, %[[SOME]] : tensor<8xf32>) outs
tt.func public @root_for_each_lane(%x: !tt.ptr<f32>, %y: !tt.ptr<f32>, %pick: tensor<8xi1>) -> tensor<8xf32> {
  %xs = tt.splat %x : !tt.ptr<f32> -> tensor<8x!tt.ptr<f32>>
  %ys = tt.splat %y : !tt.ptr<f32> -> tensor<8x!tt.ptr<f32>>
  %from = arith.select %pick, %xs, %ys : tensor<8xi1>, tensor<8x!tt.ptr<f32>>
  %values = tt.load %from : tensor<8x!tt.ptr<f32>>
  tt.return %values : tensor<8xf32>
}

// The block's position follows from the counter, and nothing is carried.
// CHECK-LABEL: @block
// CHECK:       scf.for %i = %zero to %count step %one : i32 {
// CHECK:         arith.cmpi sge
// CHECK:         arith.cmpi slt
// CHECK:         arith.constant 0x7FC00000 : f32
// CHECK:         hfusion.indirect_load ins(%x :
// CHECK:         hfusion.indirect_store ins(%values : tensor<8xf32>, %{{\w+}} : tensor<8xi64>) outs
tt.func public @block(%x: !tt.ptr<f32>, %size: i64, %stride: i64, %count: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %first = tt.make_tensor_ptr %x, [%size], [%stride], [%zero] {order = array<i32: 0>} : <tensor<8xf32>>
  %r = scf.for %i = %zero to %count step %one iter_args(%block = %first) -> (!tt.ptr<tensor<8xf32>>) : i32 {
    %values = tt.load %block {boundaryCheck = array<i32: 0>, padding = 2 : i32} : !tt.ptr<tensor<8xf32>>
    tt.store %block, %values : !tt.ptr<tensor<8xf32>>
    %next = tt.advance %block, [%count] : <tensor<8xf32>>
    scf.yield %next : !tt.ptr<tensor<8xf32>>
  }
  tt.return
}

// CHECK-LABEL: @casts
// CHECK:       hfusion.indirect_load ins(%halves : memref<?xi16>, %{{\w+}} : tensor<2xi64>
// CHECK:       arith.shli
// CHECK:       %wide = arith.bitcast %{{.*}} : i32 to f32
// CHECK:       arith.floordivsi
// CHECK:       memref.load %halves[
// CHECK:       arith.shrui
// CHECK:       %narrow = arith.trunci %{{.*}} : i16 to i8
tt.func public @casts(%halves: !tt.ptr<i16>, %bytes: i64) -> (f32, i8) {
  %floats = tt.bitcast %halves : !tt.ptr<i16> -> !tt.ptr<f32>
  %wide = tt.load %floats : !tt.ptr<f32>
  %address = tt.ptr_to_int %halves : !tt.ptr<i16> -> i64
  %moved = arith.addi %address, %bytes : i64
  %byte = tt.int_to_ptr %moved : i64 -> !tt.ptr<i8>
  %narrow = tt.load %byte : !tt.ptr<i8>
  tt.return %wide, %narrow : f32, i8
}

// A buffer of loaded values is made at the load, and not after the work in between.
// CHECK-LABEL: @buffer_at_load
// CHECK:       %values = hfusion.indirect_load
// CHECK-NEXT:  %held = buffer.to_buffer %values
tt.func public @buffer_at_load(%x: !tt.ptr<i32>, %at: tensor<8xi32>) {
  %values = tt.indirect_load %x : <i32>, %at : tensor<8xi32> -> tensor<8xi32>
  tt.indirect_store %x : <i32>, %at : tensor<8xi32>, %at : tensor<8xi32>
  %held = buffer.to_buffer %values : tensor<8xi32> to memref<8xi32>
  hfusion.print "held" {hex = false} %held : memref<8xi32>
  tt.return
}
