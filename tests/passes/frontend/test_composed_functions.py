"""The symbols of the vendor's library that are no scalar op, compiled and checked against NumPy."""

import math

import numpy as np
import pytest

import hfusion_xdsl as hx
from support.ttir import kernel

X = np.float32([0.25, -0.5, -0.0, 3, 1e-40, -2.457, 1, 3e38, -np.inf, np.nan])
Y = np.float32([3, -7, -1, 3, 0.1, 9, 3, 3e-3, 2, 1])
ROOTS = np.float32([0, 1e-3, -0.5, 0.75, 1.5])
POINTS = np.float32([0.5, 1, 2, 7.5, 1e4, -0.5, -4.5])
with np.errstate(all="ignore"):
    CASES = {
        "hypot_fp32": (np.hypot(X, Y), X, Y),
        "nextafter_fp16": (np.nextafter(*np.float16([X, Y])), *np.float16([X, Y])),
        "signbit_fp32": (np.int32(np.signbit(X)), X),
        "float_as_int_fp32": (X.view(np.int32), X),
        "div_rz_fp32": (np.float32([0.3333333, -0.3333333, 2]), *np.float32([[1, -1, 6], [3] * 3])),
        "erfinv_fp32": (ROOTS, np.float32([*map(math.erf, ROOTS)])),
        "lgamma_fp32": (np.float32([*map(math.lgamma, POINTS)]), POINTS),
        "cyl_bessel_i0_fp32": (np.float32(np.i0(np.float64(Y))), Y),
    }


@pytest.mark.parametrize("symbol", CASES)
def test_in_ttir(symbol):
    expected, *operands = CASES[symbol]
    arrays = dict(zip("ab", operands))
    names, types = (", ".join(sigil + name for name in arrays) for sigil in "%!")
    body = f"""%r = tt.extern_elementwise {names} {{libname = "", libpath = "", pure = true,
        symbol = "__hmf_{symbol}"}} : ({types}) -> !out
    tt.store %out_all, %r : !out_all"""
    arrays = {"out": np.zeros_like(expected), **arrays}
    report = hx.run(kernel(body, arrays), arrays, "loops")
    is_exact = not symbol.startswith(("hypot", "erfinv", "lgamma", "cyl"))
    assert report.matches
    np.testing.assert_allclose(report.outputs["arg0"], expected, 0 if is_exact else 1e-6)


CALL = """func.func private @__hmf_hypot_fp32({type}, {type}) -> {type}
func.func @f(%x: {type}, %y: {type}) -> {type} {{
  %r = func.call @__hmf_hypot_fp32(%x, %y) : ({type}, {type}) -> {type}
  return %r : {type}
}}"""


def converted(type):
    return hx.apply(CALL.format(type=type), "convert-triton-to-hfusion")


def test_a_call_on_scalars():
    assert hx.run(converted("f32"), [3 * 2.0**100, 2.0**102]).outputs["result0"] == 5 * 2.0**100


def test_a_call_with_the_wrong_types_is_an_error():
    with pytest.raises(hx.CompileError, match=":3:3: error"):
        hx.compile(converted("i32"))


def test_a_function_with_no_tensors_may_call_the_library():
    text = """func.func private @__hmf_recipf(f32) -> f32
    func.func @f(%x: f32) -> f32 {
      %y = func.call @__hmf_recipf(%x) : (f32) -> f32
      return %y : f32
    }"""
    assert hx.run(hx.compile(text), [4.0]).outputs["result0"] == 0.25
    assert hx.run(text, [4.0]).matches
