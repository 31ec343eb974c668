import triton
import triton.language as tl


@triton.jit
def casts(x, y, h, g, w, s, f, l, c, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    a = tl.load(x + i)
    b = tl.load(y + i)
    tl.store(h + i, a.to(tl.float16))
    tl.store(g + i, a.to(tl.bfloat16))
    tl.store(w + i, a.to(tl.int32) + a.to(tl.int32, bitcast=True))
    tl.store(s + i, a.to(tl.int16))
    tl.store(f + i, b.to(tl.float32) + b.to(tl.int8).to(tl.float32) + (b > 0).to(tl.float32))
    tl.store(l + i, b.to(tl.int64))
    tl.store(c + i, b.to(tl.int8))
