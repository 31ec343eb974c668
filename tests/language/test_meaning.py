"""Each function of the language against NumPy, in value, shape and type."""

import ml_dtypes
import numpy as np
import pytest
from xdsl.dialects import math
from xdsl.rewriter import Rewriter

from hfusion_passes.frontend.triton.recognise import ConvertTritonToHFusion
from hfusion_xdsl import CompileError
from hfusion_xdsl.language import al, bl, jit, tl

rng = np.random.default_rng(0)
UB = al.ascend_address_space.UB
bf16 = ml_dtypes.bfloat16
X, Y = rng.standard_normal((2, 4, 16)).astype(np.float32)
CUBE = rng.standard_normal((2, 3, 8)).astype(np.float32)
H = X.astype(np.float16)
A, B = rng.integers(-100, 100, (2, 4, 16)).astype(np.int32) | 1
U = rng.integers(0, 256, (4, 16)).astype(np.uint8)
PICKS = rng.integers(0, 4, (6, 16)).astype(np.int32)


def inserted(whole, key, part):
    whole = whole.copy()
    whole[key] = part
    return whole


def both(function, *arguments):
    """A case that is spelled the same for tensors and for arrays."""
    return function, arguments, function(*arguments)


@jit
def halve(x, TIMES: tl.constexpr):
    for _ in tl.static_range(TIMES):
        x = x * 0.5
    return x if TIMES % 2 == 0 else -x


def concatenated_in_ub(x, y):
    joined = bl.alloc(tl.float32, [4, 32], UB)
    for at, part in ((0, x), (16, y)):
        al.copy(bl.to_buffer(part, UB), joined.subview([0, at], [4, 16], [1, 1]))
    return joined.to_tensor()


def shifted_down(x, n):
    buffer = bl.to_buffer(x, UB)
    al.copy(buffer.subview([0, 0], [3, 16], [1, 1]), buffer.subview([n, 0], [3, 16], [1, 1]))
    return buffer.to_tensor()


def before_and_after_a_write(x, y):
    buffer = bl.to_buffer(x, UB)
    window = buffer.subview([1, 8], [2, 8], [1, 1])
    before = window.to_tensor()
    bl.to_buffer(y, bind_buffer=buffer)
    return before, window.to_tensor(), x


