"""A broken kernel: the first load has no mask."""

import triton  # isort: skip_file
import triton.language as tl


@triton.jit
def stereo(left_ptr, right_ptr, out_ptr, n, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    i = pid * BLOCK + tl.arange(0, BLOCK)
    left = tl.load(left_ptr + i)
    right = tl.load(right_ptr + i, mask=i < n)
    o = pid * 2 * BLOCK + tl.arange(0, 2 * BLOCK)
    tl.store(out_ptr + o, tl.interleave(left, right), mask=o < 2 * n)
