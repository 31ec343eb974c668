import triton
import triton.language as tl


@triton.jit
def float_ops_f32(x, y, out, n, s, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    m = i < n
    a = tl.load(x + i, mask=m)
    b = tl.load(y + i, mask=m, other=1.0)
    tl.store(out + 0 + i, a + b, mask=m)
    tl.store(out + 200 + i, a - b, mask=m)
    tl.store(out + 400 + i, a * b, mask=m)
    tl.store(out + 600 + i, a / b, mask=m)
    tl.store(out + 800 + i, -a, mask=m)
    tl.store(out + 1000 + i, tl.abs(a), mask=m)
    tl.store(out + 1200 + i, tl.maximum(a, b), mask=m)
    tl.store(out + 1400 + i, tl.minimum(a, b, tl.PropagateNan.ALL), mask=m)
    tl.store(out + 1600 + i, tl.clamp(a, -0.5, 0.5), mask=m)
    tl.store(out + 1800 + i, a * s, mask=m)
