import triton
import triton.language as tl


@triton.jit
def while_loop_f32(x, out, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    v = tl.load(x + i)
    k = n
    while k > 1:
        v = v * 0.5 + 1.0
        k = k // 2
    tl.store(out + i, v)
