"""Loads and stores at offsets, against NumPy. Masked-off lanes hold wild addresses, and each array
ends at its last active element, so an access that the program does not make is out of bounds."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.language import jit, tl

ROWS, COLUMNS = 4, 16
WILD = 2**30
DATA = np.array([5, -1, 0, 9, 3, 3, -7, 12, 1, 8, 2, -4, 6, 11, 4, 7], np.int32)
R, C = np.arange(ROWS, dtype=np.int32)[:, None], np.arange(COLUMNS, dtype=np.int32)[None, :]

# Offsets and a mask of the row, the column, data for each of those, and two run-time values. Then
# those values, and whether a load and a store are sure to go without a loop over lanes.
CASES = {
    "tail": (lambda r, c, dr, dc, a, b: (r * 16 + c, (r < a) & (c < b)), 3, 11, True, True),
    "both ends": (lambda r, c, dr, dc, a, b: (r * 20 + c, (c >= a) & (c < b)), 2, 9, True, True),
    "ends cross": (lambda r, c, dr, dc, a, b: (r * 20 + c, (c >= a) & (c < b)), 9, 2, True, True),
    "a hole": (lambda r, c, dr, dc, a, b: (r * 16 + c, (c < a) | (c > b)), 3, 9, True, True),
    "uniform": (lambda r, c, dr, dc, a, b: (r * 16 + c + WILD, c * 0 + a > b), 2, 3, True, True),
    "narrow rows": (lambda r, c, dr, dc, a, b: (r * 10 + c, c < a), 10, 0, True, True),
    "rows overlap": (lambda r, c, dr, dc, a, b: (r * 10 + c, c < a), 14, 0, True, True),
    "backwards": (lambda r, c, dr, dc, a, b: (r * a + c * b, c < 13), -40, -2, True, True),
    "no stride": (lambda r, c, dr, dc, a, b: (r * 0 + c, (c < a) & (r < b)), 7, 3, True, True),
    "triangle": (lambda r, c, dr, dc, a, b: (r * 16 + c, c <= r + a), 2, 0, True, True),
    "picked rows": (lambda r, c, dr, dc, a, b: (dr * 16 + c, (dr >= 0) & (c < a)), 9, 0, True, True),
    "row lengths": (lambda r, c, dr, dc, a, b: (r * 16 + c, c < dr), 0, 0, True, True),
    "ring": (lambda r, c, dr, dc, a, b: (r * 32 + (c + a) % b, c < 14), 7, 10, True, True),
    "pairs": (lambda r, c, dr, dc, a, b: (r * 8 + c // 2, c < 16), 0, 0, True, False),
    "picked columns": (lambda r, c, dr, dc, a, b: (r * 16 + dc, dc >= 0), 0, 0, True, False),
    "data mask": (lambda r, c, dr, dc, a, b: (r * 16 + c, (dc > dr) & (r < b)), 2, 3, True, False),
    "hash": (lambda r, c, dr, dc, a, b: ((c * 1103515245 + r) >> 26, c < a), 12, 0, False, False),
    "hashed mask": (lambda r, c, dr, dc, a, b: (r * 16 + c, c * 2**29 + r < a), 5, 0, True, False),
}  # fmt: skip


@jit
def access(memory, tile, data, base, a, b, LANES: tl.constexpr, STORES: tl.constexpr):
    r, c = tl.arange(0, 4)[:, None], tl.arange(0, 16)[None, :]
    offsets, mask = LANES(r, c, tl.load(data + r), tl.load(data + c), a, b)
    pointers = tl.broadcast_to(memory + base + offsets, (4, 16))
    if STORES:
        tl.store(pointers, tl.load(tile + r * 16 + c), mask=mask)
    else:
        tl.store(tile + r * 16 + c, tl.load(pointers, mask=mask, other=-1))


def goes_lane_by_lane(launch):
    return any("not linear" in remark.message for remark in launch.report.remarks)


@pytest.mark.parametrize("stores", [False, True], ids=["load", "store"])
@pytest.mark.parametrize("name", CASES)
def test_only_active_lanes_move(name, stores):
    lanes, a, b, *by_dma = CASES[name]
    offsets, mask, _ = np.broadcast_arrays(*lanes(R, C, DATA[R], DATA[C], a, b), R + C)
    active = offsets[mask]
    base = -int(active.min()) if active.size else 0
    memory = np.arange(100, 101 + (active + base).max(initial=0), dtype=np.int16)
    tile = np.arange(ROWS * COLUMNS, dtype=np.int16).reshape(ROWS, COLUMNS)
    want_memory, want_tile = memory.copy(), tile.copy()
    if stores:
        for offset, value in zip(active, tile[mask]):
            want_memory[offset + base] = value
    else:
        want_tile[...], want_tile[mask] = -1, memory[active + base]
    launch = access[(1,)](memory, tile, DATA, base, a, b, LANES=lanes, STORES=stores)
    np.testing.assert_array_equal(memory, want_memory)
    np.testing.assert_array_equal(tile, want_tile)
    assert goes_lane_by_lane(launch) != by_dma[stores]
    stored = (op for op in launch.report.module.walk() if op.name == "memref.store")
    assert not any("gm" in str(op.memref.type) for op in stored)


@pytest.mark.parametrize("start, size", [(3, 7), (-9, 7), (3, -7), (2**31 - 5, 7)])
def test_a_remainder_truncates_and_wraps_as_written(start, size):
    @jit
    def kernel(x, out, start, size):
        i = tl.arange(0, 16)
        tl.store(out + i, tl.load(x + 6 + (start + i) % size))

    x, out = np.arange(13, dtype=np.float32), np.zeros(16, np.float32)
    kernel[(1,)](x, out, start, size)
    np.testing.assert_array_equal(out, x[6 + np.fmod(np.int32(start) + C[0], size)])


FAR_ON = {
    "remainder": (lambda i, c: ((10**8 - 10 - i + c) % 8, c >= 0), 10**8),
    "unsigned": (lambda i, c: (c, (10**8 - 10 - i + c).to(tl.uint32) < 4), 10**8),
    "narrowed": (lambda i, c: ((i + c).to(tl.int32), c >= 0), 2**32),
    "hash": (lambda i, c: ((i + c) * 31337 % 13, c >= 0), 100000),
}


@pytest.mark.parametrize("name", FAR_ON)
def test_what_holds_early_in_a_loop_is_not_assumed_later(name):
    @jit
    def kernel(x, out, end, LANES: tl.constexpr, STEP: tl.constexpr):
        c = tl.arange(0, 16)
        for i in range(0, end, STEP):
            offsets, mask = LANES(i, c)
            tl.store(out + c, tl.load(x + 16 + offsets, mask=mask, other=-1))

    lanes, step = FAR_ON[name]
    c = C[0]
    want = {
        "remainder": np.fmod(c - 10, 8) + 16,
        "unsigned": np.where((c >= 10) & (c < 14), c + 16, -1),
        "narrowed": c + 16,
        "hash": np.fmod((c + 100000) * 31337, 13) + 16,
    }
    out = np.zeros(16, np.int32)
    kernel[(1,)](np.arange(32, dtype=np.int32), out, step + 1, lanes, step)
    np.testing.assert_array_equal(out, want[name])


def test_programs_may_own_alternate_elements():
    """To write back a masked-off lane would be a race, which the simulator reports."""

    @jit
    def kernel(owner, out):
        i, me = tl.arange(0, 16), tl.program_id(0)
        tl.store(out + i, i * 10 + me, mask=tl.load(owner + i) == me)

    owner, out = DATA % 3, np.zeros(16, np.int32)
    kernel[(3,)](owner, out)
    np.testing.assert_array_equal(out, C[0] * 10 + owner)


def test_a_load_is_a_snapshot():
    @jit
    def kernel(x, out):
        i = tl.arange(0, 16)
        before = tl.load(x + i)
        tl.store(x + 15 - i, before + 1)
        tl.store(x + (tl.load(x + i) & 15), i)
        tl.store(out + i, before)

    x, out = DATA.copy(), np.zeros(16, np.int32)
    want = DATA[::-1] + 1
    for lane, offset in enumerate(want & 15):
        want[offset] = lane
    kernel[(1,)](x, out)
    np.testing.assert_array_equal(x, want)
    np.testing.assert_array_equal(out, DATA)


def test_offsets_that_a_sum_also_uses_stay_linear():
    @jit
    def kernel(table, ids, out, total):
        r, c = tl.arange(0, 4)[:, None], tl.arange(0, 16)[None, :]
        offsets = tl.load(ids + r) // 2 * 16 + c
        tl.store(total, tl.sum(offsets))
        tl.store(out + r * 16 + c, tl.load(table + offsets))

    table, ids = np.arange(96, dtype=np.int32), np.array([9, 0, 4, 11], np.int32)
    out, total = np.zeros((4, 16), np.int32), np.zeros(1, np.int32)
    assert not goes_lane_by_lane(kernel[(1,)](table, ids, out, total))
    np.testing.assert_array_equal(out, table.reshape(6, 16)[ids // 2])
    assert total[0] == out.sum()


def test_a_loop_of_scalar_lookups_does_not_walk_the_table():
    @jit
    def kernel(table, ids, out):
        for i in range(4):
            tl.store(out + i, tl.load(table + tl.load(ids + i)))

    table, ids = np.arange(200_000, dtype=np.int32), np.array([9, 199_999, 4, 0], np.int32)
    out = np.zeros(4, np.int32)
    assert kernel[(1,)](table, ids, out).report.statistics.cycles.total < 1000
    np.testing.assert_array_equal(out, ids)


@pytest.mark.parametrize("level", ["tensor", "loops", "a5"])
def test_the_ops_outside_a_triton_kernel(level):
    """The memory is a strided view, the mask holds bytes, and `other` is a scalar."""
    text = """
    !view = memref<4xf32, strided<[2], offset: 1>>
    func.func @f(%m: memref<8xf32>, %i: tensor<4xi32>, %mask: tensor<4xi8>, %other: f32)
        -> tensor<4xf32> {
      %v = memref.subview %m[1] [4] [2] : memref<8xf32> to !view
      %e = tensor.empty() : tensor<4xf32>
      %r = hfusion.indirect_load ins(%v : !view, %i : tensor<4xi32>, %mask : tensor<4xi8>,
          %other : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
      hfusion.indirect_store ins(%r : tensor<4xf32>, %i : tensor<4xi32>, %mask : tensor<4xi8>)
          outs(%m : memref<8xf32>)
      return %r : tensor<4xf32>
    }"""
    offsets, mask = np.array([3, -WILD, 0, 2], np.int32), np.array([2, 0, 1, -1], np.int8)
    report = hx.run(text, [np.arange(8, dtype=np.float32), offsets, mask, 0.5], level=level)
    assert report.outputs["result0"].tolist() == [7, 0.5, 1, 5]
    assert report.outputs["arg0"].tolist() == [1, 1, 5, 7, 4, 5, 6, 7]
    with pytest.raises(hx.CompileError, match="read out of bounds"):
        hx.run(text, [np.zeros(8, np.float32), offsets, mask | 1, 0.5], level=level)


@jit
def swap_halves(rows, FROM: tl.constexpr, TO: tl.constexpr):
    r, c = tl.arange(0, 128)[:, None], tl.arange(0, 8)[None, :]
    tl.store(rows + r * 8 + (c + TO) % 8, tl.load(rows + r * 8 + (c + FROM) % 8))


@pytest.mark.parametrize("shifts", [(0, 4), (4, 0)])
def test_short_rows_are_permuted_in_place_by_vector_code(shifts):
    x = np.arange(1024, dtype=np.int32).reshape(128, 8)
    want = np.roll(x, 4, 1)
    assert not swap_halves[(1,)](x, *shifts).report.remarks
    np.testing.assert_array_equal(x, want)


LARGEST = 2**63 - 1
FAR_LIMITS = {
    "no limit": (lambda m, i, n: (m.minimum(i, n), i < 30), LARGEST),
    "a least value": (lambda m, i, n: (i, m.minimum(i, n) < 30), -LARGEST),
    "a sentinel": (lambda m, i, n: (i, m.where(i < 7, i, n) > -30), LARGEST),
    "a far base and limit": (lambda m, i, n: (i, i + n < n + 16), 2**62),
    "a far base": (lambda m, i, n: (i, i + n < 30), -LARGEST),
    "a far quotient": (lambda m, i, n: (i, i * 2**58 // 2 < n), 3 * 2**60),
    "a quotient of a far base": (lambda m, i, n: (i, (i + (n & 3 * 2**61)) // 2 < n), 3 * 2**61),
    "the least of a far quotient": (lambda m, i, n: (m.minimum(i * 2**58 // 2, n) >> 57, i < 30), 3 * 2**60),
}  # fmt: skip


@jit
def load_limited(x, y, n, LANES: tl.constexpr):
    i = tl.arange(0, 32)
    offsets, mask = LANES(tl, i.to(tl.int64), n)
    tl.store(y + i, tl.load(x + offsets, mask=mask, other=-1))


@pytest.mark.parametrize("name", FAR_LIMITS)
def test_lanes_may_be_compared_with_any_i64(name):
    lanes, n = FAR_LIMITS[name]
    x, y = np.arange(100, 132, dtype=np.int32), np.zeros(32, np.int32)
    offsets, mask = lanes(np, np.arange(32), n)
    load_limited[(1,)](x, y, n, lanes)
    np.testing.assert_array_equal(y, np.where(mask, x[offsets], -1))


@pytest.mark.parametrize("n", [0, 1])
def test_a_select_may_share_the_scalar_mask_of_a_load(n):
    text = """
    func.func @f(%m: memref<8xf32>, %i: tensor<8xi32>, %n: i32, %a: tensor<8xf32>) -> tensor<8xf32> {
      %zero = arith.constant 0 : i32
      %c = arith.cmpi sgt, %n, %zero : i32
      %x = hfusion.indirect_load ins(%m : memref<8xf32>, %i : tensor<8xi32>, %c : i1,
        %a : tensor<8xf32>) outs(%a : tensor<8xf32>) -> tensor<8xf32>
      %minus = arith.negf %x : tensor<8xf32>
      %y = arith.select %c, %x, %minus : tensor<8xf32>
      return %y : tensor<8xf32>
    }"""
    x, at = np.arange(8, dtype=np.float32), np.arange(8, dtype=np.int32) ^ 5
    report = hx.run(text, [x, at, n, x + 10], level="a5")
    np.testing.assert_array_equal(report.outputs["result0"], x[at] if n else -x - 10)


@pytest.mark.parametrize(
    ("step", "start", "scale"), [(2**28, 0, 0), (1, 2**31 - 8, 0), (2**27, 0, 1), (1, 0, 2**24)]
)
def test_a_mask_on_a_position_that_is_cast_to_i32_wraps(step, start, scale):
    text = f"""
    func.func @f(%m: memref<16xf32>, %i: tensor<16xi32>, %n: i32, %a: tensor<16xf32>)
        -> tensor<16xf32> {{
      %step = arith.constant {step} : index
      %start = arith.constant {start} : index
      %scale = arith.constant {scale} : index
      %bits = arith.constant {255 if scale > 1 else -1} : i32
      %low = arith.andi %n, %bits : i32
      %wide = arith.index_cast %low : i32 to index
      %scaled = arith.muli %wide, %scale : index
      %base = arith.addi %scaled, %start : index
      %cast = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>],
          iterator_types = ["parallel"]}} outs(%i : tensor<16xi32>) {{
      ^bb0(%out: i32):
        %lane = linalg.index 0 : index
        %moved = arith.muli %lane, %step : index
        %sum = arith.addi %moved, %base : index
        %narrow = arith.index_cast %sum : index to i32
        linalg.yield %narrow : i32
      }} -> tensor<16xi32>
      %zero = arith.constant dense<0> : tensor<16xi32>
      %c = arith.cmpi slt, %cast, %zero : tensor<16xi32>
      %x = hfusion.indirect_load ins(%m : memref<16xf32>, %i : tensor<16xi32>, %c : tensor<16xi1>,
        %a : tensor<16xf32>) outs(%a : tensor<16xf32>) -> tensor<16xf32>
      return %x : tensor<16xf32>
    }}"""
    x, lane, n = np.arange(16, dtype=np.float32), np.arange(16), 2**30 + 200
    base = (n & 255 if scale > 1 else n) * scale + start
    report = hx.run(text, [x, lane.astype(np.int32), n, x - 20], level="loops")
    wraps = (lane * step + base).astype(np.int32) < 0
    np.testing.assert_array_equal(report.outputs["result0"], np.where(wraps, x, x - 20))
