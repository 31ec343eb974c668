"""A read out of bounds is put down to Triton's adapter only where it may have dropped a mask."""

from pathlib import Path

import numpy as np
import pytest

import hfusion_xdsl as hx

INDIRECT = Path(__file__).parents[1] / "data" / "kernels" / "indirect_load_f32"
BLOCK = """func.func @k(%x: memref<?xf32>, %mask: tensor<8xi1>,
    %nx: i32, %ny: i32, %nz: i32, %i: i32, %j: i32, %k: i32) attributes {global_kernel = "local"} {
  %view = memref.reinterpret_cast %x to offset: [0], sizes: [8], strides: [1]
    : memref<?xf32> to memref<8xf32, strided<[1]>>
  %local = memref.alloc() : memref<8xf32>
  memref.copy %view, %local : memref<8xf32, strided<[1]>> to memref<8xf32> LOAD
  %all = bufferization.to_tensor %local restrict writable : memref<8xf32>
  %other = arith.constant dense<0.0> : tensor<8xf32>
  %kept = arith.select %mask, %all, %other : tensor<8xi1>, tensor<8xf32> SELECT
  return
}"""


def fault(text, inputs):
    with pytest.raises(hx.CompileError, match=r"read out of bounds.* in program \(0, 0, 0\)") as it:
        hx.run(text, inputs, "tensor")
    return str(it.value)


@pytest.mark.parametrize("dump", ["kernel.ttadapter.mlir", "kernel.hfusion.mlir"])
def test_a_load_of_one_lane_at_a_time(dump):
    arrays = dict(np.load(INDIRECT / "data.npz"))
    text = (INDIRECT / dump).read_text()
    assert "Triton's adapter" in fault(text, arrays | {"arg3": np.full_like(arrays["arg3"], -1)})
    assert "Triton's adapter" not in fault(text, arrays | {"arg3": arrays["arg3"][:1]})


@pytest.mark.parametrize(
    ("load", "select", "hinted"),
    [
        ("", "", True),
        ('loc("k.py":3:4)', 'loc("k.py":3:4)', True),
        ('loc("k.py":3:4)', 'loc("k.py":4:4)', False),
    ],
    ids=["no line information", "the load's own mask", "a tl.where"],
)
def test_a_load_of_a_block_before_a_select(load, select, hinted):
    text = BLOCK.replace("LOAD", load).replace("SELECT", select)
    message = fault(text, [np.zeros(5, np.float32), np.arange(8) < 5])
    assert ("Triton's adapter" in message) == hinted
