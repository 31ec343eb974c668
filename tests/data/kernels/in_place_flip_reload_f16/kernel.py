import triton
import triton.language as tl


@triton.jit
def in_place_flip_reload_f16(x, out, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    tl.store(x + i, tl.flip(tl.load(x + i), 0))
    tl.store(out + i, tl.load(x + i) * 2.0)
