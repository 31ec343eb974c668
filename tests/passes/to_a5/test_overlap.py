"""Triton kernels whose own loop keeps DMA busy, against NumPy. All cycles are modelled."""

from dataclasses import replace

import numpy as np
import pytest

from hfusion_xdsl import A5
from hfusion_xdsl.language import jit, tl
from support import vendor


@jit
def normalise(x, w, y, rows, n, stride, SUB: tl.constexpr, BLOCK: tl.constexpr):
    c = tl.arange(0, BLOCK)[None, :]
    gain = tl.load(w + c, mask=c < n)
    for first in range(0, 32, SUB):
        r = tl.program_id(0) * 32 + first + tl.arange(0, SUB)[:, None]
        inside = (r < rows) & (c < n)
        v = tl.load(x + r * n + c * stride, mask=inside, other=0)
        tl.store(y + r * n + c, v * gain / tl.max(v, 1)[:, None], mask=inside)


@jit
def double_in_place(x, rows, step, BLOCK: tl.constexpr):
    for r in range(rows):
        at = x + r * step + tl.arange(0, BLOCK)
        tl.store(at, tl.load(at) * 2)


@jit
def repeat(table, y, start, n, width, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(y + i, tl.load(table + (start + i) % width, mask=i < n), mask=i < n)


@jit
def shifted_copies(x, y, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    v = tl.load(x + i)
    for k in tl.static_range(9):
        tl.store(y + (tl.program_id(0) + 2 * k) * BLOCK + i, v + k)


@jit
def scale_long_row(x, y, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    v = tl.load(x + i)
    tl.store(y + i, v / tl.max(v, 0))


@jit
def add_first(x, rows, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    for r in range(rows):
        tl.store(x + r * BLOCK + i, tl.load(x + r * BLOCK + i) + tl.load(x))


@jit
def concat_in_a_full_ub(x, y, z, n):
    i, r, k = tl.arange(0, 16384), tl.arange(0, 64)[:, None], tl.arange(0, 32)[None, :]
    held = tl.load(x + i)
    for _ in range(n):
        held += 1
        left = tl.load(x + r * 13 + k, mask=k < 13, other=0)
        right = tl.load(x + r * 19 + k - 13, mask=k >= 13, other=0)
        tl.store(y + r * 32 + k, tl.where(k < 13, left, right))
    tl.store(z + i, held)


@jit
def count_up(x, y, last, n, BLOCK: tl.constexpr):
    i, r, seen = tl.arange(0, BLOCK), tl.program_id(0), 0
    while n // 2 > r:
        tl.store(y + r * BLOCK + i, tl.load(x + r * BLOCK + i) * tl.load(x + i))
        seen += r
        r += 2 * tl.num_programs(0)
    tl.store(last, r)
    tl.store(last + 1, seen)


@jit
def count_by_any_step(y, n, step):
    r = 0
    while r < n:
        tl.store(y + r + tl.arange(0, 2), 1.0)
        r += step
        n -= 1


@jit
def rotate_in_place(x, y, rows):
    at = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 32)[None, :]
    for r in range(rows):
        a, b = tl.load(x + r * 4096 + at), tl.load(x + r * 4096 + 32 + at)
        tl.store(x + r * 4096 + at, a - b)
        tl.store(x + r * 4096 + 32 + at, a + b)
        tl.store(y + r * 4096 + at, tl.load(x + r * 4096 + at) * 2)


@jit
def sum_then_scale(x, y, n):
    i, total = tl.arange(0, 64), tl.zeros([64], tl.float32)
    for r in range(n):
        total += tl.load(x + r * 64 + i)
    scale = tl.sum(total, 0)
    for r in range(n):
        tl.store(y + r * 64 + i, tl.load(x + r * 64 + i) * scale)


@jit
def scale_by_first(x, scale, y):
    i = tl.arange(0, 64)
    tl.store(y + i, tl.load(scale) * tl.load(x + i))


@jit
def short_rows(x, gains, y, tops, first, end, step, n, pitch):
    c = tl.arange(0, 256)
    for r in range(first, end, step):
        v = tl.load(x + (r - first) * 256 + c, mask=c < n, other=0)
        top = tl.max(v, 0)
        tl.store(y + (r - first) * pitch + c, v / top * tl.load(gains + r - first), mask=c < n)
        tl.store(tops + r - first, top)


@jit
def follow_last_row(x, rows):
    c = tl.arange(0, 64)
    for r in range(rows):
        v = tl.load(x + r * 64 + c)
        tl.store(x + r * 64 + 64 + c, v / tl.max(v, 0) + 1)


@jit
def keep_a_total(x, y, rows):
    c, total = tl.arange(0, 64), tl.zeros([64], tl.float32)
    for r in range(rows):
        v = tl.load(x + r * 64 + c)
        total += v / tl.max(v, 0)
        tl.store(y + r * 64 + c, total)


@jit
def every_third_row(x, y, TRIPS: tl.constexpr):
    for r in range(2, 3 * TRIPS, 3):
        v = tl.load(x + r * 64 + tl.arange(0, 64))
        tl.store(y + r * 64 + tl.arange(0, 64), v / tl.max(v, 0))


@jit
def long_steps(x, y, first, end, step):
    for r in range(first, end, step):
        at = ((r >> 29) + 4) * 64 + tl.arange(0, 64)
        v = tl.load(x + at)
        tl.store(y + at, v / tl.max(v, 0))


@jit
def centre(x, y, rows, n):
    c = tl.arange(0, 256)[None, :]
    for first in range(0, rows, 2):
        r = first + tl.arange(0, 2)[:, None]
        inside = (r < rows) & (c < n)
        v = tl.load(x + r * 256 + c, mask=inside, other=0)
        d = tl.where(inside, v - tl.sum(v, 1)[:, None] / 512, 0.0)
        tl.store(y + r * 256 + c, d / tl.sqrt(tl.sum(d * d, 1)[:, None] + 1), mask=inside)


@jit
def wait_for_flag(flag, x, y):
    i = tl.arange(0, 64)
    if tl.program_id(0) == 0:
        tl.store(x + i, 1.0)
        tl.store(flag, 1)
    else:
        seen = tl.load(flag, volatile=True)
        while seen == 0:
            seen = tl.load(flag, volatile=True)
        tl.store(y + i, tl.load(x + i) * 2)


@jit
def hand_back(flag, x, y):
    i = tl.arange(0, 64)
    if tl.program_id(0) == 0:
        v = tl.load(x + i)
        tl.atomic_add(flag, 1)
        tl.store(y + i, v * 2)
    else:
        while tl.load(flag, volatile=True) == 0:
            pass
        tl.store(x + i, 0.0)


@jit
def weigh_first_rows(x, w, y, at, rows, end, step):
    i = tl.arange(0, 64)
    for r in range(0, end, step):
        if r < rows:
            tl.store(y + r // step * 64 + i, tl.load(x + r // step * 64 + i) * tl.load(w + at + i))


def floats(*shape):
    return np.random.default_rng(0).uniform(1, 2, shape).astype(np.float32)


def calls_of(launch, name="func.call"):
    runs = launch.report.statistics.profile.runs
    return sum(n for block, n in runs.items() for op in block.ops if op.name == name)


def over_dma(launch, size):
    return launch.cycles / (size / A5.dma_bytes_per_cycle)


def test_weights_are_loaded_once_and_a_stride_of_1_moves_rows():
    x, w, y = floats(31, 512), floats(512), floats(31, 512)
    kernel = jit(normalise.fn, do_not_specialize=["stride"])
    launch = kernel[(1,)](x, w, y, 31, 512, 1, 2, 512)
    np.testing.assert_allclose(y, x * w / x.max(1, keepdims=True), rtol=1e-6)
    assert launch.report.statistics.bytes_loaded == x.nbytes + w.nbytes
    assert over_dma(launch, x.nbytes + w.nbytes + y.nbytes) < 1.1
    idle = kernel[(1,)](x, w, y, 0, 512, 1, 2, 512)
    assert idle.report.statistics.bytes_loaded == 0


@pytest.mark.parametrize("step", [512, 511, 200, 0])
def test_a_load_passes_only_the_stores_that_it_does_not_meet(step):
    x = floats(8 * 512)
    expected = x.copy()
    for r in range(8):
        expected[r * step : r * step + 512] *= 2
    launch = double_in_place[(1,)](x, 8, step, 512)
    np.testing.assert_array_equal(x, expected)
    assert (over_dma(launch, 2 * x.nbytes) < 1.01) == (step == 512)


@pytest.mark.parametrize(("start", "n", "width"), [(5, 250, 3), (70, 256, 100), (9, 40, 50)])
def test_one_period_of_a_table_is_loaded(start, n, width):
    table, y = floats(width), np.zeros(256, np.float32)
    launch = repeat[(1,)](table, y, start, n, width, 256)
    np.testing.assert_array_equal(y[:n], table[(start + np.arange(n)) % width])
    assert launch.report.statistics.bytes_loaded == 4 * min(n, width)


def test_vector_code_does_not_wait_for_the_stores_before_it():
    x, y = floats(1024), np.zeros((18, 1024), np.float32)
    launch = shifted_copies[(1,)](x, y, 1024)
    np.testing.assert_array_equal(y[::2], x + np.arange(9, dtype=np.float32)[:, None])
    assert over_dma(launch, 10 * x.nbytes) < 1.1


def test_a_row_that_two_nests_use_is_loaded_once():
    x, y = floats(16384), np.zeros(16384, np.float32)
    launch = scale_long_row[(1,)](x, y, 16384)
    np.testing.assert_allclose(y, x / x.max(), rtol=1e-6)
    assert launch.report.statistics.bytes_loaded == x.nbytes


@pytest.mark.parametrize("type", [np.float32, np.float64])
def test_a_load_of_what_the_loop_writes_stays_in_the_loop(type):
    """DMA moves f64 through a bitcast, which is another name for the same memory."""
    x = np.ones((3, 8), type)
    add_first[(1,)](x, 3, 8)
    np.testing.assert_array_equal(x, np.repeat([[2], [3], [3]], 8, axis=1))


@pytest.mark.filterwarnings("ignore:UB overflow")  # The vendor could not compile it.
def test_a_store_is_not_staged_where_ub_has_no_room():
    x, y, z = floats(16384), floats(64, 32), floats(16384)
    concat_in_a_full_ub[(1,)](x, y, z, 1, target=replace(A5, ub_bytes=72 * 1024))
    parts = [x[: 64 * width].reshape(64, width) for width in (13, 19)]
    np.testing.assert_array_equal(y, np.hstack(parts))
    np.testing.assert_array_equal(z, x + 1)


@pytest.mark.parametrize("trips", [0, 1, 2, 9])
def test_a_while_loop_that_counts_is_double_buffered(trips):
    x, y, last = floats(18, 1024), np.zeros((18, 1024), np.float32), np.zeros(2, np.int32)
    launch = count_up[(1,)](x, y, last, 4 * trips, 1024)
    expected = np.zeros_like(y)
    expected[: 2 * trips : 2] = x[: 2 * trips : 2] * x[0]
    np.testing.assert_array_equal(y, expected)
    assert last.tolist() == [2 * trips, trips * (trips - 1)]
    assert trips < 9 or over_dma(launch, (2 * trips + 1) * x[0].nbytes) < 1.05


def test_a_while_loop_whose_bound_moves_stays_one():
    y = np.zeros(16, np.float32)
    count_by_any_step[(1,)](y, 12, 3)
    assert np.flatnonzero(y).tolist() == [0, 1, 3, 4, 6, 7]


@pytest.mark.parametrize("rows", [0, 2, 3])
def test_memory_is_loaded_again_only_after_a_store_to_it(rows):
    x, y = floats(3, 64, 2, 32), floats(3, 64, 2, 32)
    a, b = x[:rows, :, 0].copy(), x[:rows, :, 1].copy()
    launch = rotate_in_place[(1,)](x, y, rows)
    np.testing.assert_array_equal(x[:rows], np.stack([a - b, a + b], axis=2))
    np.testing.assert_array_equal(y[:rows, :, 0], 2 * (a - b))
    assert launch.report.statistics.bytes_loaded == 3 * a.nbytes


@pytest.mark.parametrize("trips", [0, 1, 2, 5])
def test_the_first_load_of_a_loop_does_not_wait_for_the_vector_code_before_it(trips):
    x, y = floats(5, 64), np.zeros((5, 64), np.float32)
    cycles = sum_then_scale[(1,)](x, y, trips).report.statistics.cycles
    np.testing.assert_allclose(y[:trips], x[:trips] * x[:trips].sum(), rtol=1e-5)
    assert cycles.total < cycles.vector + 2.5 * A5.dma_min_cycles


def test_a_scalar_load_does_not_hold_up_dma():
    x, y = floats(64), floats(64)
    cycles = scale_by_first[(1,)](x, x[:1].copy(), y).report.statistics.cycles
    np.testing.assert_array_equal(y, x * x[0])
    assert cycles.total == cycles.vector + cycles.dma


SHORT_ROWS = jit(short_rows.fn, do_not_specialize=["first", "end", "step", "n", "pitch"])
CENTRE = jit(centre.fn, do_not_specialize=["rows", "n"])


@pytest.mark.parametrize(
    ("first", "end", "step", "pitch"),
    [
        *((3, 3 + trips, 1, 256) for trips in (-4, 0, 1, 2, 7, 8, 9, 10, 11)),
        *((-5, end, 2, 256) for end in (10, 11, 12, 13)),
        *((end - 11, end, 1, 256) for end in (2**31 - 3, 2**31 - 1)),
        (2**31 - 11, 2**31 - 1, 1, 256),
        (0, 11, 1, 100),  # Each row overwrites a part of the last.
    ],
)
def test_short_rows_share_a_call(first, end, step, pitch):
    x, gains, y, tops = floats(18, 256), floats(18), np.zeros(18 * 256, "f4"), np.zeros(18, "f4")
    expected, rows = y.copy(), range(0, end - first, step)
    for r in rows:
        expected[r * pitch :][:200] = x[r, :200] / x[r, :200].max() * gains[r]
    launch = SHORT_ROWS[(1,)](x, gains, y, tops, first, end, step, 200, pitch)
    np.testing.assert_allclose(y, expected, rtol=1e-6)
    np.testing.assert_array_equal(tops[tops > 0], x[rows, :200].max(1))
    groups, rest = divmod(len(rows), 4) if len(rows) >= 8 else (0, len(rows))
    is_padded = groups and rest == 3 and end + 2 * step < 2**31
    assert calls_of(launch) == groups + (1 if is_padded else rest)
    assert launch.report.statistics.dma_stores == 2 * len(rows)


@pytest.mark.parametrize("trips", [8, 9, 10, 11])
def test_a_static_loop_is_grouped(trips):
    x, y = floats(3 * trips + 3, 64), np.zeros((3 * trips + 3, 64), np.float32)
    launch = every_third_row[(1,)](x, y, trips)
    np.testing.assert_allclose(y[2:-1:3], (x / x.max(1, keepdims=True))[2:-1:3], rtol=1e-6)
    assert launch.report.statistics.dma_stores == trips
    assert calls_of(launch) == {8: 2, 9: 3, 10: 4, 11: 3}[trips]


def test_a_step_whose_multiple_would_wrap_is_taken_singly():
    x, y = floats(8, 64), np.zeros((8, 64), np.float32)
    kernel = jit(long_steps.fn, do_not_specialize=["first", "end", "step"])
    for first, step, calls in ((7 - 2**31, 2**29 - 1, 2), (-(2**31), 2**29 + 1, 8)):
        y[:] = 0
        launch = kernel[(1,)](x, y, first, first + 7 * step + 1, step)
        np.testing.assert_allclose(y, x / x.max(1, keepdims=True), rtol=1e-6)
        assert calls_of(launch) == calls


@pytest.mark.parametrize(
    ("rows", "n"), [(0, 200), (1, 200), (15, 200), (18, 40), (19, 128), (21, 200), (22, 0)]
)
def test_the_masked_blocks_of_a_group_share_their_barriers(rows, n):
    x, y = floats(22, 256), np.zeros((22, 256), np.float32)
    launch = CENTRE[(1,)](x, y, rows, n)
    expected = np.zeros_like(y)
    d = x[:rows, :n] - x[:rows, :n].sum(1, keepdims=True) / 512
    expected[:rows, :n] = d / np.sqrt((d * d).sum(1, keepdims=True) + 1)
    np.testing.assert_allclose(y, expected, rtol=1e-5)
    if rows == 15:
        assert calls_of(launch, "ave.hir.membar") <= 7 * calls_of(launch) == 14


def test_rows_that_depend_on_each_other_keep_their_order():
    x, y = floats(11, 64), floats(10, 64)
    keep_a_total[(1,)](x, y, 10)
    np.testing.assert_allclose(y, (x / x.max(1, keepdims=True)).cumsum(0)[:10], rtol=1e-5)
    expected = x.copy()
    for r in range(10):
        expected[r + 1] = expected[r] / expected[r].max() + 1
    follow_last_row[(1,)](x, 10)
    np.testing.assert_allclose(x, expected, rtol=1e-5)


def test_memory_is_loaded_again_after_a_wait_for_another_program():
    """Programs run in turn here, so only the code shows that the loop could see a late flag."""
    y = floats(64)
    launch = wait_for_flag[(2,)](np.zeros(1, np.int32), floats(64), y)
    assert (y == 2).all() and launch.asm["a5"].count("hivm.hir.load") == 3


def test_an_atomic_waits_for_a_load_of_what_another_program_may_then_store():
    x, y = floats(64), np.zeros(64, np.float32)
    code = hand_back[(2,)](np.zeros(1, np.int32), x.copy(), y).asm["a5"]
    np.testing.assert_array_equal(y, 2 * x)
    assert code.index("wait_flag[<PIPE_MTE2>, <PIPE_MTE3>") < code.index("hivm.hir.store")


def test_the_search_for_a_first_load_does_not_wrap():
    x, w, y = floats(2, 64), floats(64), np.zeros((2, 64), np.float32)
    kernel = jit(weigh_first_rows.fn, do_not_specialize=["at", "rows", "end", "step"])
    kernel[(1,)](x, w, y, 1000, 0, 2**31 - 1, 2**30)
    assert not y.any()
    launch = kernel[(1,)](x, w, y, 0, 2**31 - 1, 2**31 - 1, 2**30)
    np.testing.assert_array_equal(y, x * w)
    assert launch.report.statistics.bytes_loaded == x.nbytes + w.nbytes


@vendor.needs_vendor
def test_the_vendor_lowers_a_shared_barrier():
    launch = CENTRE[(1,)](floats(16, 256), floats(16, 256), 16, 200)
    assert vendor.lowering_fault(launch.asm["a5"]) is None
