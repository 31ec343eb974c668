"""Kernels with pointers, lowered from their TTIR and checked against NumPy."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.language import jit, tl

X = np.arange(64, dtype=np.int32) * 3 + 1
Y = -X
BYTES = np.random.default_rng(0).integers(0, 256, 64, np.uint8)


def launched(kernel, *arguments, out=None, level="loops"):
    """The kernel's last argument after a launch, which also compares with the reference."""
    out = np.full(64, -1, np.int32) if out is None else out
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HFUSION_LEVEL", level)
        launch = jit(kernel)[(1,)](*arguments, out)
    assert launch.report.matches or level == "tensor"
    return out, launch.report


def check(kernel, expected, level="loops"):
    out, report = launched(kernel, X.copy(), Y.copy(), 3, level=level)
    expected = np.ravel(expected).tolist()
    assert out.tolist() == expected + [-1] * (64 - len(expected))
    return report


def steps(x, y, n, out):
    i = tl.arange(0, 8)
    source, offsets = x + i, i
    for _ in range(1, 2 * n + 1, 2):
        tl.store(out + offsets, tl.load(source))
        source += 2 * n
        offsets += 8
    tl.store(out + offsets, tl.load(source - 1))


def conditional_steps(x, y, n, out):
    i = tl.arange(0, 8)
    offsets = i
    for k in range(n + 1):
        tl.store(out + 8 * k + i, tl.load(x + offsets))
        if k % 2 == 0:
            offsets += 10
        offsets = tl.where(k == 1, offsets - 1, offsets)


def nested_steps(x, y, n, out):
    i = tl.arange(0, 8)
    offsets, k = i, 0
    while k < n:
        for _ in range(k):
            offsets += 5
        tl.store(out + 8 * k + i, tl.load(x + offsets))
        k += 1


def tensor_steps(x, y, n, out):
    rows, columns = tl.arange(0, 2)[:, None], tl.arange(0, 8)[None, :]
    source = x + rows + columns
    for k in range(n):
        tl.store(out + 16 * k + 8 * rows + columns, tl.load(source))
        source += n * rows + 1


def swapped_offsets(x, y, n, out):
    i = tl.arange(0, 8)
    a, b = i + 1, i + 20
    for k in range(n):
        tl.store(out + 8 * k + i, tl.load(x + a))
        a, b = b, a + n


def swapped_roots(x, y, n, out):
    i = tl.arange(0, 8)
    a, b = x + i, y + 4 + i
    for _ in range(n):
        tl.store(b, tl.load(a) + 1)
        a, b = b, a
    tl.store(out + i, tl.load(a))


def advanced_block(x, y, n, out):
    block = tl.make_block_ptr(x, (n, 12), (12, 1), (-1, 0), (2, 8), (1, 0))
    target = tl.make_block_ptr(out, (8, 8), (8, 1), (0, 0), (2, 8), (1, 0))
    for _ in range(n - 1):
        tl.store(target, tl.load(block, boundary_check=(0, 1), padding_option="zero"))
        block, target = tl.advance(block, (n, 6)), tl.advance(target, (2, 0))


LINEAR = {
    steps: [X[0:8], X[6:14], X[12:20], X[17:25]],
    conditional_steps: [X[0:8], X[10:18], X[9:17], X[19:27]],
    nested_steps: [X[0:8], X[5:13], X[15:23]],
    tensor_steps: [X[start : start + 8] for start in (0, 1, 1, 5, 2, 9)],
    swapped_offsets: [X[1:9], X[20:28], X[4:12]],
    swapped_roots: X[:8] + 3,
    advanced_block: [*[0] * 8, *X[:8], *X[30:36], *[0] * 10],
}


@pytest.mark.parametrize("kernel", LINEAR)
def test_carried_pointers_still_move_whole_rows(kernel):
    report = check(kernel, LINEAR[kernel], "a5")
    assert not report.remarks


