import triton
import triton.language as tl


@triton.jit
def bool_pointers(x, keep, out, flag, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    m = i < n
    v = tl.load(x + i, mask=m)
    k = tl.load(keep + i, mask=m, other=0)
    tl.store(out + i, tl.where(k, v, 0.0), mask=m)
    tl.store(flag + i, k & (v > 0), mask=m)
