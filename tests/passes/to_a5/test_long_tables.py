"""A gather from a table that is too long for UB walks it in pieces."""

import numpy as np
import pytest
from xdsl.dialects import arith, builtin

import hfusion_xdsl as hx

TEXT = """
func.func @f(%table: tensor<?xf32>, %at: tensor<1024xi32>) -> tensor<1024xf32> {
  %empty = tensor.empty() : tensor<1024xf32>
  %r = hfusion.gather ins(%table, %at : tensor<?xf32>, tensor<1024xi32>)
    outs(%empty : tensor<1024xf32>) axis = 0 -> tensor<1024xf32>
  return %r : tensor<1024xf32>
}
"""


def test_pieces_of_a_table_of_any_length_are_told_apart_in_64_bits():
    # In 32 bits, the piece that starts at 2^32 would pass for the first. That is too long to run.
    tiled = hx.apply(hx.parse(TEXT), "hfusion-to-loops,a5-assign-spaces,a5-tile")
    below = arith.CMPI_COMPARISON_OPERATIONS.index("ult")
    tests = [op for op in tiled.walk() if isinstance(op, arith.CmpiOp)]
    assert {op.lhs.type for op in tests if op.predicate.value.data == below} == {builtin.i64}

    table = np.arange(50_000, dtype=np.float32)
    at = np.random.default_rng(0).integers(0, table.size, 1024, np.int32)
    *_, found = hx.run(TEXT, [table, at], level="a5").outputs.values()
    np.testing.assert_array_equal(found, table[at])


@pytest.mark.parametrize("steps", ["a5-assign-spaces,a5-tile", "loops-to-a5"])
def test_the_last_piece_of_a_backward_table_is_read_in_bounds(steps):
    text = """
    !backward = memref<4100xi32, strided<[-1], offset: 4099>>
    func.func @f(%table: memref<4100xi32>, %at: memref<300xi32>) {
      %view = memref.reinterpret_cast %table to offset: [4099], sizes: [4100], strides: [-1]
        : memref<4100xi32> to !backward
      affine.for %i = 0 to 300 {
        %k = memref.load %at[%i] : memref<300xi32>
        %j = arith.index_cast %k : i32 to index
        %v = memref.load %view[%j] : !backward
        memref.store %v, %at[%i] : memref<300xi32>
      }
      return
    }"""
    table, at = np.arange(4100, dtype=np.int32), np.linspace(0, 4099, 300, dtype=np.int32)
    code = hx.apply(text, f"{steps}{{ub_bytes=16384}}")
    np.testing.assert_array_equal(hx.run(code, [table, at]).outputs["arg1"], table[::-1][at])