def doubled_offsets(x, y, n, out):
    i = tl.arange(0, 8)
    offsets = i
    for k in range(n):
        tl.store(out + 8 * k + i, tl.load(x + offsets))
        offsets = 2 * offsets - i + k + 1 + i % 2


def chased_offsets(x, y, n, out):
    i = tl.arange(0, 4)
    source = x + i
    for _ in range(n - 1):
        source = x + tl.load(source)
    tl.store(out + i, tl.load(source))


def chosen_root(x, y, n, out):
    source = x + 2 if n > 5 else (y + 1 if n > 2 else out)
    tl.store(out, tl.load(source))
    tl.store(out + 1, tl.load(source + 1000, mask=n > 3, other=7))


def root_for_each_lane(x, y, n, out):
    i = tl.arange(0, 8)
    source = tl.where(i % 2 == 0, x + i, y + n + i)
    target = tl.where(i < 6, out + i, x + 40 + i)
    tl.store(target, tl.load(source, mask=i != 2, other=5))


def moved_pointers(x, y, n, out):
    i = tl.arange(0, 4)
    pairs = tl.join(x + n + i, y + i)
    first, second = tl.split(pairs)
    tl.store(out + tl.arange(0, 8), tl.load(tl.reshape(tl.trans(pairs), 8)))
    tl.store(out + 8 + i, tl.load(first) + tl.load(second + 1))


def through_an_address(x, y, n, out):
    moved = (x.to(tl.int64) + 4 * n).to(tl.pointer_type(tl.int32))
    tl.store(out + tl.arange(0, 4), tl.load(moved + tl.arange(0, 4)))


def descriptor(x, y, n, out):
    source = tl.make_tensor_descriptor(x, [n, 8], [8, 1], [2, 8])
    tl.make_tensor_descriptor(out, [2, 4], [4, 1], [2, 8]).store([0, 0], source.load([2, 4]))


ODD = np.arange(8) % 2
OTHERS = {
    doubled_offsets: [X[np.arange(8) + a + b * ODD] for a, b in ((0, 0), (1, 1), (4, 3))],
    chased_offsets: X[X[X[:4]]],
    chosen_root: [Y[1], 7],
    root_for_each_lane: [X[0], Y[4], 5, Y[6], X[4], Y[8]],
    moved_pointers: [X[3:7], Y[:4], X[3:7] + Y[1:5]],
    through_an_address: X[3:7],
    descriptor: [X[20:24], [0] * 4],
}


@pytest.mark.parametrize("kernel", OTHERS)
def test_other_pointers_reach_the_right_elements(kernel):
    check(kernel, OTHERS[kernel])


def cast_copy(source, target, n, READ: tl.constexpr, out):
    i = tl.arange(0, 4)
    values, into = source.to(tl.pointer_type(READ)) + 1, out.to(tl.pointer_type(READ))
    tl.store(into + i, tl.load(values + i, mask=i != 1, other=2), mask=i < n)
    tl.store(into + n, tl.load(values + n))


@pytest.mark.parametrize(
    ("held", "read"),
    [("u1", "f4"), ("i2", "i8"), ("f4", "i4"), ("i8", "u1"), ("f4", "f2"), ("u1", "i1")],
)
def test_a_cast_pointer_reads_and_writes_the_same_bytes(held, read):
    dtype = {"f4": tl.float32, "i8": tl.int64, "i4": tl.int32, "f2": tl.float16}
    dtype |= {"u1": tl.uint8, "i1": tl.int8}
    source, out = (BYTES & 0x3F).view(held), np.zeros(64, np.uint8)
    launched(cast_copy, source, None, 3, dtype[read], out=out)
    expected = source.view(read)[1:5].copy()
    expected[1] = 2
    assert out.tobytes() == expected.tobytes().ljust(64, b"\0")


