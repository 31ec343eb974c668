import triton
import triton.language as tl


@triton.jit
def int_ops_i8(x, y, out, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    a = tl.load(x + i)
    b = tl.load(y + i)
    tl.store(out + 0 + i, a + b)
    tl.store(out + 192 + i, a - b)
    tl.store(out + 384 + i, a * b)
    tl.store(out + 576 + i, a & b)
    tl.store(out + 768 + i, a | b)
    tl.store(out + 960 + i, a ^ b)
    tl.store(out + 1152 + i, ~a)
    tl.store(out + 1344 + i, -a)
    tl.store(out + 1536 + i, a << (b & 7))
    tl.store(out + 1728 + i, a >> (b & 7))
    tl.store(out + 1920 + i, tl.maximum(a, b))
    tl.store(out + 2112 + i, tl.minimum(a, b))
    tl.store(out + 2304 + i, tl.abs(a))
