"""A gather from a table that is too long for UB walks it in pieces."""

import numpy as np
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
