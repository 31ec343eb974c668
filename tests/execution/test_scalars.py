"""The table of scalar meanings against Python's exact arithmetic, for scalars and for tensors."""

import itertools
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.execution.common.rounding import float_to_int, round_to_integral, to_float
from hfusion_xdsl.execution.engine.dtypes import bits

BF16, F8 = np.dtype(ml_dtypes.bfloat16), np.dtype(ml_dtypes.float8_e4m3fn)


def on_tensors_and_scalars(op, source, result, *arrays):
    """The op's results on whole tensors, after checking that a scalar loop gives the same."""
    n, names = len(arrays[0]), [f"%a{i}" for i in range(len(arrays))]
    whole = f"tensor<{n}x{source}>"
    reads = "\n".join(f"{a}s = tensor.extract {a}[%i] : {whole}" for a in names)
    outputs = hx.run(
        f"""func.func @f({", ".join(f"{a}: {whole}" for a in names)}) -> (tensor<{n}x{result}>, tensor<{n}x{result}>) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %n = arith.constant {n} : index
          %all = {op} {", ".join(names)} : {whole}
          %empty = tensor.empty() : tensor<{n}x{result}>
          %each = scf.for %i = %c0 to %n step %c1 iter_args(%t = %empty) -> (tensor<{n}x{result}>) {{
            {reads}
            %x = {op} {", ".join(f"{a}s" for a in names)} : {source}
            %u = tensor.insert %x into %t[%i] : tensor<{n}x{result}>
            scf.yield %u : tensor<{n}x{result}>
          }}
          return %all, %each : tensor<{n}x{result}>, tensor<{n}x{result}>
        }}""",
        arrays,
        "tensor",
    ).outputs
    assert outputs["result0"].tobytes() == outputs["result1"].tobytes()
    return outputs["result0"]


def truncated(a, b):
    return int(Fraction(a, b))


