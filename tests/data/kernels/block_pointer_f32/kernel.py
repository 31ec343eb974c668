import triton
import triton.language as tl


@triton.jit
def block_pointer_f32(x, out, rows, cols):
    p = tl.make_block_ptr(x, (rows, cols), (cols, 1), (tl.program_id(0) * 4, 0), (4, 32), (1, 0))
    q = tl.make_block_ptr(out, (rows, cols), (cols, 1), (tl.program_id(0) * 4, 0), (4, 32), (1, 0))
    tl.store(q, tl.load(p, boundary_check=(0, 1), padding_option='zero') * 3.0, boundary_check=(0, 1))
