// RUN: hfusion-opt %s -p a5-assign-spaces | filecheck %s

// CHECK:       hacc.target = #hacc.target<"Ascend950PR_9589">
// CHECK-LABEL: @spaces
// CHECK-SAME:  %flags: memref<16xi8, #hivm.address_space<gm>> {hfusion.element_type = i1}
// CHECK-SAME:  memref<100000xf32, #hivm.address_space<gm>> {hfusion.workspace}
// CHECK-SAME:  hacc.entry
// CHECK:       %small = memref.alloc() : memref<16xi8, #hivm.address_space<ub>>
// CHECK-NOT:   memref.alloc
func.func @spaces(%flags: memref<16xi1>, %x: memref<100000xf32>) {
  %small = memref.alloc() : memref<16xi1>
  memref.copy %flags, %small : memref<16xi1> to memref<16xi1>
  %large = memref.alloc() : memref<100000xf32>
  memref.copy %x, %large : memref<100000xf32> to memref<100000xf32>
  return
}
