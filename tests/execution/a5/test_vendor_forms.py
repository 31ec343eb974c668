"""What only the vendor's code may have, written by hand so that it runs without the vendor's tools."""

import re

import numpy as np
import pytest

import hfusion_xdsl as hx
from support.a5 import assert_fault, edit, program, run, sample

MARK = "element_alignment_bit_width = 32 : i32"
UNALIGNED = "ave.unaligned_ub_access = #ave.unaligned_ub_access"
B32 = "functionType = #ave.func_dist_type<pb32>"
UB = "#hivm.address_space<ub>"
X = sample(np.float32, 128)


def laid_out(text):
    """Put the vendor's mark on each `ave` op."""

    def marked(match):
        return f"{match[1]} {{{', '.join(filter(None, (MARK, match[2])))}}} :"

    return re.sub(r"(ave\.hir\.[^:{\n]*?)(?: \{([^}]*)\})? :", marked, text)


def only_if_laid_out(text, inputs, want, message, at):
    arrays = [*inputs, np.zeros_like(want)]
    assert_fault(text, arrays, message, at)
    got = run(laid_out(text), arrays, trace=True).outputs[f"arg{len(inputs)}"]
    np.testing.assert_array_equal(got, want)


WIDEN = """
%h = ave.hir.vload <UNPK_B16> %in0[%c0] : !in0 into vector<64xf16>
%f = ave.hir.vextf %h, <part_even>, %m64 : vector<64xf16>, !f32, !m64
ave.hir.masked_store <NORM_B32> %out0[%c0], %m64, %f : !out0, !m64, !f32"""


def test_a_short_vector_has_the_lanes_that_its_load_gave_it():
    x = X.astype(np.float16)
    want = x[:64].astype(np.float32)
    only_if_laid_out(program(WIDEN, [x], [want]), [x], want, "does not fill a register", "vload")


def test_one_op_without_the_mark_brings_every_check_back():
    x = X.astype(np.float16)
    text = laid_out(program(WIDEN, [x], [X[:64]])).replace(f"{{{MARK}}}", "", 1)
    assert_fault(text, [x, X[:64]], "does not fill a register", "vload")


def test_our_compiler_leaves_no_mark():
    flip = """func.func @f(%x: tensor<4x64xf32>) -> tensor<4x64xf32> {
      %y = hfusion.flip %x : tensor<4x64xf32> flip_axis = 1 -> tensor<4x64xf32>
      return %y : tensor<4x64xf32>
    }"""
    text = hx.to_mlir(hx.compile(flip))
    assert "ave.hir" in text and "element_alignment_bit_width" not in text


def test_the_unaligned_mark_drops_a_pattern():
    body = f"""
    %a = ave.hir.vload <UNPK_B16> %in0[%c3] {{{UNALIGNED}}} : !in0 into !i16
    ave.hir.masked_store <NORM_B16> %out0[%c0], %m128, %a : !out0, !m128, !i16"""
    x = sample(np.int16, 256)
    only_if_laid_out(program(body, [x], [x[:128]]), [x], x[3:131], "miscompiles", "vload")


def test_accesses_keep_their_order_without_a_barrier():
    body = """
    %a = ave.hir.vload <NORM> %in0[%c0] : !in0 into !f32
    ave.hir.masked_store <NORM_B32> %in0[%c64], %m64, %a : !in0, !m64, !f32
    %b = ave.hir.vload <NORM> %in0[%c64] : !in0 into !f32
    ave.hir.masked_store <NORM_B32> %out0[%c0], %m64, %b : !out0, !m64, !f32"""
    text = program(body, [X], [X[:64]])
    only_if_laid_out(text, [X], X[:64], "missing membar", "hivm.hir.store")
    unflagged = re.sub(r".*_flag\[<PIPE_MTE2>.*", "", laid_out(text))
    assert_fault(unflagged, [X, X[:64]], "race", "vload")


def test_conversion_casts_keep_the_register():
    body = """
    %a = ave.hir.vload <NORM> %in0[%c0] : !in0 into !f32
    %one = builtin.unrealized_conversion_cast %a : !f32 to vector<1xf32>
    %s = builtin.unrealized_conversion_cast %one : vector<1xf32> to f32
    %b = builtin.unrealized_conversion_cast %s : f32 to !f32
    ave.hir.masked_store <NORM_B32> %out0[%c0], %m64, %b : !out0, !m64, !f32"""
    text = program(body, [X], [X[:64]])
    only_if_laid_out(text, [X], X[:64], "no such instruction", "%one =")
    used = edit(text, "%b = ", "%n = arith.negf %s : f32\n%b = ")
    assert_fault(laid_out(used), [X, X[:64]], "another length", "%s =")


