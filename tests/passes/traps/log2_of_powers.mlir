// log2 of powers of two and exp2 of integers are exact.
func.func @f(%x: tensor<200xf32>, %k: tensor<30xf32>) -> (tensor<200xf32>, tensor<200xf32>, tensor<30xi32>) {
  %l = math.log2 %x : tensor<200xf32>
  %u = math.ceil %l : tensor<200xf32>
  %d = math.floor %l : tensor<200xf32>
  %e = math.exp2 %k : tensor<30xf32>
  %i = arith.fptosi %e : tensor<30xf32> to tensor<30xi32>
  return %u, %d, %i : tensor<200xf32>, tensor<200xf32>, tensor<30xi32>
}
