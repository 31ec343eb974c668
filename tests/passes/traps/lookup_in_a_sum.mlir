// The program's own clamp allows more than the table holds. Its data stay within it.
func.func @f(%table: memref<?xi32>, %at: memref<100xi32>, %out: memref<100xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %last = arith.constant 999 : index
  scf.for %i = %c0 to %c100 step %c1 {
    %k = memref.load %at[%i] : memref<100xi32>
    %wide = arith.index_cast %k : i32 to index
    %clamped = arith.minui %wide, %last : index
    %next = arith.addi %clamped, %c1 : index
    %v = memref.load %table[%next] : memref<?xi32>
    memref.store %v, %out[%i] : memref<100xi32>
  }
  return
}
