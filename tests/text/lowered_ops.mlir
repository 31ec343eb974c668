// Programs for the ops that docs/ops.md lists as lowered, where it has no example that runs.

func.func private @twice(%a: i32) -> i32 {
  %r = arith.addi %a, %a : i32
  return %r : i32
}
memref.global "private" constant @table : memref<2xi32> = dense<[3, 4]>
func.func @control(%x: memref<8xi32>, %flag: i1) -> (i32, i32, i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0 : i32
  %table = memref.get_global @table : memref<2xi32>
  %four = memref.load %table[%c1] : memref<2xi32>
  %held = memref.atomic_rmw addi %four, %x[%c1] : (i32, memref<8xi32>) -> i32
  %sum = scf.parallel (%i) = (%c0) to (%c8) step (%c1) init (%zero) -> i32 {
    %v = memref.load %x[%i] : memref<8xi32>
    scf.reduce(%v : i32) {
    ^bb0(%a: i32, %b: i32):
      %s = arith.addi %a, %b : i32
      scf.reduce.return %s : i32
    }
  }
  gpu.barrier
  %true = arith.constant true
  "llvm.intr.assume"(%true) : (i1) -> ()
  %looped = scf.while (%n = %four) : (i32) -> i32 {
    %limit = arith.constant 50 : i32
    %more = arith.cmpi slt, %n, %limit : i32
    scf.condition(%more) %n : i32
  } do {
  ^bb0(%n: i32):
    %next = func.call @twice(%n) : (i32) -> i32
    scf.yield %next : i32
  }
  %chosen = scf.if %flag -> (i32) {
    scf.yield %sum : i32
  } else {
    scf.yield %four : i32
  }
  %switched = scf.for %i = %c0 to %c8 step %c1 iter_args(%total = %zero) -> (i32) {
    %term = scf.index_switch %i -> i32
    case 2 { scf.yield %sum : i32 }
    default { scf.yield %four : i32 }
    %next = arith.addi %total, %term : i32
    scf.yield %next : i32
  }
  %scoped = scf.execute_region -> i32 {
    %inner = memref.alloca_scope -> (i32) {
      %cell = memref.alloca() : memref<i32>
      memref.store %sum, %cell[] : memref<i32>
      %v = memref.load %cell[] : memref<i32>
      memref.alloca_scope.return %v : i32
    }
    scf.yield %inner : i32
  }
  return %sum, %looped, %chosen, %switched, %scoped : i32, i32, i32, i32, i32
}

// -----

func.func @affine(%x: memref<16xi32>, %y: memref<16xi32>) {
  affine.for %i = 0 to 16 {
    affine.if affine_set<(i) : (i - 2 >= 0, 12 - i >= 0)>(%i) {
      %a = affine.apply affine_map<(i) -> (2 * i - 8)>(%i)
      %b = affine.max affine_map<(i) -> (i, 0)>(%a)
      %c = affine.min affine_map<(i) -> (i, 15)>(%b)
      %v = memref.load %x[%c] : memref<16xi32>
      affine.store %v, %y[%i] : memref<16xi32>
    } else {
      %v = affine.load %x[15 - %i] : memref<16xi32>
      affine.store %v, %y[%i] : memref<16xi32>
    }
  }
  return
}

// -----

