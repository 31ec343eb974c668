import triton
import triton.language as tl


@triton.jit
def dequantize_u8(x, scale, out, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    q = tl.load(x + i, mask=i < n)
    tl.store(out + i, (q.to(tl.float32) - 128.0) * tl.load(scale + tl.program_id(0)), mask=i < n)
