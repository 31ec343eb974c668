"""The table of instructions, and those that a user adds to it. Results are from NumPy."""

from collections import Counter
from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest
from xdsl.dialects.builtin import f16, f32, f64, i32
from xdsl.ir import Dialect
from xdsl.irdl import irdl_op_definition

import hfusion_xdsl as hx
from hfusion_xdsl.algebra.elements import F32, I32, I64
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.rules import apply
from hfusion_xdsl.target import A5, Timing, instruction, permutation


@irdl_op_definition
class VRevOp(ave.PermutationOperation):
    name = "bench.vrev"


@irdl_op_definition
class VSwapOp(ave.PermutationOperation):
    name = "bench.vswap"


@irdl_op_definition
class VMaddOp(ave.TernaryOperation):
    name = "bench.vmadd"


@irdl_op_definition
class VTanhOp(ave.UnaryOperation):
    name = "bench.vtanh"


@irdl_op_definition
class VMulHiOp(ave.BinaryOperation):
    name = "bench.vmulhi"


hx.register_dialect(Dialect("bench", [VRevOp, VSwapOp, VMaddOp, VTanhOp, VMulHiOp]))
SHUFFLE = Timing(11, compute=1, shuffle=1)


@permutation(VRevOp, timing=SHUFFLE)
def vrev(lane, lanes):
    return lanes - 1 - lane


@permutation(VSwapOp, timing=SHUFFLE)
def vswap(lane, lanes):
    return lane ^ 1


@instruction(VMaddOp, types=[f16, f32], timing="float multiply")
def vmadd(c, a, b):
    return a * b + c


@instruction(VTanhOp, types=[f32], timing="f32 function")
def vtanh(x):
    return apply("math.tanh", x)


@instruction(VMulHiOp, types=[i32], timing="integer multiply")
def vmulhi(a, b):
    a, b = (apply("arith.extsi", x, to=I64) for x in (a, b))
    return apply("arith.trunci", apply("arith.shrsi", a * b, 32), to=I32)


MINE = A5.with_instructions(vrev, vswap, vmadd, vtanh, vmulhi)
TYPES = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
TYPES |= {"i8": np.int8, "i32": np.int32, "i64": np.int64}


def data(shape, type, seed=0):
    return (np.random.default_rng(seed).standard_normal(shape) * 20).astype(TYPES[type])


def program(shape, type, count, body):
    arguments = ", ".join(f"%{name}: !t" for name in "abc"[:count])
    tensor = f"tensor<{'x'.join(map(str, shape))}x{type}>"
    return f"!t = {tensor}\nfunc.func @f({arguments}) -> !t {{\n{body}\nreturn %r : !t\n}}"


def flip(shape, type):
    return program(shape, type, 1, f"%r = hfusion.flip %a : !t flip_axis = {len(shape) - 1} -> !t")


def run(text, inputs, target):
    report = hx.run(text, inputs, target=target)
    assert report.compared and report.matches, report
    return report, report.outputs["result0"], Counter(op.name for op in report.module.walk())


def test_each_ave_op_has_an_entry():
    assert set(ave.Ave.operations) - set(A5.instruction_set.by_op) == {ave.MembarOp}


@pytest.mark.parametrize("width", ave.REGISTER_WIDTHS)
@pytest.mark.parametrize(
    ("shape", "type"),
    [((3, 512), "i8"), ((1000,), "f32"), ((5, 256), "bf16"), ((2, 128), "i64"), ((40000,), "f32")],
)
def test_a_reversal_replaces_the_gather_of_a_flip(shape, type, width):
    x, text = data(shape, type), flip(shape, type)
    mine, result, ops = run(text, [x], replace(MINE, register_bytes=width))
    assert np.array_equal(result, x[..., ::-1])
    assert ops["bench.vrev"] and not ops["ave.hir.vgather"]
    stock, *_ = run(text, [x], replace(A5, register_bytes=width))
    assert mine.statistics.cycles.vector < stock.statistics.cycles.vector


def test_any_permutation_is_selected_where_it_fits():
    x = data((256, 2), "f32")
    _, result, ops = run(flip(x.shape, "f32"), [x], MINE)
    assert np.array_equal(result, x[:, ::-1]) and ops["bench.vswap"] and not ops["bench.vrev"]


@pytest.mark.parametrize("type", ["f16", "f32"])
def test_a_pattern_of_two_ops_matches_in_either_order(type):
    a, b, c = (data((300,), type, seed) for seed in range(3))
    text = program(a.shape, type, 3, "%p = arith.mulf %a, %b : !t\n%r = arith.addf %c, %p : !t")
    _, result, ops = run(text, [a, b, c], MINE)
    assert np.array_equal(result, a * b + c)
    assert ops["bench.vmadd"] == 1 and not ops["ave.hir.vmul"]


@pytest.mark.parametrize("timing", [Timing(8, compute=20), Timing(500, compute=1)])
def test_an_instruction_that_does_not_pay_is_left_out(timing):
    text = program([300], "f32", 3, "%p = arith.mulf %a, %b : !t\n%r = arith.addf %p, %c : !t")
    *_, ops = run(text, None, replace(MINE, timings={"bench.vmadd": timing}))
    assert ops["ave.hir.vmul"] and not ops["bench.vmadd"]


