"""Mistakes in a kernel are reported at their line of Python, with its text."""

import linecache

import numpy as np
import pytest

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.language import al, bl, jit, tl

X = np.zeros((4, 16), np.float32)

MISTAKES = [
    (lambda x, n: tl.load(x), "tl.load needs a pointer, not fp32[4, 16]: launch"),
    (lambda x, n: tl.program_id(0), "this kernel has no grid"),
    (lambda x, n: tl.dots(x, x), "tl.dots is unknown"),
    (lambda x, n: x + x.T, "[4, 16] and [16, 4] do not broadcast"),
    (lambda x, n: x if n > 0 else -x, "Python cannot branch on it: use tl.where"),
    (lambda x, n: range(n), "a constant (tl.constexpr) is needed"),
    (lambda x, n: tl.arange(0, n), "must be a constant"),
    (lambda x, n: x.reshape(5, 5), "cannot reshape fp32[4, 16]"),
    (lambda x, n: tl.flip(x, 2), "axis 2 is out of range for rank 2"),
    (lambda x, n: tl.permute(x, 0, 0), "not a permutation"),
    (lambda x, n: tl.split(x), "needs a last dim of 2"),
    (lambda x, n: tl.cat(x, x[:, :8]), "differ only in dim 0"),
    (lambda x, n: tl.join(x, x.to(tl.float16)), "one element type"),
    (lambda x, n: tl.gather(x, tl.arange(0, 4), 0), "'tt.gather' op"),
    (lambda x, n: tl.pad(x, [(1, 1)]), "needs 2 pairs"),
    (lambda x, n: x[4], "index 4 is out of range"),
    (lambda x, n: x[n : n + 2], "use al.extract_slice"),
    (lambda x, n: al.extract_slice(x, [3, 0], [2, 4], [1, 1]), "elements 3 to 4 of dim 0"),
    (lambda x, n: x // 2, "// needs integers"),
    (lambda x, n: tl.exp(n), "tl.exp needs floats"),
    (lambda x, n: n.to(tl.int8) + 300, "300 is out of range for int8"),
    (lambda x, n: n // n.to(tl.uint32), "only one is signed"),
    (lambda x, n: x.to(np.float16), "expected an element type"),
    (lambda x, n: x.to(tl.int8, overflow_mode="clip"), "must be 'trunc' or 'saturate'"),
    (lambda x, n: x + X, "pass it to the kernel as an argument"),
    (lambda x, n: x + bl.to_buffer(x), "call .to_tensor() on it"),
    (lambda x, n: bl.alloc(tl.int1, [8]), "cannot allocate i1"),
    (lambda x, n: al.copy(bl.to_buffer(x), bl.alloc(tl.float32, [8])), "one shape"),
    (lambda x, n: tl.static_assert(x.shape[0] == 8, "rows"), "static assertion failed: rows"),
    (lambda x, n: tl.zeros([4]), "TypeError: zeros() missing"),
    (lambda x, n: x.shape[2], "IndexError"),
]


@pytest.mark.parametrize(("function", "words"), MISTAKES, ids=[words for _, words in MISTAKES])
def test_mistake(function, words):
    with pytest.raises(CompileError) as caught:
        jit(function)(X, 1)
    head, source, caret = str(caught.value).splitlines()
    assert head.startswith(f"{__file__}:{function.__code__.co_firstlineno}:")
    assert words in head
    assert caret.index("^") > source.index("lambda x, n:")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda kernel: kernel(X.astype(np.float64)), "'x' holds float64.*astype"),
        (lambda kernel: kernel([1, 2]), "'x' is a list"),
        (lambda kernel: kernel(), "missing a required argument: 'x'"),
        (lambda kernel: kernel("fp32[8]"), "only a type"),
        (lambda kernel: tl.arange(0, 4), "only be used inside a @jit kernel"),
    ],
)
def test_mistaken_call(call, words):
    with pytest.raises(CompileError, match=f"py:{call.__code__.co_firstlineno}:.*{words}"):
        call(jit(lambda x: x))


def test_a_value_cannot_outlive_its_call():
    kept = []
    kernel = jit(lambda x: kept.append(x) or kept[0] + 1)
    kernel.compile(X)
    with pytest.raises(CompileError, match="an earlier call"):
        kernel.compile(X)


def test_reading_a_buffer_that_was_never_written():
    with pytest.raises(CompileError, match=r"test_errors.py:\d+:\d+: error: .*undefined"):
        jit(lambda: bl.alloc(tl.float32, [8]).to_tensor())()


CELL = """\
@jit
def helper(x):
    return x.reshape(3)

@jit
def kernel(x):
    return helper(x + 1)
"""


def test_a_notebook_cell_is_quoted_with_the_calls_that_led_to_it(monkeypatch):
    entry = (len(CELL), None, CELL.splitlines(keepends=True), "<cell-1>")
    monkeypatch.setitem(linecache.cache, "<cell-1>", entry)
    names = {"jit": jit}
    exec(compile(CELL, "<cell-1>", "exec"), names)
    with pytest.raises(CompileError) as caught:
        names["kernel"](X)
    assert str(caught.value).splitlines() == [
        "<cell-1>:3:12: error: cannot reshape fp32[4, 16], of 64 elements, to [3]",
        "    return x.reshape(3)",
        "           ^",
        "<cell-1>:7:12: note: called from here",
        "    return helper(x + 1)",
        "           ^",
    ]
