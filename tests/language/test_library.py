"""Reductions, scans, products, atomics, random numbers and `al`, against NumPy."""

import re

import ml_dtypes
import numpy as np
import pytest

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.language import al, jit, tl

RANDOM = np.random.default_rng(0)
INTEGERS = RANDOM.integers(-4, 5, (3, 12)).astype(np.int32)
FLOATS = INTEGERS.astype(np.float32) / 2


@pytest.fixture(autouse=True)
def at_the_level_tensor(monkeypatch):
    monkeypatch.setenv("HFUSION_LEVEL", "tensor")


def cells(pointer, shape):
    return pointer + tl.arange(0, int(np.prod(shape))).reshape(shape) if shape else pointer


@jit
def applying(inputs, outputs, shapes: tl.constexpr, types: tl.constexpr, function: tl.constexpr):
    results = function(*[tl.load(cells(*each)) for each in zip(inputs, shapes)])
    results = results if isinstance(results, tuple) else (results,)
    for result, output, type in zip(results, outputs, types, strict=True):
        tl.static_assert(f"{result.dtype.numpy}{result.shape}" == type, f"{result} is no {type}")
        tl.store(cells(output, result.shape), result)


def check(function, inputs, *expected, **options):
    """A kernel with a grid gives these values, in these types and shapes."""
    expected = [np.asarray(each) for each in expected]
    outputs = tuple(np.zeros_like(each) for each in expected)
    types = tuple(f"{each.dtype}{each.shape}" for each in expected)
    shapes = tuple(each.shape for each in inputs)
    applying[(1,)](tuple(inputs), outputs, shapes, types, function, **options)
    for got, wanted in zip(outputs, expected):
        np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("axis", [None, 0, -1])
def test_reductions(axis, keep):
    def function(x):
        plain = (tl.sum, tl.max, tl.min, tl.xor_sum, tl.reduce_or, tl.argmax, tl.argmin)
        return tuple(each(x, axis, keep_dims=keep) for each in plain)

    plain = (np.sum, np.max, np.min, np.bitwise_xor.reduce, np.bitwise_or.reduce)
    expected = [each(INTEGERS, axis, keepdims=keep) for each in (*plain, np.argmax, np.argmin)]
    check(function, [INTEGERS], *map(np.int32, expected))


@pytest.mark.parametrize(
    ("given", "total", "largest", "with_index"),
    [
        (np.int8, np.int32, np.int8, np.int8),
        (np.uint8, np.uint32, np.uint8, np.uint8),
        (np.float16, np.float16, np.float32, np.float16),
        (ml_dtypes.bfloat16, np.float32, np.float32, np.float32),
    ],
)
def test_the_types_of_reductions(given, total, largest, with_index):
    x = (INTEGERS * 30).astype(given)
    wide = x.astype(np.float64)
    check(
        lambda x: (x.sum(1), x.cumsum(1), x.max(1), *x.max(1, return_indices=True)),
        [x],
        *(each(wide, 1).astype(total) for each in (np.sum, np.cumsum)),
        *(wide.max(1).astype(type) for type in (largest, with_index)),
        np.int32(wide.argmax(1)),
    )


def test_ties_and_nans():
    x = np.float32([1, 7, 7, 1, 3])
    check(lambda x: (x.argmax(0, False), x.argmin(0, False)), [x], np.int32(2), np.int32(3))
    x[2] = np.nan
    check(lambda x: (x.max(), x.max(propagate_nan=True)), [x], np.float32(7), np.float32("nan"))


def test_an_empty_reduction_gives_the_identity():
    total, largest = jit(lambda x: (x[:, :0].sum(1), x[:, :0].max())).compile(FLOATS).results()
    assert total.tolist() == [0, 0, 0] and largest == -np.inf


@jit
def last_positive(a, b):
    if b > 0:
        return b
    return a


@jit
def affine(scale, shift, next_scale, next_shift):
    return scale * next_scale, shift * next_scale + next_shift


def recurrence(scales, shifts):
    totals = [shifts[:, 0]]
    for scale, shift in zip(scales.T[1:], shifts.T[1:]):
        totals.append(totals[-1] * scale + shift)
    return np.stack(totals, 1)


def test_a_combiner_that_branches():
    expected = np.int32([row[row > 0][-1] for row in INTEGERS])
    check(lambda x: tl.reduce(x, 1, last_positive), [INTEGERS], expected)


