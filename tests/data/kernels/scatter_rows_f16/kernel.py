import triton
import triton.language as tl


@triton.jit
def scatter_rows_f16(x, index, out, R: tl.constexpr, C: tl.constexpr):
    r = tl.program_id(0) * R + tl.arange(0, R)
    c = tl.arange(0, C)
    at = r[:, None] * C + c[None, :]
    tl.store(out + tl.load(index + r)[:, None] * C + c[None, :], tl.load(x + at))
