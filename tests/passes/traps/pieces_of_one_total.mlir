// The inner loop becomes two points of scalar code. The second must load the total again.
func.func @f(%a: memref<8xi32>, %b: memref<8xi32>, %total: memref<i32>, %sums: memref<8xi32>) {
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 2 {
      %is_first = arith.cmpi slt, %j, %c1 : index
      %x = scf.if %is_first -> i32 {
        %v = affine.load %a[%i] : memref<8xi32>
        scf.yield %v : i32
      } else {
        %v = affine.load %b[%i] : memref<8xi32>
        scf.yield %v : i32
      }
      %t = memref.load %total[] : memref<i32>
      %s = arith.addi %t, %x : i32
      memref.store %s, %total[] : memref<i32>
    }
    %t = memref.load %total[] : memref<i32>
    affine.store %t, %sums[%i] : memref<8xi32>
  }
  return
}