def test_booleans_are_read_and_written_as_bytes():
    def negate(flags, out):
        i = tl.arange(0, 8)
        tl.store(out + i, ~tl.load(flags + i).to(tl.int1))

    flags = np.arange(8) % 3 == 0
    assert launched(negate, flags, out=np.ones(8, bool), level="a5")[0].tolist() == list(~flags)


@pytest.mark.parametrize("left", [True, False])
@pytest.mark.parametrize("dtype", [np.float16, np.uint32])
def test_an_argmax_breaks_ties_as_triton_does(left, dtype):
    def best(x, LEFT: tl.constexpr, out):
        rows = tl.arange(0, 2)
        values = tl.load(x + 8 * rows[:, None] + tl.arange(0, 8)[None, :])
        tl.store(out + rows, tl.argmax(values, 1, tie_break_left=LEFT))
        tl.store(out + 2 + rows, tl.argmin(values, 1, tie_break_left=LEFT))

    x = np.array([[1, 9, 0, 9, 0, 3, 9, 2], [4, 4, 4, 4, -1, 4, -1, 4]]).astype(dtype)
    order = slice(None, None, 1 if left else -1)
    expected = [np.arange(8)[order][pick(x[:, order], 1)] for pick in (np.argmax, np.argmin)]
    assert launched(best, x, left)[0][:4].tolist() == np.ravel(expected).tolist()


@jit
def _nan_wins(a, i, b, j):
    """As torch.compile writes an argmax."""
    tie = (a == b) | (a != a) & (b != b)
    keep = (a > b) | (a != a) & (b == b) | tie & (i < j)
    return tl.where(keep, a, b), tl.where(keep, i, j)


@jit
def _nan_loses(a, i, b, j):
    tie = (a == b) | (a != a) & (b != b)
    keep = (a > b) | (a == a) & (b != b) | tie & (i < j)
    return tl.where(keep, a, b), tl.where(keep, i, j)


@jit
def _keeps_first(a, i, b, j):
    return tl.where(b > a, b, a), tl.where(b > a, j, i)


@jit
def _last_positive(a, i, b, j):
    """It does not commute, and a NaN counts as positive."""
    return tl.where(b <= 0, a, b), tl.where(b <= 0, i, j)


@pytest.mark.parametrize(
    ("combine", "x", "expected"),
    [
        (_nan_wins, [1, np.nan, 9, np.nan], 1),
        (_nan_loses, [np.nan, -np.inf, np.nan, -np.inf], 1),
        (_keeps_first, [np.nan, 1, 3, 2], 2),
        (_last_positive, [1, 2, np.nan, -1], 2),
    ],
)
def test_a_combiner_decides_what_a_nan_does(combine, x, expected):
    def choose(x, out):
        i = tl.arange(0, 4)
        tl.store(out, tl.reduce((tl.load(x + i), i), 0, combine)[1])

    for level in ("tensor", "loops"):
        assert launched(choose, np.float32(x), level=level)[0][0] == expected


@jit
def _both(a, b):
    return a & b


def test_masks_are_reduced_on_the_vector_unit():
    def tests(x, y, n, out):
        rows = tl.arange(0, 4)
        large = tl.load(x + 8 * rows[:, None] + tl.arange(0, 8)[None, :]) > 10 * n
        tl.store(out + rows, tl.max(large, 1).to(tl.int32))
        tl.store(out + 4 + rows, tl.reduce(large, 1, _both).to(tl.int32))

    assert not check(tests, [[0, 1, 1, 1], [0, 0, 1, 1]], "a5").remarks


def test_the_high_half_of_a_64_bit_product():
    def high(x, out):
        i = tl.arange(0, 4)
        tl.store(out + i, tl.umulhi(tl.load(x + i), tl.load(x + 4 + i)))

    x = BYTES.view(np.uint64) | np.uint64(2**63 + 2**31)
    out, _ = launched(high, x, out=np.zeros(4, np.uint64))
    assert out.tolist() == [int(a) * int(b) >> 64 for a, b in zip(x[:4], x[4:])]


