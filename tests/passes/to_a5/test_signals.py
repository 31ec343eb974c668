"""A signal to another program waits for the transfers before it.

Programs run in turn here, so only the code shows that two stores could overtake each other.
"""

import numpy as np
import pytest

from hfusion_xdsl.language import jit, tl


@jit
def hand_over(flag, x, y, DATA: tl.constexpr, SIGNAL: tl.constexpr):
    i = tl.arange(0, 64)
    if tl.program_id(0) == 0:
        DATA(x + i, i + 1.0)
        SIGNAL(flag, 1)
    else:
        while tl.load(flag, volatile=True) == 0:
            pass
        DATA(y + i, tl.load(x + i) * 2)


@pytest.mark.parametrize("data", [tl.store, tl.atomic_add], ids=["stored", "added"])
@pytest.mark.parametrize("signal", [tl.store, tl.atomic_add], ids=["store", "atomic"])
def test_a_signal_does_not_overtake_the_data(data, signal):
    x, y = np.zeros(64, np.float32), np.zeros(64, np.float32)
    code = hand_over[(2,)](np.zeros(1, np.int32), x, y, data, signal).asm["a5"]
    np.testing.assert_array_equal(y, 2 * np.arange(1, 65))
    between_the_stores = code.split("hivm.hir.store")[1]
    assert "pipe_barrier[<PIPE_MTE3>]" in between_the_stores
