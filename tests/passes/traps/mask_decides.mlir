// The end of %v is undefined, but there the mask alone decides an `and` or an `or`.
!m = tensor<128xi1>
func.func @f(%x: tensor<100xi32>, %a: tensor<128xi32>, %b: tensor<128xi32>, %outside: !m)
    -> (tensor<128xi32>, !m) {
  %e = tensor.empty() : tensor<128xi32>
  %v = tensor.insert_slice %x into %e[0] [100] [1] : tensor<100xi32> into tensor<128xi32>
  %greater = arith.cmpi sgt, %v, %a : tensor<128xi32>
  %either = arith.ori %greater, %outside : !m
  %chosen = arith.select %either, %a, %b : !m, tensor<128xi32>
  %true = arith.constant dense<true> : !m
  %inside = arith.xori %outside, %true : !m
  %both = arith.andi %inside, %greater : !m
  return %chosen, %both : tensor<128xi32>, !m
}
