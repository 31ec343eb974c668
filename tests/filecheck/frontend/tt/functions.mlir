// RUN: hfusion-opt %s -p 'convert-triton-to-hfusion{name_ops=false}' | filecheck %s

// CHECK-LABEL: func.func public @launched
// CHECK-SAME:  (%{{.*}}: memref<?xi8>, %{{.*}}: memref<?xi8>, %x: memref<?xi32> {hfusion.name = "x_ptr", tt.tensor_kind = 2 : i32},
// CHECK-SAME:  %flags: memref<?xi8> {hfusion.element_type = i1}, %n: i32,
// CHECK-SAME:  %{{\w+}}: i32, %{{\w+}}: i32, %[[COUNT:\w+]]: i32, %{{\w+}}: i32, %[[ID:\w+]]: i32, %{{\w+}}: i32)
// CHECK-SAME:  SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local"
// CHECK-SAME:  hfusion.added = 2 : i64
// CHECK:       arith.muli %[[ID]], %[[COUNT]]
// CHECK-NOT:   assert
// CHECK-NOT:   assume
// CHECK-NOT:   @scaled
// CHECK-NOT:   @unused
tt.func public @launched(%x: !tt.ptr<i32> {hfusion.name = "x_ptr"}, %flags: !tt.ptr<i1>, %n: i32) {
  %id = tt.get_program_id y : i32
  %at = tt.call @scaled(%x, %id) : (!tt.ptr<i32>, i32) -> !tt.ptr<i32>
  %fits = arith.cmpi sle, %id, %n : i32
  tt.assert %fits, "int32 overflow detected for operation mul" : i1
  "llvm.intr.assume"(%fits) : (i1) -> ()
  %value = tt.load %at : !tt.ptr<i32>
  tt.store %x, %value : !tt.ptr<i32>
  tt.return
}
tt.func private @scaled(%p: !tt.ptr<i32>, %i: i32) -> !tt.ptr<i32> {
  %count = tt.get_num_programs z : i32
  %offset = arith.muli %i, %count : i32
  %r = tt.addptr %p, %offset : !tt.ptr<i32>, i32
  tt.return %r : !tt.ptr<i32>
}
tt.func private @unused(%p: !tt.ptr<i32>) {
  tt.return
}

// The sides of the first branch meet again, so what follows is not copied.
// CHECK-LABEL: @branches
// CHECK-NEXT:  %[[JOINED:.*]] = scf.if %a -> (i32) {
// CHECK-NEXT:    scf.yield %x
// CHECK-NEXT:  } else {
// CHECK-NEXT:    %twice = arith.addi %x, %x
// CHECK-NEXT:    scf.yield %twice
// CHECK-NEXT:  }
// CHECK-NEXT:  %[[RESULT:.*]] = scf.if %b -> (i32) {
// CHECK-NEXT:    scf.yield %x
// CHECK-NEXT:  } else {
// CHECK-NEXT:    %square = arith.muli %[[JOINED]], %[[JOINED]]
// CHECK-NEXT:    scf.yield %square
// CHECK-NEXT:  }
// CHECK-NEXT:  return %[[RESULT]]
tt.func public @branches(%a: i1, %b: i1, %x: i32) -> i32 {
  cf.cond_br %a, ^join(%x : i32), ^double
^double:
  %twice = arith.addi %x, %x : i32
  cf.br ^join(%twice : i32)
^join(%y: i32):
  cf.cond_br %b, ^early, ^late
^early:
  tt.return %x : i32
^unreachable:
  cf.br ^late
^late:
  %square = arith.muli %y, %y : i32
  tt.return %square : i32
}
