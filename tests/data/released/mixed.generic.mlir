"builtin.module"() ({
  "func.func"() <{sym_name = "main", function_type = (tensor<6x50xf32>, tensor<6x50xf32>, tensor<6x8xi32>, tensor<?xbf16>, tensor<70xi1>) -> (tensor<6x8xf32>, tensor<6xf32>, tensor<?xbf16>, tensor<70xi1>)}> ({
  ^bb0(%a: tensor<6x50xf32>, %b: tensor<6x50xf32>, %i: tensor<6x8xi32>, %h: tensor<?xbf16>, %m: tensor<70xi1>):
    %z = "hfusion.interleave"(%a, %b) : (tensor<6x50xf32>, tensor<6x50xf32>) -> tensor<6x100xf32>
    %e = "tensor.empty"() : () -> tensor<6x8xf32>
    %g = hfusion.gather ins(%z, %i : tensor<6x100xf32>, tensor<6x8xi32>) outs(%e : tensor<6x8xf32>) axis = 1 -> tensor<6x8xf32>
    %low = "arith.constant"() <{value = dense<"0x000080FF"> : tensor<6xf32>}> : () -> tensor<6xf32>
    %top = "linalg.reduce"(%a, %low) <{dimensions = array<i64: 1>}> ({
    ^bb0(%x: f32, %y: f32):
      %r = "arith.maximumf"(%x, %y) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%r) : (f32) -> ()
    }) : (tensor<6x50xf32>, tensor<6xf32>) -> tensor<6xf32>
    %f = "hfusion.flip"(%h) <{flip_axis = 0 : i64}> : (tensor<?xbf16>) -> tensor<?xbf16>
    %n = "hfusion.flip"(%m) <{flip_axis = 0 : i64}> : (tensor<70xi1>) -> tensor<70xi1>
    "func.return"(%g, %top, %f, %n) : (tensor<6x8xf32>, tensor<6xf32>, tensor<?xbf16>, tensor<70xi1>) -> ()
  }) : () -> ()
}) : () -> ()
