// Upstream ops as MLIR 19 spells them. Each module must read, and print as the same module.

func.func @scalars(%a: f32, %b: f32, %i: i32, %j: i32, %c: i1, %n: index) {
  %0 = arith.addf %a, %b fastmath<nnan,ninf> {note = "kept"} : f32
  %1 = arith.addi %i, %j overflow<nsw> {note} : i32
  %2 = arith.remf %a, %b : f32
  %3 = arith.index_castui %i {note} : i32 to index
  %4 = arith.cmpi ult, %i, %j {note} : i32
  %5 = arith.cmpf une, %a, %b fastmath<fast> {note} : f32
  %6 = arith.select %c, %a, %b {note} : f32
  %7 = arith.negf %a {note} : f32
  %8:2 = arith.mulsi_extended %i, %j : i32
  %9:2 = arith.addui_extended %i, %j : i32, i1
  %10 = arith.extf %a {note} : f32 to f64
  %11 = math.fma %a, %a, %b {note} : f32
  %12 = math.exp %a fastmath<afn> : f32
  %13 = math.fpowi %a, %i : f32, i32
  %14 = math.ctlz %i : i32
  %15 = arith.constant {note} 3 : index
  %16 = arith.shli %i, %j overflow<nuw> : i32
  %17 = arith.ceildivsi %i, %j {note} : i32
  %18 = arith.maxnumf %a, %b : f32
  %19 = arith.index_cast %n : index to i64
  return
}

// -----

