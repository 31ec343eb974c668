import triton
import triton.language as tl


@triton.jit
def reduce_middle_f32(x, out):
    v = tl.reshape(tl.load(x + tl.arange(0, 384)), (4, 6, 16))
    tl.store(out + tl.arange(0, 64), tl.reshape(tl.max(v, 1), (64,)))
