"""DMA loads boxes, which may hold more than a loop reads. No other core may be writing them."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.diagnostics import collect_remarks

# Where k[i] is positive, the last 100 columns are read. A clamp would let that read reach all.
CLAMPED = """
func.func @f(%x: memref<4x2148xf32>, %k: memref<2048xi32>) {
  %n = arith.constant 2048 : index
  %zero = arith.constant 0 : i32
  %other = arith.constant -1.0 : f32
  affine.for %r = 0 to 4 {
    affine.for %i = 0 to 2048 {
      %flag = memref.load %k[%i] : memref<2048xi32>
      %wanted = arith.cmpi sgt, %flag, %zero : i32
      %v = scf.if %wanted -> (f32) {
        %j = arith.addi %i, %n : index
        %a = memref.load %x[%r, %j] : memref<4x2148xf32>
        scf.yield %a : f32
      } else {
        scf.yield %other : f32
      }
      memref.store %v, %x[%r, %i] : memref<4x2148xf32>
    }
  }
  return
}"""

# The first nest reads the even elements, and the second writes some of the odd ones.
GAPS = """
func.func @f(%x: memref<4096x2xf32>, %y: memref<4096xf32>) {
  %other = arith.constant -1.0 : f32
  affine.for %i = 0 to 4096 {
    %v = affine.load %x[%i, 0] : memref<4096x2xf32>
    affine.store %v, %y[%i] : memref<4096xf32>
  }
  affine.for %i = 0 to 1024 {
    affine.store %other, %x[%i + 3072, 1] : memref<4096x2xf32>
  }
  return
}"""


@pytest.mark.parametrize("options", ["cores=8", "tile=1,512"])
def test_a_clamped_read_races_with_no_store(options):
    x = np.arange(4 * 2148, dtype=np.float32).reshape(4, -1)
    expected = x.copy()
    expected[:, :2048], expected[:, :100] = -1, x[:, 2048:]
    with collect_remarks() as remarks:
        code = hx.apply(CLAMPED, f"loops-to-a5{{{options}}}")
    report = hx.run(code, [x, (np.arange(2048) < 100).astype(np.int32)])
    np.testing.assert_array_equal(report.outputs["arg0"], expected)
    assert "hivm.parallel_loop" not in hx.to_mlir(code)
    assert any("runs on one core" in r.message for r in remarks) == ("cores" in options)


def test_a_load_does_not_span_what_another_core_stores():
    x = np.arange(8192, dtype=np.float32).reshape(-1, 2)
    expected = x.copy()
    expected[3072:, 1] = -1
    code = hx.compile(GAPS, cores=4)
    report = hx.run(code, [x, np.zeros(4096, np.float32)])
    assert "hfusion.cores = 4" in hx.to_mlir(code)
    np.testing.assert_array_equal(report.outputs["arg0"], expected)
    np.testing.assert_array_equal(report.outputs["arg1"], x[:, 0])
