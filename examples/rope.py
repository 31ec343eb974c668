"""Rotary position embedding in which neighbouring elements form a pair, as in GPT-J."""

import numpy as np

from hfusion_xdsl.language import jit, tl


@jit
def rope(x, cos, sin):
    """Rotate each pair of `x[token, head]` by the token's angles, in float32."""
    tokens, heads, width = x.shape
    even, odd = tl.split(x.to(tl.float32).reshape(tokens, heads, width // 2, 2))
    cos, sin = cos[:, None, :], sin[:, None, :]
    return tl.interleave(even * cos - odd * sin, even * sin + odd * cos).to(x.dtype)


def rope_in_numpy(x, cos, sin):
    even, odd = x[..., 0::2].astype(np.float32), x[..., 1::2].astype(np.float32)
    cos, sin = cos[:, None, :], sin[:, None, :]
    rotated = np.stack([even * cos - odd * sin, even * sin + odd * cos], axis=-1)
    return rotated.reshape(x.shape).astype(x.dtype)


def angle_tables(tokens, width):
    angles = np.outer(np.arange(tokens), 10000.0 ** (-np.arange(0, width, 2) / width))
    return np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)


if __name__ == "__main__":
    x = np.random.default_rng(0).standard_normal((32, 4, 128)).astype(np.float16)
    tables = angle_tables(tokens=32, width=128)
    np.testing.assert_array_equal(rope(x, *tables), rope_in_numpy(x, *tables))
    print(rope.compile(x, *tables).run())