def test_a_mask_in_memory_has_a_bit_for_each_lane():
    """The last 32 bytes of UB hold 256 bits. They are also seen as bytes, and stored."""
    body = f"""
    %zero = arith.constant 0.0 : f32
    %z = ave.hir.scalar_broadcast %zero : f32 -> !f32
    %a = ave.hir.vload <NORM> %in0[%c0] : !in0 into !f32
    %m = ave.hir.vcmp <GT> %a, %z, %m64 : !f32, !m64 -> !m64
    ave.hir.masked_store <NORM_B8> %bits[%c64], %m64, %m {{{B32}}} : !bits, !m64, !m64
    %n = ave.hir.vload <NORM> %bits[%c64] {{{B32}, {UNALIGNED}}} : !bits into !m64
    %r = ave.hir.vsel %n, %a, %z : !m64, !f32
    ave.hir.masked_store <NORM_B32> %out0[%c0], %m64, %r : !out0, !m64, !f32"""
    text = f"!bits = memref<256xi1, {UB}>\n" + edit(
        program(body, [X], [X[:64]]),
        *("@vector(%in0: ", "@vector(%bits: !bits, %in0: "),
        *("@vector(%in0, %out0) : (", "@vector(%bits, %in0, %out0) : (!bits, "),
        "  func.call",
        "%end = arith.constant 253920 : i64\n%bits = hivm.hir.pointer_cast(%end) : !bits\nfunc.call",
    )
    report = run(laid_out(text), [X, X[:64]])
    np.testing.assert_array_equal(report.outputs["arg1"], np.maximum(X[:64], 0))
    assert report.statistics.peak_ub == 253952
    assert_fault(laid_out(edit(text, f", {UNALIGNED}", "")), [X, X[:64]], "misaligned mask", "%n =")
    early = edit(text, "<NORM> %bits[%c64]", "<NORM> %bits[%c32]")
    assert_fault(laid_out(early), [X, X[:64]], r"arg1\[0\].*never written", "hivm.hir.store")


def test_vectors_of_i64_run_by_their_meaning():
    body = """
    %k = arith.constant -7 : i64
    %a = ave.hir.vload <NORM> %in0[%c0] : !in0 into !l
    %b = ave.hir.vload <NORM> %in0[%c64] : !in0 into !l
    %even, %odd = ave.hir.vdintlv %a, %b : !l, !l
    %low = ave.hir.vtrunci %odd, false, %m64 {part = #ave.vcvt_part_type<part_even>} : !l, !i32, !m64
    %wide = ave.hir.vextsi %low, %m64 {part = #ave.vcvt_part_type<part_even>} : !i32, !l, !m64
    %p = ave.hir.vmuls %even, %k, %m64 : !l, i64, !m64
    %less = ave.hir.vcmp <LT> %even, %odd, %m64 : !l, !m64 -> !m64
    %r = ave.hir.vsel %less, %p, %wide : !m64, !l
    ave.hir.masked_store <NORM_B64> %out0[%c0], %m64, %r : !out0, !m64, !l"""
    x = sample(np.int64, 128)
    want = np.where(x[::2] < x[1::2], x[::2] * -7, x[1::2].astype(np.int32))
    text = "!l = vector<64xi64>\n" + program(body, [X], [X[:64]]).replace("xf32, ", "xi64, ")
    only_if_laid_out(text, [x], want, "lanes of 8, 16 or 32 bits", "%a =")


def vector_cycles(body, dtype):
    x = sample(np.int32, 128).astype(dtype) | 1
    text = program(body, [X], [X[:64]]).replace("xf32, ", f"xi{8 * x.itemsize}, ")
    report = run(laid_out("!l = vector<64xi64>\n" + text), [x, x[:64] * 0])
    return report.statistics.cycles.vector


@pytest.mark.parametrize(
    "second, latency, compute",
    [("vmod %a, %b", 73, 20), ("vmod %b, %a", 73, 40), ("vmodui %q, %b", 73 + 55, 20 + 13)],
)
def test_a_division_costs_its_instructions_once_for_each_dividend(second, latency, compute):
    body = f"""
    %a = ave.hir.vload <NORM> %in0[%c0] : !in0 into !i32
    %b = ave.hir.vload <NORM> %in0[%c64] : !in0 into !i32
    %q = ave.hir.vdiv %a, %b, %m64 : !i32, !m64
    %r = ave.hir.{second}, %m64 : !i32, !m64
    ave.hir.masked_store <NORM_B32> %out0[%c0], %m64, %r : !out0, !m64, !i32"""
    assert vector_cycles(body, np.int32) == CALL + latency + compute / 2


