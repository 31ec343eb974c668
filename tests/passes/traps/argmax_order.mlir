// An argmax that keeps the first of equal values must see them in order.
func.func @f(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<i32> {
  %x = hfusion.interleave %a, %b : tensor<8xi32>, tensor<8xi32> -> tensor<16xi32>
  %m = arith.constant dense<-1> : tensor<i32>
  %r:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> ()>], iterator_types = ["reduction"]} ins(%x : tensor<16xi32>) outs(%m, %m : tensor<i32>, tensor<i32>) {
  ^bb0(%v: i32, %best: i32, %at: i32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %g = arith.cmpi sgt, %v, %best : i32
    %p = arith.select %g, %v, %best : i32
    %q = arith.select %g, %n, %at : i32
    linalg.yield %p, %q : i32, i32
  } -> (tensor<i32>, tensor<i32>)
  return %r#1 : tensor<i32>
}
