// RUN: xdsl-opt %s -p hfusion-to-loops | filecheck %s
// RUN: hfusion run %s | filecheck %s --check-prefix=RUNS

// CHECK-NOT: pixel.shuffle
// CHECK:     memref.load %x
// RUNS:      matches level tensor bit for bit
func.func @main(%x: tensor<4x2x64xf32>) -> tensor<1x4x128xf32> {
  %r = pixel.shuffle %x : tensor<4x2x64xf32> -> tensor<1x4x128xf32>
  return %r : tensor<1x4x128xf32>
}
