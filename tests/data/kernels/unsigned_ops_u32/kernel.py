import triton
import triton.language as tl


@triton.jit
def unsigned_ops_u32(x, y, out, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    a = tl.load(x + i)
    b = tl.load(y + i)
    tl.store(out + 0 + i, a >> (b & 15))
    tl.store(out + 128 + i, tl.maximum(a, b))
    tl.store(out + 256 + i, tl.minimum(a, b))
    tl.store(out + 384 + i, (a < b).to(tl.uint32))
    tl.store(out + 512 + i, a // b)
    tl.store(out + 640 + i, a % b)
