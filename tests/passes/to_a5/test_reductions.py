"""Row statistics against NumPy: masked blocks, unrolled folds, and scalars that stay in UB."""

from functools import cache

import numpy as np
import pytest
from ml_dtypes import bfloat16

import hfusion_xdsl as hx
from hfusion_xdsl.language import jit, tl
from support import vendor

BLOCK = 1024
INF = float("inf")


@jit
def extremes(x, y, n, OTHER: tl.constexpr):
    c = tl.arange(0, 1024)
    for r in range(4):
        v = tl.load(x + r * 1024 + c, mask=c < n, other=OTHER).to(tl.float32)
        tl.store(y + 2 * r, tl.max(v, 0))
        tl.store(y + 2 * r + 1, tl.min(v, 0))


@pytest.mark.parametrize(
    ("dtype", "n", "other"),
    [(np.float32, 1024, 0.0), (np.float16, 700, 7.0), (bfloat16, 300, float("nan"))],
)
def test_a_nan_wins_only_if_there_is_no_number(dtype, n, other):
    x = np.random.default_rng(0).standard_normal((4, BLOCK)).astype(dtype)
    x[0, ::3], x[1:] = np.nan, np.nan
    x[1:, ::2] = -x[1:, ::2]
    x[2, n - 1], x[3, 5] = -INF, INF
    y = np.zeros((4, 2), np.float32)
    extremes[(1,)](x, y, n, other)
    padded = np.where(np.arange(BLOCK) < n, x.astype(np.float32), other)
    np.testing.assert_array_equal(y.T, [np.fmax.reduce(padded, 1), np.fmin.reduce(padded, 1)])


@jit
def centred(x, y, totals, rows, n):
    r, c = tl.arange(0, 4)[:, None], tl.arange(0, 1024)[None, :]
    inside = (r < rows) & (c < n)
    v = tl.load(x + r * n + c, mask=inside, other=3)
    d = v - tl.sum(v, 1)[:, None]
    tl.store(totals + r, tl.sum(d, 1)[:, None] + tl.sum(tl.where(inside, d * d, 1), 1)[:, None])
    tl.store(y + r * n + c, d, mask=inside)


@pytest.mark.parametrize(("rows", "n"), [(3, 590), (0, 70), (4, 0)])
def test_masked_off_terms_are_counted(rows, n):
    x = np.random.default_rng(1).integers(-9, 9, max(rows * n, 1), np.int32)
    y, totals = np.zeros_like(x), np.zeros(4, np.int32)
    centred[(1,)](x, y, totals, rows, n)
    v, inside = np.full((4, BLOCK), 3), np.zeros((4, BLOCK), bool)
    v[:rows, :n], inside[:rows, :n] = x[: rows * n].reshape(rows, n), True
    d = v - v.sum(1, keepdims=True)
    np.testing.assert_array_equal(y[: rows * n], d[inside])
    np.testing.assert_array_equal(totals, (d + np.where(inside, d * d, 1)).sum(1).astype(np.int32))


@jit
def online(x, sums, places, n):
    top = -INF
    mass = 0.0
    place = 0
    for first in range(0, n, 1024):
        c = first + tl.arange(0, 1024)
        v = tl.load(x + c, mask=c < n, other=-INF).to(tl.float32)
        best, index = tl.max(v, 0, return_indices=True)
        place = tl.where(best > top, first + index, place)
        new = tl.maximum(top, best)
        mass = mass * tl.exp(top - new) + tl.sum(tl.exp(v - new), 0)
        top = new
    tl.store(sums, top + tl.log(mass))
    tl.store(places, place)


@cache
def run_online(n):
    x = np.random.default_rng(2).standard_normal(n).astype(np.float16)
    sums, places = np.zeros(1, np.float32), np.zeros(1, np.int32)
    report = online[(1,)](x, sums, places, n).report
    np.testing.assert_allclose(sums, np.log(np.exp(x.astype(float)).sum()), rtol=1e-5)
    assert places[0] == x.argmax()
    return report


def test_carried_statistics_stay_off_the_scalar_unit():
    statistics = run_online(2500).statistics
    assert statistics.cycles.scalar == 0
    assert statistics.bytes_loaded == 2 * 2500


@vendor.needs_vendor
def test_the_vendor_lowers_forwarded_totals():
    assert vendor.lowering_fault(hx.to_mlir(run_online(2500).module)) is None


@jit
def running(x, y, n):
    c = tl.arange(0, 512)
    tl.store(y + c, tl.cumsum(tl.load(x + c, mask=c < n, other=0), 0))


@pytest.mark.parametrize("n", [0, 301, 512])
def test_a_running_sum_keeps_its_last_total_where_it_is_masked_off(n):
    x, y = np.random.default_rng(4).integers(-9, 9, 512, np.int32), np.zeros(512, np.int32)
    running[(1,)](x, y, n)
    np.testing.assert_array_equal(y, np.where(np.arange(512) < n, x, 0).cumsum())


@jit
def steers(x, y, n):
    c = tl.arange(0, 64)
    count = 0
    for first in range(0, n, 64):
        count += tl.sum((tl.load(x + first + c) > 0).to(tl.int32), 0)
        tl.store(y + count, first)


def test_a_total_in_an_address_is_a_real_scalar():
    x, y = np.random.default_rng(3).integers(-1, 3, 192, np.int32), np.full(193, -1, np.int32)
    steers[(1,)](x, y, 192)
    want = np.full(193, -1)
    want[(x > 0).cumsum()[63::64]] = [0, 64, 128]
    np.testing.assert_array_equal(y, want)


@jit
def crowded(x, y, rows):
    c = tl.arange(0, 16384)
    a, b, d = c * 0, c * 0 + 1, c * 0 + 2
    for r in range(rows):
        v = tl.load(x + r * 16384 + c)
        total = tl.sum(v, 0)
        a, b, d = a + v * total, b + v - total, d + v
    tl.store(y + c, a * b + d)


@pytest.mark.filterwarnings("ignore:UB overflow")  # The vendor could not compile it.
def test_a_load_with_no_room_in_ub_is_repeated():
    x, y = np.random.default_rng(5).integers(-2, 3, (2, 16384), np.int32), np.zeros(16384, np.int32)
    crowded[(1,)](x, y, 2)
    totals = x.sum(1, keepdims=True)
    np.testing.assert_array_equal(y, (x * totals).sum(0) * (1 + (x - totals).sum(0)) + 2 + x.sum(0))
