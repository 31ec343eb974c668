import triton
import triton.language as tl


@triton.jit
def big_tile_in_place_f32(x, R: tl.constexpr, C: tl.constexpr):
    r = tl.program_id(0) * R + tl.arange(0, R)
    c = tl.arange(0, C)
    at = r[:, None] * C + c[None, :]
    tl.store(x + at, tl.load(x + at) * 2.0)