func.func @rounding(%a: f32, %h: f16) {
  %0 = arith.truncf %a to_nearest_even : f32 to f16
  %1 = arith.truncf %a fastmath<contract> {note} : f32 to bf16
  %2 = arith.extf %h fastmath<contract> : f16 to f32
  %3 = arith.truncf %a {round_mode = #hfusion.round_mode<rint>} : f32 to f16
  return
}

// -----

func.func @arith_on_shapes(%a: tensor<4xf32>, %i: tensor<4xi32>, %v: vector<8xi16>, %c: i1) {
  %0 = arith.cmpf olt, %a, %a : tensor<4xf32>
  %1 = arith.select %0, %a, %a : tensor<4xi1>, tensor<4xf32>
  %2 = arith.select %c, %a, %a : tensor<4xf32>
  %3 = arith.cmpi sge, %v, %v : vector<8xi16>
  %4 = arith.extui %v : vector<8xi16> to vector<8xi32>
  %5 = arith.sitofp %i : tensor<4xi32> to tensor<4xf16>
  %6 = arith.fptoui %a : tensor<4xf32> to tensor<4xi8>
  %7 = arith.trunci %i : tensor<4xi32> to tensor<4xi8>
  %8 = arith.bitcast %a : tensor<4xf32> to tensor<4xi32>
  %9 = arith.index_cast %i : tensor<4xi32> to tensor<4xindex>
  %10 = arith.truncf %a : tensor<4xf32> to tensor<4xbf16>
  %11 = math.absi %i : tensor<4xi32>
  return
}

// -----

func.func @tensors(%t: tensor<4x?xf32>, %s: tensor<f32>, %x: f32, %n: index, %shape: tensor<1xi64>) {
  %0 = tensor.empty(%n) {note} : tensor<?x4xf32>
  %1 = tensor.dim {note} %t, %n : tensor<4x?xf32>
  %2 = tensor.extract %t[%n, %n] {note} : tensor<4x?xf32>
  %3 = tensor.insert %x into %t[%n, %n] {note} : tensor<4x?xf32>
  %4 = tensor.expand_shape %s [] output_shape [1, 1] : tensor<f32> into tensor<1x1xf32>
  %5 = tensor.collapse_shape %4 [] {note} : tensor<1x1xf32> into tensor<f32>
  %6 = tensor.cast %t {note} : tensor<4x?xf32> to tensor<4x8xf32>
  %7 = tensor.reshape %t(%shape) {note} : (tensor<4x?xf32>, tensor<1xi64>) -> tensor<32xf32>
  %8 = tensor.extract_slice %t[1, %n] [1, %n] [1, 2] {note} : tensor<4x?xf32> to tensor<?xf32>
  %9 = tensor.from_elements %x, %x {note} : tensor<2xf32>
  %10 = tensor.splat %x : tensor<8xf32>
  %11 = tensor.splat %x[%n] : tensor<?xf32>
  %12 = tensor.concat dim(1) %t, %6 {note} : (tensor<4x?xf32>, tensor<4x8xf32>) -> tensor<4x?xf32>
  %13 = tensor.pad %6 nofold low[%n, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } {note} : tensor<4x8xf32> to tensor<6x9xf32>
  return
}

// -----

func.func @more_tensors(%t: tensor<4xf32>, %n: index) {
  %0 = tensor.bitcast %t : tensor<4xf32> to tensor<4xi32>
  %1 = tensor.generate %n {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  return
}

// -----

memref.global "private" constant @table : memref<2x2xi16> = dense<[[1, -2], [3, 4]]> {alignment = 32 : i64}
memref.global @scratch : memref<8xf32> = uninitialized

func.func @memrefs(%m: memref<8x?xf32>, %s: memref<8x4xf32>, %bytes: memref<64xi8>, %n: index, %x: f32) {
  %0 = memref.alloc(%n) {alignment = 64 : i64, note} : memref<?xf32, #hivm.address_space<ub>>
  %1 = memref.alloca() {note} : memref<f32>
  memref.copy %m, %s {note} : memref<8x?xf32> to memref<8x4xf32>
  %2 = memref.cast %s : memref<8x4xf32> to memref<?x?xf32, strided<[?, 1], offset: ?>>
  %3 = memref.memory_space_cast %s : memref<8x4xf32> to memref<8x4xf32, 1>
  %4 = memref.subview %s[2, 0] [1, 4] [1, 1] {note} : memref<8x4xf32> to memref<4xf32, strided<[1], offset: 8>>
  %5 = memref.reinterpret_cast %m to offset: [%n], sizes: [2, %n], strides: [%n, 1] {note} : memref<8x?xf32> to memref<2x?xf32, strided<[?, 1], offset: ?>>
  %6 = memref.view %bytes[%n][] : memref<64xi8> to memref<4xf32>
  %7 = memref.dim {note} %m, %n : memref<8x?xf32>
  %8 = memref.rank %m : memref<8x?xf32>
  %9 = memref.load %m[%n, %n] {note} : memref<8x?xf32>
  memref.store %x, %1[] {note} : memref<f32>
  %10 = memref.get_global @table : memref<2x2xi16>
  %11 = memref.expand_shape %m [[0], [1, 2]] output_shape [8, %n, 2] : memref<8x?xf32> into memref<8x?x2xf32>
  %12 = memref.collapse_shape %s [[0, 1]] : memref<8x4xf32> into memref<32xf32>
  memref.dealloc %0 {note} : memref<?xf32, #hivm.address_space<ub>>
  return
}

// -----

func.func @more_memrefs(%m: memref<8x4xf32>, %shape: memref<1xindex>, %n: index, %x: f32) {
  %0 = memref.extract_aligned_pointer_as_index %m : memref<8x4xf32> -> index
  %1 = memref.reshape %m(%shape) : (memref<8x4xf32>, memref<1xindex>) -> memref<32xf32>
  %2 = memref.atomic_rmw addf %x, %m[%n, %n] : (f32, memref<8x4xf32>) -> f32
  memref.assume_alignment %m, 32 : memref<8x4xf32>
  return
}

// -----

func.func @buffers(%t: tensor<4xf32>, %m: memref<4xf32, strided<[2], offset: ?>>, %n: index) {
  %0 = bufferization.to_tensor %m restrict {note} : memref<4xf32, strided<[2], offset: ?>>
  %1 = bufferization.to_memref %t read_only : memref<4xf32>
  bufferization.materialize_in_destination %t in restrict writable %m : (tensor<4xf32>, memref<4xf32, strided<[2], offset: ?>>) -> ()
  %2 = bufferization.materialize_in_destination %t in %0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %3 = bufferization.alloc_tensor(%n) {memory_space = #hivm.address_space<ub>} : tensor<?xf32>
  %4 = bufferization.clone %1 : memref<4xf32> to memref<4xf32>
  annotation.mark %t {effects = ["read"], hint} keys = ["bind_buffer"] values = [%1 : memref<4xf32>] : tensor<4xf32>
  return
}

// -----

func.func private @tanh(f32) -> f32

func.func @linalg(%a: tensor<4x4xf32>, %h: tensor<4x4xf16>, %r: tensor<4xf32>, %i: tensor<4xindex>, %c: tensor<4xi1>, %m: memref<4xf32>, %x: f32, %n: index) {
  %0 = linalg.fill {note} ins(%n : index) outs(%i : tensor<4xindex>) -> tensor<4xindex>
  linalg.fill ins(%x : f32) outs(%m : memref<4xf32>)
  %1 = linalg.broadcast ins(%r : tensor<4xf32>) outs(%a : tensor<4x4xf32>) dimensions = [1] {note}
  %2 = linalg.transpose ins(%a : tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) permutation = [1, 0] {note}
  %3 = linalg.reduce { arith.subf } ins(%a : tensor<4x4xf32>) outs(%r : tensor<4xf32>) dimensions = [0] {note}
  %4 = linalg.map { func.call {callee = @tanh} } ins(%r : tensor<4xf32>) outs(%r : tensor<4xf32>)
  %5 = linalg.map { arith.cmpf {predicate = 2 : i64} } ins(%r, %r : tensor<4xf32>, tensor<4xf32>) outs(%c : tensor<4xi1>)
  %6 = linalg.map outs(%i : tensor<4xindex>) () {
    %at = linalg.index 0 : index
    linalg.yield %at : index
  }
  %7 = linalg.add {note} ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %8 = linalg.div ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %9 = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%h : tensor<4x4xf16>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %10 = linalg.matmul {input_precison = "ieee"} ins(%h, %h : tensor<4x4xf16>, tensor<4x4xf16>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %11 = linalg.select ins(%c, %r, %r : tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) outs(%r : tensor<4xf32>) -> tensor<4xf32>
  %12:2 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"], note} outs(%r, %i : tensor<4xf32>, tensor<4xindex>) attrs = {other} {
  ^bb0(%p: f32, %q: index):
    %at = linalg.index 0 : index
    linalg.yield %p, %at : f32, index
  } -> (tensor<4xf32>, tensor<4xindex>)
  return
}

// -----

func.func private @declared(memref<?xf32> {hacc.arg_type = #hacc.arg_type<workspace>}, i32) -> (i32 {test.note})

func.func @control(%m: memref<?xf32>, %n: index, %i: i32, %c: i1) -> (i32 {test.note}) attributes {no_inline} {
  %0 = scf.for %k = %i to %i step %i iter_args(%s = %i) -> i32 : i32 {
    %r = func.call @declared(%m, %s) {no_inline} : (memref<?xf32>, i32) -> i32
    scf.yield %r : i32
  } {note}
  scf.for %k = %n to %n step %n {
  } {note}
  scf.if %c {
  } {note}
  %1 = scf.if %c -> (i32) {
    scf.yield %0 : i32
  } else {
    scf.yield {note} %i : i32
  }
  %2 = scf.while (%s = %i) : (i32) -> i32 {
    scf.condition(%c) %s : i32
  } do {
  ^bb0(%s: i32):
    scf.yield %s : i32
  } attributes {note}
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  %3 = scf.index_switch %n -> i32
  case 2 {
    scf.yield %i : i32
  }
  default {
    scf.yield %2 : i32
  }
  %4 = scf.execute_region -> i32 {
    scf.yield %3 : i32
  }
  cf.assert %c, "must hold"
  cf.cond_br %c, ^done(%4 : i32), ^other
^other:
  cf.br ^done(%1 : i32)
^done(%result: i32):
  return %result : i32
}

// -----

func.func @parallel(%m: memref<?x?xf32>, %n: index, %x: f32) {
  scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {
    memref.store %x, %m[%i, %j] : memref<?x?xf32>
    scf.reduce
  }
  return
}

// -----

func.func @affine(%m: memref<64x64xf32>, %n: index, %x: f32) {
  %0 = affine.apply affine_map<(d0)[s0] -> (d0 * 2 + s0 floordiv 4 - 1)>(%n)[%n]
  %1 = affine.min affine_map<(d0)[s0] -> (64, -d0 + s0)>(%n)[%n]
  %2 = affine.max affine_map<()[s0] -> (0, s0 mod 8)>()[%n]
  affine.for %i = 0 to 64 step 2 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to %n {
      %v = affine.load %m[%i + 1, %j floordiv 2] : memref<64x64xf32>
      affine.store %v, %m[%j, symbol(%n) - %i] : memref<64x64xf32>
    }
  } {note}
  %3 = affine.for %i = max affine_map<()[s0] -> (0, s0)>()[%n] to min affine_map<()[s0] -> (64, s0)>()[%n] iter_args(%s = %x) -> (f32) {
    affine.yield %s : f32
  }
  return
}

// -----

func.func @semi_affine(%n: index) {
  %0 = affine.apply affine_map<()[s0, s1] -> (s0 * s1 + s0 floordiv s1)>()[%n, %n]
  %1 = affine.apply affine_map<(d0)[s0] -> (d0 * s0 - d0 mod s0)>(%n)[%n]
  return
}

// -----

func.func @affine_if(%m: memref<64xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to 64 {
    affine.if affine_set<(d0)[s0] : (d0 - 4 >= 0, s0 - d0 == 0)>(%i)[%n] {
      affine.store %x, %m[%i] : memref<64xf32>
    } else {
      affine.store %x, %m[0] : memref<64xf32>
    }
  }
  return
}

// -----

func.func @vectors(%m: memref<?xf32>, %n: index, %x: f32) {
  %0 = vector.create_mask %n : vector<64xi1>
  %1 = vector.transfer_read %m[%n], %x, %0 {in_bounds = [true]} : memref<?xf32>, vector<64xf32>
  %2 = vector.broadcast %x : f32 to vector<64xf32>
  %3 = vector.shape_cast %2 : vector<64xf32> to vector<1x64xf32>
  %4 = vector.constant_mask [8] : vector<64xi1>
  vector.transfer_write %1, %m[%n] : vector<64xf32>, memref<?xf32>
  %5 = builtin.unrealized_conversion_cast %3 : vector<1x64xf32> to vector<64xf32> {note}
  %6 = ub.poison : f32
  return
}

// -----

module @named attributes {
  dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"UB_SIZE", 2031616 : i32>>>,
  dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<index, 32 : i32>>,
  test.marker = #hfusion.multi_buffer,
  test.padding = #hfusion.padding_option<nan>,
  "test.odd name" = ["caf\C3\A9", "\FF\00", @a::@b, 255 : ui8, array<i1: true>, {x = unit}, (i1) -> f8E4M3FN]
} {
  tt.func public @kernel(%p: !tt.ptr<f16> {tt.divisibility = 16 : i32}) attributes {noinline = false} {
    tt.return
  }
}

// -----

func.func @forall(%t: tensor<8x4xf32>, %m: memref<8x4xf32>, %n: index, %x: f32) -> tensor<8x4xf32> {
  %r = scf.forall (%i) in (8) shared_outs(%o = %t) -> (tensor<8x4xf32>) {
    %row = tensor.extract_slice %t[%i, 0] [1, 4] [1, 1] : tensor<8x4xf32> to tensor<4xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %row into %o[%i, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<8x4xf32>
    }
  } {mapping = [#gpu.block<x>]}
  scf.forall (%i, %j) = (0, %n) to (%n, 4) step (2, 1) {
    memref.store %x, %m[%i, %j] : memref<8x4xf32>
  } {note}
  return %r : tensor<8x4xf32>
}

func.func @hints(%c: i1, %x: f32, %m: memref<2x?xf32>) -> f32 {
  gpu.barrier
  "llvm.intr.assume"(%c) : (i1) -> ()
  %t = memref.transpose %m (i, j) -> (j, i) : memref<2x?xf32> to memref<?x2xf32, strided<[1, ?]>>
  %r = scf.if %c -> f32 {
    scf.yield %x : f32
  } else {
    scf.yield %x : f32
  } {note}
  return %r : f32
}

// -----

#scale = {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
func.func @vendor_forms(%c: tensor<4xi1>, %x: f32, %t: tensor<4xf32>, %b: i1, %m: memref<4xf32>) {
  %0 = linalg.select ins(%c, %x, %t : tensor<4xi1>, f32, tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.generic #scale outs(%t : tensor<4xf32>) {
  ^bb0(%y: f32):
    linalg.yield %x : f32
  } -> tensor<4xf32>
  %2 = arith.select %b, %m, %m : memref<4xf32>
  hivm.hir.set_flag [#hivm.pipe<PIPE_MTE2>, #hivm.pipe<PIPE_V>, #hivm.event<EVENT_ID0>]
  hivm.hir.vbrc ins(%x : f32) outs(%m : memref<4xf32>) temp_buffer(%m : memref<4xf32>)
  return
}

func.func @scaled(%a: memref<4x8xf8E5M2>, %b: memref<8x16xf8E5M2>, %s: memref<1xui8>, %c: memref<4x16xf32>) {
  %0 = hfusion.matmul_mx ins(%a, %b, %s, %s : memref<4x8xf8E5M2>, memref<8x16xf8E5M2>, memref<1xui8>, memref<1xui8>) outs(%c : memref<4x16xf32>) -> memref<4x16xf32>
  return
}

func.func @bytes(%x: i16, %mask: vector<256xi1>) {
  %0 = ave.hir.broadcast %x, %mask : i16, vector<256xi1> -> vector<256xi8>
  return
}
