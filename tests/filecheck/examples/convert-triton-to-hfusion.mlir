// RUN: hfusion-opt %s -p convert-triton-to-hfusion | filecheck %s

// CHECK: hfusion.interleave %a, %b
tt.func public @f(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<16xf32> {
  %pairs = tt.join %a, %b : tensor<8xf32> -> tensor<8x2xf32>
  %r = tt.reshape %pairs : tensor<8x2xf32> -> tensor<16xf32>
  tt.return %r : tensor<16xf32>
}
