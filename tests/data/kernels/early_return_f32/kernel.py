import triton
import triton.language as tl


@triton.jit
def early_return_f32(x, out, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    if tl.program_id(0) >= n:
        return
    tl.store(out + i, tl.load(x + i) * 2.0)
