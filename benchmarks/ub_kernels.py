"""Kernels of several kinds, for the sweep of `ub.py`. All take the same arguments."""

from hfusion_xdsl.language import jit, tl


@jit
def copy(x, y, z, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n), i < n)


@jit
def add(x, y, z, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@jit
def multiply_add(x, y, z, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i) * tl.load(y + i) + tl.load(z + i))


@jit
def swiglu(x, y, z, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    gate = tl.load(x + i, i < n).to(tl.float32)
    tl.store(out + i, gate * tl.sigmoid(gate) * tl.load(y + i, i < n), i < n)


@jit
def two_outputs(x, y, z, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + i)
    tl.store(out + i, value * 2)
    tl.store(y + i, value + 1)


@jit
def fill(x, y, z, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, i, i < n)


@jit
def softmax(x, y, z, out, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * n + i, i < n, -float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    tl.store(out + tl.program_id(0) * n + i, powers / tl.sum(powers), i < n)


@jit
def layer_norm(x, y, z, out, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * n + i, i < n, 0).to(tl.float32)
    centred = tl.where(i < n, row - tl.sum(row) / n, 0)
    scaled = centred * tl.rsqrt(tl.sum(centred * centred) / n + 1e-5)
    result = scaled * tl.load(y + i, i < n) + tl.load(z + i, i < n)
    tl.store(out + tl.program_id(0) * n + i, result, i < n)


@jit
def sum_in_a_loop(x, y, z, out, n, BLOCK: tl.constexpr):
    total = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, n, BLOCK):
        i = start + tl.arange(0, BLOCK)
        total += tl.load(x + i, i < n, 0)
    tl.store(out, tl.sum(total))


@jit
def scale_rows(x, y, z, out, n, BLOCK: tl.constexpr):
    rows, columns = tl.arange(0, BLOCK // 128), tl.arange(0, 128)
    at = rows[:, None] * n + columns[None, :]
    tl.store(out + at, tl.load(x + at) * tl.load(y + rows)[:, None] + tl.load(z + columns)[None, :])


@jit
def transpose(x, y, z, out, n, BLOCK: tl.constexpr):
    rows, columns = tl.arange(0, BLOCK // 128), tl.arange(0, 128)
    tile = tl.load(x + rows[:, None] * n + columns[None, :])
    tl.store(out + columns[:, None] * n + rows[None, :], tl.trans(tile))


@jit
def interleave(x, y, z, out, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(out + tl.arange(0, 2 * BLOCK), tl.interleave(tl.load(x + i), tl.load(y + i)))


@jit
def cumsum(x, y, z, out, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(out + i, tl.cumsum(tl.load(x + i, i < n, 0).to(tl.float32)), i < n)


@jit
def lookup(x, y, z, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + tl.load(y + i).to(tl.int32)))


@jit
def unrolled_sum(x, y, z, out, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    total = tl.zeros((BLOCK,), tl.float32)
    for row in tl.static_range(24):
        total += tl.load(x + row * n + i) * 0.5
    tl.store(out + i, total)


@jit
def moments(x, y, z, out, n, BLOCK: tl.constexpr):
    row = tl.load(x + tl.arange(0, BLOCK)).to(tl.float32)
    tl.store(out, tl.sum(row))
    tl.store(out + 1, tl.sum(row * row))


@jit
def rope(x, y, z, out, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    a, b = tl.load(x + i).to(tl.float32), tl.load(x + n + i).to(tl.float32)
    cos, sin = tl.load(y + i).to(tl.float32), tl.load(z + i).to(tl.float32)
    tl.store(out + i, a * cos - b * sin)
    tl.store(out + n + i, a * sin + b * cos)


KERNELS = (
    *(copy, add, multiply_add, swiglu, two_outputs, fill, softmax, layer_norm, sum_in_a_loop),
    *(scale_rows, transpose, interleave, cumsum, lookup, unrolled_sum, moments, rope),
)
