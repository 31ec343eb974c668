"""What TTIR computes from tensors, against NumPy."""

import math

import ml_dtypes
import numpy as np
import pytest

import hfusion_xdsl as hx
from support.ttir import assert_gives, combining, element, result

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(-9, 9, (3, 7, 2)).astype(np.int32)
F = X.astype(np.float32) + 0.5
PICKS = RANDOM.integers(0, 7, (3, 4, 2)).astype(np.int32)

MOVES = {
    "tt.trans %x {order = array<i32: 2, 0, 1>} : !x -> !out": X.transpose(2, 0, 1),
    "tt.flip %x, -2 : !x -> !out": X[:, ::-1],
    "tt.reshape %x : !x -> !out": X.reshape(6, 7),
    "tt.expand_dims %x {axis = 1 : i32} : !x -> !out": X[:, None],
    "tt.join %x, %y : !x -> !out": np.stack([X, -X], -1),
    "tt.cat %x, %y : !x -> !out": np.concatenate([X, -X]),
    "tt.gather %x[%i] {axis = 1 : i32} : (!x, !i) -> !out": np.take_along_axis(X, PICKS, 1),
    "tt.sort %x, 1, true : !x -> !out": -np.sort(-X, 1),
    "tt.histogram %x : !x -> !out": np.int32([(n == X).sum() for n in range(5)]),
    "tt.histogram %x, %m : !x -> !out": np.int32([(n == X).sum() * (n > 1) for n in range(5)]),
}


@pytest.mark.parametrize("op", MOVES, ids=lambda op: op.split()[0])
def test_moves(op):
    assert_gives(f"%r = {op}", MOVES[op], x=X, y=-X, i=PICKS, m=X > 1)


def test_split_and_unsplat():
    assert_gives("%0, %r = tt.split %x : !x -> !out", X[..., 1], x=X)
    assert_gives("%r = tt.unsplat %x : !x", X[0, 0, 0], x=X[:1, :1, :1])


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_sort_puts_nan_last_and_minus_zero_first(dtype):
    ordered = np.array([-np.inf, -2, -0.0, 0.0, 1, np.inf, -np.nan]).astype(dtype)
    got = result("%r = tt.sort %x, 0, false : !x -> !x", ordered, x=ordered[[3, 6, 5, 2, 0, 4, 1]])
    assert got.tobytes() == ordered.tobytes()


SIMPLE = {
    "addi": (X * 2**28, np.add),
    "muli": (X.astype(np.int8) | 1, np.multiply),
    "xori": (X > 0, np.bitwise_xor),
    "maxsi": (X, np.maximum),
    "minui": (X.view(np.uint32), np.minimum),
    "maxui": (X > 0, np.maximum),
    "addf": (F, np.add),
    "mulf": (np.exp2(X).astype(np.float32), np.multiply),
    "maxnumf": (np.where(X > 4, np.nan, F), np.fmax),
    "minimumf": (np.where(X > 6, np.nan, F).astype(np.float16), np.minimum),
}


@pytest.mark.parametrize("name", SIMPLE)
def test_a_common_combiner(name):
    x, ufunc = SIMPLE[name]
    body = f"%c0 = arith.{name} %b0, %a0 : {element(x)}"
    assert_gives(combining("reduce", body, {"x": x}, 1), ufunc.reduce(x, 1, x.dtype), x=x)
    backwards = ufunc.accumulate(x[:, ::-1], 1, x.dtype)[:, ::-1]
    assert_gives(combining("scan", body, {"x": x}, 1, reverse=True), backwards, x=x)


@pytest.mark.parametrize(
    ("name", "terms", "sign"), [("maximumf", [-0.0, 0.0, -0.0], 1), ("addf", [-0.0] * 3, -1)]
)
def test_a_reduction_keeps_the_sign_of_a_zero(name, terms, sign):
    x = np.float32(terms)
    body = combining("reduce", f"%c0 = arith.{name} %a0, %b0 : f32", {"x": x}, 0)
    assert np.copysign(1, result(body, x[0], x=x)) == sign


def test_a_long_sum_of_f16_is_rounded_once():
    x = np.ones(4100, np.float16)
    body = combining("reduce", "%c0 = arith.addf %a0, %b0 : f16", {"x": x}, 0)
    assert_gives(body, np.float16(4100), x=x)


