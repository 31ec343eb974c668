"""A strided `insert_slice` with run-time bounds: a few pieces, or else a copy and a store."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from differential.case import Case

T = "tensor<?x?x?xf32>"


def program(steps, then=""):
    return f"""func.func @main(%d: {T}, %s: {T}, %o: index, %n: index) -> {T} {{
      %r = tensor.insert_slice %s into %d[%o, %o, %o] [%n, %n, %n] {list(steps)} : {T} into {T}
      {then}
      return {"%t" if then else "%r"} : {T}
    }}"""


@pytest.mark.parametrize(
    ("steps", "length", "flips"),
    [((2, 3, 2), 3, False), ((2, 3, 2), 0, False), ((4, 2, 1), 2, True), ((-2, 2, -2), 3, False)],
)
def test_many_pieces_become_a_copy_and_a_store(steps, length, flips):
    text = program(steps, f"%t = hfusion.flip %r : {T} flip_axis = 2 -> {T}" * flips)
    assert (
        hx.to_mlir(hx.apply(hx.parse(text), "hfusion-to-loops")).count("memref.store") == 2 + flips
    )
    whole = np.arange(10 * 12 * 11, dtype=np.float32).reshape(10, 12, 11)
    part = -1 - np.arange(length**3, dtype=np.float32).reshape(length, length, length)
    expected = whole.copy()
    expected[np.ix_(*(4 + step * np.arange(length) for step in steps))] = part
    expected = expected[..., ::-1].copy() if flips else expected
    Case(text, [whole, part, 4, length], {"result0": expected}, cores=3, only_moves=True).check()


def test_a_few_pieces_are_fused_into_their_user():
    row = "tensor<?xf32>"
    text = f"""func.func @main(%d: {row}, %s: {row}, %n: index) -> {row} {{
      %r = tensor.insert_slice %s into %d[1] [%n] [2] : {row} into {row}
      %t = arith.negf %r : {row}
      return %t : {row}
    }}"""
    assert "memref.alloc" not in hx.to_mlir(hx.apply(hx.parse(text), "hfusion-to-loops"))
