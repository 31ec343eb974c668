// The carried tensor becomes a workspace, which each iteration loads after the last has stored it.
!t = tensor<40000xi32>
func.func @f(%a: !t) -> tensor<64xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %all = scf.for %i = %c0 to %c8 step %c1 iter_args(%t = %a) -> !t {
    %old = tensor.extract_slice %t[0] [64] [1] : !t to tensor<64xi32>
    %new = arith.addi %old, %old : tensor<64xi32>
    %next = tensor.insert_slice %new into %t[0] [64] [1] : tensor<64xi32> into !t
    scf.yield %next : !t
  } {hivm.parallel_loop}
  %r = tensor.extract_slice %all[0] [64] [1] : !t to tensor<64xi32>
  return %r : tensor<64xi32>
}