!gm = memref<32xf32, #hivm.address_space<gm>>
func.func @views(%x: memref<4x8xf32>, %y: memref<8x4xf32>, %z: memref<32xf32>) -> (index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  memref.assume_alignment %x, 32 : memref<4x8xf32>
  %pool = memref.alloc() : memref<256xi8>
  %tile = memref.view %pool[%c128][] : memref<256xi8> to memref<8x4xf32>
  %turned = memref.transpose %x (i, j) -> (j, i) : memref<4x8xf32> to memref<8x4xf32, strided<[1, 8]>>
  memref.copy %turned, %tile : memref<8x4xf32, strided<[1, 8]>> to memref<8x4xf32>
  %flat = memref.collapse_shape %tile [[0, 1]] : memref<8x4xf32> into memref<32xf32>
  %far = memref.memory_space_cast %z : memref<32xf32> to !gm
  memref.copy %flat, %far : memref<32xf32> to !gm
  memref.dealloc %pool : memref<256xi8>
  %row = memref.subview %x[2, 0] [1, 8] [1, 1] : memref<4x8xf32> to memref<8xf32, strided<[1], offset: 16>>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %row : memref<8xf32, strided<[1], offset: 16>> -> memref<f32>, index, index, index
  %all = memref.reinterpret_cast %base to offset: [0], sizes: [32], strides: [1] : memref<f32> to memref<32xf32>
  %rows = memref.expand_shape %all [[0, 1]] output_shape [8, 4] : memref<32xf32> into memref<8x4xf32>
  memref.copy %rows, %y : memref<8x4xf32> to memref<8x4xf32>
  %any = memref.cast %y : memref<8x4xf32> to memref<?x4xf32>
  %dim = memref.dim %any, %c0 : memref<?x4xf32>
  %rank = "memref.rank"(%any) : (memref<?x4xf32>) -> index
  return %offset, %stride, %dim, %rank : index, index, index, index
}

// -----

func.func @tensors(%x: tensor<4x8xf32>, %v: f32) -> (tensor<8x4xf32>, tensor<2x32xf32>, tensor<12xf32>, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<4x8xf32> into tensor<32xf32>
  %one = tensor.extract %flat[%c1] : tensor<32xf32>
  %put = tensor.insert %one into %flat[%c0] : tensor<32xf32>
  %rows = tensor.expand_shape %put [[0, 1]] output_shape [4, 8] : tensor<32xf32> into tensor<4x8xf32>
  %e = tensor.empty() : tensor<8x4xf32>
  %turned = linalg.transpose ins(%rows : tensor<4x8xf32>) outs(%e : tensor<8x4xf32>) permutation = [1, 0]
  %shape = arith.constant dense<32> : tensor<1xindex>
  %line = tensor.reshape %turned(%shape) : (tensor<8x4xf32>, tensor<1xindex>) -> tensor<32xf32>
  %f = tensor.empty() : tensor<2x32xf32>
  %wide = linalg.broadcast ins(%line : tensor<32xf32>) outs(%f : tensor<2x32xf32>) dimensions = [0]
  %pair = tensor.from_elements %v, %one : tensor<2xf32>
  %same = tensor.splat %v : tensor<4xf32>
  %part = tensor.extract_slice %flat[3] [2] [2] : tensor<32xf32> to tensor<2xf32>
  %mixed = tensor.insert_slice %part into %same[1] [2] [1] : tensor<2xf32> into tensor<4xf32>
  %joined = tensor.concat dim(0) %pair, %mixed : (tensor<2xf32>, tensor<4xf32>) -> tensor<6xf32>
  %padded = tensor.pad %joined low[2] high[4] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } : tensor<6xf32> to tensor<12xf32>
  %any = tensor.cast %padded : tensor<12xf32> to tensor<?xf32>
  %dim = tensor.dim %any, %c0 : tensor<?xf32>
  return %turned, %wide, %padded, %dim : tensor<8x4xf32>, tensor<2x32xf32>, tensor<12xf32>, index
}

// -----

!t = tensor<16xf32>
func.func @structured(%x: !t, %mask: tensor<16xi1>, %v: f32) -> (!t, !t, !t) {
  %e = tensor.empty() : !t
  %filled = linalg.fill ins(%v : f32) outs(%e : !t) -> !t
  %copied = linalg.copy ins(%x : !t) outs(%e : !t) -> !t
  %chosen = linalg.select ins(%mask, %v, %copied : tensor<16xi1>, f32, !t) outs(%e : !t) -> !t
  %ramp = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%e : !t) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %n = arith.index_castui %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  } -> !t
  %halves = scf.forall (%i) = (0) to (16) step (8) shared_outs(%out = %filled) -> (!t) {
    %part = tensor.extract_slice %x[%i] [4] [1] : !t to tensor<4xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%i] [4] [2] : tensor<4xf32> into !t
    }
  }
  return %chosen, %ramp, %halves : !t, !t, !t
}