INTEGER_OPS = {
    "arith.addi": lambda a, b, u, w: a + b,
    "arith.subi": lambda a, b, u, w: a - b,
    "arith.muli": lambda a, b, u, w: a * b,
    "arith.divsi": lambda a, b, u, w: truncated(a, b),
    "arith.remsi": lambda a, b, u, w: a - b * truncated(a, b),
    "arith.divui": lambda a, b, u, w: u(a) // u(b),
    "arith.remui": lambda a, b, u, w: u(a) % u(b),
    "arith.floordivsi": lambda a, b, u, w: a // b,
    "arith.ceildivsi": lambda a, b, u, w: -(-a // b),
    "arith.ceildivui": lambda a, b, u, w: -(-u(a) // u(b)),
    "arith.minui": lambda a, b, u, w: min(u(a), u(b)),
    "arith.maxsi": lambda a, b, u, w: max(a, b),
    "arith.xori": lambda a, b, u, w: a ^ b,
    "arith.shli": lambda a, b, u, w: a << min(u(b), w),
    "arith.shrui": lambda a, b, u, w: u(a) >> min(u(b), w),
    "arith.shrsi": lambda a, b, u, w: a >> min(u(b), w),
    "arith.cmpi ult,": lambda a, b, u, w: u(a) < u(b),
    "arith.cmpi sge,": lambda a, b, u, w: a >= b,
}


@pytest.mark.parametrize("width", [8, 64])
@pytest.mark.parametrize("op", INTEGER_OPS)
def test_integer_ops_wrap(op, width):
    half = 2 ** (width - 1)
    edges = [-half, -7, -1, 1, 3, width - 1, width, half - 1]
    pairs = list(itertools.product([0, *edges], edges))
    a, b = np.array(pairs, f"int{width}").T
    got = on_tensors_and_scalars(op, f"i{width}", "i1" if "cmp" in op else f"i{width}", a, b)
    want = [INTEGER_OPS[op](x, y, lambda v: v % (2 * half), width) for x, y in pairs]
    assert got.tolist() == [(v + half) % (2 * half) - half for v in want]


@pytest.mark.parametrize(
    ("op", "want"),
    [("math.ctlz", [16, 15, 0, 10]), ("math.cttz", [16, 0, 0, 3]), ("math.ctpop", [0, 1, 16, 2])],
)
def test_bit_counts(op, want):
    x = np.array([0, 1, -1, 40], np.int16)
    assert on_tensors_and_scalars(op, "i16", "i16", x).tolist() == want
    flags = np.array([False, True])
    assert (on_tensors_and_scalars(op, "i1", "i1", flags) == flags ^ (op != "math.ctpop")).all()


@pytest.mark.parametrize(
    ("op", "want"),
    [
        ("arith.maximumf", [0.0, 0.0, np.nan, np.nan]),
        ("arith.minimumf", [-0.0, -0.0, np.nan, np.nan]),
        ("arith.maxnumf", [0.0, 0.0, 1.0, 2.0]),
        ("arith.minnumf", [-0.0, -0.0, 1.0, 2.0]),
    ],
)
@pytest.mark.parametrize(("name", "dtype"), [("f32", np.float32), ("bf16", BF16)])
def test_extremes_order_zeros_and_nans(op, want, name, dtype):
    a, b = np.array([[0.0, -0.0, np.nan, 2], [-0.0, 0.0, 1, np.nan]]).astype(dtype)
    got = on_tensors_and_scalars(op, name, name, a, b)
    assert got.tobytes() == np.array(want).astype(dtype).tobytes()


@pytest.mark.parametrize(("name", "dtype"), [("f16", np.float16), ("bf16", BF16)])
def test_float_ops_round_in_their_own_type(name, dtype):
    a, b = np.random.default_rng(0).standard_normal((2, 40)).astype(dtype)
    for op, function in (("arith.mulf", np.multiply), ("arith.divf", np.divide)):
        want = function(a.astype(np.float32), b.astype(np.float32)).astype(dtype)
        assert on_tensors_and_scalars(op, name, name, a, b).tobytes() == want.tobytes()


def test_fma_rounds_once():
    a, b, c = np.array([[1 + 2**-12], [1 + 2**-12], [2.0**-80]], np.float32)
    assert on_tensors_and_scalars("math.fma", "f32", "f32", a, b, c)[0] == 1 + 2**-11 + 2**-23


def rounded(exact, dtype, mode):
    """By searching every finite value of a small float type."""
    every = np.arange(2 ** (8 * dtype.itemsize), dtype=f"u{dtype.itemsize}").view(dtype)
    with np.errstate(all="ignore"):
        grid = np.unique(every[np.isfinite(every)].astype(np.float64))
    above = int(np.searchsorted(grid, float(exact)))
    near = [Fraction(x) for x in grid[max(above - 1, 0) : above + 2]]
    low, high = max(x for x in near if x <= exact), min(x for x in near if x >= exact)
    odd = {x: int(bits(np.array(float(x)).astype(dtype))) & 1 for x in (low, high)}
    key = {
        "floor": lambda x: x,
        "ceil": lambda x: -x,
        "trunc": abs,
        "odd": lambda x: -odd[x],
        "rint": lambda x: (abs(x - exact), odd[x]),
        "round": lambda x: (abs(x - exact), -abs(x)),
    }[mode]
    return float(min(low, high, key=key))


MODES = ["rint", "round", "floor", "ceil", "trunc", "odd"]


@pytest.mark.parametrize("mode", MODES)
def test_narrowing_honours_the_mode(mode):
    ties = [1 + 2**-11, 1 + 3 * 2**-8, -1 - 2**-8, 1.0625, -1e-42, 2**-25, 1 + 2**-8 + 2**-40]
    x = np.array([*ties, 0.1, -77.7, 3.0])
    for dtype in (np.dtype(np.float16), BF16, F8):
        with np.errstate(all="ignore"):
            got = to_float(x, dtype, mode).astype(np.float64)
        assert got.tolist() == [rounded(Fraction(v), dtype, mode) for v in x]
    wide = np.array([2**60 + 2**52 + 1, -(2**62) - 1, 2**60 + 2**52, 257], np.int64)
    want = [rounded(Fraction(int(v)), BF16, mode) for v in wide]
    assert to_float(wide, BF16, mode).astype(np.float64).tolist() == want


def test_narrowing_past_the_largest_value():
    x = np.array([1e6, -1e6], np.float32)
    with np.errstate(all="ignore"):
        got = {mode: to_float(x, np.dtype(np.float16), mode).tolist() for mode in MODES}
    assert got["rint"] == got["round"] == [np.inf, -np.inf]
    assert got["trunc"] == got["odd"] == [65504, -65504]
    assert got["floor"] == [65504, -np.inf]


def test_rounding_to_integers():
    x = np.array([0.5, 1.5, -2.5, 0.49999997, 2.0], np.float32)
    assert round_to_integral(x, "round").tolist() == [1, 2, -3, 0, 2]
    assert round_to_integral(x, "odd").tolist() == [1, 1, -3, 1, 2]
    x = np.array([np.nan, 1e30, -np.inf, -1.9], np.float32)
    assert float_to_int(x, np.dtype(np.int64)).tolist() == [0, 2**63 - 1, -(2**63), -1]
    assert float_to_int(x, np.dtype(np.int8), unsigned=True).tolist() == [0, -1, 0, 0]


def test_division_by_zero_is_an_error_only_in_an_output():
    text = """func.func @f(%a: i32, %b: i32, %use: i1) -> i32 {
      %q = arith.divsi %a, %b : i32
      %r = arith.select %use, %q, %a : i32
      return %r : i32
    }"""
    assert hx.run(text, [7, 0, False], "loops").outputs["result0"] == 7
    with pytest.raises(hx.CompileError, match="undefined value reaches result0"):
        hx.run(text, [7, 0, True], "loops")
