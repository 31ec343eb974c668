// RUN: hfusion-opt %s -p hfusion-expand-ops | filecheck %s

// CHECK-LABEL: @parallel
// CHECK:       %[[SUM:.*]] = scf.for %[[I:.*]] = %a to %b step %c iter_args(%[[SO_FAR:.*]] = %zero)
// CHECK-NEXT:    %v = memref.load %x[%[[I]]]
// CHECK-NEXT:    %s = arith.addf %[[SO_FAR]], %v
// CHECK-NEXT:    scf.yield %s
// CHECK:       return %[[SUM]]
func.func @parallel(%x: memref<8xf32>, %zero: f32, %a: index, %b: index, %c: index) -> f32 {
  %r = scf.parallel (%i) = (%a) to (%b) step (%c) init (%zero) -> f32 {
    %v = memref.load %x[%i] : memref<8xf32>
    gpu.barrier
    scf.reduce(%v : f32) {
    ^bb0(%p: f32, %q: f32):
      %s = arith.addf %p, %q : f32
      scf.reduce.return %s : f32
    }
  }
  return %r : f32
}

// A shared output is read as it was at the start, and written as the loop carries it.
// CHECK-LABEL: @forall
// CHECK:       scf.for %[[I:.*]] = {{.*}} iter_args(%[[OUT:.*]] = %x)
// CHECK-NEXT:    %part = tensor.extract_slice %x[0]
// CHECK-NEXT:    tensor.insert_slice %part into %[[OUT]][%[[I]]]
func.func @forall(%x: tensor<8xf32>) -> tensor<8xf32> {
  %r = scf.forall (%i) = (2) to (8) step (2) shared_outs(%out = %x) -> (tensor<8xf32>) {
    %part = tensor.extract_slice %out[0] [2] [1] : tensor<8xf32> to tensor<2xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @transpose
// CHECK-NEXT:  memref.reinterpret_cast %x to offset: [0], sizes: [4, 2], strides: [1, 4]
func.func @transpose(%x: memref<2x4xf32>) {
  %r = memref.transpose %x (i, j) -> (j, i) : memref<2x4xf32> to memref<4x2xf32, strided<[1, 4]>>
  return
}

// CHECK-LABEL: @switch
// CHECK-NEXT:  %[[TWO:.*]] = arith.constant 2
// CHECK-NEXT:  %[[IS_2:.*]] = arith.cmpi eq, %n, %[[TWO]]
// CHECK-NEXT:  %[[FIVE:.*]] = arith.constant 5
// CHECK-NEXT:  %[[IS_5:.*]] = arith.cmpi eq, %n, %[[FIVE]]
// CHECK:       scf.if %[[IS_2]]
// CHECK-NEXT:    scf.yield %a
// CHECK:         scf.if %[[IS_5]]
// CHECK-NEXT:      scf.yield %b
// CHECK-NEXT:    } else {
// CHECK-NEXT:      scf.yield %c
func.func @switch(%n: index, %a: f32, %b: f32, %c: f32) -> f32 {
  %r = scf.index_switch %n -> f32
  case 2 { scf.yield %a : f32 }
  case 5 { scf.yield %b : f32 }
  default { scf.yield %c : f32 }
  return %r : f32
}

// CHECK-LABEL: @affine_if
// CHECK:       %[[MARGIN:.*]] = affine.apply
// CHECK-NEXT:  %[[ZERO:.*]] = arith.constant 0
// CHECK-NEXT:  %[[HOLDS:.*]] = arith.cmpi sge, %[[MARGIN]], %[[ZERO]]
// CHECK-NEXT:  scf.if %[[HOLDS]]
// CHECK-NEXT:    memref.store
func.func @affine_if(%x: memref<8xf32>, %v: f32, %i: index) {
  affine.if affine_set<(d) : (7 - d >= 0)>(%i) {
    memref.store %v, %x[%i] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @scope
// CHECK-NEXT:  %sum = arith.addf %v, %v
// CHECK-NEXT:  return %sum
func.func @scope(%v: f32) -> f32 {
  %r = scf.execute_region -> f32 {
    %sum = arith.addf %v, %v : f32
    scf.yield %sum : f32
  }
  return %r : f32
}

// CHECK-LABEL: @layout
// CHECK-DAG:   %[[RANK:.*]] = arith.constant 2 : index
// CHECK-DAG:   %[[STRIDE:.*]] = arith.constant 16 : index
// CHECK:       return %[[RANK]], %[[STRIDE]]
func.func @layout(%x: memref<3x4xf32, strided<[16, 1]>>) -> (index, index) {
  %rank = memref.rank %x : memref<3x4xf32, strided<[16, 1]>>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %x
    : memref<3x4xf32, strided<[16, 1]>> -> memref<f32>, index, index, index, index, index
  return %rank, %strides#0 : index, index
}

// CHECK-LABEL: @views_of_bytes
// CHECK-DAG:   memref.alloc() : memref<8xf32>
// CHECK-DAG:   memref.alloc() : memref<16xi16>
// CHECK-NOT:   xi8>
// CHECK:       return
func.func @views_of_bytes() {
  %start = arith.constant 0 : index
  %middle = arith.constant 32 : index
  %pool = memref.alloc() : memref<64xi8>
  %floats = memref.view %pool[%start][] : memref<64xi8> to memref<8xf32>
  %shorts = memref.view %pool[%middle][] : memref<64xi8> to memref<16xi16>
  return
}

// The output's map is no permutation of the loops, so no formula gives its elements.
// CHECK-LABEL: @generic
// CHECK:       %[[OUT:.*]] = bufferization.to_memref %init
// CHECK:       scf.for
// CHECK:         %[[V:.*]] = tensor.extract %x
// CHECK:         memref.store %[[V]], %[[OUT]]
// CHECK:       bufferization.to_tensor %[[OUT]]
func.func @generic(%x: tensor<4xf32>, %init: tensor<8xf32>) -> tensor<8xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%init : tensor<8xf32>) {
  ^bb0(%v: f32, %old: f32):
    linalg.yield %v : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @newer_math
// CHECK-NEXT:  %[[NAN:.*]] = arith.cmpf une, %v, %v
// CHECK-NEXT:  return %[[NAN]]
func.func @newer_math(%v: f32) -> i1 {
  %r = math.isnan %v : f32
  return %r : i1
}

// CHECK-LABEL: @prints
// CHECK-NEXT:  %[[STORED:.*]] = bufferization.to_memref %x
// CHECK-NEXT:  printf.print_format "{} {}", %n : i32, %[[STORED]] : memref<4xf32>
func.func @prints(%x: tensor<4xf32>, %n: i32) {
  printf.print_format "{} {}", %n : i32, %x : tensor<4xf32>
  return
}

// CHECK-LABEL: @strided
// CHECK:       %[[OFFSETS:.*]], %[[MASK:.*]] = linalg.generic
// CHECK:         linalg.index 0
// CHECK:         arith.cmpi slt
// CHECK:       hfusion.indirect_store ins(%x : tensor<8xf32>, %[[OFFSETS]] : tensor<8xi64>, %[[MASK]] : tensor<8xi1>) outs(%m
func.func @strided(%x: tensor<8xf32>, %m: memref<?xf32>, %at: index, %step: index, %n: index) {
  hfusion.stride_store ins(%x : tensor<8xf32>) outs(%m : memref<?xf32>) offset(%at : index)
      strides([%step : index]) numels([%n : index])
  return
}

// CHECK:       memref.global "private" constant @{{.*}} : memref<2xi32> = dense<[5, 6]>
// CHECK-LABEL: @constant_buffer
// CHECK:       memref.get_global
func.func @constant_buffer(%out: memref<2xi32>) {
  %c = arith.constant dense<[5, 6]> : memref<2xi32>
  memref.copy %c, %out : memref<2xi32> to memref<2xi32>
  return
}