@pytest.mark.parametrize("type", ["f16", "f32"])
def test_a_native_function_replaces_its_expansion(type):
    x, text = data((300,), type) / 16, program([300], type, 1, "%r = math.tanh %a : !t")
    report, result, ops = run(text, [x], MINE)
    np.testing.assert_allclose(result, np.tanh(x.astype(np.float64)), rtol=np.finfo(x.dtype).eps)
    assert ops["bench.vtanh"] == 1 and not report.remarks


def test_a_meaning_may_pass_through_a_wider_type():
    body = """%x = arith.extsi %a : !t to tensor<100xi64>
    %y = arith.extsi %b : !t to tensor<100xi64>
    %n = arith.constant dense<32> : tensor<100xi64>
    %p = arith.muli %x, %y : tensor<100xi64>
    %h = arith.shrsi %p, %n : tensor<100xi64>
    %r = arith.trunci %h : tensor<100xi64> to !t"""
    a, b = np.random.default_rng(0).integers(-(2**31), 2**31, (2, 100), np.int32)
    _, result, ops = run(program([100], "i32", 2, body), [a, b], MINE)
    assert np.array_equal(result, a.astype(np.int64) * b >> 32) and ops["bench.vmulhi"] == 1


def test_a_fold_does_not_take_a_match_that_covers_its_total():
    @instruction(VMaddOp, types=[f16], timing="float multiply")
    def widening(c, a, b):
        a, b = (apply("arith.extf", x, to=F32) for x in (a, b))
        return c + apply("arith.truncf", a * b, to=c.kind)

    text = """func.func @f(%a: memref<8x128xf16>, %r: memref<128xf16>) {
      affine.for %i = 0 to 8 { affine.for %j = 0 to 128 {
        %x = affine.load %a[%i, %j] : memref<8x128xf16>
        %t = affine.load %r[%j] : memref<128xf16>
        %w = arith.extf %x : f16 to f32
        %p = arith.mulf %w, %w : f32
        %n = arith.truncf %p : f32 to f16
        %s = arith.addf %t, %n : f16
        affine.store %s, %r[%j] : memref<128xf16>
      } }
      return
    }"""
    x = (np.arange(1024) % 7).astype(np.float16).reshape(8, 128)
    report = hx.run(text, [x, x[0]], target=A5.with_instructions(widening))
    assert np.array_equal(report.outputs["arg1"], x[0] + (x * x).sum(0))


def test_stored_text_finds_its_instructions_and_keeps_their_timing():
    x, slow = data((256,), "f32"), replace(MINE, timings={"bench.vrev": Timing(20, compute=2)})
    first, *_ = run(flip(x.shape, "f32"), [x], slow)
    for generic in (False, True):
        text = hx.to_mlir(first.module, generic=generic)
        assert "bench.vrev" in text and hx.to_mlir(hx.parse(text), generic=generic) == text
        again = hx.run(text, [x])
        assert np.array_equal(again.outputs["result0"], x[::-1])
        assert again.statistics.cycles == first.statistics.cycles


@pytest.mark.parametrize("type", ["f32", "f16", "bf16"])
def test_fma_is_one_instruction_that_rounds_once(type):
    a, b = data((300,), type), data((300,), type, 1)
    exact = a.astype(np.float64) * b.astype(np.float64)
    c = -exact.astype(a.dtype)
    text = program(a.shape, type, 3, "%r = math.fma %a, %b, %c : !t")
    _, result, ops = run(text, [a, b, c], A5)
    assert result.any() and np.array_equal(result, (exact + c.astype(np.float64)).astype(a.dtype))
    assert ops["ave.hir.vmula"] == 1


@pytest.mark.parametrize("name", ["vgather", "vci", "vmuls", "vadds"])
def test_a_flip_does_without_an_instruction_that_the_target_lacks(name):
    x = data((200,), "f32")
    _, result, ops = run(flip(x.shape, "f32"), [x], A5.without(f"ave.hir.{name}"))
    assert np.array_equal(result, x[::-1]) and not ops[f"ave.hir.{name}"]


@pytest.mark.parametrize(
    ("define", "meaning", "message"),
    [
        (permutation(VRevOp, timing=SHUFFLE), lambda lane, lanes: lanes - lane, "each of"),
        (permutation(VMaddOp, timing=SHUFFLE), lambda lane, lanes: lane, "one operand"),
        (instruction(VTanhOp, types=[f64], timing=SHUFFLE), lambda a: a + a, "some of i8"),
        (instruction(VTanhOp, types=[f32], timing=SHUFFLE), lambda a: a, "must compute"),
        (instruction(VMaddOp, types=[f32], timing=SHUFFLE), lambda a: a + a, "has 4 operands"),
        (instruction(VMulHiOp, types=[i32], timing=SHUFFLE), lambda a, b: a + a, "use each"),
        (instruction(VTanhOp, types=[f32], timing=SHUFFLE), lambda a: apply("math.tanhh", a), "tanhh"),
    ],
)  # fmt: skip
def test_a_faulty_definition_is_refused_at_its_line(define, meaning, message):
    with pytest.raises(hx.CompileError, match=message) as caught:
        define(meaning)
    assert f"test_instructions.py:{meaning.__code__.co_firstlineno}:" in str(caught.value)