def test_addresses_are_compared_within_one_argument():
    def walk(x, y, n, out):
        if y:
            p = x + 1
            while p < x + 3 * n:
                tl.store(out + (p.to(tl.int64) - x.to(tl.int64)) // 8, tl.load(p))
                p += 2
        i = tl.arange(0, 4)
        as_bytes = x.to(tl.pointer_type(tl.int8)) + 9
        tl.store(out + 4 + i, (x + i).to(tl.int64) - as_bytes.to(tl.int64))

    check(walk, [*X[1:9:2], -9, -5, -1, 3], level="a5")


def two_arguments(x, y, n, out):
    tl.store(out, (x < y).to(tl.int32))


def narrow_store(x, y, n, out):
    tl.store(out.to(tl.pointer_type(tl.int8)), 1)


def loaded_pointer(x, y, n, out):
    tl.store(out, tl.load(tl.load(x).to(tl.int64).to(tl.pointer_type(tl.int32))))


def stored_pointer(x, y, n, out):
    tl.store(out, x.to(tl.int64).to(tl.int32))


def atomic(x, y, n, out):
    tl.atomic_xchg(out.to(tl.pointer_type(tl.int64)), n)


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (narrow_store, "part of an element"),
        (loaded_pointer, "made from data"),
        (stored_pointer, "used as data"),
        (two_arguments, "used as data"),
        (atomic, "a type of that width"),
    ],
)
def test_what_has_no_lowering_is_refused_at_its_line(kernel, words):
    with pytest.raises(CompileError, match=words) as error:
        jit(kernel).warmup(X, Y, 3, X.copy(), grid=(1,)).asm["loops"]
    assert f"test_ttir.py:{kernel.__code__.co_firstlineno + 1}:" in str(error.value)


def returns(count):
    """Each step may return early from inside a branch, so what follows is on two paths."""
    blocks = "".join(
        f"^s{k}:\n cf.cond_br %a, ^t{k}, ^s{k + 1}\n^t{k}:\n cf.cond_br %b, ^end, ^s{k + 1}\n"
        for k in range(count)
    )
    return (
        f"tt.func public @f(%a: i1, %b: i1, %x: i32) -> i32 {{\n cf.br ^s0\n{blocks}"
        f"^s{count}:\n %y = arith.addi %x, %x : i32\n tt.return %y : i32\n"
        "^end:\n tt.return %x : i32\n}"
    )


@pytest.mark.parametrize(("a", "b"), [(False, True), (True, False), (True, True)])
def test_nested_early_returns_keep_their_meaning(a, b):
    assert hx.run(returns(2), [a, b, 5], "loops").outputs["result0"] == (5 if a and b else 10)


def test_branches_that_would_be_copied_too_often_are_refused(monkeypatch):
    monkeypatch.setattr("hfusion_passes.frontend.tt.branches.MAX_COPIED_OPS", 100)
    with pytest.raises(CompileError, match="would copy over 100 ops"):
        hx.compile(returns(10))


def test_a_loop_of_branches_is_refused():
    text = "tt.func @f(%c: i1) {\ncf.br ^a\n^a:\ncf.cond_br %c, ^a, ^b\n^b:\ntt.return\n}"
    with pytest.raises(CompileError, match=r"4:1: .*a loop that is made of branches"):
        hx.compile(text)


ASSERTS = """
tt.func public @f(%x: !tt.ptr<i32>) {
  %i = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %v = tt.indirect_load %x : <i32>, %i : tensor<8xi32> -> tensor<8xi32>
  tt.call @check(%v, %i) : (tensor<8xi32>, tensor<8xi32>) -> () loc("kernel.py":7:4)
  tt.return
}
tt.func private @check(%v: tensor<8xi32>, %i: tensor<8xi32>) {
  %ok = arith.cmpi sgt, %v, %i : tensor<8xi32>
  tt.assert %ok, "too small" : tensor<8xi1> loc("helper.py":2:4)
  tt.return
}"""


