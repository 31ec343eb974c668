"""The bugs that a launch reports, each beside a correct kernel that looks like it."""

import numpy as np
import pytest

from hfusion_xdsl import CompileError
from hfusion_xdsl.language import bl, jit, tl
from support.findings import check_warns, ints, source_of, warnings_of

pytestmark = pytest.mark.filterwarnings("ignore::hfusion_xdsl.language.KernelWarning")


@pytest.fixture(autouse=True)
def level(monkeypatch):
    monkeypatch.setenv("HFUSION_LEVEL", "tensor")
    return lambda name: monkeypatch.setenv("HFUSION_LEVEL", name)


@jit
def padded(x, out, n, use: tl.constexpr):
    i = tl.arange(0, 16)
    v = tl.load(x + i, mask=i < n)
    tl.store(out + i, use(v, i, n), mask=i < n)


@jit
def carried(v, i, n):
    total = tl.zeros((16,), tl.float32)
    for turn in range(n):
        if turn == 3:
            total += tl.flip(v, 0)
    return total


@jit
def replaced(v, i, n):
    while n > 0:
        v, n = tl.where(n > 5, tl.flip(v, 0), 1.0), n - 1
    return v


@jit
def through_a_buffer(first, second):
    held = bl.to_buffer(first)
    bl.to_buffer(second, bind_buffer=held)
    return tl.flip(bl.to_tensor(held), 0)


@jit
def product(v, other):
    square = tl.broadcast_to(v[None, :], (16, 16))
    return tl.sum(tl.dot(square, tl.broadcast_to(other[:, None], (16, 16))), 0)


@pytest.mark.parametrize(
    "use",
    [
        lambda v, i, n: v - tl.max(v, 0),
        lambda v, i, n: tl.cumsum(v, 0, reverse=True),
        lambda v, i, n: tl.gather(v, (i + 1) % 16, 0),
        lambda v, i, n: tl.sort(v),
        lambda v, i, n: tl.trans(v.reshape(4, 4)).reshape(16),
        lambda v, i, n: product(v, tl.full((16,), 1, tl.float32)),
        lambda v, i, n: v + tl.sum(v / v * (i < n), 0),
        carried,
        lambda v, i, n: v + tl.min(bl.to_tensor(bl.to_buffer(v)), 0),
        lambda v, i, n: through_a_buffer(tl.zeros_like(v), v),
    ],
)
def test_a_lane_with_no_other_that_reaches_an_output(use):
    launch = padded[(1,)](ints(10, "f"), ints(10, "f"), 10, use)
    check_warns(launch, ["`other`", "of x ", "reaches out", "(0, 0, 0)"], "tl.load", "tl.store")


