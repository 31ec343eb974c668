import triton
import triton.language as tl


@triton.jit
def softmax_f32(x, out, stride, n, B: tl.constexpr):
    p = tl.program_id(0)
    c = tl.arange(0, B)
    v = tl.load(x + p * stride + c, mask=c < n, other=float('-inf'))
    e = tl.exp(v - tl.max(v, 0))
    tl.store(out + p * stride + c, e / tl.sum(e, 0), mask=c < n)
