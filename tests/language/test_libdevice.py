"""Each function of `libdevice`, against NumPy, Python's `math` or exact fractions."""

import math
import operator
from fractions import Fraction
from itertools import product
from statistics import NormalDist

import ml_dtypes
import numpy as np
import pytest

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.language import jit, libdevice, tl

RANDOM = np.random.default_rng(0)
SPECIAL = np.float32([0, -0.0, 1, -1, 0.5, -2.5, 3, 1e-40, -1e-30, 3e38, np.inf, -np.inf, np.nan])
SIZES = np.exp(RANDOM.uniform(-12, 4.5, 1000))
X = np.float32([*SPECIAL, *SIZES, *-SIZES, *RANDOM.uniform(-12, 12, 1000), *1 - SIZES / 100])
Y = RANDOM.permutation(X)
PAIRS = [np.append(*each) for each in zip(np.float32([*product(SPECIAL, SPECIAL)]).T, (X, Y))]


def evaluate(name, *operands):
    function = getattr(libdevice, name)
    kernels = lambda x: function(x), lambda x, y: function(x, y)
    return jit(kernels[len(operands) - 1]).compile(*operands).results("tensor")


def total(function, otherwise=lambda x: np.nan):
    """A function of Python's, on arrays and with no exceptions."""

    def safe(x):
        try:
            return function(x)
        except (ValueError, OverflowError):
            return otherwise(x)

    return np.vectorize(safe, otypes=[float])


def erfinv(x):
    if abs(x) < 1e-6:
        return x * math.sqrt(math.pi) / 2
    return math.copysign(NormalDist().inv_cdf((1 - abs(x)) / 2), x) / math.sqrt(2)


def sinpi(x):
    return np.where(x % 1 == 0, 0, np.sin(np.pi * np.fmod(x, 2)))


UNARY = {
    **{
        name: getattr(np, name)
        for name in ["tan", "sinh", "cosh", "expm1", "log1p", "log10", "cbrt"]
    },
    **{
        name: getattr(np, name)
        for name in ["trunc", "rint", "reciprocal", "isnan", "isinf", "signbit"]
    },
    **{
        f"a{name}": getattr(np, f"arc{name}")
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
    },
    "round": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "exp10": lambda x: 10**x,
    "rcbrt": lambda x: 1 / np.cbrt(x),
    "relu": lambda x: np.maximum(x, 0),
    "saturatef": lambda x: np.fmin(np.fmax(x, 0), 1),
    "isfinited": np.isfinite,
    "ilogb": lambda x: np.floor(np.log2(abs(x))),
    "sinpi": sinpi,
    "cospi": lambda x: sinpi(np.fmod(x, 2) + 0.5),
    "erfc": total(math.erfc),
    "erfinv": total(erfinv, lambda x: x * np.inf if abs(x) == 1 else np.nan),
    "gamma": total(math.gamma, lambda x: np.nan if x < 0 else np.copysign(np.inf, x)),
    "cyl_bessel_i0": lambda x: np.i0(np.minimum(abs(x), 200)),
}
BINARY = {
    **{name: getattr(np, name) for name in ("copysign", "fmod", "hypot")},
    "atan2": np.arctan2,
    "pow": np.power,
    "rhypot": lambda x, y: 1 / np.hypot(x, y),
    "fdim": lambda x, y: np.where(x <= y, 0, x - y),
}


@pytest.mark.parametrize("name", UNARY | BINARY)
def test_accuracy(name):
    operands = [X] if name in UNARY else PAIRS
    with np.errstate(all="ignore"):
        expected = np.float32((UNARY | BINARY)[name](*map(np.float64, operands)))
    tolerance = 3e-6 if name == "gamma" else 1e-6
    np.testing.assert_allclose(np.float32(evaluate(name, *operands)), expected, tolerance, 1e-38)


def test_lgamma_is_accurate_at_its_positive_zeros():
    with np.errstate(all="ignore"):
        expected = np.float32(total(math.lgamma, lambda x: np.inf)(np.float64(X)))
    got = evaluate("lgamma", X)
    np.testing.assert_allclose(got[X > 0], expected[X > 0], 1e-6)
    np.testing.assert_allclose(got, expected, 1e-6, 3e-6)
    assert evaluate("lgamma", np.float32([-3e38])) == np.inf


