"""Only DMA stores to GM, and only what the program stores."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from support import vendor

SCATTER = """
func.func @f(%x: memref<8xT>, %at: memref<8xi32>, %out: memref<8xT>) {
  affine.for %i = 0 to 8 {
    %v = affine.load %x[%i] : memref<8xT>
    %w = affine.load %at[%i] : memref<8xi32>
    %j = arith.index_cast %w : i32 to index
    memref.store %v, %out[%j] : memref<8xT>
    affine.store %v, %x[7 - %i] : memref<8xT>
  }
  return
}"""
AT = np.int32([3, 1, 4, 1, 5, 0, 2, 6])


@pytest.mark.parametrize(
    "type, dtype", [("f16", np.float16), ("f64", np.float64), ("index", np.int64), ("i1", bool)]
)
def test_each_element_of_a_scatter_is_a_transfer(type, dtype):
    x, out = (np.arange(8) % 3 * -1.5).astype(dtype), np.ones(8, dtype)
    report = hx.run(SCATTER.replace("T", type), [x, AT, out])
    for i in range(8):
        out[AT[i]] = x[7 - i] = x[i]
    np.testing.assert_array_equal(report.outputs["arg0"], x)
    np.testing.assert_array_equal(report.outputs["arg2"], out)
    assert report.statistics.dma_stores == 16
    assert report.statistics.dma_loads == 8  # Of `x`, whose line in the cache would go stale.


@vendor.needs_vendor
def test_the_vendor_lowers_a_transfer_of_f64():
    assert vendor.lowering_fault(hx.to_mlir(hx.compile(SCATTER.replace("T", "f64")))) is None


def test_a_load_of_f64_stays_in_a_loop_that_may_write_it():
    text = """func.func @f(%m: memref<4xf64>, %at: index) {
      affine.for %i = 0 to 4 {
        %v = memref.load %m[%at] : memref<4xf64>
        %w = arith.addf %v, %v : f64
        memref.store %w, %m[%i] : memref<4xf64>
      }
      return
    }"""
    assert hx.run(text, [np.ones(4), 1]).outputs["arg0"].tolist() == [2, 2, 4, 4]


def test_a_masked_store_writes_no_old_value_back():
    text = """
    func.func @f(%x: memref<64xi32>, %out: memref<64xi32>) {
      %c5 = arith.constant 5 : i32
      affine.for %i = 0 to 64 {
        %v = affine.load %x[%i] : memref<64xi32>
        %is_small = arith.cmpi slt, %v, %c5 : i32
        scf.if %is_small { affine.store %v, %out[%i] : memref<64xi32> }
      }
      return
    }"""
    x = np.arange(64, dtype=np.int32) * 7 % 64
    report = hx.run(text, [x, np.full(64, -1, np.int32)])
    np.testing.assert_array_equal(report.outputs["arg1"], np.where(x < 5, x, -1))
    assert report.statistics.bytes_stored == 5 * 4


def test_a_scalar_store_is_a_fault_in_new_code_and_a_warning_in_old():
    code = hx.to_mlir(hx.compile("func.func @f(%m: memref<f32>, %x: f32) { return }"))
    head, _, tail = code.replace("func.return", "return").rpartition("return")
    code = f"{head}memref.store %x, %m[] : memref<f32, #hivm.address_space<gm>>\nreturn{tail}"
    with pytest.raises(hx.CompileError, match="a scalar store to GM"):
        hx.run(code, [np.float32(0), 2.0])
    old = hx.parse(code)
    del next(iter(old.ops)).attributes["hfusion.dma_stores"]
    report = hx.run(old, [np.float32(0), 2.0])
    assert report.outputs["arg0"] == 2
    assert ["a scalar store to GM" in remark.message for remark in report.remarks] == [True]