// -----

!ub = memref<8x8xf32, #hivm.address_space<ub>>
!half = memref<4x8xf32, strided<[8, 1], offset: 32>, #hivm.address_space<ub>>
tt.func public @buffers(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %whole = buffer.alloc : !ub
  %half = buffer.subview %whole[4, 0] [4, 8] [1, 1] : !ub to !half
  %held = buffer.to_buffer %x : tensor<4x8xf32> to memref<4x8xf32, #hivm.address_space<ub>>
  buffer.copy %held, %half : memref<4x8xf32, #hivm.address_space<ub>> to !half
  %r = buffer.to_tensor %half : !half to tensor<4x8xf32>
  tt.return %r : tensor<4x8xf32>
}

// -----

func.func @staged(%x: tensor<8xf32>, %y: memref<8xf32>) {
  %m = bufferization.to_memref %x : memref<8xf32>
  memref.copy %m, %y : memref<8xf32> to memref<8xf32>
  return
}

// -----

!f = tensor<8xf32>
!i = tensor<8xi32>
tt.func public @ttir(%x: !f, %n: !i) -> (tensor<16xf32>, !i, f32) {
  %range = tt.make_range {end = 9 : i32, start = 1 : i32} : !i
  %row = tt.expand_dims %x {axis = 0 : i32} : !f -> tensor<1x8xf32>
  %rows = tt.broadcast %row : tensor<1x8xf32> -> tensor<2x8xf32>
  %pairs = tt.trans %rows {order = array<i32: 1, 0>} : tensor<2x8xf32> -> tensor<8x2xf32>
  %a, %b = tt.split %pairs : tensor<8x2xf32> -> !f
  %flipped = tt.flip %a, 0 : !f -> !f
  %both = tt.cat %flipped, %b : !f -> tensor<16xf32>
  %picked = tt.gather %both[%range] {axis = 0 : i32} : (tensor<16xf32>, !i) -> !f
  %root = tt.precise_sqrt %picked : !f
  %ratio = tt.precise_divf %root, %x : !f
  %held = tt.clampf %ratio, %flipped, %x, propagateNan = none : !f
  %tanh = tt.extern_elementwise %x {libname = "", libpath = "", pure = true, symbol = "__hmf_tanhf"} : (!f) -> !f
  %joined = tt.join %held, %tanh : !f -> tensor<8x2xf32>
  %flat = tt.reshape %joined : tensor<8x2xf32> -> tensor<16xf32>
  %bits = tt.bitcast %x : !f -> !i
  %high = tt.mulhiui %bits, %n : !i
  %rest = tt.mod %high, %range : !i !i -> !i
  %mapped = "tt.map_elementwise"(%rest) <{pack = 1 : i32}> ({
  ^bb0(%e: i32):
    %twice = arith.addi %e, %e : i32
    tt.map_elementwise.return %twice : i32
  }) : (!i) -> !i
  %half = tt.fp_to_fp %x, rounding = rtz : !f -> tensor<8xf16>
  %wide = tt.fp_to_fp %half : tensor<8xf16> -> !f
  %top = "tt.reduce"(%wide) <{axis = 0 : i32}> ({
  ^bb0(%p: f32, %q: f32):
    %m = tt.call @larger(%p, %q) : (f32, f32) -> f32
    tt.reduce.return %m : f32
  }) : (!f) -> f32
  %running = "tt.scan"(%wide) <{axis = 0 : i32, reverse = true}> ({
  ^bb0(%p: f32, %q: f32):
    tt.scan.return %p : f32
  }) : (!f) -> !f
  %one = tt.splat %top : f32 -> tensor<1xf32>
  %only = tt.unsplat %one : tensor<1xf32>
  tt.annotation %x {hivm.multi_buffer = 2 : i32} : !f
  tt.return %flat, %mapped, %only : tensor<16xf32>, !i, f32
}
tt.func private @larger(%a: f32, %b: f32) -> f32 {
  %m = arith.maxnumf %a, %b : f32
  tt.return %m : f32
}

// -----

