#kernel = loc("kernel.py":3:0)
module {
  func.func @located(%x: tensor<4xf32> {tt.divisibility = 16 : i32} loc("x"(#kernel)), %n: index loc(#late)) {
    %0 = hfusion.flip %x : tensor<4xf32> flip_axis = 0 -> tensor<4xf32> loc(#call)
    %1 = arith.addi %n, %n : index loc(fused<"cse">[#kernel, "other.py":1:2])
    %2 = "arith.muli"(%n, %n) : (index, index) -> index loc("\D1\8F\D0\B4\D1\80\D0\BE.py":7:1)
    return loc("name")
  } loc(#kernel)
} loc(#kernel)
#inner = loc("library.py":20:4)
#late = loc("kernel.py":5:8)
#call = loc(callsite(#inner at #late))

// -----

func.func @arguments(%x: tensor<4xf32> loc("k.py":1:1), %init: tensor<f32> loc("k.py":1:2)) {
  %sum = linalg.reduce ins(%x : tensor<4xf32>) outs(%init : tensor<f32>) dimensions = [0]
    (%a: f32 loc("k.py":2:1), %b: f32 loc(#later)) {
      linalg.yield %a : f32 loc("k.py":2:3)
    } loc("k.py":2:4)
  %same = linalg.map ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>)
    (%a: f32 loc("k.py":3:1)) {
      linalg.yield %a : f32 loc("k.py":3:2)
    } loc("k.py":3:3)
  affine.for %i loc("k.py":4:1) = 0 to 4 {
  } loc("k.py":4:2)
  return loc("k.py":5:1)
} loc("k.py":1:0)
#later = loc("k.py":2:2)
