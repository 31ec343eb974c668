import triton
import triton.language as tl


@triton.jit
def mask_other_survives_i16(x, out, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    tl.store(out + i, tl.load(x + i, mask=i < n, other=-5) + 1)
