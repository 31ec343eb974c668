import triton
import triton.language as tl


@triton.jit
def compare_where_f32(x, y, out, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    a = tl.load(x + i)
    b = tl.load(y + i)
    tl.store(out + 0 + i, tl.where(a < b, a, 2.0))
    tl.store(out + 128 + i, tl.where(a <= b, a, 2.0))
    tl.store(out + 256 + i, tl.where(a == b, a, 2.0))
    tl.store(out + 384 + i, tl.where(a != b, a, 2.0))
    tl.store(out + 512 + i, tl.where((a > 0) & (b >= 0), a, 2.0))
    tl.store(out + 640 + i, tl.where((a > 0) | ~(b > 0), a, 2.0))
    tl.store(out + 768 + i, tl.where(i % 2 == 0, a, 2.0))
