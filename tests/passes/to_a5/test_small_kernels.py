"""Triton kernels so small that each call and each transfer shows. All cycles are modelled."""

import numpy as np
import pytest

from hfusion_xdsl import A5
from hfusion_xdsl.language import jit, tl


@jit
def multiples(x, y, COUNT: tl.constexpr):
    i = tl.arange(0, 64)
    v = tl.load(x + i)
    for k in tl.static_range(COUNT):
        tl.store(y + 100 * k + i, v * (k + 2))


@jit
def through_memory(x, y, shift):
    i = tl.arange(0, 64)
    tl.store(y + i, tl.load(x + i) + 1)
    tl.store(x + i, tl.load(y + shift + i) * 2)


@jit
def fibonacci(x, y, n):
    i = tl.arange(0, 64)
    a, b = tl.load(x + i), tl.load(y + i)
    while n > 0:
        a, b = b, a + b
        n -= 1
    tl.store(x + i, a)
    tl.store(y + i, b)


@jit
def flip_and_swap(x, y, n):
    i = tl.arange(0, 128)
    a, b = tl.load(x + i), tl.load(y + i)
    for _ in range(n):
        a, b = b, tl.flip(a, 0) + b
    tl.store(x + i, a)
    tl.store(y + i, b)


@jit
def end_to_end(x, y, z, N: tl.constexpr):
    i = tl.arange(0, N)
    both = tl.cat(tl.load(x + i), tl.load(y + i), can_reorder=True)
    tl.store(z + tl.arange(0, 2 * N), both)


@jit
def repeat_rows(x, y):
    r, c = tl.arange(0, 8)[:, None], tl.arange(0, 32)[None, :]
    tl.store(y + r * 32 + c, tl.broadcast_to(tl.load(x + c), (8, 32)))


@jit
def pick_and_normalise(x, picks, y):
    r, c = tl.arange(0, 8)[:, None], tl.arange(0, 8)[None, :]
    w = tl.gather(tl.load(x + r * 8 + c), tl.load(picks + r * 8 + c), 1)
    tl.store(y + r * 8 + c, w / tl.sum(w, 1)[:, None])


@jit
def momentum(p, g, m, count, n):
    i = tl.arange(0, 256)
    new = 0.5 * tl.load(m + i, mask=i < n, other=0) + tl.load(g + i, mask=i < n, other=0)
    old = tl.load(p + i, mask=i < n, other=0)
    tl.store(m + i, new, mask=i < n)
    tl.store(p + i, old - new, mask=i < n)
    tl.store(count, n + 1)


@jit
def halve_padded(x, y, n, steps):
    i = tl.arange(0, 128)
    v = tl.load(x + i, mask=i < n, other=8)
    for _ in range(steps):
        v *= 0.5
    tl.store(y + i, v)


def floats(*shape):
    return np.random.default_rng(0).uniform(1, 2, shape).astype(np.float32)


def test_dma_hides_all_but_the_first_of_many_small_nests():
    x, y = floats(64), np.zeros((10, 100), np.float32)
    cycles = multiples[(1,)](x, y, 10).report.statistics.cycles
    np.testing.assert_array_equal(y[:, :64], np.arange(2, 12, dtype=np.float32)[:, None] * x)
    assert cycles.total <= cycles.dma + 2 * A5.call_cycles


@pytest.mark.parametrize("shift", [0, 8])
def test_a_store_does_not_wait_for_a_load_of_what_it_wrote(shift):
    x, y = floats(64), floats(72)
    expected = np.concatenate([x + 1, y[64:]])[shift : shift + 64] * 2
    through_memory[(1,)](x, y, shift)
    np.testing.assert_array_equal(x, expected)


def test_a_while_loop_makes_one_call_in_an_iteration():
    x, y = floats(2, 64)
    a, b = x.copy(), y.copy()
    for _ in range(5):
        a, b = b, a + b
    launch = fibonacci[(1,)](x, y, 5)
    np.testing.assert_array_equal([x, y], [a, b])
    assert launch.asm["a5"].count("func.call") == 1
    assert launch.report.statistics.instructions["ave.hir.vload"] == 2 * 5


def test_a_carried_tensor_that_is_flipped_is_copied_first():
    x, y = floats(2, 128)
    a, b = x.copy(), y.copy()
    for _ in range(3):
        a, b = b, a[::-1] + b
    flip_and_swap[(1,)](x, y, 3)
    np.testing.assert_array_equal([x, y], [a, b])


@pytest.mark.parametrize(("n", "stores"), [(4, 2), (32, 1), (512, 2)])
def test_short_copies_that_adjoin_leave_by_one_transfer(n, stores):
    x, z = floats(2, n), floats(2, n)
    statistics = end_to_end[(1,)](*x, z, n).report.statistics
    np.testing.assert_array_equal(z, x)
    assert (statistics.dma_stores, statistics.cycles.vector) == (stores, 0)


def test_a_few_rows_are_not_worth_the_indices_of_a_gather():
    x, y = floats(32), floats(8, 32)
    launch = repeat_rows[(1,)](x, y)
    np.testing.assert_array_equal(y, np.broadcast_to(x, y.shape))
    assert launch.report.statistics.cycles.vector < 2 * A5.call_cycles


def test_a_gather_that_is_reduced_and_used_loads_once():
    x, y = floats(8, 8), floats(8, 8)
    picks = np.random.default_rng(1).integers(0, 8, (8, 8), np.int32)
    launch = pick_and_normalise[(1,)](x, picks, y)
    w = np.take_along_axis(x, picks, 1)
    np.testing.assert_allclose(y, w / w.sum(1, keepdims=True), rtol=1e-6)
    assert launch.report.statistics.bytes_loaded == x.nbytes + picks.nbytes


@pytest.mark.parametrize("n", [0, 100, 256])
def test_memory_that_is_updated_in_place_is_loaded_once(n):
    (p, g, m), count = floats(3, 256), np.zeros(1, np.int32)
    expected = np.array([p, m])
    expected[1, :n] = (0.5 * m + g)[:n]
    expected[0, :n] -= expected[1, :n]
    launch = momentum[(1,)](p, g, m, count, n)
    np.testing.assert_array_equal([p, m], expected)
    assert count == n + 1 and launch.report.statistics.bytes_loaded == 3 * 4 * n


@pytest.mark.parametrize("n", [0, 37, 128])
def test_the_two_sides_of_a_mask_share_a_call_with_no_barrier(n):
    x, y = floats(128), floats(128)
    code = halve_padded[(1,)](x, y, n, 2).asm["a5"]
    np.testing.assert_array_equal(y, np.where(np.arange(128) < n, x, 8) / 4)
    assert code.count("func.call") == 2 and "membar" not in code


@pytest.mark.parametrize("count", [20, 64])
def test_a_short_sum_of_negative_zeros_is_negative(count):
    @jit
    def total(x, y, COUNT: tl.constexpr):
        tl.store(y, tl.sum(tl.load(x + tl.arange(0, COUNT))))

    total[(1,)](np.full(count, -0.0, np.float32), y := np.ones(1, np.float32), count)
    assert y == 0 and np.signbit(y)
