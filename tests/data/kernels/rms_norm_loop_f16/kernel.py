import triton
import triton.language as tl


@triton.jit
def rms_norm_loop_f16(x, w, out, n, eps, B: tl.constexpr):
    row = x + tl.program_id(0) * n
    acc = tl.zeros([B], tl.float32)
    for start in range(0, n, B):
        c = start + tl.arange(0, B)
        v = tl.load(row + c, mask=c < n, other=0.0).to(tl.float32)
        acc += v * v
    scale = 1 / tl.sqrt(tl.sum(acc, 0) / n + eps)
    for start in range(0, n, B):
        c = start + tl.arange(0, B)
        v = tl.load(row + c, mask=c < n).to(tl.float32)
        tl.store(out + tl.program_id(0) * n + c, v * scale * tl.load(w + c, mask=c < n), mask=c < n)
