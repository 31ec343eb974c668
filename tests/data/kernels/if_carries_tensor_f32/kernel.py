import triton
import triton.language as tl


@triton.jit
def if_carries_tensor_f32(x, y, out, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    p = tl.program_id(0)
    v = tl.load(x + i)
    if p % 2 == 0:
        v = tl.flip(v, 0) * tl.load(y + i)
    else:
        v = v + 1.0
    if p < n:
        tl.store(out + i, v)
