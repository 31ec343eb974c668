// A reduction that never reads its accumulator still runs after the copy of its init.
func.func @main(%x: tensor<4x100xi32>, %copy: memref<4x100xi32>) -> tensor<4xi32> {
  bufferization.materialize_in_destination %x in writable %copy : (tensor<4x100xi32>, memref<4x100xi32>) -> ()
  %zero = arith.constant dense<0> : tensor<4xi32>
  %last = linalg.reduce ins(%x : tensor<4x100xi32>) outs(%zero : tensor<4xi32>) dimensions = [1]
    (%in: i32, %acc: i32) { linalg.yield %in : i32 }
  return %last : tensor<4xi32>
}
