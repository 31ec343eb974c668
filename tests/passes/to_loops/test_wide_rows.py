"""Triton kernels whose rows take much of UB. All cycles are modelled."""

import numpy as np
import pytest

from hfusion_xdsl import A5
from hfusion_xdsl.language import jit, tl

pytestmark = pytest.mark.filterwarnings("ignore:UB overflow")


@jit
def norm_of_rows(x, w, y, rows, n, ROWS: tl.constexpr, BLOCK: tl.constexpr):
    c = tl.arange(0, BLOCK)[None, :]
    gain = tl.load(w + c, mask=c < n, other=0)
    for first in range(0, rows, ROWS):
        r = first + tl.arange(0, ROWS)[:, None]
        inside = (r < rows) & (c < n)
        v = tl.load(x + r * n + c, mask=inside, other=0).to(tl.float32)
        d = tl.where(inside, v - tl.sum(v, 1)[:, None] / n, 0.0)
        tl.store(y + r * n + c, d * tl.rsqrt(tl.sum(d * d, 1)[:, None] / n) * gain, mask=inside)


@jit
def scale_and_shift(x, w, b, y, rows, n, BLOCK: tl.constexpr):
    c = tl.arange(0, BLOCK)
    gain, shift = tl.load(w + c, mask=c < n, other=0), tl.load(b + c, mask=c < n, other=0)
    for r in range(rows):
        v = tl.load(x + r * n + c, mask=c < n, other=0)
        tl.store(y + r * n + c, v / tl.max(v, 0) * gain + shift, mask=c < n)


@jit
def weights_then_rows(x, w, y, rows, n, BLOCK: tl.constexpr):
    """The loop first uses its weights, and only then needs room for its two rows."""
    c = tl.arange(0, BLOCK)
    gain = tl.load(w + c, mask=c < n, other=0)
    for r in range(rows):
        tl.store(y + 2 * r * n + c, gain * r, mask=c < n)
        v = tl.load(x + r * n + c, mask=c < n, other=0)
        tl.store(x + r * n + c, 1.0, mask=c < n)
        tl.store(y + (2 * r + 1) * n + c, v - tl.max(v, 0), mask=c < n)


@jit
def row_and_gather(x, table, index, y, BLOCK: tl.constexpr):
    c = tl.arange(0, BLOCK)
    v = tl.load(x + c)
    found = tl.gather(tl.load(table + c), tl.load(index + c), 0)
    tl.store(y + c, v - tl.max(v, 0) + found)


def normal(shape, dtype=np.float32):
    return np.random.default_rng(np.prod(shape)).standard_normal(shape).astype(dtype)


def passes_over(launch, *arrays):
    """The time of DMA, over that of moving each array once."""
    once = sum(array.nbytes for array in arrays) / A5.dma_bytes_per_cycle
    return launch.report.statistics.cycles.dma / once


@pytest.mark.parametrize(
    ("n", "block", "at_once", "dtype"),
    [(14336, 16384, 1, np.float16), (11008, 16384, 1, np.float32), (7168, 8192, 4, np.float32)],
)
def test_a_wide_norm_moves_each_array_once(n, block, at_once, dtype):
    x, w, y = normal((7, n), dtype), normal(n, dtype), np.zeros((7, n), dtype)
    launch = norm_of_rows[(1,)](x, w, y, 7, n, ROWS=at_once, BLOCK=block)
    wide = x.astype(float)
    want = (wide - wide.mean(1, keepdims=True)) / wide.std(1, keepdims=True) * w
    np.testing.assert_allclose(y, want, rtol=2e-3, atol=1e-4)
    assert passes_over(launch, x, w, y) < 1.1


@pytest.mark.parametrize(("n", "block", "most"), [(14331, 16384, 1.05), (20000, 32768, 1.65)])
def test_long_weights_stay_in_ub_if_the_row_leaves_room(n, block, most):
    x, (w, b), y = normal((4, n)), normal((2, n)), np.zeros((4, n), np.float32)
    launch = scale_and_shift[(1,)](x, w.copy(), b.copy(), y, 4, n, BLOCK=block)
    np.testing.assert_allclose(y, x / x.max(1, keepdims=True) * w + b, atol=1e-5)
    assert passes_over(launch, x, w, b, y) < most


def test_weights_give_way_to_a_row_that_must_be_kept():
    x, w, y = normal((2, 20000)), normal(20000), np.zeros((2, 2, 20000), np.float32)
    want = np.stack([w * np.float32([[0], [1]]), x - x.max(1, keepdims=True)], axis=1)
    weights_then_rows[(1,)](x, w, y, 2, 20000, BLOCK=32768)
    np.testing.assert_array_equal(y, want)
    assert (x == 1).all()


def test_a_row_gives_way_to_the_source_of_a_gather():
    n = 32768
    x, table, y = normal(n), normal(n) * 2, np.zeros(n, np.float32)
    index = np.random.default_rng(0).permutation(n).astype(np.int32)
    launch = row_and_gather[(1,)](x, table, index, y, BLOCK=n)
    np.testing.assert_array_equal(y, x - x.max() + table[index])
    assert passes_over(launch, x, table, index, y) < 1.5
