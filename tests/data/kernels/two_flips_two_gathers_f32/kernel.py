import triton
import triton.language as tl


@triton.jit
def two_flips_two_gathers_f32(x, index, out, R: tl.constexpr, C: tl.constexpr):
    r = tl.program_id(0) * R + tl.arange(0, R)
    c = tl.arange(0, C)
    at = r[:, None] * C + c[None, :]
    v = tl.load(x + at)
    k = tl.load(index + at)
    tl.store(out + at, tl.gather(tl.flip(v, 0), k, 1) - tl.gather(tl.flip(v, 1), k, 0))