def test_a_pair_takes_two_accesses_and_its_low_half_is_free():
    body = """
    %a = ave.hir.vload <NORM> %in0[%c0] : !in0 into !l
    %low = ave.hir.vtrunci %a, false, %m64 {part = #ave.vcvt_part_type<part_even>} : !l, !i32, !m64
    %r = ave.hir.vextui %low, %m64 {part = #ave.vcvt_part_type<part_even>} : !i32, !l, !m64
    ave.hir.masked_store <NORM_B64> %out0[%c0], %m64, %r : !out0, !m64, !l"""
    assert vector_cycles(body, np.int64) == CALL + 2


TILE = sample(np.int32, 96).reshape(4, 24) % 1000
PLACES = sample(np.int32, 96, seed=1).reshape(4, 24) % 4
CALL = 35 + 9 + 9
OPERANDS = "ins(%in0 : !in0) outs(%out0 : !out0)"
GATHER = "vgather ins(%in0 : !in0) indices(%in1 : !in1) outs(%out0 : !out0) gather_axis = 0"


def with_routine(routine):
    text = program("", [TILE, PLACES], [TILE])
    return re.sub(r"func\.call.*", f"%k = arith.constant 5 : i32\nhivm.hir.{routine}", text)


@pytest.mark.parametrize(
    "routine, want, cycles",
    [
        (f"copy {OPERANDS}", TILE, 2),
        (f"vflip {OPERANDS} flip_axis = 1", TILE[:, ::-1], 96 * 20),
        ("vbrc ins(%k : i32) outs(%out0 : !out0)", np.full_like(TILE, 5), CALL + 2),
        (GATHER, TILE[PLACES, np.arange(24)], CALL + 2),
        (f"vcumsum {OPERANDS} cum_dims = [1] reverse = true", TILE.sum(1)[:, None] - TILE.cumsum(1) + TILE, CALL + 24 * 10),
        (f"vcumprod {OPERANDS} cum_dims = [0] reverse = false", TILE.cumprod(0).astype(np.int32), CALL + 2),
        (f"vsort {OPERANDS} descending = true sort_axis = 1", -np.sort(-TILE), 4 * CALL + 96),
    ],
)  # fmt: skip
def test_a_routine_runs_by_its_meaning_at_its_least_cost(routine, want, cycles):
    report = run(with_routine(routine), [TILE, PLACES, np.zeros_like(TILE)])
    np.testing.assert_array_equal(report.outputs["arg2"], want)
    assert report.statistics.cycles.vector == cycles
    assert f"{routine.split()[0]}; their cycles are a lower bound" in str(report)


def test_a_routine_is_checked_like_a_call():
    text, arrays = with_routine(GATHER), [TILE, PLACES, TILE]
    assert_fault(text, [TILE, PLACES + 1, TILE], "vgather.* has no value", "hivm.hir.store")
    assert_fault(re.sub(r".*_flag\[<PIPE_MTE2>.*", "", text), arrays, "race", "vgather")


@pytest.mark.parametrize("left, message", [(3, None), (2, "misaligned DMA"), (11, "less than a block")])  # fmt: skip
def test_a_load_that_pads_on_the_left_keeps_its_neighbours(left, message):
    part = f"memref<4xf32, strided<[1], offset: 3>, {UB}>"
    source = "memref<4xf32, strided<[1], offset: 16>, #hivm.address_space<gm>>"
    load = f"""%left = arith.constant {left} : index
    %to = memref.subview %in0[3] [4] [1] : !in0 to {part}
    %from = memref.subview %gm_in0[16] [4] [1] : !gm_in0 to {source}
    hivm.hir.pipe_barrier[<PIPE_MTE2>]
    hivm.hir.load ins(%from : {source}) outs(%to : {part}) left_padding_num = %left : index
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    hivm.hir.copy {OPERANDS}"""
    text = re.sub(r"func\.call.*", load, program("", [X], [X]))
    if message:
        assert_fault(text, [X, X], message, "left_padding_num")
    else:
        want = np.concatenate([X[:3], X[16:20], X[7:]])
        np.testing.assert_array_equal(run(text, [X, X * 0]).outputs["arg1"], want)
