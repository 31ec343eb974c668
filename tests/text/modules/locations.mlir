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