def test_an_assertion_is_kept_with_the_line_of_its_call():
    code = hx.compile(ASSERTS)
    assert hx.run(ASSERTS, [X]).matches
    with pytest.raises(CompileError, match=r"(?s)helper.py:2.*too small.*kernel.py:7.*called from"):
        hx.run(code, [np.where(np.arange(64) == 6, 0, X).astype(np.int32)])


def test_index_select_reads_the_listed_rows():
    text = """
    tt.func public @f(%x: !tt.ptr<i32>, %rows: tensor<3xi32>, %n: index, %at: index) -> tensor<3x4xi32> {
      %r = tt.index_select_simd %x, %rows, 0, [%n, %n], [%at, %at], [-1, 4] : !tt.ptr<i32>, tensor<3xi32> -> tensor<3x4xi32>
      tt.return %r : tensor<3x4xi32>
    }"""
    rows = np.int32([5, 0, 2])
    report = hx.run(text, [X, rows, 8, 3], "loops")
    assert report.outputs["result0"].tolist() == X.reshape(8, 8)[rows, 3:7].tolist()


@pytest.mark.parametrize("rounds", [0, 1])
def test_an_unused_lane_of_a_gather_may_have_an_undefined_index(rounds):
    def kernel(x, rounds, out):
        i = tl.arange(0, 64)
        picks = 60 // tl.load(x + i, mask=i < 9)
        for _ in range(rounds):
            picks = 50 % tl.load(x + i, mask=i < 9)
        tl.store(out + i, tl.where(i < 9, tl.gather(tl.load(x + i), picks, 0), -1))

    out, _ = launched(kernel, X.copy(), rounds, level="a5")
    assert out.tolist() == [*X[50 % X[:9] if rounds else 60 // X[:9]], *[-1] * 55]


def test_a_pair_of_pointers_splits_into_scalars():
    text = """tt.func public @f(%x: !tt.ptr<i32>) {
      %i = tt.make_range {start = 1 : i32, end = 3 : i32} : tensor<2xi32>
      %s = tt.splat %x : !tt.ptr<i32> -> tensor<2x!tt.ptr<i32>>
      %p = tt.addptr %s, %i : tensor<2x!tt.ptr<i32>>, tensor<2xi32>
      %a, %b = tt.split %p : tensor<2x!tt.ptr<i32>> -> !tt.ptr<i32>
      %v = tt.load %b : !tt.ptr<i32>
      tt.store %a, %v : !tt.ptr<i32>
      tt.return
    }"""
    assert hx.run(text, [X[:4]], "loops").outputs["arg0"].tolist() == X[[0, 2, 2, 3]].tolist()


def test_a_branch_that_chooses_a_buffer_is_refused_as_such():
    text = """!m = memref<8xi32>
    tt.func public @f(%x: !tt.ptr<i32>, %c: i1, %i: index) {
      %a = memref.alloc() : !m
      %b = memref.alloc() : !m
      %m = scf.if %c -> !m { scf.yield %a : !m } else { scf.yield %b : !m }
      %v = memref.load %m[%i] : !m
      tt.store %x, %v : !tt.ptr<i32>
      tt.return
    }"""
    with pytest.raises(CompileError, match=r":5:.*it passes a memref on"):
        hx.compile(text)


def test_a_print_keeps_an_integer_unsigned():
    text = """tt.func public @f(%x: !tt.ptr<i32>, %a: i8, %b: i32) {
      tt.print "" {hex = false, isSigned = array<i32: 0, 1, 0>} : %a, %a, %b : i8, i8, i32
      tt.return
    }"""
    report = hx.run(hx.compile(text), [X, -1, -2])
    assert "".join(report.printed).split() == ["255", "-1", "4294967294"]