@pytest.mark.parametrize(
    "use",
    [
        lambda v, i, n: v / v,
        lambda v, i, n: v - tl.max(tl.where(i < n, v, -1.0), 0),
        lambda v, i, n: v + tl.sum(v * (i < n), 0),
        lambda v, i, n: v + tl.sum(((v > 2) & (i < n)).to(tl.int32), 0),
        lambda v, i, n: tl.cumsum(v, 0),
        lambda v, i, n: tl.gather(v, i // 2, 0),
        lambda v, i, n: tl.split(tl.join(v, tl.flip(v, 0)))[0],
        lambda v, i, n: product(v, tl.where(i < n, 1.0, 0.0)),
        lambda v, i, n: bl.to_tensor(bl.to_buffer(v)),
        replaced,
        lambda v, i, n: through_a_buffer(v, tl.zeros_like(v)),
        lambda v, i, n: v + tl.max(v + tl.where(i < n, 0, float("-inf")), 0),
    ],
)
def test_a_lane_with_no_other_that_is_dropped(use):
    assert not warnings_of(padded[(1,)](ints(10, "f"), ints(10, "f"), 10, use))


@pytest.mark.parametrize(
    ("hide", "warns"),
    [
        (lambda scores, keep: tl.where(keep, scores, float("-inf")), False),
        (lambda scores, keep: scores + tl.where(keep, 0, float("-inf")), False),
        (lambda scores, keep: scores, True),
    ],
)
def test_attention_drops_the_padding_of_its_queries_and_keys(hide, warns):
    @jit
    def attend(x, out, hide: tl.constexpr):
        i = tl.arange(0, 16)
        at, rows = i[:, None] * 16 + i, i[:, None] < 10
        q = tl.load(x + at, mask=rows)
        scores = hide(tl.dot(q, tl.trans(q)), i[None, :] < 10)
        weights = tl.exp(scores - tl.max(scores, 1)[:, None])
        tl.store(out + at, tl.dot(weights, q), mask=rows)

    assert len(warnings_of(attend[(1,)](ints(160, "f") / 160, ints(160, "f"), hide))) == warns


@pytest.mark.parametrize(("shift", "fault"), [(-1, "write out of bounds"), (0, "race")])
def test_a_fault_at_an_index_with_no_other_is_blamed_on_its_load(shift, fault):
    @jit
    def scatter(index, out, shift):
        me = tl.program_id(0)
        at = tl.load(index + me, mask=me < 2)
        tl.store(out + at + shift, me)

    with pytest.raises(CompileError, match=f"`other`.* of index .*{fault}") as caught:
        scatter[(4,)](ints(2), ints(4), shift)
    assert "tl.load" in source_of(caught.value.diagnostic)


@jit
def lookup(table, out, k, index: tl.constexpr):
    i = tl.arange(0, 4)
    tl.store(out + i, tl.load(table + index(i, k)))


@jit
def scaled(i, k):
    offset = i * k
    return offset + 1


def test_an_overflow_that_leaves_the_argument_is_an_error_where_it_wraps():
    with pytest.raises(CompileError, match=r"overflow: 2 \* 1073741824 wraps.* of table") as caught:
        lookup[(1,)](ints(8), ints(4), 2**30, lambda i, k: scaled(i // 2 * 2, k))
    assert source_of(caught.value.diagnostic) == "offset = i * k"

    @jit
    def scatter(out, k):
        tl.store(out + scaled(tl.program_id(0) * 2, k), 1)

    with pytest.raises(CompileError, match=r"overflow.* write out of.* of out,.* \(1, 0, 0\)"):
        scatter[(2,)](ints(8), 2**30)


@pytest.mark.parametrize(
    "index",
    [
        lambda i, k: tl.minimum(i * k, 7),
        lambda i, k: i * k % 7,
        lambda i, k: i * k >> 28,
        lambda i, k: (i.to(tl.int64) * k).to(tl.int32) // k,
    ],
)
def test_an_overflow_that_stays_negative_is_blamed_for_a_fault(index):
    with pytest.raises(CompileError, match=r"overflow: .* wraps to -.* out of bounds.* of table"):
        lookup[(1,)](ints(8), ints(4), 2**30, index)


def test_an_overflow_that_is_clamped_matters_if_the_value_is_used():
    @jit
    def clamped(x, out, k, n):
        i = tl.arange(0, 4)
        tl.store(out + i, tl.load(x + tl.maximum(tl.minimum(i * k, 7), 0)), mask=i < n)

    check_warns(clamped[(1,)](ints(8), ints(4), 2**30, 3), ["overflow: 2 *", "in x", "reaches out"])
    assert not warnings_of(clamped[(1,)](ints(8), ints(4), 2**30, 2))


def test_a_boundary_check_does_not_hide_an_overflow():
    @jit
    def block(x, out, k):
        at = tl.make_block_ptr(x, (4,), (1,), (k * 2,), (4,), (0,))
        tl.store(out + tl.arange(0, 4), tl.load(at, boundary_check=(0,), padding_option="zero"))

    check_warns(block[(1,)](ints(4), ints(4), 2**30), ["overflow", "in x"], "k * 2", "tl.load")


def test_an_overflow_that_stays_inside_is_a_warning(level):
    level("a5")
    out = ints(4)
    launch = lookup[(1,)](ints(8), out, 2**16, lambda i, k: scaled(i * k, k))
    check_warns(launch, ["overflow", "an address in table"], "i * k", "tl.load")
    assert out.tolist() == [2] * 4 and launch.report.level == "tensor"


@pytest.mark.parametrize(
    "index",
    [
        lambda i, k: (i * k) & 7,
        lambda i, k: (i * k).to(tl.uint32) >> 29,
        lambda i, k: tl.abs(i * k % 8),
        lambda i, k: (i * k >> 29) + 4,
        lambda i, k: i * k - i * k // 4 * 4 + 3,
        lambda i, k: (h := i * k) - (n := k % 2 + 3) * (h // n) + 3,
        lambda i, k: (h := (i * k).to(tl.uint32)) - h // 7 * 7,
        lambda i, k: (h := i * k) - (h >> 3 << 3),
        lambda i, k: tl.where(i * k % 7 < 0, i * k % 7 + 7, i * k % 7),
        lambda i, k: (k.to(tl.int64) << 32 | i).to(tl.int32),
        lambda i, k: tl.where(i < 1, i * k, i),
    ],
)
def test_hashes_and_unselected_lanes_may_wrap(index):
    assert not warnings_of(lookup[(1,)](ints(8), ints(4), 2**31 - 5, index))


def test_a_difference_that_is_no_remainder_keeps_its_overflow():
    launch = lookup[(1,)](ints(8), ints(4), 2**30, lambda i, k: i * k - i * k // 2 * 2 // 2 * 2)
    assert "overflow" in str(warnings_of(launch)[0])


@jit
def pointwise(x, out, f: tl.constexpr):
    i = tl.program_id(0) * 2 + tl.arange(0, 2)
    v = tl.load(x + i)
    tl.store(out + i, f(v))


@jit
def centred(v):
    d = v - tl.max(v, 0)
    return tl.exp(d)


def test_a_new_nan_is_blamed_on_the_op_that_made_it():
    x = np.array([1, np.nan, -np.inf, -np.inf], "f")
    launch = pointwise[(2,)](x, ints(4, "f"), centred)
    check_warns(launch, ["NaN", "reaches out", "(1, 0, 0)"], "d = v -", "tl.store")


@pytest.mark.parametrize(
    "f",
    [
        lambda v: v + 1,
        lambda v: tl.where(v > 0, tl.log(v), float("nan")),
        lambda v: tl.where(v < 0, 0.0, tl.sqrt(v)),
    ],
)
def test_a_nan_that_is_given_or_dropped_is_none(f):
    assert not warnings_of(pointwise[(2,)](np.array([1, np.nan, -1, 2], "f"), ints(4, "f"), f))


def test_a_nan_is_followed_into_integers():
    def quantized(v):
        return (v / tl.max(v, 0) * 127).to(tl.int32).to(tl.int8)

    launch = pointwise[(2,)](np.array([1, 2, 0, 0], "f"), ints(4, np.int8), quantized)
    check_warns(launch, ["NaN", "reaches out", "(1, 0, 0)"], "v / tl.max")
    dropped = lambda v: tl.where(v > 0, quantized(v), 0)  # noqa: E731
    assert not warnings_of(pointwise[(2,)](np.array([1, 2, 0, 0], "f"), ints(4, np.int8), dropped))


def test_the_position_of_a_nan_is_no_index():
    @jit
    def best(x, out):
        at = tl.argmax(tl.load(x + tl.arange(0, 2)), 0)
        tl.store(out, tl.load(x + at))

    check_warns(best[(1,)](np.full(2, np.nan, "f"), ints(1, "f")), ["NaN", "in x"], "tl.argmax")
    assert not warnings_of(best[(1,)](ints(2, "f"), ints(1, "f")))


@jit
def shifted(x, out, by, n):
    i = tl.arange(0, 8)
    tl.device_print("before", by)
    v = tl.load(x + i + by)
    tl.device_print("after", by)
    tl.store(out + i, tl.where(i + by < 0, 0, v), mask=i < n)


@pytest.mark.parametrize(("by", "ran"), [(2, "a5"), (-2, "tensor")])
def test_an_unused_read_out_of_bounds_is_a_warning(level, capsys, by, ran):
    level("a5")
    out = np.zeros(6, np.int32)
    launch = shifted[(1,)](ints(8), out, by, 6)
    check_warns(launch, ["out of bounds", "of x,", "never used"], "tl.load")
    assert out.tolist() == np.maximum(ints(6) + by, 0).tolist()
    assert launch.report.level == ran and launch.report.outputs["arg0"].size == 8
    assert any("is not run" in each.message for each in launch.report.remarks) == (ran != "a5")
    assert capsys.readouterr().out.splitlines() == [
        f"pid (0, 0, 0) idx () {when}: {by}" for when in ("before", "after")
    ]


def test_a_used_read_out_of_bounds_is_an_error_at_the_load():
    with pytest.raises(CompileError, match="read out of bounds: element 8 of x") as caught:
        shifted[(1,)](ints(8), ints(8), 2, 7)
    assert "tl.load" in source_of(caught.value.diagnostic)


def test_a_read_out_of_bounds_may_be_multiplied_by_zero():
    @jit
    def weighted(x, out, n):
        i = tl.arange(0, 16)
        v, weights = tl.load(x + i), tl.where(i < n, 1.0, 0.0)
        tl.store(out + i, product(v, weights) + tl.sum(v * weights, 0) + tl.load(x + 16) * 0)

    out = ints(16, "f")
    assert len(warnings_of(weighted[(1,)](ints(10, "f"), out, 10))) == 2
    assert out.tolist() == [17 * 55] * 16
    with pytest.raises(CompileError, match="read out of bounds: element 10 of x"):
        weighted[(1,)](ints(10, "f"), out, 11)


def test_a_store_under_another_mask_uses_the_lanes_between():
    @jit
    def longer(x, out, n):
        i = tl.arange(0, 16)
        tl.store(out + i, tl.load(x + i, mask=i < n) + 1, mask=i <= n)

    check_warns(longer[(1,)](ints(10), ints(11), 10), ["`other`"])


@pytest.mark.parametrize("stores", [False, True])
def test_an_index_from_out_of_bounds_is_blamed_on_its_load(stores):
    @jit
    def indirect(index, x, out, stores: tl.constexpr):
        i = tl.arange(0, 4)
        at = tl.load(index + i)
        tl.store(out + (at if stores else i), tl.load(x + (i if stores else at)))

    with pytest.raises(CompileError, match="read out of bounds: element 3 of index"):
        indirect[(1,)](ints(3), ints(4), ints(4), stores)


@pytest.mark.parametrize("through", ["gather", "masked", "unmasked"])
def test_an_undefined_index_in_an_unused_lane_is_no_fault(level, through):
    @jit
    def pick(x, by, out, n, through: tl.constexpr):
        i = tl.arange(0, 8)
        at = 7 // tl.load(by + i, mask=i < 6, other=0)
        if through == "gather":
            v = tl.gather(tl.load(x + i), at, 0)
        else:
            v = tl.load(x + at, mask=i < n if through == "masked" else None)
        tl.store(out + i, v, mask=i < n)

    level("a5")
    out = ints(8)
    assert not warnings_of(pick[(1,)](ints(8), ints(6), out, 6, through))
    assert out[:6].tolist() == (7 // ints(6) + 1).tolist()
    with pytest.raises(CompileError, match="undefined"):
        pick[(1,)](ints(8), ints(6), out, 7, through)


def test_the_report_counts_what_was_left_unwritten():
    report = pointwise[(2,)](ints(7, "f"), ints(7, "f"), lambda v: v).report
    assert report.unwritten == {"arg1": 3}
    assert ("unwritten", "out 3 of 7") in report.lines()
