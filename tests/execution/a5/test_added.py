"""Instructions that a user adds to the target, or takes from it."""

import numpy as np
import pytest
from xdsl.dialects.builtin import f16, f32, i16, i32
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def

import hfusion_xdsl as hx
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.rules import apply, compare, select
from hfusion_xdsl.target import Timing, instruction, permutation
from support.a5 import assert_fault, check, program, sample

X, Y, Z = (sample(np.float32, 64, seed) for seed in range(3))
LOADS = "".join(
    f"%{name} = ave.hir.vload <NORM> %in{k}[%c0] : !in{k} into !f32\n"
    for k, name in enumerate("abc")
)
HALF = "%h = ave.hir.pge <H> : !m64\n"
STORE = "\nave.hir.masked_store <NORM_B32> %out0[%c0], %m64, %r : !out0, !m64, !f32"
MADD = "%r = simulated.madd %a, %b, %c, %m64 : !f32, !m64"


@irdl_op_definition
class MaddOp(ave.TernaryOperation):
    name = "simulated.madd"


@irdl_op_definition
class RotateOp(ave.PermutationOperation):
    name = "simulated.rotate"


@irdl_op_definition
class PickOp(IRDLOperation):
    """It has no mask, and verifies nothing."""

    name = "simulated.pick"

    a = operand_def()
    b = operand_def()
    res = result_def()


@instruction(MaddOp, types=[f16, f32], timing=Timing(40, compute=6))
def madd(a, b, c):
    return a * b + c


@instruction(MaddOp, types=[i16], timing=Timing(3, compute=2))
def divide_add(a, b, c):
    return apply("arith.divsi", a, b) + c


@instruction(PickOp, types=[f32, i32], timing="simple")
def pick(a, b):
    return select(compare("ogt" if a.kind.is_float else "sgt", a, a.like(1)), a * -2, b)


@permutation(RotateOp, timing=Timing(11, shuffle=3))
def rotate(lane, lanes):
    return (lane + 1) % lanes


TARGET = hx.A5.with_instructions(madd, divide_add, pick, rotate)
PICK = '%r = "simulated.pick"(%a, %b) : (!f32, !f32) -> !f32'


@pytest.fixture(autouse=True, scope="module")
def dialect():
    hx.register_dialect(Dialect("simulated", [MaddOp, RotateOp, PickOp]))


def gives(lines, want, target=TARGET, **options):
    return check(LOADS + lines + STORE, [X, Y, Z], [want], target=target, **options)


def fails(lines, message, at, target=TARGET):
    text = program(LOADS + lines + STORE, [X, Y, Z], [X])
    assert_fault(text, [X, Y, Z, X], message, at, target=target)


def test_a_lanewise_instruction_is_run_counted_timed_and_traced():
    report = gives(MADD, X * Y + Z, trace=True)
    assert report.statistics.vector_instructions == 5
    assert "1 simulated.madd" in str(report)
    # A call, the latency of a load, the instruction and a store, and 6 cycles on one of 2 ports.
    assert report.statistics.cycles.vector == 35 + (9 + 40 + 9) + 3
    (snapshot,) = (each for each in report.trace.registers if isinstance(each.op, MaddOp))
    np.testing.assert_array_equal(snapshot.results[0].data, X * Y + Z)


def test_a_meaning_may_have_constants_and_choices():
    gives(PICK, np.where(X > 1, X * -2, Y))


def test_each_type_has_its_own_entry():
    a, b, c = (sample(np.int16, 128, seed) for seed in range(3))
    body = (LOADS + MADD + STORE).replace("f32", "i16").replace("m64", "m128").replace("B32", "B16")
    report = check(body, [a, b, c], [np.trunc(a / b).astype(np.int16) + c], target=TARGET)
    assert report.statistics.cycles.vector == 35 + (9 + 3 + 9) + 2
    b[7] = 0
    message = r"arg3\[7\].*a division by 0 in 'simulated.madd'"
    assert_fault(program(body, [a, b, c], [a]), [a, b, c, a], message, "hir.store", target=TARGET)


@pytest.mark.parametrize("width", [64, 256, 512])
def test_a_permutation(width):
    x, lanes = sample(np.float16, width // 2), width // 2
    body = f"""%a = ave.hir.vload <NORM> %in0[%c0] : !in0 into !f16
    %r = simulated.rotate %a : !f16
    ave.hir.masked_store <NORM_B16> %out0[%c0], %m{lanes}, %r : !out0, !m{lanes}, !f16"""
    target = hx.Target(register_bytes=width).with_instructions(rotate)
    report = check(body, [x], [np.roll(x, -1)], width, target=target)
    assert report.statistics.cycles.vector == 35 + (9 + 11 + 9) + 3


UNDEFINED = HALF + "%u = ave.hir.vneg %b, %h : !f32, !m64\n"


@pytest.mark.parametrize(
    ("lines", "lane", "cause"),
    [
        (HALF + MADD.replace("%m64", "%h"), 32, "simulated.madd"),
        (UNDEFINED + MADD.replace("%b", "%u"), 32, "ave.hir.vneg"),
        (UNDEFINED + "%r = simulated.rotate %u : !f32", 31, "ave.hir.vneg"),
        (UNDEFINED + PICK.replace("%b", "%u"), 32 + np.argmax(X[32:] <= 1), "ave.hir.vneg"),
    ],
)
def test_undefined_lanes(lines, lane, cause):
    fails(lines, rf"arg3\[{lane}\].*the mask of '{cause}'", "hivm.hir.store")


def test_an_op_that_the_target_does_not_list():
    fails(MADD, "'simulated.madd' makes a vector, but the target has no such", "madd", hx.A5)
    line = "%r = ave.hir.vneg %a, %m64 : !f32, !m64"
    fails(line, "the target has no instruction 'ave.hir.vneg'", "vneg", hx.A5.without(ave.VNegOp))


def test_an_op_that_does_not_fit_its_entry():
    fails(
        MADD, "has 'simulated.madd', but not for f32", "madd", hx.A5.with_instructions(divide_add)
    )
    masked = '%r = "simulated.pick"(%a, %m64) : (!f32, !m64) -> !f32'
    fails(masked, "must take 2 registers of its one result's type", "pick")


def test_it_must_be_in_a_vector_function():
    text = program("", [X], []).replace(
        "  hivm.hir.set_ctrl",
        '%0 = arith.constant 0 : i32\n%1 = "simulated.pick"(%0, %0) : (i32, i32) -> !i32\nhivm.hir.set_ctrl',
    )
    assert_fault(text, [X], "must be in a function marked", "pick", target=TARGET)


def test_a_built_in_op_keeps_its_own_simulation():
    @instruction(ave.VNegOp, types=[f32], timing=Timing(100, compute=1))
    def wrong(a):
        return a * 3

    report = gives("%r = ave.hir.vneg %a, %m64 : !f32, !m64", -X, hx.A5.with_instructions(wrong))
    assert report.statistics.cycles.vector == 35 + (9 + 100 + 9) + 2
