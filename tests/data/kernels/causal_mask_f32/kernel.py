import triton
import triton.language as tl


@triton.jit
def causal_mask_f32(x, out, R: tl.constexpr, C: tl.constexpr):
    r = tl.program_id(0) * R + tl.arange(0, R)
    c = tl.arange(0, C)
    at = r[:, None] * C + c[None, :]
    tl.store(out + at, tl.where(c[None, :] <= r[:, None], tl.load(x + at), float('-inf')))
