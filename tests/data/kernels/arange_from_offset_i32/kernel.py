import triton
import triton.language as tl


@triton.jit
def arange_from_offset_i32(out, step):
    r = tl.arange(4, 12)[:, None]
    c = tl.arange(0, 16)[None, :]
    tl.store(out + (r - 4) * 16 + c, r * 100 + c * step)
