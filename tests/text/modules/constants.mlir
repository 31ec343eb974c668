// Constants whose bits are easy to lose.

func.func @scalars() {
  %0 = arith.constant 0x7FA00001 : f32
  %1 = arith.constant 0xFFC12345 : f32
  %2 = arith.constant 0xFD01 : f16
  %3 = arith.constant 0xFF81 : bf16
  %4 = arith.constant 0x7FF0000000000001 : f64
  %5 = arith.constant 0xFD : f8E5M2
  %6 = arith.constant 0xFF : f8E4M3FN
  %7 = arith.constant 0xFF800000 : f32
  %8 = arith.constant -0.0 : f16
  %9 = arith.constant 0x00000001 : f32
  %10 = arith.constant 16777218.0 : f32
  %11 = arith.constant 3.40282347E+38 : f32
  %12 = arith.constant 0.1 : f64
  %13 = arith.constant -9223372036854775808 : i64
  %14 = arith.constant 255 : i8
  %15 = arith.constant true
  return
}

// -----

func.func @dense() {
  %0 = arith.constant dense<0xFF800000> : tensor<2xf32>
  %1 = arith.constant dense<[0.0, -0.0]> : tensor<2xf32>
  %2 = arith.constant dense<[[0x7D01, 1.5], [-0.0, 0xFC00]]> : tensor<2x2xf16>
  %3 = arith.constant dense<[16777218.0, 0.1]> : tensor<2xf32>
  %4 = arith.constant dense<"0x05"> : tensor<8xi1>
  %5 = arith.constant dense<"0x0123456789ABCDEF0123456789ABCD01"> : tensor<11x11xi1>
  %6 = arith.constant dense<"0xFF"> : tensor<20xi1>
  %7 = arith.constant dense<[255, -128]> : tensor<2xi8>
  %8 = arith.constant dense<> : tensor<0x4xi32>
  %9 = arith.constant dense<7> : tensor<index>
  %10 = arith.constant dense<"0x81FF"> : vector<4xbf16>
  %11 = arith.constant dense<[1.0, 448.0, 0x7F]> : tensor<3xf8E4M3FN>
  %12 = arith.constant dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>
  return
}
