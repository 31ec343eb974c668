import triton
import triton.language as tl


@triton.jit
def big_tile_add_f32(x, y, out, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    m = i < n
    tl.store(out + i, tl.load(x + i, mask=m) + tl.load(y + i, mask=m, other=0.0), mask=m)
