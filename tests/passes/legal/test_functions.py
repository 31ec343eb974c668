"""Float functions keep their bounds, in vector code and on scalars, however many a loop has."""

import math
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from xdsl.passes import ModulePass

import hfusion_xdsl as hx
from hfusion_xdsl.algebra.ops import SCALAR_OPS
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.target import A5
from support.vendor import lowering_fault, needs_vendor

# xDSL installs a package of the same name.
sys.path.insert(0, str(Path(__file__).parents[3]))

from benchmarks import fit_polynomials, maths
from hfusion_passes.legal import coefficients

X = np.random.default_rng(0).normal(size=100).astype(np.float32)
T = "tensor<100xf32>"


@pytest.fixture(autouse=True)
def _quietly():
    with np.errstate(all="ignore"):
        yield


def run(text, inputs, **options):
    report = hx.run(text, inputs, **options)
    assert report.matches, report.mismatch
    assert not [op.name for op in report.module.walk() if op.dialect_name() == "math"]
    return report


def on_tensors(lines):
    body = "\n".join(f"{line} : {T}" for line in lines)
    return f"func.func @f(%x: {T}) -> {T} {{\n{body}\nreturn %r : {T}\n}}"


@pytest.mark.parametrize(
    ("name", "type"),
    [*((name, "f32") for name in maths.EXACT), ("math.sin", "f16"), ("arith.remf", "f16")],
)
def test_a_function_keeps_its_bound(name, type):
    assert maths.measure(name, type, 256).ulps <= maths.bound(name, type)


def test_the_script_gives_the_coefficients():
    derived, _ = fit_polynomials.derive(fit_polynomials.FITS["SIN"])
    np.testing.assert_allclose(derived, coefficients.SIN, rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "operands", "fixed"),
    [
        *(("math.powf", "%x, %c", y) for y in (-4.0, 0.5, 3.0, 2.5)),
        *(("math.powf", "%c, %x", x) for x in (10.0, -2.0)),
        ("arith.remf", "%x, %c", 6.25),
    ],
)
def test_a_constant_operand(name, operands, fixed):
    x = np.resize(maths.points("math.exp", "f32", 72)[0], 100)
    text = on_tensors([f"%c = arith.constant dense<{fixed}>", f"%r = {name} {operands}"])
    given = {"%x": x.astype(float), "%c": fixed}
    exact = maths.EXACT[name](*(given[each] for each in operands.split(", ")))
    assert maths.errors(run(text, [x]).outputs["result0"], exact).max() <= SCALAR_OPS[name].ulps


def test_ldexp_and_ilogb_are_exact():
    x = np.resize(maths.points("math.exp", "f32", 72)[0], 100)
    n = np.linspace(-400, 400, 100).astype(np.int32)
    text = f"""func.func @f(%x: {T}, %n: {T}) -> ({T}, {T}) {{
      %a = hfusion.elemwise_binary {{fun = #hfusion.binary_fn<ldexp>}}
        ins(%x, %n : {T}, {T}) outs(%x : {T}) -> {T}
      %b = hfusion.elemwise_unary {{fun = #hfusion.unary_fn<ilogb>}} ins(%x : {T}) outs(%x : {T}) -> {T}
      return %a, %b : {T}, {T}
    }}"""
    report = run(text, [x, n.astype(np.float32)])
    assert not report.remarks
    np.testing.assert_array_equal(report.outputs["result0"], np.ldexp(x, n))
    np.testing.assert_array_equal(
        report.outputs["result1"], np.floor(np.log2(abs(x.astype(float))))
    )


SCALARS = """func.func @f(%x: f32, %n: i32) -> (f32, f32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %a = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %x) -> f32 {
    %u = math.tanh %t : f32
    scf.yield %u : f32
  }
  %b = math.floor %x : f32
  %c = math.ctlz %n : i32
  return %a, %b, %c : f32, f32, i32
}"""


