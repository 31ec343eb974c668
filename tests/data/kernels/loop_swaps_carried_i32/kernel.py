import triton
import triton.language as tl


@triton.jit
def loop_swaps_carried_i32(x, y, out, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    a = tl.load(x + i)
    b = tl.load(y + i)
    for _ in range(n):
        a, b = b, a + b
    tl.store(out + 0 + i, a)
    tl.store(out + 64 + i, b)