CASES = {
    "float operators": both(lambda x, y: (x + y, 1 - x, x * 3, -x, abs(x)), X, Y),
    "integer operators": both(lambda a, b: (a - b, a * b, a & b, a | 6, 5 ^ a, ~a, -a), A, B),
    "shifts": both(lambda a, u: (a << 3, a >> 2, u >> 1, ~u), A, U),
    "comparisons": both(lambda x, y, u: (x < y, x >= 0, x != y, (x > y) & ~(u >= 200)), X, Y, U),
    "broadcasting": both(lambda x, c: (x[:, None, :8] * c[0], x[0] + x[:, :1]), X, CUBE),
    "scalars": both(lambda x, s, n: (x * s, n * 2 + 1), X, np.float32(1.5), np.int32(4)),
    "slices": both(lambda x: (x[1:3, 2::3], x[-1], x[..., ::-1], x[::-2, 5], x[2, 3]), X),
    "runtime index": both(lambda x, n: (x[n], x[None, n, 1::2]), X, np.int32(2)),
    "methods": both(lambda x: (x.T, x.reshape(2, -1), x.reshape((64,)), x.ravel()), X),
    "division truncates": (
        lambda a, b: (a // b, a % b),
        (A, B),
        (np.trunc(A / B).astype(np.int32), np.fmod(A, B)),
    ),
    "casts": (
        lambda x, u: (x.to(tl.bfloat16), (x * 9).to(tl.int32), u.to(tl.float16), u.to(tl.int1)),
        (X, U),
        (X.astype(bf16), (X * 9).astype(np.int32), U.astype(np.float16), U != 0),
    ),
    "a right shift has the sign of its left operand": (
        lambda s, u, w: (s >> u, w >> s * s, -128 >> s * s, 128 >> u),
        (np.int8([-1, 1]), np.uint8([1, 1]), np.uint32([2**31, 2**31 + 2])),
        (
            np.uint8([255, 0]),
            np.uint32([2**30, 2**30 + 1]),
            np.int8([-64, -64]),
            np.uint8([64, 64]),
        ),
    ),
    "negation is a subtraction": (
        lambda x: (-x).to(tl.uint32, bitcast=True),
        (np.float32([0.0, -0.0, 1]),),
        np.float32([0.0, 0.0, -1]).view(np.uint32),
    ),
    "clamp of NaN": (
        lambda x: (tl.clamp(x, -1, 1), tl.clamp(x, -1, 1, tl.PropagateNan.ALL)),
        (np.float32([np.nan, -2, 2]),),
        (np.float32([1, -1, 1]), np.float32([np.nan, -1, 1])),
    ),
    "bits": (
        lambda x: (x.to(tl.uint32, bitcast=True), x.to(tl.bfloat16, fp_downcast_rounding="rtz")),
        (X,),
        (X.view(np.uint32), (X.view(np.uint32) >> 16).astype(np.uint16).view(bf16)),
    ),
    "makers": (
        lambda n: (tl.arange(3, 13), tl.full([2, 3], n, tl.float16), tl.zeros((5,), tl.int8)),
        (7,),
        (np.arange(3, 13, dtype=np.int32), np.full((2, 3), 7, np.float16), np.zeros(5, np.int8)),
    ),
    "flip": (
        lambda c: (tl.flip(c), al.flip(c, 0), c.flip(-2)),
        (CUBE,),
        (CUBE[..., ::-1], CUBE[::-1], CUBE[:, ::-1]),
    ),
    "gather": (lambda x, i: tl.gather(x, i, -2), (X, PICKS), np.take_along_axis(X, PICKS, 0)),
    "join": (
        lambda x, y: (tl.join(x, y[0]), tl.interleave(x, y), tl.join(1, 2)),
        (X, Y),
        (
            np.stack(np.broadcast_arrays(X, Y[0]), -1),
            np.stack([X, Y], -1).reshape(4, 32),
            np.int32([1, 2]),
        ),
    ),
    "split": (
        lambda x: (*tl.split(x.reshape(4, 8, 2)), *x[0, :2].split()),
        (X,),
        (X[:, ::2], X[:, 1::2], X[0, 0], X[0, 1]),
    ),
    "cat and pad": (
        lambda x, y: (tl.cat(x, y), tl.cat(x, y, dim=-1), tl.pad(x, [(1, 0), (2, 3)], -1)),
        (X, Y),
        (np.vstack([X, Y]), np.hstack([X, Y]), np.pad(X, [(1, 0), (2, 3)], constant_values=-1)),
    ),
    "dims": (
        lambda c: (tl.permute(c, (2, 0, 1)), tl.trans(c), tl.expand_dims(c, (0, -1))),
        (CUBE,),
        (CUBE.transpose(2, 0, 1), CUBE.swapaxes(1, 2), CUBE[None, ..., None]),
    ),
    "broadcast_to": (
        lambda x: tl.broadcast_to(x[:, :1], 2, 4, 5),
        (X,),
        np.broadcast_to(X[:, :1], (2, 4, 5)),
    ),
    "explicit slices": (
        lambda x, y, n: al.insert_slice(
            x, al.extract_slice(y, [n, 1], [2, 4], [1, 3]), [0, n], [2, 4], [2, 1]
        ),
        (X, Y, 2),
        inserted(X, np.s_[0:4:2, 2:6], Y[2:4, 1:13:3]),
    ),
    "choices": (
        lambda x, y, u: (tl.where(x > 0, y, 0), tl.clamp(x, -1, 0.5), tl.maximum(u, u[0])),
        (X, Y, U),
        (np.where(X > 0, Y, 0), X.clip(-1, 0.5), np.maximum(U, U[0])),
    ),
    "reductions": (
        lambda a, u: (tl.sum(a), a.max(-1), tl.min(a, 0, keep_dims=True), tl.sum(u, 1)),
        (A, U),
        (A.sum(dtype=np.int32), A.max(-1), A.min(0, keepdims=True), U.sum(1, dtype=np.uint32)),
    ),
    "positions": (
        lambda a: (tl.argmax(a & 7, 1), *tl.min(a & 7, 0, return_indices=True)),
        (A,),
        (np.int32((A & 7).argmax(1)), (A & 7).min(0), np.int32((A & 7).argmin(0))),
    ),
    "calls and constants": (lambda x: [halve(x, 2), halve(x, TIMES=1)], (X,), [X / 4, -X / 2]),
    "copies into views": (concatenated_in_ub, (X, Y), np.hstack([X, Y])),
    "overlapping copy": (shifted_down, (X, 1), X[[0, 0, 1, 2]]),
    "tensors are snapshots": (before_and_after_a_write, (X, Y), (X[1:3, 8:], Y[1:3, 8:], X)),
}


@pytest.mark.parametrize("level", ["tensor", "a5"])
@pytest.mark.parametrize("name", CASES)
def test_equals_numpy(name, level):
    function, arguments, expected = CASES[name]
    got = jit(function).compile(*arguments).results(level)
    if not isinstance(expected, tuple | list):
        got, expected = (got,), (expected,)
    assert type(got) is type(expected)
    for result, wanted in zip(got, expected, strict=True):
        np.testing.assert_array_equal(result, wanted, strict=True)


NARROW = ["int8", "uint8", "int16", "uint16"]


@pytest.mark.parametrize("level", ["tensor", "a5"])
@pytest.mark.parametrize("source", ["float32", "float16", "int64", "int32", "uint32", *NARROW])
def test_a_narrowing_cast_wraps_or_saturates(source, level):
    x = np.array([0, 1.9, -1.9, 127, 128, -129, 255, 300.7, -300.7, 32768, 65000, -40000])
    x = (x if "float" in source else x.astype(np.int64)).astype(source)
    targets = [
        name for name in [*NARROW, "int32", "uint32"] if np.dtype(name).itemsize <= x.itemsize
    ]
    targets = NARROW if "float" in source else targets

    def kernel(x):
        types = [getattr(tl, name) for name in targets]
        return [(x.to(to), tl.cast(x, to, overflow_mode="saturate")) for to in types]

    whole = x.astype(np.int64)
    for name, (wrapped, saturated) in zip(targets, jit(kernel).compile(x).results(level)):
        limits = np.iinfo(name)
        np.testing.assert_array_equal(wrapped, whole.astype(name), strict=True)
        np.testing.assert_array_equal(saturated, whole.clip(limits.min, limits.max))


def test_a_fault_in_naming_the_ops_is_caught(monkeypatch):
    sound = ConvertTritonToHFusion.apply

    def broken(self, context, module):
        for op in [op for op in module.walk() if isinstance(op, math.ExpOp)]:
            Rewriter.replace_op(op, math.LogOp(op.operand))
        sound(self, context, module)

    monkeypatch.setattr(ConvertTritonToHFusion, "apply", broken)
    with pytest.raises(CompileError, match="differs from the reference"):
        jit(lambda x: tl.exp(x))(abs(X))


def test_float_functions_are_close_to_numpy():
    @jit
    def kernel(x):
        return tl.exp(x), tl.math.log(x), x.sqrt(), tl.sigmoid(x), tl.softmax(x, 1), tl.fma(x, x, 1)

    x = abs(X)
    e = np.exp(x)
    expected = e, np.log(x), np.sqrt(x), e / (1 + e), e / e.sum(1, keepdims=True), x * x + 1
    np.testing.assert_allclose(kernel(x), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    ("expression", "a", "b", "expected"),
    [
        (lambda a, b: a + b, "fp16", "fp32", tl.float32),
        (lambda a, b: a + b, "fp16", "bf16", tl.float16),
        (lambda a, b: a + b, "bf16", "i32", tl.float32),
        (lambda a, b: a + b, "fp16", "i64", tl.float16),
        (lambda a, b: a + b, "i8", "i16", tl.int16),
        (lambda a, b: a + b, "i32", "u32", tl.uint32),
        (lambda a, b: a + b, "i64", "u32", tl.int64),
        (lambda a, b: a / b, "fp16", "fp16", tl.float32),
        (lambda a, b: a / b, "i8", "i8", tl.float32),
        (lambda a, b: a * 2.5, "bf16", "i1", tl.bfloat16),
        (lambda a, b: a * 2.5, "i8", "i1", tl.float32),
        (lambda a, b: a + 1, "u8", "i1", tl.uint8),
        (lambda a, b: b + 1, "u8", "i1", tl.int32),
        (lambda a, b: tl.where(b, a, 0.0), "fp16", "i1", tl.float16),
        (lambda a, b: tl.maximum(a, 0.0), "fp16", "i1", tl.float32),
        (lambda a, b: tl.max(a), "fp16", "i1", tl.float32),
    ],
)
def test_promotion_is_tritons(expression, a, b, expected):
    found = []
    jit(lambda a, b: found.append(expression(a, b).dtype)).compile(f"{a}[4]", f"{b}[4]")
    assert found == [expected]
