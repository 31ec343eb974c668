// out[i] = 2 * in[i] for 1000 f32 values, in tiles of 256 with two buffers on each side.
!gm = memref<1000xf32, #hivm.address_space<gm>>
!ub = memref<256xf32, #hivm.address_space<ub>>
!gm_part = memref<?xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub_part = memref<?xf32, strided<[1]>, #hivm.address_space<ub>>
func.func @double(%src: !ub, %dst: !ub, %n: index) attributes {hivm.vector_function} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  scf.for %i = %c0 to %n step %c64 {
    %left = arith.subi %n, %i : index
    %live, %rest = ave.hir.plt %left : vector<64xi1>, index
    %x = ave.hir.vload <NORM> %src[%i] : !ub into vector<64xf32>
    %y = ave.hir.vadd %x, %x, %live : vector<64xf32>, vector<64xi1>
    ave.hir.masked_store <NORM_B32> %dst[%i], %live, %y : !ub, vector<64xi1>, vector<64xf32>
  }
  return
}
func.func @kernel(%in: !gm, %out: !gm) attributes {hacc.entry} {
  %c0 = arith.constant 0 : index
  %slots = arith.constant 2 : index
  %tile = arith.constant 256 : index
  %total = arith.constant 1000 : index
  %pitch = arith.constant 1024 : i64
  %outputs = arith.constant 2048 : i64
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
  hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
  scf.for %at = %c0 to %total step %tile {
    %left = arith.subi %total, %at : index
    %n = arith.minsi %left, %tile : index
    %number = arith.divui %at, %tile : index
    %parity = arith.remui %number, %slots : index
    %slot = arith.index_cast %parity : index to i64
    %src_at = arith.muli %slot, %pitch : i64
    %dst_at = arith.addi %src_at, %outputs : i64
    %src = hivm.hir.pointer_cast(%src_at) : !ub
    %dst = hivm.hir.pointer_cast(%dst_at) : !ub
    %in_part = memref.subview %in[%at] [%n] [1] : !gm to !gm_part
    %out_part = memref.subview %out[%at] [%n] [1] : !gm to !gm_part
    %src_part = memref.subview %src[0] [%n] [1] : !ub to !ub_part
    %dst_part = memref.subview %dst[0] [%n] [1] : !ub to !ub_part
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, %slot]
    hivm.hir.load ins(%in_part : !gm_part) outs(%src_part : !ub_part)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, %slot]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, %slot]
    hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, %slot]
    func.call @double(%src, %dst, %n) : (!ub, !ub, index) -> ()
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, %slot]
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, %slot]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, %slot]
    hivm.hir.store ins(%dst_part : !ub_part) outs(%out_part : !gm_part)
    hivm.hir.set_flag[<PIPE_MTE3>, <PIPE_V>, %slot]
  }
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID1>]
  hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]
  return
}
