import triton
import triton.language as tl


@triton.jit
def math_vector_f32(x, y, out, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    a = tl.load(x + i)
    b = tl.load(y + i)
    tl.store(out + 0 + i, tl.exp(a))
    tl.store(out + 128 + i, tl.log(b))
    tl.store(out + 256 + i, tl.sqrt(b))
    tl.store(out + 384 + i, tl.rsqrt(b))
    tl.store(out + 512 + i, tl.floor(a))
    tl.store(out + 640 + i, tl.ceil(a))
    tl.store(out + 768 + i, tl.sigmoid(a))
    tl.store(out + 896 + i, tl.fma(a, b, a))
    tl.store(out + 1024 + i, tl.exp2(a))
    tl.store(out + 1152 + i, tl.log2(b))