# Composing `x -> a * x + b` is associative but does not commute.
STEP = """%c0 = arith.muli %a0, %b0 : i32
%t = arith.muli %a1, %b0 : i32
%c1 = arith.addi %t, %b1 : i32"""
CALL = "%c0, %c1 = tt.call @NAME(%a0, %a1, %b0, %b1) : (i32, i32, i32, i32) -> (i32, i32)"
HEAD = "(%a0: i32, %a1: i32, %b0: i32, %b1: i32) -> (i32, i32)"
HELPERS = f"""tt.func private @plain{HEAD} {{
  {STEP}
  tt.return %c0, %c1 : i32, i32
}}
tt.func private @branching{HEAD} {{
  cf.br ^work
^work:
  {STEP}
  tt.return %c0, %c1 : i32, i32
}}"""


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("callee", ["", "plain", "branching"])
def test_a_combiner_of_two_operands_keeps_their_order(callee, reverse):
    arrays, body = {"a": X | 1, "b": X[::-1]}, CALL.replace("NAME", callee) if callee else STEP
    expected, total = np.zeros_like(X), 0
    for at in range(7)[:: -1 if reverse else 1]:
        expected[:, at] = total = total * arrays["a"][:, at] + arrays["b"][:, at]
    assert_gives(combining("scan", body, arrays, 1, reverse), expected, HELPERS, **arrays)
    if not reverse:
        assert_gives(combining("reduce", body, arrays, 1), total, HELPERS, **arrays)


def test_a_nan_never_wins_an_argmax():
    arrays = {"x": np.float32([[1, 9, np.nan, 2, np.nan], [np.nan, 0, 3, np.nan, 1]])}
    arrays["i"] = np.int32([range(5)] * 2)
    body = """%more = arith.cmpf ogt, %a0, %b0 : f32
    %c0 = arith.select %more, %a0, %b0 : f32
    %c1 = arith.select %more, %a1, %b1 : i32"""
    assert_gives(combining("reduce", body, arrays, 1), np.int32([1, 2]), **arrays)


def test_map_elementwise_takes_packs():
    body = """%r = "tt.map_elementwise"(%x) <{pack = 2 : i32}> ({ ^bb0(%a: i32, %b: i32):
      tt.map_elementwise.return %b, %a : i32, i32
    }) : (!x) -> !x"""
    assert_gives(body, X[..., ::-1], x=X)


@pytest.mark.parametrize(("factor", "total"), [(np.int8, np.int32), (np.float16, np.float32)])
def test_dot_with_a_batch(factor, total):
    a, b = (X * 14).astype(factor), (X * 13).transpose(0, 2, 1).astype(factor)
    c = RANDOM.integers(9, size=(3, 7, 7)).astype(total)
    expected = a.astype(total) @ b.astype(total) + c
    assert_gives("%r = tt.dot %a, %b, %c : !a * !b -> !c", expected, a=a, b=b, c=c)


def test_dot_scaled_decodes_and_scales_each_group():
    a = RANDOM.integers(-4, 4, (2, 64)).astype(ml_dtypes.float8_e4m3fn)
    codes = RANDOM.integers(16, size=(64, 3)).astype(np.uint8)
    b = codes.view(ml_dtypes.float4_e2m1fn).astype(float)
    s, t = (RANDOM.integers(125, 130, (n, 2)).astype(np.uint8) for n in (2, 3))
    left, right = (np.exp2(scale - 127.0).repeat(32, 1) for scale in (s, t))
    expected = np.float32((a.astype(float) * left) @ (b * right.T) + 1)
    body = "%r = tt.dot_scaled %a, %b, %c, %s, %t lhs = e4m3 rhs = e2m1 : !a, !b, !c, !s, !t -> !c"
    packed = codes[::2] | codes[1::2] << 4
    assert_gives(body, expected, a=a.view(np.uint8), b=packed, c=np.ones_like(expected), s=s, t=t)


def test_the_scale_of_a_wide_factor_is_a_signed_exponent():
    a, b, c = np.ones((2, 32), np.float16), np.ones((32, 1), np.float16), np.zeros((2, 1), "f")
    body = "%r = tt.dot_scaled %a, %b, %c, %s lhs = fp16 rhs = fp16 : !a, !b, !c, !s -> !c"
    assert_gives(body, np.float32([[8], [64]]), a=a, b=b, c=c, s=np.int8([[-2], [1]]))


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64])
def test_mulhiui(dtype):
    a, b = RANDOM.integers(np.iinfo(dtype).max, size=(2, 50), dtype=dtype)
    high = [int(x) * int(y) >> 8 * a.itemsize for x, y in zip(a, b)]
    assert_gives("%r = tt.mulhiui %a, %b : !a", np.array(high, dtype), a=a, b=b)