def test_scalars_need_neither_math_ops_nor_f64():
    report = run(SCALARS, [np.float32(-1.5), np.int32(5)])
    expected = [math.tanh(math.tanh(math.tanh(-1.5))), -2, 29]
    np.testing.assert_allclose([float(x) for x in report.outputs.values()], expected, rtol=1e-6)
    assert "f64" not in hx.to_mlir(report.module)


@pytest.mark.parametrize(
    ("name", "x"),
    [("sin", 1e300), ("acosh", 2e9), ("erf", -1.25), ("asin", 0.9), ("log2", 5e-324)],
)
def test_f64(name, x):
    text = f"func.func @f(%x: f64) -> f64 {{\n%r = math.{name} %x : f64\nreturn %r : f64\n}}"
    got = run(text, [np.float64(x)]).outputs["result0"]
    np.testing.assert_allclose(got, getattr(math, name)(x), rtol=2e-15)


@pytest.mark.parametrize("type", ["f32", "f64"])
def test_an_odd_power_is_negative_however_large(type):
    text = f"""func.func @f(%x: {type}, %n: i64) -> {type} {{
      %r = math.fpowi %x, %n : {type}, i64
      return %r : {type}
    }}"""
    assert run(text, [-1.0, 2**53 + 1]).outputs["result0"] == -1


def test_a_target_with_no_exponential():
    fewer = tuple(each for each in A5.instructions if each.op is not ave.VExpOp)
    report = run(on_tensors(["%r = math.tanh %x"]), [X], target=replace(A5, instructions=fewer))
    np.testing.assert_allclose(report.outputs["result0"], np.tanh(X), rtol=3e-7)
    assert "no instruction for 'math.tanh'" in report.remarks[0].message


MANY = on_tensors(
    [
        *("%a = math.sin %x", "%b = math.erf %x", "%c = math.atan %x"),
        *("%d = arith.addf %a, %b", "%r = arith.addf %d, %c"),
    ]
)


def test_constants_that_do_not_fit_are_made_again():
    report = run(MANY, [X])
    assert not report.remarks
    expected = np.sin(X) + maths.EXACT["math.erf"](X) + np.arctan(X)
    np.testing.assert_allclose(report.outputs["result0"], expected, rtol=1e-6)


@needs_vendor
@pytest.mark.parametrize("text", [MANY, SCALARS, maths.program("arith.remf", "f16", 100)])
def test_the_vendor_lowers_it(text):
    assert lowering_fault(hx.to_mlir(hx.compile(text))) is None


def test_values_that_do_not_fit_go_through_ub():
    """Each power is needed again after the last one."""
    lines = ["%p0 = arith.negf %x", *(f"%p{k + 1} = arith.mulf %p{k}, %x" for k in range(12))]
    lines += [f"%s{k} = arith.subf %{'ps'[k < 11]}{k + 1}, %p{k}" for k in range(11, -1, -1)]
    text = on_tensors([*lines, "%r = arith.negf %s0"])
    report = run(text, [X], target=replace(A5, vector_registers=12))
    assert not report.remarks and report.exact


def test_the_comparison_allows_for_cancellation_and_no_more():
    @dataclass(frozen=True)
    class Scale(ModulePass):
        name = "scale"
        factor: float

        def apply(self, ctx, op):
            scaled = hx.parse(program(self.factor)).body.detach_block(0)
            op.body.erase_block(0, safe_erase=False)
            op.body.add_block(scaled)

    def program(factor):
        lines = ["%a = math.tanh %x", f"%c = arith.constant dense<{factor}>"]
        return on_tensors([*lines, "%b = arith.mulf %a, %c", "%r = arith.subf %b, %x"])

    assert not run(program(1.0), [X / 20]).exact
    assert hx.check_rewrite(program(1.0), Scale(1.0000002), inputs=[X / 20]).matches
    assert not hx.check_rewrite(program(1.0), Scale(1.000002), inputs=[X / 20]).matches