!f = tensor<8xf32>
tt.func public @pointers(%x: !tt.ptr<f32>, %y: !tt.ptr<f32>) {
  %id = tt.get_program_id x : i32
  %count = tt.get_num_programs x : i32
  %ok = arith.cmpi slt, %id, %count : i32
  tt.assert %ok, "in the grid" : i1
  tt.print " id: " {hex = false, isSigned = array<i32: 1>} : %id : i32
  %size = arith.constant 6 : i32
  %long = arith.constant 6 : i64
  %stride = arith.constant 1 : i64
  %six = arith.constant 6 : index
  %range = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %block = tt.make_tensor_ptr %x, [%long], [%stride], [%id] {order = array<i32: 0>} : <!f>
  %moved = tt.advance %block, [%count] : <!f>
  %a = tt.load %moved {boundaryCheck = array<i32: 0>} : !tt.ptr<!f>
  %from = tt.make_tensor_descriptor %x, [%size], [%stride] : <f32>, <!f>
  %b = tt.descriptor_load %from[%id] : !tt.tensordesc<!f> -> !f
  %c = tt.indirect_load %x : <f32>, %range : tensor<8xi32> -> !f
  %d = tt.index_select_simd %x, %range, 0, [%six], [%six], [-1] : !tt.ptr<f32>, tensor<8xi32> -> !f
  %ab = arith.maxnumf %a, %b : !f
  %cd = arith.addf %c, %d : !f
  tt.indirect_store %y : <f32>, %range : tensor<8xi32>, %cd : !f
  %term = tt.load %x : !tt.ptr<f32>
  %before = tt.atomic_rmw fadd, acq_rel, gpu, %y, %term : (!tt.ptr<f32>, f32) -> f32
  %seen = tt.atomic_cas acq_rel, gpu, %x, %term, %before : (!tt.ptr<f32>, f32, f32) -> f32
  %into = tt.make_tensor_descriptor %y, [%size], [%stride] : <f32>, <!f>
  tt.descriptor_store %into[%count], %ab : !tt.tensordesc<!f>, !f
  tt.descriptor_reduce max, %into[%count], %cd : !tt.tensordesc<!f>, !f
  %address = tt.ptr_to_int %y : !tt.ptr<f32> -> i64
  %again = tt.int_to_ptr %address : i64 -> !tt.ptr<f32>
  %next = tt.addptr %again, %size : !tt.ptr<f32>, i32
  %first = tt.load %x : !tt.ptr<f32>
  tt.store %next, %first : !tt.ptr<f32>
  tt.return
}

// -----

!f = tensor<2x2xf32>
tt.func public @windows(%x: !tt.ptr<f32>, %y: !tt.ptr<f32>) {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %2 = arith.constant 2 : i32
  %i = tt.make_range {end = 2 : i32, start = 0 : i32} : tensor<2xi32>
  %j = tt.splat %1 : i32 -> tensor<2x2xi32>
  %a = tt.embedding_gather %x : <f32>, %i : tensor<2xi32>, %2 : i32, %2 : i32, [%0, %0 : i32, i32], [%2, %2 : i32, i32] -> !f
  %b = tt.gather_out_to_ub %x : <f32>, %j : tensor<2x2xi32>, %2 : i32, %0 : i32, [%2, %1 : i32, i32], [%2, %2 : i32, i32], [%0, %0 : i32, i32] -> !f
  tt.index_put %y : <f32>, %i : tensor<2xi32>, %a : !f, %0 : i32, [%2, %2 : i32, i32], [%0, %0 : i32, i32]
  ascend.index_put %y : <f32>, %i : tensor<2xi32>, %b : !f, %0 : i32, %2 : i32, [%1, %2 : i32, i32], [%0, %0 : i32, i32], [%2, %1 : i32, i32]
  ascend.scatter_ub_to_out %y : <f32>, %a : !f, , %j : tensor<2x2xi32>, %2 : i32, %0 : i32, [%2, %1 : i32, i32], [%1, %1 : i32, i32], [%0, %0 : i32, i32]
  tt.return
}

// -----

