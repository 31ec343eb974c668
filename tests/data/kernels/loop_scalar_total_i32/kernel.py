import triton
import triton.language as tl


@triton.jit
def loop_scalar_total_i32(x, out, n, B: tl.constexpr):
    total = 0
    for s in range(0, n, B):
        i = s + tl.arange(0, B)
        total += tl.sum(tl.load(x + i, mask=i < n, other=0))
    tl.store(out, total)
