"""Offsets, masks and sizes that are themselves loaded: each load happens when, and only if, it should."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.language import jit, tl


@jit
def store_at_loaded_base(bases, x, y, n):
    r = tl.arange(0, 8)[:, None]
    tile = r * 32 + tl.arange(0, 32)[None, :]
    values = tl.load(x + tile)
    tl.store(y + (tl.load(bases + r // 8, mask=r < n, other=0) + tile), values, mask=r < n)
    tl.store(bases + tile, values + 1)


@jit
def store_over_own_base(x, n):
    r = tl.arange(0, 8)[:, None]
    tile = r * 32 + tl.arange(0, 32)[None, :]
    tl.store(x + (tl.load(x + r // 8, mask=r < n, other=0) + tile), tile + 3, mask=r < n)


@pytest.mark.parametrize("n", [0, 5, 8])
def test_a_base_that_all_rows_load_is_read_before_it_is_overwritten(n):
    bases, x, y = np.full(256, 5, np.int32), np.arange(256, dtype=np.int32), np.zeros(261, np.int32)
    assert not store_at_loaded_base[(1,)](bases, x, y, n).report.remarks
    np.testing.assert_array_equal(y, np.pad(x[: 32 * n], (5, 256 - 32 * n)))
    np.testing.assert_array_equal(bases, x + 1)
    own = np.zeros(256, np.int32)
    store_over_own_base[(1,)](own, n)
    np.testing.assert_array_equal(own, np.where(x < 32 * n, x + 3, 0))


@jit
def store_pages(pages, y, n):
    i, j = tl.arange(0, 4)[:, None, None], tl.arange(0, 4)[None, :, None]
    tile = j * 32 + tl.arange(0, 32)[None, None, :]
    page = tl.load(pages + i + j * 0, mask=j < n, other=0)
    tl.store(y + (page * 128 + tile), i + tile, mask=j < n)


@pytest.mark.parametrize(("pages", "n"), [([2, 0, 3, 1], 3), ([0], 0)])
def test_an_offset_is_loaded_only_if_some_lane_loads_it(pages, n):
    y, want = np.zeros((2, 4, 128), np.int32)
    want[pages, : 32 * n] = np.arange(len(pages))[:, None] + np.arange(32 * n)
    store_pages[(1,)](np.array(pages, np.int32), y, n)
    np.testing.assert_array_equal(y, want)


@jit
def add_rows_at_loaded_base(x, stride, shift, width):
    r, c = tl.arange(0, 8)[:, None], tl.arange(0, 16)[None, :]
    tl.atomic_add(x + tl.load(x + 0 * c) + r * stride + c, r + c, mask=(c + shift) % width < 5)


@pytest.mark.parametrize(("stride", "shift"), [(16, 3), (3, 3), (3, -4)])
def test_an_atomic_is_versioned_by_both_its_stride_and_its_signs(stride, shift):
    x, want = np.zeros((2, 128), np.int32)
    r, c = np.mgrid[:8, :16]
    np.add.at(want, r * stride + c, np.where(np.fmod(c + shift, 9) < 5, r + c, 0))
    add_rows_at_loaded_base[(1,)](x, stride, shift, 9)
    np.testing.assert_array_equal(x, want)


@jit
def add_to_own_shift(x, width):
    c = tl.arange(0, 32)
    tl.atomic_add(x + 0 * c, c + 1, mask=(c + tl.load(x + 0 * c)) % width < 2)


@pytest.mark.parametrize("shift", [3, -9])
def test_an_atomic_reloads_the_element_that_its_mask_has_read(shift):
    x, c = np.array([shift], np.int32), np.arange(32)
    add_to_own_shift[(1,)](x, 7)
    assert x[0] == shift + (c + 1)[np.fmod(c + shift, 7) < 2].sum()


@pytest.mark.parametrize(("slot", "n"), [(1, 9), (2**30, 0)])
def test_the_size_of_a_view_is_loaded_only_under_its_condition(slot, n):
    text = """
    func.func @f(%sizes: memref<4xi32>, %x: memref<64xi32>, %at: memref<64xi32>,
        %y: memref<64xi32>, %slot: index, %n: index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c64 = arith.constant 64 : index
      %zero = arith.constant 0 : i32
      scf.for %i = %c0 to %c64 step %c1 {
        %c = arith.cmpi slt, %i, %n : index
        %r = scf.if %c -> i32 {
          %loaded = memref.load %sizes[%slot] : memref<4xi32>
          %size = arith.index_cast %loaded : i32 to index
          %view = memref.subview %x[0] [%size] [1] : memref<64xi32> to memref<?xi32, strided<[1]>>
          %a = memref.load %at[%i] : memref<64xi32>
          %j = arith.index_cast %a : i32 to index
          %found = memref.load %view[%j] : memref<?xi32, strided<[1]>>
          scf.yield %found : i32
        } else {
          scf.yield %zero : i32
        }
        memref.store %r, %y[%i] : memref<64xi32>
      }
      return
    }"""
    i = np.arange(64, dtype=np.int32)
    report = hx.run(text, [np.full(4, 8, np.int32), i + 1, i % 8, -i, slot, n], level="a5")
    np.testing.assert_array_equal(report.outputs["arg3"], np.where(i < n, i % 8 + 1, 0))
