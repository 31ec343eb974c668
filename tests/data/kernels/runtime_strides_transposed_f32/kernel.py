import triton
import triton.language as tl


@triton.jit
def runtime_strides_transposed_f32(x, out, rows, cols, sr, sc, so, R: tl.constexpr, C: tl.constexpr):
    r = tl.program_id(0) * R + tl.arange(0, R)[:, None]
    c = tl.program_id(1) * C + tl.arange(0, C)[None, :]
    m = (r < rows) & (c < cols)
    tl.store(out + r * so + c, tl.load(x + r * sr + c * sc, mask=m) + 1.0, mask=m)
