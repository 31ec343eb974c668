import triton
import triton.language as tl


@triton.jit
def reduce_axes_i32(x, rows, cols, total, R: tl.constexpr, C: tl.constexpr):
    r = tl.program_id(0) * R + tl.arange(0, R)
    c = tl.arange(0, C)
    at = r[:, None] * C + c[None, :]
    v = tl.load(x + at)
    p = tl.program_id(0)
    tl.store(rows + 0 + r, tl.sum(v, 1))
    tl.store(cols + 0 + p * C + c, tl.sum(v, 0))
    tl.store(total + 0 + p, tl.sum(v))
    tl.store(rows + 24 + r, tl.max(v, 1))
    tl.store(cols + 160 + p * C + c, tl.max(v, 0))
    tl.store(total + 2 + p, tl.max(v))
    tl.store(rows + 48 + r, tl.min(v, 1))
    tl.store(cols + 320 + p * C + c, tl.min(v, 0))
    tl.store(total + 4 + p, tl.min(v))
