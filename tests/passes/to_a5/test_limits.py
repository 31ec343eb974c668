"""Loops over UB that are beyond a limit of the vector unit, against NumPy."""

from dataclasses import replace

import numpy as np
import pytest

import hfusion_xdsl as hx


def in_ub(type, shapes, loops):
    """A function of `%n` and two buffers, whose `loops` work on copies `%x : !x` and `%y : !y`."""
    x, y = (f"memref<{'x'.join(map(str, shape))}x{type}>" for shape in shapes)
    return f"""!x = {x}
    !y = {y}
    func.func @f(%gm_x: !x, %gm_y: !y, %n: index) {{
      %x = memref.alloc() : !x
      %y = memref.alloc() : !y
      memref.copy %gm_x, %x : !x to !x
      memref.copy %gm_y, %y : !y to !y
      {loops}
      memref.copy %y, %gm_y : !y to !y
      return
    }}"""


TRANSPOSE = """affine.for %i = 0 to %n { affine.for %j = 0 to 70 {
  %v = affine.load %x[%j, %i] : !x
  affine.store %v, %y[%i, %j] : !y
} }"""
ROW_SUMS = """affine.for %i = 0 to 70 { affine.for %j = 0 to %n {
  %v = affine.load %x[%i, %j] : !x
  %t = affine.load %y[%i, 0] : !y
  %s = arith.addi %t, %v : i32
  affine.store %s, %y[%i, 0] : !y
} }"""


@pytest.mark.parametrize("loops", [TRANSPOSE, ROW_SUMS], ids=["transpose", "row_sums"])
@pytest.mark.parametrize("trips, depth", [(15, 4), (3, 2)])
def test_a_loop_that_may_be_too_long_is_strip_mined(loops, trips, depth):
    x = np.random.default_rng(0).integers(-99, 99, (70, 100), np.int32)
    target = replace(hx.A5, register_bytes=64, max_trip_count=trips, max_loop_depth=depth)
    module = hx.compile(in_ub("i32", [x.shape, (100, 70)], loops), target=target)
    assert "memref.store" not in hx.to_mlir(module)
    for n in (0, 45, 49, 100):
        y = np.ones((100, 70), np.int32)
        got = hx.run(module, [x, y.copy(), n]).outputs["arg1"]
        if loops is TRANSPOSE:
            y[:n] = x.T[:n]
        else:
            y[:70, 0] += x[:, :n].sum(1)
        np.testing.assert_array_equal(got, y)


@pytest.mark.parametrize(
    "load, store, start, reason",
    [
        (1, 2, 1, "its stores are too far apart"),
        (1, 300, 0, "its stores are too far apart"),
        (1100, 1, 0, "a gather of 8 or 16 bits reaches only 65536 elements"),
    ],
)
def test_a_loop_of_one_lane_says_why(load, store, start, reason):
    x = np.random.default_rng(0).integers(-99, 99, 64 * load, np.int8)
    y = np.zeros(64 * store, np.int8)
    loops = f"""affine.for %i = 0 to 64 {{
      %v = affine.load %x[{load} * %i] : !x
      affine.store %v, %y[{store} * %i + {start}] : !y
    }}"""
    report = hx.run(in_ub("i8", [x.shape, y.shape], loops), [x, y.copy(), 0])
    y[start::store] = x[::load]
    np.testing.assert_array_equal(report.outputs["arg1"], y)
    (remark,) = report.remarks
    assert remark.message == f"this loop uses one lane of each register: {reason}"
