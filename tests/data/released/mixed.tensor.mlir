builtin.module {
  func.func @main(%a: tensor<6x50xf32>, %b: tensor<6x50xf32>, %i: tensor<6x8xi32>, %h: tensor<?xbf16>, %m: tensor<70xi1>) -> (tensor<6x8xf32>, tensor<6xf32>, tensor<?xbf16>, tensor<70xi1>) {
    %z = hfusion.interleave %a, %b : tensor<6x50xf32>, tensor<6x50xf32> -> tensor<6x100xf32>
    %e = tensor.empty() : tensor<6x8xf32>
    %g = hfusion.gather ins(%z, %i : tensor<6x100xf32>, tensor<6x8xi32>) outs(%e : tensor<6x8xf32>) axis = 1 -> tensor<6x8xf32>
    %low = arith.constant dense<"0x000080FF"> : tensor<6xf32>
    %top = linalg.reduce ins(%a : tensor<6x50xf32>) outs(%low : tensor<6xf32>) dimensions = [1] (%x: f32, %y: f32) {
      %r = arith.maximumf %x, %y : f32
      linalg.yield %r : f32
    }
    %f = hfusion.flip %h : tensor<?xbf16> flip_axis = 0 -> tensor<?xbf16>
    %n = hfusion.flip %m : tensor<70xi1> flip_axis = 0 -> tensor<70xi1>
    func.return %g, %top, %f, %n : tensor<6x8xf32>, tensor<6xf32>, tensor<?xbf16>, tensor<70xi1>
  }
}
