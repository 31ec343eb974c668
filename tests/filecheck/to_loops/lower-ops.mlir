// RUN: xdsl-opt %s -p hfusion-lower-ops{ops=flip} | filecheck %s --check-prefix=FLIP
// RUN: hfusion-opt %s -p 'hfusion-lower-ops{ops="hfusion.interleave",gather}' | filecheck %s --check-prefix=OTHERS
// RUN: hfusion-opt %s -p 'hfusion-lower-ops{gather=select}' | filecheck %s --check-prefix=SELECT
// RUN: hfusion-opt %s -p hfusion-lower-ops{ops=gather},hfusion-lower-tensors | filecheck %s --check-prefix=REST
// RUN: not hfusion-opt %s -p hfusion-lower-ops{ops=flop} 2>&1 | filecheck %s --check-prefix=UNKNOWN
// RUN: not hfusion-opt %s -p 'hfusion-lower-ops{ops=flip gather=select}' 2>&1 | filecheck %s --check-prefix=UNUSED

func.func @main(%a: tensor<2x8xf32>, %index: tensor<2x4xi32>, %init: tensor<2x4xf32>) -> (tensor<2x16xf32>, tensor<2x4xf32>) {
  %flipped = hfusion.flip %a : tensor<2x8xf32> flip_axis = 1 -> tensor<2x8xf32>
  %both = hfusion.interleave %a, %flipped : tensor<2x8xf32>, tensor<2x8xf32> -> tensor<2x16xf32>
  %picked = hfusion.gather ins(%a, %index : tensor<2x8xf32>, tensor<2x4xi32>) outs(%init : tensor<2x4xf32>) axis = 1 -> tensor<2x4xf32>
  return %both, %picked : tensor<2x16xf32>, tensor<2x4xf32>
}

// FLIP:      %[[A:.*]] = upstream.to_memref %a read_only
// FLIP-NEXT: %buffer = memref.alloc() : memref<2x8xf32>
// FLIP:      %[[LAST:.*]] = arith.constant 7
// FLIP-NEXT: scf.for %i
// FLIP-NEXT:   scf.for %j
// FLIP-NEXT:     %[[FROM:.*]] = arith.subi %[[LAST]], %j
// FLIP-NEXT:     %[[X:.*]] = memref.load %[[A]][%i, %[[FROM]]]
// FLIP-NEXT:     memref.store %[[X]], %buffer[%i, %j]
// FLIP-NEXT:   }
// FLIP-NEXT: }
// FLIP-NEXT: %flipped = upstream.to_tensor %buffer restrict writable
// FLIP-NEXT: %both = hfusion.interleave %a, %flipped
// FLIP-NEXT: %picked = hfusion.gather

// OTHERS:      %flipped = hfusion.flip
// OTHERS:      scf.for %j
// OTHERS-NOT:    scf.if
// OTHERS:        memref.store
// OTHERS-NEXT:   memref.store
// OTHERS:      %both = bufferization.to_tensor
// OTHERS:        %[[SAFE:.*]] = arith.minui
// OTHERS-NEXT:   memref.load %a{{.*}}, %[[SAFE]]]
// OTHERS:      %picked = bufferization.to_tensor

// SELECT-NOT:  hfusion.
// SELECT:      memref.load %init
// SELECT:      scf.for %[[I:.*]] =
// SELECT-NEXT:   scf.for %[[J:.*]] =
// SELECT-NEXT:     scf.for %k
// SELECT-NEXT:       memref.load %index{{.*}}[%[[I]], %[[J]]]
// SELECT-NEXT:       %[[WANTED:.*]] = arith.index_cast
// SELECT-NEXT:       %[[HIT:.*]] = arith.cmpi eq, %k, %[[WANTED]]
// SELECT-NEXT:       %[[NEW:.*]] = memref.load %a{{.*}}[%[[I]], %k]
// SELECT-NEXT:       %[[OLD:.*]] = memref.load %[[OUT:.*]][%[[I]], %[[J]]]
// SELECT-NEXT:       %[[KEPT:.*]] = arith.select %[[HIT]], %[[NEW]], %[[OLD]]
// SELECT-NEXT:       memref.store %[[KEPT]], %[[OUT]][%[[I]], %[[J]]]
// SELECT:      %picked = bufferization.to_tensor %[[OUT]]

// The flip and the interleave that were left are fused, and nothing is copied.
// REST-NOT:  memref.alloc
// REST:      arith.minui
// REST:      memref.store %{{.*}}, %result_1[
// REST:      memref.store %{{.*}}, %result[
// REST-NEXT: memref.store %{{.*}}, %result[
// REST-NOT:  memref.store

// UNKNOWN: no op named 'flop' has an element rule; did you mean 'flip'?
// UNUSED:  gather=select needs `gather` among the ops
