import triton
import triton.language as tl


@triton.jit
def indirect_load_f32(x, index, out, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    tl.store(out + i, tl.load(x + tl.load(index + i)))
