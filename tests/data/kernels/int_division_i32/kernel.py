import triton
import triton.language as tl


@triton.jit
def int_division_i32(x, y, out, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    a = tl.load(x + i)
    b = tl.load(y + i)
    tl.store(out + 0 + i, a // b)
    tl.store(out + 128 + i, a % b)
    tl.store(out + 256 + i, a // 8)
    tl.store(out + 384 + i, i % 5)
    tl.store(out + 512 + i, i // 3)