def test_a_tuple_that_does_not_commute():
    def function(*pair):
        forward, backward = (tl.associative_scan(pair, 1, affine, back)[1] for back in (0, 1))
        return forward, backward, tl.reduce(pair, 1, affine)[1]

    scales, shifts = INTEGERS, INTEGERS[::-1].copy()
    forward, backward = recurrence(scales, shifts), recurrence(scales[:, ::-1], shifts[:, ::-1])
    check(function, [scales, shifts], forward, backward[:, ::-1], forward[:, -1])


def test_running_totals():
    backward = FLOATS[::-1].cumsum(0)[::-1]
    check(lambda x: (x.cumsum(reverse=True), x.cumprod(1)), [FLOATS], backward, FLOATS.cumprod(1))


@pytest.mark.parametrize("type", [np.float16, np.int8, np.uint8, np.uint32])
def test_sorting(type):
    x = INTEGERS.astype(type)
    rising = np.sort(x)
    check(
        lambda x: (tl.sort(x), al.sort(x, descending=True), tl.topk(x, 5)),
        [x],
        *(rising, rising[:, ::-1], rising[:, :-6:-1]),
    )


def test_histograms():
    x = np.uint8([200, 3, 3, 0, 255, 200, 1])
    all, large = (np.int32(np.bincount(each, minlength=256)[:201]) for each in (x, x[x > 1]))
    check(lambda x: (x.histogram(201), tl.histogram(x, 201, x > 1)), [x], all, large)


@pytest.mark.parametrize(
    ("given", "out_dtype", "result"),
    [
        (np.int8, tl.float32, np.int32),
        (np.float16, tl.float32, np.float32),
        (np.float16, tl.float16, np.float16),
        (ml_dtypes.bfloat16, tl.float16, np.float32),
        (np.float32, tl.float32, np.float32),
    ],
)
@pytest.mark.parametrize("shape", [(3, 12), (2, 3, 6)])
def test_products(given, out_dtype, result, shape):
    def function(x):
        once = tl.dot(x, x.T, out_dtype=out_dtype, input_precision="hf32")
        return tl.dot(x, x.T, once, allow_tf32=False, out_dtype=out_dtype)

    x = INTEGERS.reshape(shape)
    check(function, [x.astype(given)], (2 * x @ x.swapaxes(-1, -2)).astype(result))


def atomically(name, memory, at, values, mask):
    @jit
    def kernel(memory, at, values, mask, old):
        i = tl.arange(0, 6)
        operands = memory + tl.load(at + i), tl.load(values + i), tl.load(mask + i)
        tl.store(old + i, getattr(tl, name)(*operands, sem="relaxed"), tl.load(mask + i))

    kernel[(1,)](memory, at, values, mask, old := np.zeros_like(values))
    return old


UPDATES = {"add": np.add, "max": np.maximum, "min": np.minimum, "xchg": lambda a, b: b}
BITWISE = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}


@pytest.mark.parametrize(
    ("name", "type"),
    [(name, type) for name in UPDATES for type in (np.int8, np.uint32, np.float16)]
    + [(name, np.int64) for name in BITWISE],
)
def test_atomics_with_repeated_addresses(name, type):
    memory, values = np.int32([-3, 2, 5]).astype(type), np.int32([4, -6, 1, 9, -2, 7]).astype(type)
    at, mask = np.int32([0, 2, 0, 999, 2, 2]), np.arange(6) != 3
    expected, before = memory.copy(), np.zeros_like(values)
    for lane in np.flatnonzero(mask):
        before[lane] = expected[at[lane]]
        expected[at[lane]] = (UPDATES | BITWISE)[name](before[lane], values[lane])
    old = atomically(f"atomic_{name}", memory, at, values, mask)
    assert (memory.tolist(), old.tolist()) == (expected.tolist(), before.tolist())


def test_only_the_first_program_swaps():
    @jit
    def kernel(lock, seen):
        tl.store(seen + tl.program_id(0), lock.atomic_cas(0, tl.program_id(0) + 5))

    kernel[(3,)](lock := np.zeros(1, np.int64), seen := np.ones(3, np.int64))
    assert (lock.tolist(), seen.tolist()) == ([5], [0, 5, 5])


def test_philox_4x32_gives_the_published_answer():
    ones, expected = np.uint32([2**32 - 1]), [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]
    check(lambda x: tl.philox(-1, x, x, x, x), [ones], *np.uint32(expected)[:, None])


