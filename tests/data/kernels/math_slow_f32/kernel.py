import triton
import triton.language as tl


@triton.jit
def math_slow_f32(x, y, out, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    a = tl.load(x + i)
    b = tl.load(y + i)
    tl.store(out + 0 + i, tl.sin(a))
    tl.store(out + 128 + i, tl.cos(a))
    tl.store(out + 256 + i, tl.erf(a))
    tl.store(out + 384 + i, tl.math.tanh(a))
    tl.store(out + 512 + i, b % 0.75)
