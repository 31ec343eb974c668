"""A moving average over rows, read through windows on one buffer in UB."""

import numpy as np

from hfusion_xdsl.language import al, bl, jit, tl


@jit
def moving_average(x, first, ROWS: tl.constexpr, TAPS: tl.constexpr):
    """Row `i` of the result is the mean of the `TAPS` rows of `x` from row `first + i`."""
    columns = x.shape[1]
    buffer = bl.alloc(tl.float32, x.shape, al.ascend_address_space.UB)
    bl.to_buffer(x * (1 / TAPS), bind_buffer=buffer)
    span = bl.subview(buffer, [first, 0], [ROWS + TAPS - 1, columns], [1, 1])
    total = span.subview([0, 0], [ROWS, columns], [1, 1]).to_tensor()
    for tap in range(1, TAPS):
        total += span.subview([tap, 0], [ROWS, columns], [1, 1]).to_tensor()
    return total


def moving_average_in_numpy(x, first, rows, taps):
    scaled = x * np.float32(1 / taps)
    return sum(scaled[first + tap : first + tap + rows] for tap in range(taps))


if __name__ == "__main__":
    x = np.random.default_rng(0).standard_normal((32, 64)).astype(np.float32)
    expected = moving_average_in_numpy(x, first=5, rows=8, taps=3)
    np.testing.assert_array_equal(moving_average(x, 5, ROWS=8, TAPS=3), expected)
    print(moving_average.compile(x, 5, ROWS=8, TAPS=3).run())
