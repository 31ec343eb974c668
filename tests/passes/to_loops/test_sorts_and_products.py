"""Sorts, histograms, matrix products and argmax, at `a5` against NumPy."""

from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.dialects.upstream.linalg import CONTRACTIONS
from hfusion_xdsl.language import jit, tl
from support import ttir

RANDOM = np.random.default_rng(0)


def sample(shape, dtype):
    return np.asarray(RANDOM.integers(-9, 10, shape)).astype(dtype)


def run(body, results, kind="tensor", dynamic=False, options=None, **arrays):
    """`%NAME` has the type `!NAME`. `results` gives an array like each value that is returned."""

    def type_of(x):
        dims = ["?" if dynamic else str(n) for n in x.shape]
        return f"{kind}<{'x'.join([*dims, ttir.element(x)])}>"

    aliases = (f"!{name} = {type_of(x)}" for name, x in (arrays | results).items())
    values, types = (", ".join(sign + name for name in results) for sign in "%!")
    text = f"""{" ".join(aliases)}
    func.func @f({", ".join(f"%{name}: !{name}" for name in arrays)}) -> ({types}) {{
      {body}
      return {values} {":" * bool(results)} {types}
    }}"""
    report = hx.run(text, list(arrays.values()), **options or {})
    assert report.matches, report
    assert not any("scalar unit" in each.message for each in report.remarks)
    return report


def expect(body, results, **others):
    report = run(body, results, **others)
    for got, wanted in zip(report.outputs.values(), results.values(), strict=True):
        np.testing.assert_array_equal(got, wanted)
    return report


def sort(axis, descending):
    return f"hfusion.sort ins(%x : !x) descending = {str(descending).lower()} sort_axis = {axis}"


@pytest.mark.parametrize(
    ("shape", "dtype", "axis", "descending", "dynamic"),
    [
        ((3, 37), np.int8, -1, True, False),
        ((8, 5), np.float32, 0, False, False),
        ((2, 1), np.int16, 1, False, False),
        ((5,), np.int64, 0, True, False),
        ((2, 11), np.int32, 1, False, True),
        ((48, 24), np.int32, 1, True, False),
    ],
)
def test_a_sort_is_stable(shape, dtype, axis, descending, dynamic):
    x = sample(shape, dtype)
    order = np.argsort(x * (-1.0 if descending else 1.0), axis, kind="stable")
    results = {"y": np.take_along_axis(x, order, axis), "i": np.int32(order)}
    expect(f"%y, %i = {sort(axis, descending)} -> !y, !i", results, dynamic=dynamic, x=x)


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_nans_come_last_and_keep_their_bits(dtype):
    y = np.array([-np.inf, -1, -0.0, 0.0, 2, np.inf, np.nan, -np.nan]).astype(dtype)
    report = run(f"%y = {sort(0, False)} -> !y", {"y": y}, x=y[[7, 3, 6, 5, 2, 0, 4, 1]])
    assert [each.tobytes() for each in report.outputs.values()] == [y.tobytes()]


@pytest.mark.parametrize(("dtype", "descending"), [(np.int32, True), (np.int8, False)])
def test_a_short_row_is_sorted_by_ranks_in_one_call(dtype, descending):
    x = sample((2, 70), dtype)
    x[0, :4] = [np.iinfo(dtype).min, np.iinfo(dtype).max] * 2
    y = np.sort(x)[:, :: -1 if descending else 1]
    report = expect(f"%y = {sort(1, descending)} -> !y", {"y": y}, x=x)
    assert not report.statistics.instructions["ave.hir.vgather"]


def test_a_long_dim_is_sorted_in_spans():
    x, small = np.int32(RANDOM.permutation(300)), {"target": replace(hx.A5, ub_bytes=8192)}
    expect(f"%y = {sort(0, True)} -> !y", {"y": np.sort(x)[::-1]}, options=small, x=x)


@pytest.mark.parametrize(("shape", "dtype"), [((70,), np.int8), ((3, 9), np.int64)])
def test_a_histogram_reads_its_values_as_unsigned(shape, dtype):
    x, mask = sample(shape, dtype), sample(shape, np.int8) > -5
    values = x[mask].view(f"u{x.itemsize}")
    counts = np.int32([(values == n).sum() for n in range(250)])
    expect("%y = hfusion.histogram %x, 250, %m : !x, !m -> !y", {"y": counts}, x=x, m=mask)


def test_triton_reads_them_as_signed():
    arrays = {"x": np.int8([-3, 5, 5]), "out": np.zeros(256, np.int32)}
    text = ttir.kernel(
        "%r = tt.histogram %x : !x -> !out\ntt.store %out_all, %r : !out_all", arrays
    )
    *_, counts = hx.run(text, arrays, grid=1).outputs.values()
    assert counts[5] == counts.sum() == 2


@pytest.mark.parametrize("op", CONTRACTIONS, ids=lambda op: op.DIMS)
def test_each_product(op):
    sizes = {"b": 2, "m": 3, "n": 5, "k": 7}
    shapes = [[sizes[dim] for dim in dims] for dims in op.DIMS.replace("->", ",").split(",")]
    a, b, c = map(sample, shapes, (np.int8, np.int8, np.int32))
    y = np.asarray(c + np.einsum(op.DIMS, np.int32(a), np.int32(b)))
    body = f"%y = linalg.{op.name.partition('.')[2]} ins(%a, %b : !a, !b) outs(%c : !c) -> !y"
    expect(body, {"y": y}, options={"level": "loops"}, a=a, b=b, c=c)