!f = tensor<2x2xf32>
!m = memref<8xf32>
func.func @windows(%x: !m, %y: !m, %i: tensor<2xi32>, %j: tensor<2x2xi32>, %init: !f, %pad: f32) {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %2 = arith.constant 2 : i32
  %a = hfusion.embedding_gather ins(%x : !m, %i : tensor<2xi32>, %2 : i32, [%0, %0 : i32, i32], [%2, %2 : i32, i32]) outs(%init : !f) -> !f
  %b = hfusion.gatherT ins(%x : !m, %j : tensor<2x2xi32>, %2 : i32, %0 : i32, [%2, %1 : i32, i32], [%1, %2 : i32, i32], [%0, %0 : i32, i32]) outs(%a : !f) -> !f
  %c = hfusion.stride_load ins(%x : !m) outs(%init : !f) offset(%1 : i32) other(%pad : f32) strides([%2, %1 : i32, i32]) numels([%1, %2 : i32, i32]) -> !f
  hfusion.index_put ins(%y : !m, %i : tensor<2xi32>, %b : !f, %0 : i32, %2 : i32, [%2, %2 : i32, i32], [%0, %0 : i32, i32], [%2, %1 : i32, i32])
  hfusion.scatterT ins(%y : !m, %c : !f, %j : tensor<2x2xi32>, %2 : i32, %0 : i32, [%2, %1 : i32, i32], [%1, %1 : i32, i32], [%0, %0 : i32, i32])
  hfusion.stride_store ins(%c : !f) outs(%y : !m) offset(%2 : i32) strides([%2, %1 : i32, i32]) numels([%2, %2 : i32, i32])
  return
}

// -----

func.func @checked(%n: i32) {
  %same = arith.cmpi eq, %n, %n : i32
  cf.assert %same, "must hold"
  return
}

// -----

!s = tensor<f32>
!v = tensor<2xf32>
!m = tensor<2x2xf32>
!b = tensor<1x2x2xf32>
func.func @products(%s: !s, %v: !v, %m: !m, %b: !b) -> (!s, !m, !b) {
  %0 = linalg.matvec ins(%m, %v : !m, !v) outs(%v : !v) -> !v
  %1 = linalg.vecmat ins(%v, %m : !v, !m) outs(%v : !v) -> !v
  %2 = linalg.dot ins(%0, %1 : !v, !v) outs(%s : !s) -> !s
  %3 = linalg.matmul ins(%m, %m : !m, !m) outs(%m : !m) -> !m
  %4 = linalg.matmul_transpose_a ins(%m, %m : !m, !m) outs(%3 : !m) -> !m
  %5 = linalg.matmul_transpose_b ins(%m, %m : !m, !m) outs(%4 : !m) -> !m
  %6 = linalg.batch_matmul ins(%b, %b : !b, !b) outs(%b : !b) -> !b
  %7 = linalg.batch_matmul_transpose_a ins(%b, %b : !b, !b) outs(%6 : !b) -> !b
  %8 = linalg.batch_matmul_transpose_b ins(%b, %b : !b, !b) outs(%7 : !b) -> !b
  return %2, %5, %8 : !s, !m, !b
}

// -----

!m = tensor<2x2xi32>
tt.func @counts(%m: !m, %x: tensor<4xi32>) -> (!m, tensor<3xi32>) {
  %0 = tt.dot %m, %m, %m : !m * !m -> !m
  %1 = tt.sort %0, 1, true : !m -> !m
  %2 = tt.histogram %x : tensor<4xi32> -> tensor<3xi32>
  tt.return %1, %2 : !m, tensor<3xi32>
}

// -----

!a = tensor<2x4xf8E4M3FN>
!b = tensor<2x3xi8>
!c = tensor<2x3xf32>
tt.func @scaled(%a: !a, %b: !b, %c: !c, %s: tensor<2x2xi8>, %t: tensor<3x1xi8>) -> !c {
  %0 = tt.dot_scaled %a, %b, %c, %s, %t lhs = e4m3 rhs = e2m1 : !a, !b, !c, tensor<2x2xi8>, tensor<3x1xi8> -> !c
  tt.return %0 : !c
}
