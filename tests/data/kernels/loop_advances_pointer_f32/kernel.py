import triton
import triton.language as tl


@triton.jit
def loop_advances_pointer_f32(x, out, n, B: tl.constexpr):
    p = x + tl.arange(0, B)
    q = out + tl.arange(0, B)
    best = tl.full([B], float('-inf'), tl.float32)
    for _ in range(n):
        best = tl.maximum(best, tl.load(p))
        tl.store(q, best)
        p += B
        q += B
