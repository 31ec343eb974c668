"""Scattered loads and gathers move little more than they ask for."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.language import jit, tl
from support import vendor

RANDOM = np.random.default_rng(0).integers(0, 2**20, 128)


@jit
def look_up(table, ids, out, base, n, OFFSETS: tl.constexpr):
    i = tl.arange(0, 128)
    pointers = table + base + OFFSETS(tl.load(ids + i))
    tl.store(out + i, tl.load(pointers, mask=i < n, other=-1))


def low_byte(x):
    return x & 255


def same(x):
    return x


@pytest.mark.parametrize(
    "offsets, ids, base, n, is_gathered",
    [
        (low_byte, RANDOM % 200 + 1024, 0, 100, True),
        (low_byte, RANDOM, 0, 0, True),
        (same, RANDOM % 900 - 450, 450, 128, True),
        (same, np.where(np.arange(128) < 100, RANDOM % 900, -(2**62)), 0, 100, True),
        (same, RANDOM % 90 + 2**32, -(2**32), 128, False),
        (same, RANDOM % 90 - 2**31, 2**31, 128, False),
        (same, RANDOM % 100_000, 0, 128, False),
    ],
)
def test_a_table_behind_a_pointer_ends_at_its_last_active_element(
    offsets, ids, base, n, is_gathered
):
    active = offsets(ids[:n]) + base
    table, out = np.arange(active.max(initial=0) + 1, dtype=np.float32), np.zeros(128, np.float32)
    report = look_up[(1,)](table, ids, out, np.int64(base), n, offsets).report
    np.testing.assert_array_equal(out, [*active, *[-1] * (128 - n)])
    assert (report.statistics.instructions["memref.load"] < 8) == is_gathered
    assert report.statistics.bytes_loaded < 8000
    assert bool(report.remarks) == (offsets is same)


def test_a_table_that_other_programs_write_is_not_read_between_lanes():
    @jit
    def kernel(x, ids):
        i = tl.arange(0, 32)
        pointers = x + 2 * (tl.load(ids + i) & 31) + tl.program_id(0)
        tl.store(pointers, tl.load(pointers) + 1)

    x = np.zeros(64, np.int32)
    kernel[(2,)](x, np.arange(32, dtype=np.int32)[::-1].copy())
    assert (x == 1).all()


def gather(source, index, element):
    return f"""!x = tensor<{source}x{element}>  !i = tensor<{index}xi32>  !r = tensor<{index}x{element}>
    func.func @f(%x: !x, %i: !i, %miss: !r) -> !r {{
      %r = hfusion.gather ins(%x, %i : !x, !i) outs(%miss : !r) axis = 1 -> !r
      return %r : !r
    }}"""


@pytest.mark.parametrize(
    "source, index, length, dtype, most_bytes",
    [
        ("2x50000", "2x5", 50_000, "i8", 100),
        ("2x20000", "2x5", 20_000, "i32", 200),
        ("?x?", "?x?", 50_000, "i64", 300),
        ("?x?", "?x?", 3, "i16", 200),
    ],
)
def test_few_indices_do_not_walk_a_large_source(source, index, length, dtype, most_bytes):
    x = np.arange(2 * length).reshape(2, length).astype(f"int{dtype[1:]}")
    at = np.int32([[0, length - 1, 2, length, 1], [-1, 1, length // 2, 1, 0]])
    report = hx.run(gather(source, index, dtype), [x, at, np.full((2, 5), -7, x.dtype)])
    want = np.where((at >= 0) & (at < length), np.take_along_axis(x, at % length, 1), -7)
    np.testing.assert_array_equal(report.outputs["result0"], want)
    assert report.statistics.bytes_loaded <= most_bytes
    assert (report.statistics.dma_loads > 10) == (length > 3)


@vendor.needs_vendor
def test_the_vendor_lowers_a_fetch():
    code = hx.to_mlir(hx.compile(gather("2x50000", "2x5", "f16")))
    assert vendor.lowering_fault(code) is None


@pytest.mark.parametrize("size", [0, 300])
def test_memory_of_known_size_is_gathered_by_vector_code(size):
    text = """!f = tensor<128xf32>
    func.func @f(%m: memref<?xf32>, %i: tensor<128xi64>, %mask: tensor<128xi1>, %other: !f) -> !f {
      %r = hfusion.indirect_load ins(%m : memref<?xf32>, %i : tensor<128xi64>,
          %mask : tensor<128xi1>, %other : !f) outs(%other : !f) -> !f
      return %r : !f
    }"""
    at, other = RANDOM % 400, -np.arange(128, dtype=np.float32)
    report = hx.run(text, [np.arange(size, dtype=np.float32), at, at < size, other])
    np.testing.assert_array_equal(report.outputs["result0"], np.where(at < size, at, other))
    assert not report.remarks and not report.statistics.instructions["memref.load"]
