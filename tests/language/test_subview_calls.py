"""Calls of `bl.subview`, each with the verdict of the documented rules."""

import pytest

import hfusion_xdsl
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.language import al, bl, compile_kernel, jit, tl

f32, f16, i8, i64 = tl.float32, tl.float16, tl.int8, tl.int64
N = "a runtime value"
ACCEPT = None


def dense(*shape, dtype=f32, space=None):
    return lambda: bl.alloc(dtype, shape, space)


def view_of_16x32(offsets, sizes):
    return lambda: bl.alloc(f32, [16, 32]).subview(offsets, sizes, [1, 1])


# number: source, offsets, sizes, strides (or all ones), and the rule or the words of the refusal
CALLS = {
    1: (dense(8, 8), [1, 0], [6, 8], None, ACCEPT),
    2: (dense(32, 32), [1, 0], [24, 32], None, ACCEPT),
    3: (dense(8, 8), [0, 0], [8, 8], None, ACCEPT),
    4: (dense(8, 16, space=al.ascend_address_space.UB), [2, 8], [4, 8], None, ACCEPT),
    5: (dense(64), [8], [16], None, ACCEPT),
    6: (dense(64), [3], [16], None, 6),
    7: (dense(64), [N], [16], None, ACCEPT),
    8: (dense(8, 16), [0, 4], [4, 8], None, 6),
    9: (dense(8, 32, dtype=f16), [0, 16], [8, 16], None, ACCEPT),
    10: (dense(8, 32, dtype=f16), [0, 8], [8, 16], None, 6),
    11: (dense(4, 64, dtype=i8), [1, 32], [2, 32], None, ACCEPT),
    12: (dense(4, 64, dtype=i8), [0, 16], [2, 32], None, 6),
    13: (dense(4, 8, dtype=i64), [1, 4], [2, 4], None, ACCEPT),
    14: (dense(8, 8), [0, 0], [4, 3], None, ACCEPT),
    15: (dense(8, 12), [0, 0], [4, 8], None, 7),
    16: (dense(8, 12), [2, 0], [1, 8], None, ACCEPT),
    17: (dense(8, 12), [0, 0], [4, 1], None, 7),
    18: (dense(8, 12), [1, 4], [1, 1], None, ACCEPT),
    19: (dense(4, 8, 16), [1, 2, 8], [2, 4, 8], None, ACCEPT),
    20: (dense(4, 4, 6), [0, 0, 0], [2, 2, 6], None, 7),
    21: (dense(4, 3, 4), [0, 0, 0], [2, 1, 4], None, 7),
    22: (dense(2, 2, 4, 6), [0, 0, 0, 0], [2, 1, 4, 6], None, 7),
    23: (view_of_16x32([2, 8], [8, 16]), [1, 8], [4, 8], None, ACCEPT),
    24: (view_of_16x32([0, 0], [8, 12]), [1, 0], [4, 8], None, ACCEPT),
    25: (view_of_16x32([0, 0], [8, 12]), [1, 4], [4, 1], None, 6),
    26: (view_of_16x32([0, 0], [4, 16]), [2, 0], [4, 16], None, 3),
    27: (dense(8, 8), [0, 0], [9, 8], None, 2),
    28: (dense(8, 8), [4, 0], [6, 8], None, 3),
    29: (dense(8, 16), [0, 8], [8, 16], None, 3),
    30: (dense(8, 8), [100, 0], [1, 8], None, 3),
    31: (dense(8, 8), [-1, 0], [4, 8], None, 1),
    32: (dense(8, 8), [0, 0], [0, 8], None, 1),
    33: (dense(8, 8), [0, 0], [-2, 8], None, 1),
    34: (dense(8, 8), [0, 0], [4, 8], [0, 1], 1),
    35: (dense(8, 8), [0, 0], [4, 8], [2, 1], 4),
    36: (dense(8, 8), [0, 0], [8, 4], [1, 2], 4),
    37: (dense(8, 8), [0], [4, 8], None, 5),
    38: (dense(8, 8), [0, 0, 0], [4, 8], None, 5),
    39: (dense(8, 8), [0], [4], [1], 5),
    40: (dense(8, 8), [0, 0, 0], [1, 4, 8], [1, 1, 1], 5),
    41: (dense(8, 8), [0, 0], [N, 8], None, 8),
    42: (dense(8, 8), [0, 0], [4, 8], [N, 1], 8),
    43: (dense(8, 8), [N, 0], [4, 8], None, ACCEPT),
    44: (dense(8, 16), [0, N], [4, 8], None, ACCEPT),
    45: (dense(8, 16), [N, 3], [4, 8], None, 6),
    46: (dense(8, 8), [N, 0], [4, 4], [2, 2], 4),
    47: (dense(8, 12), [N, 0], [4, 8], None, 7),
    48: (dense(8, 8), [N, 0], [4, 4], [9, 1], 4),
    49: (dense(8, 16), [0, lambda: tl.full([], 3, tl.int32)], [4, 8], None, 6),
    50: (dense(8, 8), [lambda: tl.full([], -1, tl.int32), 0], [4, 8], None, 1),
    51: (dense(8, 8), [lambda: tl.arange(0, 2), 0], [4, 8], None, "must be an integer scalar"),
    52: (dense(8, 8), [1.0, 0], [4, 8], None, "must be an integer"),
}


def kernel_for(number):
    source, offsets, sizes, strides, _ = CALLS[number]

    @jit
    def kernel(n):
        def entries(listed):
            return [n if entry is N else entry() if callable(entry) else entry for entry in listed]

        buffer = source()
        bl.to_buffer(tl.zeros(buffer.shape, buffer.dtype), bind_buffer=buffer)
        steps = entries(strides or [1] * len(sizes))
        return bl.subview(buffer, entries(offsets), entries(sizes), steps).to_tensor()

    return kernel


@pytest.mark.parametrize("number", CALLS)
def test_verdict(number):
    *_, sizes, _, verdict = CALLS[number]
    if verdict is ACCEPT:
        text = compile_kernel(kernel_for(number), {"n": "i32"}, {})
        assert f"{sizes} {[1] * len(sizes)}" in text
        hfusion_xdsl.parse(text)
        return
    words = verdict if isinstance(verdict, str) else f"breaks rule {verdict} "
    with pytest.raises(CompileError, match=rf"test_subview_calls.py:\d+:\d+: error: .*{words}"):
        compile_kernel(kernel_for(number), {"n": "i32"}, {})


@pytest.mark.parametrize(
    ("number", "broken"),
    [
        (7, {0: None, 48: None, 3: 6, 56: 3, -8: 1}),
        (43, {0: None, 4: None, 5: 3, -1: 1}),
        (44, {0: None, 8: None, 4: 6, 16: 3}),
    ],
)
def test_runtime_offsets_are_checked_when_known(number, broken):
    for n, rule in broken.items():
        compiled = kernel_for(number).compile(n)
        if rule is None:
            assert not compiled.results("tensor").any()
        else:
            with pytest.raises(CompileError, match=rf"calls.py:\d+:\d+: error: .*rule {rule} "):
                compiled.results()