Y = np.float32([-7.5, 1 + 2**-11 + 2**-12, np.nan, 9])
LOW = np.full(4, 2, np.float32)
ON_FLOATS = {
    "tt.clampf %y, %low, %high, propagateNan = none : !y": np.float32([2, 2, 4, 4]),
    "tt.clampf %y, %low, %high, propagateNan = all : !y": np.float32([2, 2, np.nan, 4]),
    "tt.mod %y, %low : !y !y -> !y": np.fmod(Y, LOW),
    "tt.precise_divf %y, %low : !y": Y / 2,
    "tt.precise_sqrt %high : !y": LOW,
    "tt.fp_to_fp %y, rounding = rtz : !y -> !out": np.float16([-7.5, 1, np.nan, 9]),
    "tt.fp_to_fp %y, rounding = rtne : !y -> !out": Y.astype(np.float16),
    "tt.bitcast %y : !y -> !out": Y.view(np.int32),
}


@pytest.mark.parametrize("op", ON_FLOATS, ids=lambda op: op.split()[0])
def test_on_floats(op):
    assert_gives(f"%r = {op}", ON_FLOATS[op], y=Y, low=LOW, high=2 * LOW)


def test_a_narrow_cast_wraps_unless_it_is_marked():
    x, cast = np.float32([300, -1]), "%r = arith.fptosi %x : !x to !out\n"
    assert_gives(cast, np.int8([44, -1]), x=x)
    mark = 'tt.annotation %r {overflow_mode = "saturate"} : !out'
    assert_gives(cast + mark, np.int8([127, -1]), x=x)


def library(symbol, like, *operands):
    arrays = dict(zip("ab", operands))
    names, types = (", ".join(sigil + name for name in arrays) for sigil in "%!")
    body = f"""%r = tt.extern_elementwise {names} {{libname = "", libpath = "", pure = true,
        symbol = "__hmf_{symbol}"}} : ({types}) -> !out"""
    return result(body, like, **arrays)


A = np.float32([0.25, -0.5, 0.0, 3, -np.inf, 1e-40])
B = np.float32([3, -7, -1, 3, 2, 0])
with np.errstate(all="ignore"):
    LIBRARY = [
        ("tanh_fp32", np.float32(np.tanh(A.astype(float))), A),
        ("rint", np.rint(A), A),
        ("ldexpf", np.ldexp(A, np.int32(B)), A, np.int32(B)),
        ("hypot_fp32", np.hypot(A, B), A, B),
        ("nextafter_fp32", np.nextafter(A, B), A, B),
        (
            "nextafter_fp16",
            np.nextafter(np.float16(A), np.float16(B)),
            np.float16(A),
            np.float16(B),
        ),
        ("signbit_fp32", np.int32(np.signbit(A)), A),
        ("float_as_int_fp32", A.view(np.int32), A),
        ("isinf", np.isinf(A), A),
        ("powi", np.int32([27, -343]), np.int32([3, -7]), np.int32([3, 3])),
        ("lgamma_fp32", np.float32([math.log(2), np.inf, 0]), np.float32([3, -2, 1])),
        ("cyl_bessel_i0_fp32", np.float32([1, 2.2795853, np.inf]), np.float32([0, -2, np.inf])),
        ("div_rz_fp32", np.float32([0.3333333, -2]), np.float32([1, 4]), np.float32([3, -2])),
    ]


@pytest.mark.parametrize("case", LIBRARY, ids=lambda case: case[0])
def test_library_function(case):
    np.testing.assert_array_equal(library(*case), case[1], strict=True)


def test_erfinv_inverts_erf_to_the_last_place():
    y = np.float32([1e-30, 1e-4, -0.3, 0.5, 0.9, -0.9999, 1 - 2**-24])
    x = library("erfinv_fp32", y, y)
    for wanted, below, above in zip(y, np.nextafter(x, -np.inf), np.nextafter(x, np.inf)):
        assert math.erf(below) < float(wanted) < math.erf(above)
    edges = np.float32([0, -1, 2])
    np.testing.assert_array_equal(library("erfinv_fp32", edges, edges), [0, -np.inf, np.nan])


def test_an_unknown_symbol_is_an_error_that_names_it():
    with pytest.raises(hx.CompileError, match="'__hmf_zeta' is no function"):
        library("zeta", A, A)