def test_philox_4x64_is_numpys():
    expected = np.random.Philox(counter=[6, 1, 2, 3], key=2**63 + 5).random_raw(4)
    check(
        lambda x: tl.philox(2**63 + 5, x + 7, x + 1, x + 2, x + 3),
        [np.int64([0])],
        *expected[:, None],
    )


def test_random_floats_come_of_the_words():
    @jit
    def kernel(x):
        words = tl.philox(9, x.to(tl.uint32), (x >> 32).to(tl.uint32), 0, 0, 3)
        return words, *(each(9, x, 3) for each in (tl.rand4x, tl.randn4x, tl.rand, tl.randn))

    words, uniform, normal, *firsts = kernel.compile(np.arange(64) << 28).results("tensor")
    signed = np.array(words).view(np.int32)
    expected = np.float32(np.maximum(signed, ~signed)) * np.float32((1 - 2**-24) / 2**31)
    np.testing.assert_array_equal(uniform, expected)
    points = np.sqrt(-2 * np.log(expected[::2])) * np.exp(2j * np.pi * expected[1::2])
    np.testing.assert_allclose(np.array(normal[::2]) + 1j * np.array(normal[1::2]), points, 1e-5)
    np.testing.assert_array_equal(firsts, [uniform[0], normal[0]])


def test_printing(capsys):
    @jit
    def kernel(x):
        print("x", tl.load(x + tl.program_id(0)))

    kernel[(2,)](np.uint8([7, 200]))
    assert [line.split()[-2:] for line in capsys.readouterr().out.splitlines()] == [
        ["x:", "7"],
        ["x:", "200"],
    ]


@jit
def asserting(x, n):
    i = tl.arange(0, 4)
    tl.device_assert(tl.load(x + i) > 0, "not positive", mask=i < n)
    assert n != 2, "two"


def test_assertions_need_debug(monkeypatch):
    x = np.int32([1, 2, 3, -4])
    asserting[(1,)](x, 4)
    asserting[(1,)](x, 3, debug=True)
    with pytest.raises(CompileError, match="not positive"):
        asserting[(1,)](x, 4, debug=True)
    monkeypatch.setenv("TRITON_DEBUG", "1")
    with pytest.raises(CompileError, match='assert n != 2, "two"'):
        asserting[(1,)](x, 2)


def test_pythons_assert_in_a_whole_tensor_kernel():
    @jit
    def kernel(x):
        assert x.shape[0] == 2, f"{x.shape[0]} rows"

    with pytest.raises(CompileError, match="3 rows"):
        kernel.compile(FLOATS)


def test_hints_and_elements():
    @jit
    def function(x):
        total = tl.zeros((), tl.float32)
        with al.scope(core_mode="vector"):
            for row in al.parallel(0, 3, bind_sub_block=True):
                total += tl.get_element(x, (row, 3))
        for value in (None, True, 3, "text", [1, 2]):
            tl.compile_hint(x, "hint", value)
        al.compile_hint(total, "hint")
        al.multibuffer(x, 2)
        al.debug_barrier(al.SYNC_IN_VF.VST_VLD)
        return x.extract_slice([1, 0], [1, 4], [1, 1]) + total

    expected = FLOATS[1:2, :4] + FLOATS[:, 3].sum()
    check(function, [FLOATS], expected)
    np.testing.assert_array_equal(function(FLOATS), expected)


def test_a_kernel_that_asks_runs_on_both_vector_cores():
    @jit
    def kernel(out):
        tl.store(out + al.sub_vec_id(), al.sub_vec_num() + al.sub_vec_id())

    kernel[(1,)](out := np.zeros(3, np.int32))
    assert out.tolist() == [2, 3, 0]


def test_scaled_products():
    def function(x, scale):
        return tl.dot_scaled(x, scale, "fp16", x.T.to(tl.uint16, bitcast=True), None, "fp16")

    x, scale = np.tile(FLOATS, 6)[:, :64], np.int8([[0, 1], [-2, 3], [2, 2]])
    check(function, [np.float16(x), scale], np.float32(x * 2.0 ** scale.repeat(32, 1) @ x.T))


