"""A copy between UB buffers of a Triton kernel goes away if its source is only a temporary."""

import numpy as np
import pytest

from hfusion_xdsl.language import al, bl, jit, tl

UB = al.ascend_address_space.UB


@jit
def side_by_side(a_ptr, b_ptr, out_ptr, OVERWRITE: tl.constexpr, REUSE: tl.constexpr):
    rows = tl.arange(0, 4)[:, None]
    a_at, b_at = rows * 48 + tl.arange(0, 48), rows * 16 + tl.arange(0, 16)
    a, b = bl.to_buffer(tl.load(a_ptr + a_at), UB), bl.to_buffer(tl.load(b_ptr + b_at), UB)
    if OVERWRITE:
        tl.store(a_ptr + a_at, 0.0)
    if REUSE:
        bl.to_buffer(b.to_tensor() + 1, bind_buffer=b)
    both = bl.alloc(tl.float16, [4, 64], UB)
    al.copy(a, both.subview([0, 0], [4, 48], [1, 1]))
    al.copy(b, both.subview([0, 48], [4, 16], [1, 1]))
    tl.store(out_ptr + rows * 64 + tl.arange(0, 64), both.to_tensor())


@pytest.mark.parametrize(("overwrite", "reuse"), [(False, False), (True, False), (False, True)])
def test_a_load_goes_straight_to_the_view(overwrite, reuse):
    a, b = (np.arange(4 * n, dtype=np.float16).reshape(4, n) + n for n in (48, 16))
    expected, out = np.hstack([a, b + reuse]), np.zeros((4, 64), np.float16)
    launch = side_by_side[(1,)](a, b, out, overwrite, reuse)
    np.testing.assert_array_equal(out, expected)
    assert (launch.report.statistics.vector_instructions == 0) == (not overwrite and not reuse)
