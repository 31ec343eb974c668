import triton
import triton.language as tl


@triton.jit
def layer_norm_f32(x, out, rows, n, R: tl.constexpr, C: tl.constexpr):
    r = tl.program_id(0) * R + tl.arange(0, R)[:, None]
    c = tl.arange(0, C)[None, :]
    m = (r < rows) & (c < n)
    v = tl.load(x + r * n + c, mask=m, other=0.0)
    d = tl.where(c < n, v - tl.sum(v, 1)[:, None] / n, 0.0)
    tl.store(out + r * n + c, d * tl.rsqrt(tl.sum(d * d, 1) / n + 1e-5)[:, None], mask=m)
