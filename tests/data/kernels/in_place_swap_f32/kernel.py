import triton
import triton.language as tl


@triton.jit
def in_place_swap_f32(x, y, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    m = i < n
    a = tl.load(x + i, mask=m)
    b = tl.load(y + i, mask=m)
    tl.store(x + i, b, mask=m)
    tl.store(y + i, a, mask=m)