@pytest.mark.parametrize("type", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_nextafter(type):
    with np.errstate(all="ignore"):
        x, y = (each.astype(type) for each in PAIRS)
        expected = np.nextafter(x, y)
    got = evaluate("nextafter", x, y)
    assert got.dtype == type
    np.testing.assert_array_equal(np.float32(got), np.float32(expected))


@pytest.mark.parametrize("mode", ["rd", "ru", "rz"])
@pytest.mark.parametrize("name", ["add", "sub", "mul", "div"])
def test_directed_rounding(name, mode):
    function = getattr(operator, "truediv" if name == "div" else name)
    x, y = (each[:400] for each in PAIRS)
    with np.errstate(all="ignore"):
        expected = function(x, y)
        for at in np.flatnonzero(np.isfinite(x) & np.isfinite(y) & (y != 0)):
            exact = function(Fraction(float(x[at])), Fraction(float(y[at])))
            way = 1 if mode == "ru" or (mode == "rz" and exact < 0) else -1
            if way * float(expected[at]) < way * exact:
                expected[at] = np.nextafter(expected[at], np.float32(way * np.inf))
    np.testing.assert_array_equal(evaluate(f"{name}_{mode}", x, y), expected)


def test_roots_rounded_each_way_enclose_the_root():
    x = X[X >= 0]
    low, high, root = evaluate("sqrt_rd", x), evaluate("sqrt_ru", x), np.sqrt(np.float64(x))
    assert (low <= root).all() and (root <= high).all()
    np.testing.assert_array_equal(high, np.where(low == root, low, np.nextafter(low, np.inf)))


def test_conversions_round_and_saturate():
    x = np.float32([2.5, -2.5, 3.5, 3e9, -3e9, np.nan])
    assert evaluate("float2int_rn", x).tolist() == [2, -2, 4, 2**31 - 1, -(2**31), 0]
    assert evaluate("float2uint_ru", x).tolist() == [3, 0, 4, 3e9, 0, 0]
    assert evaluate("llround", x).tolist() == [3, -3, 4, 3e9, -3e9, 0]
    np.testing.assert_array_equal(evaluate("float_as_uint", x), x.view(np.uint32))


def test_integers():
    x, y = np.int32([0, 1, -8, 2**31 - 1, 96]), np.int32([5, 2, -3, 2**31 - 1, -2])
    wide = np.int64(x)
    assert evaluate("clz", x).tolist() == [32, 31, 0, 1, 25]
    assert evaluate("ffs", x).tolist() == [0, 1, 4, 1, 6]
    assert evaluate("popc", wide).tolist() == [0, 1, 61, 31, 2]
    assert evaluate("pow", x[:3], abs(y[:3])).tolist() == [0, 1, -512]
    np.testing.assert_array_equal(evaluate("mulhi", x, y), wide * y >> 32)
    np.testing.assert_array_equal(evaluate("hadd", x, y), wide + y >> 1)
    np.testing.assert_array_equal(evaluate("rhadd", x, y), wide + y + 1 >> 1)


def test_a_number_takes_the_type_of_the_tensor():
    @jit
    def kernel(x):
        return libdevice.pow(x, 2), tl.math.pow(2.0, x), libdevice.ldexp(x, arg1=3)

    x = np.float16([1, -2, 3])
    results = kernel.compile(x).results("tensor")
    assert [each.dtype for each in results] == [np.float16] * 3
    np.testing.assert_array_equal(results, [x * x, 2**x, x * 8])


def test_the_power_one_half_is_no_root():
    kernel = jit(lambda x: libdevice.pow(x, 0.5))
    assert kernel.compile(np.float32("-inf")).results("tensor") == np.inf


def test_a_sigmoid_is_not_rounded_on_the_way():
    @jit
    def kernel(x, out):
        tl.store(out, tl.load(x).sigmoid())

    kernel[(1,)](np.array([0.3125], ml_dtypes.bfloat16), out := np.zeros(1, np.float32))
    np.testing.assert_allclose(out, 1 / (1 + math.exp(-0.3125)), 1e-6)


def test_division():
    @jit
    def kernel(x):
        return tl.fdiv(x, x + 1), tl.div_rn(x, x + 1), tl.cdiv(x, 0.75), tl.cdiv(x.to(tl.int8), 2)

    x = np.float16([1, 2, 6])
    expected = np.float32(x) / (x + 1), x / (x + 1), np.float16([2, 3, 8]), np.int8([1, 1, 3])
    for got, wanted in zip(kernel.compile(x).results("tensor"), expected):
        np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: libdevice.atan(x.to(tl.int32)), "needs floats"),
        (lambda x: libdevice.clz(x), "needs integers"),
        (lambda x: libdevice.erfinv(x.to(tl.float64)), "no float64 form"),
        (lambda x: libdevice.atan2(x), r"libdevice.atan2 takes \(arg0, arg1\)"),
        (lambda x: libdevice.j0(x), "not in Triton-Ascend's library"),
    ],
)
def test_errors(function, message):
    with pytest.raises(CompileError, match=message):
        jit(function).compile(X)
