"""Stores that fill each other's gaps leave by one transfer."""

import numpy as np
import pytest

from hfusion_xdsl.language import jit, tl

R, C = np.ogrid[:4, :16]
DATA = np.arange(16, dtype=np.int32) * 7 % 13


def test_stores_that_interleave_leave_by_one_transfer():
    @jit
    def kernel(x, out):
        i = tl.arange(0, 16)
        tl.store(out + 2 * i, tl.load(x + i))
        tl.store(out + 2 * i + 1, -i)

    out = np.zeros((16, 2), np.int32)
    assert kernel[(1,)](DATA, out).asm["a5"].count("hivm.hir.store") == 1
    np.testing.assert_array_equal(out, np.stack([DATA, -C[0]], axis=1))


@pytest.mark.parametrize("stride, most_cycles", [(40, 600), (31, np.inf)])
def test_interleaved_rows_are_paired_only_if_they_are_apart(stride, most_cycles):
    @jit
    def kernel(out, stride):
        r, c = tl.arange(0, 4)[:, None], tl.arange(0, 16)[None, :]
        tl.store(out + r * stride + 2 * c, r + c)
        tl.store(out + r * stride + 2 * c + 1, r - c)

    out, want = np.zeros((2, 3 * stride + 32), np.int32)
    want[R * stride + 2 * C] = R + C
    want[R * stride + 2 * C + 1] = R - C
    out = out.copy()
    assert kernel[(1,)](out, stride).report.statistics.cycles.total < most_cycles
    np.testing.assert_array_equal(out, want)


@jit
def interleave_unequal(a, b, out, n, m):
    i, o = tl.arange(0, 256), tl.arange(0, 512)
    even, odd = tl.load(a + i, mask=i < n, other=0), tl.load(b + i, mask=i < m, other=-1)
    tl.store(out + o, tl.interleave(even, odd), mask=o < 2 * n - 1)


@pytest.mark.parametrize(("n", "m"), [(256, 256), (250, 3), (100, 200), (0, 5)])
def test_operands_with_different_masks_are_interleaved_in_registers(n, m):
    a, b = np.arange(512, dtype=np.int32).reshape(2, 256)
    out, want = np.full((2, 512), 7, np.int32)
    pairs = np.stack([a, np.where(np.arange(256) < m, b, -1)], axis=1).ravel()
    want[: max(2 * n - 1, 0)] = pairs[: max(2 * n - 1, 0)]
    launch = interleave_unequal[(1,)](a, b, out, n, m)
    np.testing.assert_array_equal(out, want)
    assert launch.cycles < 1000  # A burst for each element would take over 4,000.


@jit
def store_pairs(a, b, out, n, m, CLEARS: tl.constexpr):
    i = tl.arange(0, 512)
    x, y = tl.load(a + i, i < n, other=2), tl.load(b + i, i < m, other=3)
    tl.store(out + 2 * i, x + y, i < n)
    if CLEARS:
        tl.store(out + 3 * i, -1, i < 100)
    tl.store(out + 2 * i + 1, x * y, i < n)


@pytest.mark.parametrize("clears", [False, True])
@pytest.mark.parametrize(("n", "m"), [(500, 512), (500, 77), (0, 9)])
def test_stores_to_even_and_odd_places_are_paired_piece_by_piece(n, m, clears):
    a, b = np.arange(512, dtype=np.int32), np.arange(512, dtype=np.int32) + 5
    out, want = np.zeros((2, 1024), np.int32)
    x, y = a[:n], np.where(a < m, b, 3)[:n]
    want[: 2 * n : 2] = x + y
    want[: 300 * clears : 3] = -1
    want[1 : 2 * n : 2] = x * y
    launch = store_pairs[(1,)](a, b, out, n, m, clears)
    np.testing.assert_array_equal(out, want)
    assert clears or launch.cycles < 2000  # A burst for each element would take over 8,000.