def test_gathers_and_scatters():
    @jit
    def kernel(x, at, gathered, selected, scattered, put):
        index = tl.load(cells(at, (2, 4)))
        got = al.gather_out_to_ub(x, index, 3, 0, (12, 1), (2, 8), (0, 5), other=9.0)
        tl.store(cells(gathered, (2, 4)), got)
        rows = al.index_select_simd(x, 0, index[0, :2], (3, 12), (-1, 9), (-1, 4))
        tl.store(cells(selected, (2, 4)), rows)
        al.scatter_ub_to_out(scattered, got, index, 3, 0, (12, 1), (2, 8), (0, 5))
        al.index_put(put, index[:, 0], got, 0, 3, (2, 8), (0, 5), (12, 1))

    at = np.int64([[2, 0, 1, 1], [1, 3, 0, 2]])
    outputs = [np.zeros(shape, np.float32) for shape in [(2, 4)] * 2 + [(3, 12)] * 2]
    kernel[(1,)](FLOATS, at, *outputs)
    gathered, scattered, put = np.full((2, 4), 9.0), np.zeros((3, 12)), np.zeros((3, 12))
    for row, column in np.argwhere(at[:, :3] < 3):
        place = at[row, column], 5 + column
        gathered[row, column] = scattered[place] = FLOATS[place]
    put[at[:, 0], 5:8] = gathered[:, :3]
    selected = np.pad(FLOATS[[2, 0], 9:], [(0, 0), (0, 1)])
    for got, expected in zip(outputs, (gathered, selected, scattered, put)):
        np.testing.assert_array_equal(got, expected)


def test_index_select():
    @jit
    def kernel(x, at, out):
        rows = tl.index_select(x, tl.load(cells(at, (4,))), 3, 4, (0, 9), (4, 12))
        tl.store(cells(out, (4, 4)), rows)

    out = np.ones((4, 4), np.float32)
    kernel[(1,)](FLOATS, np.int32([1, -1, 0, 3]), out)
    np.testing.assert_array_equal(out, np.pad(FLOATS[[1, 2, 0], 9:], (0, 1)))


ERRORS = {
    "must return": lambda p, x: tl.reduce(x, 0, lambda a, b: a < b),
    "one shape": lambda p, x: tl.reduce((x, x.T), 0, affine),
    "needs integers": lambda p, x: tl.xor_sum(x),
    "only the last dim": lambda p, x: tl.sort(x, 0),
    "top 9 of 8": lambda p, x: tl.topk(x, 9),
    "integers in one dim": lambda p, x: tl.histogram(x, 4),
    "cannot multiply": lambda p, x: tl.dot(x, x),
    "one element type": lambda p, x: tl.dot(x, x.T.to(tl.float16)),
    "`acc` is a": lambda p, x: tl.dot(x, x.T, x),
    "input_precision is one of": lambda p, x: tl.dot(x, x.T, input_precision="low"),
    "formats of": lambda p, x: tl.dot_scaled(x, None, "fp32", x.T, None, "fp32"),
    "atomic_or needs integers": lambda p, x: tl.atomic_or(p, 1),
    "sem is one of": lambda p, x: tl.atomic_add(p, 1, sem="strong"),
    "cannot broadcast": lambda p, x: tl.atomic_add(p, x),
    "seed must be an integer": lambda p, x: tl.rand(0.5, 1),
    "ASCII string": lambda p, x: tl.device_print(x),
    "one entry for each dim": lambda p, x: al.get_element(x, (1,)),
    "fixpipe needs the cube core": lambda p, x: al.fixpipe(x, None),
    "sync_block_set needs the cube core": lambda p, x: tl.sync_block_set("cube", "vector", 0),
    r'"cube"\) needs the cube core': lambda p, x: al.scope(core_mode="cube"),
    "waits for other programs": lambda p, x: al.sync_block_all("all_vector", 0),
    "vendor's back end": lambda p, x: al.custom("mine", x),
    "bitwise_mask": lambda p, x: al.compile_hint(x, "bitwise_mask"),
}


@pytest.mark.parametrize("message", ERRORS)
def test_errors_point_at_the_call(message):
    @jit
    def kernel(p):
        ERRORS[message](p, tl.zeros((2, 8), tl.float32))

    with pytest.raises(CompileError) as caught:
        kernel[(1,)](FLOATS)
    heading = str(caught.value).splitlines()[0]
    assert f":{ERRORS[message].__code__.co_firstlineno}:" in heading
    assert re.search(message, heading)
