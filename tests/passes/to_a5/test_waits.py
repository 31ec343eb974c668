"""No load passes a loop that waits for another program, which may be what writes its source.

Programs run in turn here, so only the order of the code shows that a late flag would be seen.
"""

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.language import jit, tl


@jit
def wait(flag):
    seen = tl.load(flag, volatile=True)
    while seen == 0:
        seen = tl.load(flag, volatile=True)
    return seen


@jit
def consume_rows(flags, x, y, rows, SCALES: tl.constexpr):
    c = tl.arange(0, 64)
    if tl.program_id(0) == 0:
        for r in range(rows):
            tl.store(x + r * 64 + c, c + r + 1.0)
            tl.store(flags + r, 2)
    else:
        for r in range(rows):
            seen = wait(flags + r)
            v = tl.load(x + r * 64 + c)
            tl.store(y + r * 64 + c, v / tl.max(v, 0) * (seen if SCALES else 2))


@jit
def consume_gain(flag, gain, x, y):
    c = tl.arange(0, 64)
    if tl.program_id(0) == 0:
        tl.store(gain, 3.0)
        tl.store(flag, 1)
    else:
        top = tl.max(tl.load(x + c), 0)
        wait(flag)
        tl.store(y + c, (top + c) * tl.load(gain))


def waits_and_float_loads(code):
    return [
        "wait" if "scf.while" in line else "load"
        for line in code.splitlines()
        if "scf.while" in line or (".load " in line and "xf32" in line and "<gm>" in line)
    ]


@pytest.mark.parametrize("scales", [False, True])
def test_a_row_is_loaded_after_the_wait_for_it(scales):
    x, y = np.zeros((11, 64), np.float32), np.zeros((11, 64), np.float32)
    code = consume_rows[(2,)](np.zeros(11, np.int32), x, y, 11, scales).asm["a5"]
    rows = np.arange(11)[:, None] + np.arange(1, 65)
    np.testing.assert_allclose(y, 2 * rows / rows[:, -1:], rtol=1e-6)
    assert waits_and_float_loads(code) == ["wait", "load"]


def test_a_scalar_is_loaded_after_the_wait_for_it():
    x, y = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
    code = consume_gain[(2,)](np.zeros(1, np.int32), np.zeros(1, np.float32), x, y).asm["a5"]
    np.testing.assert_array_equal(y, (63 + x) * 3)
    assert waits_and_float_loads(code) == ["load", "wait", "load"]


def test_a_load_is_repeated_after_a_flag_that_is_read_only_once():
    @jit
    def reread(flag, x, y):
        i = tl.arange(0, 64)
        if tl.program_id(0) == 0:
            tl.store(x + i, 3)
            tl.atomic_add(flag, 1)
        else:
            tl.store(y + i, tl.load(x + i) * 2)
            if tl.load(flag, volatile=True) == 1:
                tl.store(y + 64 + i, tl.load(x + i) + i)

    arrays = [np.zeros(n, np.int32) for n in (1, 64, 128)]
    code = reread.warmup(*arrays, grid=(2,)).asm["a5"]
    report = hx.run(code, arrays, grid=2)
    assert report.outputs["arg2"].tolist() == [6] * 64 + list(range(3, 67))
    assert report.statistics.bytes_loaded >= 2 * 64 * 4