def test_a_product_of_narrow_floats_is_rounded_once():
    a, b, c, y = (np.array(x, ml_dtypes.bfloat16) for x in ([256, 1, 1], [1, 1, 1], 0, 258))
    body = "%y = linalg.dot ins(%a, %b : !a, !b) outs(%c : !c) -> !y"
    (remark,) = expect(body, {"y": y}, a=a, b=b, c=c).remarks
    assert "cube core" in remark.message


def test_a_product_in_memory_may_be_reordered_and_may_overwrite_a_factor():
    a, b = RANDOM.normal(size=(2, 9, 9)).astype(np.float32)
    body = "linalg.matmul ins(%a, %b : !a, !b) outs(%a : !a)"
    report = run(body, {}, "memref", dynamic=True, a=a, b=b)
    np.testing.assert_allclose(report.outputs["arg0"], a + a @ b, atol=1e-5)


@pytest.mark.parametrize("dynamic", [False, True])
def test_an_argmax_of_several_dims_in_memory(dynamic):
    x = sample((4, 3, 5), np.float32)
    body = """hfusion.reduce_with_index {tie_break_left = true, unsigned_src = false} <max>
        ins(%x : !x) outs(%v, %i : !v, !i) dimensions = [0, 2]"""
    outputs = run(body, {}, "memref", dynamic, x=x, v=x[0, :, 0], i=np.int32([7] * 3)).outputs
    rows = x.swapaxes(0, 1).reshape(3, -1)
    np.testing.assert_array_equal(outputs["arg1"], rows.max(1))
    np.testing.assert_array_equal(outputs["arg2"], rows.argmax(1))


@pytest.mark.parametrize(
    ("factor", "other", "step"),
    [
        ("%a", "%t", lambda a, s, t: (a @ a + s * a, t)),
        ("%s", "%t", lambda a, s, t: (s @ a + s * a, t)),
        ("%a", "%start", lambda a, s, t: (a @ a + s * a, s * a)),
    ],
    ids=["in place", "it is a factor", "it is needed later"],
)
def test_a_carried_sum_is_overwritten_only_when_it_is_free(factor, other, step):
    a = sample((3, 3), np.int32)
    body = f"""%c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %y, %z = scf.for %k = %c0 to %c2 step %c1 iter_args(%s = %a, %t = %a) -> (!a, !a) {{
        %start = arith.muli %s, %a : !a
        %sum = linalg.matmul ins({factor}, %a : !a, !a) outs(%start : !a) -> !a
        scf.yield %sum, {other} : !a, !a
      }}"""
    expect(body, dict(zip("yz", step(a, *step(a, a, a)))), a=a)


@jit
def matmul(a, b, c, rows, depth):
    m, n, k = tl.arange(0, 32)[:, None], tl.arange(0, 64)[None, :], tl.arange(0, 32)
    total = tl.zeros((32, 64), tl.float32)
    for done in range(0, depth, 32):
        across, down = (done + k)[None, :], (done + k)[:, None]
        x = tl.load(a + m * depth + across, (m < rows) & (across < depth), 0)
        total += tl.dot(x, tl.load(b + down * 64 + n, down < depth, 0))
    tl.store(c + m * 64 + n, total, m < rows)


def test_the_tiles_of_a_dot_need_not_all_fit_in_ub(monkeypatch):
    """The sum and the second factor each take over half of it."""
    monkeypatch.setenv("HFUSION_LEVEL", "tensor")
    a, b, c = (sample(shape, np.float32) for shape in ((3, 40), (40, 64), (3, 64)))
    text = matmul[(1,)](a, b, c.copy(), 3, 40).asm["ttir"]
    report = hx.run(text, [a, b, c, 3, 40], grid=1, target=replace(hx.A5, ub_bytes=16000))
    assert report.matches and not any("scalar" in each.message for each in report.remarks)
    np.testing.assert_array_equal(report.outputs["arg2"].reshape(c.shape), a @ b)


def test_a_sum_joins_only_a_product_that_starts_from_zero_and_has_no_other_use(monkeypatch):
    @jit
    def kernel(p):
        p += tl.arange(0, 4)[:, None] * 4 + tl.arange(0, 4)[None, :]
        x = tl.load(p)
        shared = tl.dot(x, x)
        tl.store(p, (shared + x) * shared + tl.dot(x, x, x) + (tl.dot(x, x) + tl.dot(x, -x * x)))

    monkeypatch.setenv("HFUSION_LEVEL", "tensor")
    kernel[(1,)](y := (x := sample((4, 4), np.float32)).copy())
    np.testing.assert_array_equal(y, (x @ x + x) * (x @ x) + 2 * x @ x + x - x @ (x * x))


def test_dot_scaled_decodes_each_e2m1_and_the_extreme_scales():
    codes = np.arange(16, dtype=np.uint8).reshape(4, 4)
    a, s = (
        np.eye(4).astype(ml_dtypes.float8_e5m2).view(np.int8),
        np.uint8([[0], [127], [252], [255]]),
    )
    b, c = (codes[::2] | codes[1::2] << 4).view(np.int8), np.zeros((4, 4), np.float32)
    y = codes.view(ml_dtypes.float4_e2m1fn).astype(float) * [[2.0**-127], [1], [2.0**125], [np.nan]]
    body = "%y = tt.dot_scaled %a, %b, %c, %s lhs = e5m2 rhs = e2m1 : !a, !b, !c, !s -> !y"
    expect(body, {"y": np.float32(y)}, a=a, b=b, c=c, s=s.view(np.int8))
