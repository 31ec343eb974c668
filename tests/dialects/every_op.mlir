// One use of each op of `ave` and `hivm`, and of each attribute with a syntax of its own.
!f = vector<64xf32>
!h = vector<128xf16>
!w = vector<64xi32>
!s = vector<128xi16>
!b = vector<256xi8>
!p = vector<64xi1>
!ub = memref<64xf32, #hivm.address_space<ub>>
!gm = memref<64xf32, #hivm.address_space<gm>>
!rows = memref<8x16xf32, #hivm.address_space<ub>>
module attributes {hacc.target = #hacc.target<"Ascend950PR_9589">, hivm.module_core_type = #hivm.module_core_type<AIV>} {
  func.func @vector(%ub: !ub, %rows: !rows, %f: !f, %h: !h, %w: !w, %s: !s, %b: !b, %p: !p, %at: vector<64xindex>, %i: index, %x: f32, %k: i32, %n: i16, %yes: i1) {
    %0 = ave.hir.vabs %f, %p : !f, !p
    %1 = ave.hir.vneg %f, %p : !f, !p
    %2 = ave.hir.vexp %f, %p : !f, !p
    %3 = ave.hir.vln %f, %p : !f, !p
    %4 = ave.hir.vsqrt %f, %p : !f, !p
    %5 = ave.hir.vrsqrt %f, %p : !f, !p
    %6 = ave.hir.vrelu %f, %p : !f, !p
    %7 = ave.hir.vnot %w, %p : !w, !p
    %8 = ave.hir.vadd %f, %f, %p : !f, !p
    %9 = ave.hir.vsub %f, %f, %p : !f, !p
    %10 = ave.hir.vmul %f, %f, %p : !f, !p
    %11 = ave.hir.vdiv %f, %f, %p : !f, !p
    %12 = ave.hir.vdivf %f, %f, %p : !f, !p
    %13 = ave.hir.vdivfhp %f, %f, %p : !f, !p
    %14 = ave.hir.vmin %f, %f, %p : !f, !p
    %15 = ave.hir.vmax %f, %f, %p : !f, !p
    %16 = ave.hir.vabs_diff %f, %f, %p : !f, !p
    %17 = ave.hir.vexpdif %f, %f, %p : !f, !p
    %18 = ave.hir.vprelu %f, %f, %p : !f, !p
    %19 = ave.hir.vrnd %f, %f, %p : !f, !p
    %20 = ave.hir.vmod %w, %w, %p : !w, !p
    %21 = ave.hir.vmodui %w, %w, %p : !w, !p
    %22 = ave.hir.vsmin %w, %w, %p : !w, !p
    %23 = ave.hir.vsmax %w, %w, %p : !w, !p
    %24 = ave.hir.vumin %w, %w, %p : !w, !p
    %25 = ave.hir.vumax %w, %w, %p : !w, !p
    %26 = ave.hir.vand %w, %w, %p : !w, !p
    %27 = ave.hir.vor %w, %w, %p : !w, !p
    %28 = ave.hir.vxor %w, %w, %p : !w, !p
    %29 = ave.hir.vsadd %s, %s, %p : !s, !p
    %30 = ave.hir.vssub %s, %s, %p : !s, !p
    %31 = ave.hir.vadds %f, %x, %p : !f, f32, !p
    %32 = ave.hir.vmuls %f, %x, %p : !f, f32, !p
    %33 = ave.hir.vmins %f, %x, %p : !f, f32, !p
    %34 = ave.hir.vmaxs %f, %x, %p : !f, f32, !p
    %35 = ave.hir.vlrelus %f, %x, %p : !f, f32, !p
    %36 = ave.hir.vsmins %w, %k, %p : !w, i32, !p
    %37 = ave.hir.vsmaxs %w, %k, %p : !w, i32, !p
    %38 = ave.hir.vumins %w, %k, %p : !w, i32, !p
    %39 = ave.hir.vumaxs %w, %k, %p : !w, i32, !p
    %40 = ave.hir.vshl %w, %w, %p, %yes : !w, !p
    %41 = ave.hir.vshr %w, %w, %p, %yes : !w, !p
    %42 = ave.hir.vshls %w, %k, %p, %yes : !w, i32, !p
    %43 = ave.hir.vshrs %w, %k, %p, %yes : !w, i32, !p
    %44 = ave.hir.preg.and <b32> %p, %p, %p : !p
    %45 = ave.hir.preg.or <b32> %p, %p, %p : !p
    %46 = ave.hir.preg.xor <b32> %p, %p, %p : !p
    %47 = ave.hir.preg.not <b32> %p, %p : !p
    %48 = ave.hir.preg.cast %p <PK_B32> : !p -> vector<128xi1>
    %49 = ave.hir.vadd %f, %f, %p, %f : !f, !p, !f
    %50 = ave.hir.vdiv %w, %w, %p {cast = #hivm.cast<cast_unsigned>} : !w, !p
    %51 = ave.hir.vmula %f, %f, %f, %p : !f, !p
    %52:2 = ave.hir.mull %w, %w, %p : !w, !p
    %53 = ave.hir.pge <VL8> {functionType = #ave.func_dist_type<pb32>} : !p
    %54:2 = ave.hir.plt %i : !p, index
    %55 = ave.hir.pltm %i, %i : !p
    %56 = ave.hir.vcmp <LE> %f, %f, %p : !f, !p -> !p
    %57 = ave.hir.vcmps <NE> %f, %x, %p : !f, f32, !p -> !p
    %58:2 = ave.hir.vintlv %f, %f : !f, !f
    %59:2 = ave.hir.vdintlv %b, %b {layout_change = #ave<layout_change DENSE>} : !b, !b
    %60 = ave.hir.vci %k, <INCREASE> : i32, !w
    %61 = ave.hir.vsel %p, %f, %f : !p, !f
    %62 = ave.hir.scalar_broadcast %x : f32 -> !f
    %63 = ave.hir.broadcast %x, %p : f32, !p -> !f
    %64 = ave.hir.vector_broadcast %f, %p, false : !f, !p -> !f
    %65 = ave.hir.reduction <max>, %f, %p : !f, !p -> !f
    %66 = ave.hir.vslide %f, %f, %n : !f, i16 -> !f
    %67 = ave.hir.vector.layout_cast %f {layout = #ave.vector_layout<{mem = #ave.vec_mem_type<b32>}>} : !f -> !f
    %68 = ave.hir.vpack %w, 1 : !w -> !w
    %69 = ave.hir.vunpack %s, 0 : !s -> !s
    %70 = ave.hir.vextf %h, <part_odd>, %p : !h, !f, !p
    %71 = ave.hir.vtruncf %f, <floor>, true, <part_even>, %p : !f, !h, !p
    %72 = ave.hir.vtrc %f, <ceil>, %p : !f, !p, !f
    %73 = ave.hir.vextsi %s, %p {part = #ave.vcvt_part_type<part_odd>} : !s, !w, !p
    %74 = ave.hir.vextui %b, %p {pp = #ave.vcvt_pp_type<pp2>} : !b, !w, !p
    %75 = ave.hir.vtrunci %w, true, %p {part = #ave.vcvt_part_type<part_even>, uni = #hivm.unsigned_mode<si2ui>} : !w, !s, !p
    %76 = ave.hir.vfptosi %f, <trunc>, %p {sat = true} : !f, !p, !w
    %77 = ave.hir.vfptoui %h, <rint>, true, <part_even>, %p : !h, !p, !b
    %78 = ave.hir.vsitofp %w, %p {rnd = #hivm.round_mode<rint>} : !w, !p, !f
    %79 = ave.hir.vuitofp %b, <part_even>, %p : !b, !p, !h
    %80 = ave.hir.vload <NORM> %ub[%i] {ave.unaligned_ub_access = #ave.unaligned_ub_access} : !ub into !f
    %81:2 = ave.hir.vload <DINTLV_B32> %rows[%i, %i] : !rows into !f, !f
    %82 = ave.hir.vgather %ub[%i] [%w], %p : !ub, !w, !p into !f
    ave.hir.masked_store <NORM_B32> %ub[%i], %p, %f : !ub, !p, !f
    ave.hir.unaligned.masked.store %ub[%i], %p, %f : !ub, !p, !f
    ave.hir.store_with_stride %rows[%i, %i], %i, %p, %f : !rows, !p, !f
    ave.hir.vscatter %ub[%i] [%at], %p, %f : !ub, vector<64xindex>, !p, !f
    ave.hir.membar %k
    return
  }
  func.func @kernel(%gm: !gm {hacc.arg_type = #hacc.arg_type<input>, hacc.input_idx = #hacc.input_idx<0>}, %at: memref<64xi32, #hivm.address_space<ub>>, %t: tensor<64xf32>, %l: i64, %i: index, %x: f32, %yes: i1)
      attributes {hacc.function_kind = #hacc.function_kind<DEVICE>, hacc.rename_func = #hacc.rename_func<@other>, mapping = [#hivm.block, #hivm.block<linear_dim = 1>, #hivm.sub_block<x>]} {
    %ub = hivm.hir.pointer_cast(%l) : !ub
    %bits = hivm.hir.bitcast %ub : !ub -> memref<64xi32, #hivm.address_space<ub>>
    %some = hivm.hir.pointer_cast(%l, %l) [%i] : memref<?xf32, #hivm.address_space<ub>>
    hivm.hir.load ins(%gm : !gm) outs(%ub : !ub)
    hivm.hir.load ins(%gm : !gm) outs(%ub : !ub) pad_mode = <PadValue> pad_value = %x : f32 left_padding_num = %i : index init_out_buffer = true right_padding_num = %i : index init_condition = %yes : i1 eviction_policy = <EvictFirst> core_type = <VECTOR>
    hivm.hir.store ins(%ub : !ub) outs(%gm : !gm) atomic = <add>
    %copy = hivm.hir.copy ins(%t : tensor<64xf32>) outs(%t : tensor<64xf32>) -> tensor<64xf32>
    hivm.hir.vbrc ins(%x : f32) outs(%ub : !ub)
    hivm.hir.vflip ins(%ub : !ub) outs(%ub : !ub) flip_axis = 0
    hivm.hir.vgather ins(%ub : !ub) indices(%at : memref<64xi32, #hivm.address_space<ub>>) outs(%ub : !ub) gather_axis = 0
    hivm.hir.vcumsum ins(%ub : !ub) outs(%ub : !ub) temp_buffer(%ub : !ub) cum_dims = [0] reverse = false
    hivm.hir.vcumprod ins(%ub : !ub) outs(%ub : !ub) cum_dims = [0] reverse = true
    hivm.hir.vsort ins(%ub : !ub) outs(%ub : !ub) descending = true sort_axis = 0 temp_buffer(%ub : !ub)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID3>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, %l]
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    hivm.hir.set_ctrl true at ctrl[48]
    %lock = hivm.hir.pointer_cast(%l) : memref<1xi64, #hivm.address_space<gm>>
    hivm.hir.sync_block_lock lock_var(%lock : memref<1xi64, #hivm.address_space<gm>>)
    hivm.hir.sync_block_unlock lock_var(%lock : memref<1xi64, #hivm.address_space<gm>>)
    hivm.hir.free_lock_var lock_var(%lock : memref<1xi64, #hivm.address_space<gm>>)
    hivm.hir.init_debug
    hivm.hir.debug {debugtype = "print", hex = false, memscope = #hivm.address_space<ub>, prefix = "x", tcoretype = #hivm.tcore_type<VECTOR>} %ub : !ub
    hivm.hir.finish_debug
    hivm.hir.set_mask_norm
    hivm.hir.set_ffts_base_addr %l
    %0 = hivm.hir.get_block_idx -> i64
    %1 = hivm.hir.get_block_num -> i64
    %2 = hivm.hir.get_sub_block_idx -> i64
    %3 = hivm.hir.get_sub_block_num -> i64
    return
  }
}
