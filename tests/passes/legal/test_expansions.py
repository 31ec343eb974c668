"""Ops that the vectorizer writes as sequences, on the values where those could go wrong."""

import ml_dtypes
import numpy as np
import pytest

import hfusion_xdsl

DTYPES = {
    "i1": np.bool_, "i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64,
    "f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32,
}  # fmt: skip
POWERS = [
    s * (2**p + d)
    for p in (0, 7, 8, 11, 15, 16, 24, 25, 31, 32, 53, 62)
    for d in (-1, 0, 1)
    for s in (1, -1)
]
TIES = [2**24 + 2**16 + 1, 2**25 + 2**17, 2**30 + 2**22 + 1, 2049, 2051, 257, 259]


def edges(type):
    if type[0] == "i":
        return np.array(POWERS + TIES).astype(DTYPES[type])
    quarters = np.arange(-10, 11) / 4
    near = [1 + k * 2.0**-12 for k in range(-20, 40, 2)]
    special = [-0.0, np.inf, -np.inf, np.nan, 65519, 65520, 1e-7, -1e-7, 3e38]
    with np.errstate(over="ignore"):
        return np.array([*quarters, *near, *np.negative(near), *special, *POWERS]).astype(
            DTYPES[type]
        )


def check(body, types, result, arrays, scalar=False):
    n = len(arrays[0])
    arguments = ", ".join(f"%{name}: tensor<{n}x{t}>" for name, t in zip("ab", types))
    body = body.replace("!in", f"tensor<{n}x{types[0]}>").replace("!out", f"tensor<{n}x{result}>")
    text = f"func.func @f({arguments}) -> tensor<{n}x{result}> {{\n{body}\nreturn %r : tensor<{n}x{result}>\n}}"
    report = hfusion_xdsl.run(text, arrays)
    assert report.matches, report.mismatch
    assert bool(report.remarks) == scalar, report.remarks
    return report.outputs["result0"]


def pairs(type):
    values = edges(type)[::3]
    return [np.repeat(values, len(values)), np.tile(values, len(values))]


def cast(source, result, attributes, scalar=False):
    body = f"%e = tensor.empty() : !out\n%r = hfusion.cast {{{attributes}}} ins(%a : !in) outs(%e : !out) -> !out"
    return check(body, [source], result, [edges(source)], scalar)


@pytest.mark.parametrize("mode", ["rint", "round", "floor", "ceil", "trunc", "odd"])
@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("f32", "f16"),
        ("f32", "bf16"),
        ("f32", "f32"),
        ("f16", "i8"),
        ("bf16", "i32"),
        ("i16", "f16"),
        ("i32", "f32"),
        ("i64", "bf16"),
    ],
)
def test_rounding_modes(source, result, mode):
    cast(source, result, f"round_mode = #hfusion.round_mode<{mode}>")


@pytest.mark.parametrize("sign", ["signed", "unsigned"])
@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("i32", "bf16"),
        ("i32", "f32"),
        ("i8", "f16"),
        ("f32", "i32"),
        ("f32", "i16"),
        ("i8", "i64"),
        ("i64", "i1"),
        ("i1", "f16"),
    ],
)
def test_signs(source, result, sign):
    cast(source, result, f"cast = #hfusion.type_fn<cast_{sign}>")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("addi", np.add),
        ("subi", np.subtract),
        ("muli", np.multiply),
        ("minsi", np.minimum),
        ("xori", np.bitwise_xor),
    ],
)
@pytest.mark.parametrize("type", ["i8", "i64"])
def test_integers_wrap(type, name, expected):
    a, b = pairs(type)
    got = check(f"%r = arith.{name} %a, %b : !in", [type, type], type, [a, b])
    np.testing.assert_array_equal(got, expected(a, b))


@pytest.mark.parametrize(
    "name", ["divsi", "remsi", "divui", "remui", "floordivsi", "shli", "shrsi", "shrui"]
)
@pytest.mark.parametrize(("type", "amount"), [("i16", 8), ("i64", 4), ("i64", 32)])
def test_by_a_constant(type, amount, name):
    body = f"%b = arith.constant dense<{amount}> : !in\n%r = arith.{name} %a, %b : !in"
    check(body, [type], type, [edges(type)])


@pytest.mark.parametrize("predicate", ["one", "ueq", "ult", "oge", "ord", "uno"])
def test_float_comparisons(predicate):
    check(f"%r = arith.cmpf {predicate}, %a, %b : !in", ["f16", "f16"], "i1", pairs("f16"))


@pytest.mark.parametrize("predicate", ["eq", "slt", "sge", "ule", "ugt"])
def test_wide_comparisons(predicate):
    check(f"%r = arith.cmpi {predicate}, %a, %b : !in", ["i64", "i64"], "i1", pairs("i64"))


@pytest.mark.parametrize(("predicate", "bound"), [("slt", 0), ("sge", -(2**32)), ("ult", 2**32)])
def test_a_wide_bound_with_no_low_half(predicate, bound):
    body = f"%c = arith.constant dense<{bound}> : !in\n%r = arith.cmpi {predicate}, %a, %c : !in"
    x = edges("i64")
    is_less = (x.view(np.uint64) if predicate == "ult" else x) < bound
    np.testing.assert_array_equal(check(body, ["i64"], "i1", [x]), is_less ^ (predicate == "sge"))


@pytest.mark.parametrize("name", ["arith.maxnumf", "arith.minimumf", "math.copysign"])
def test_nans_and_zeros(name):
    check(f"%r = {name} %a, %b : !in", ["bf16", "bf16"], "bf16", pairs("bf16"))
