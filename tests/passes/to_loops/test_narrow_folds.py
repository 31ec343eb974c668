"""Reductions of i1 and f8, which registers hold as bytes, against NumPy."""

import ml_dtypes
import numpy as np
import pytest

import hfusion_xdsl as hx

RANDOM = np.random.default_rng(0)


def reduced(x, start, type, names, dim):
    """`x` reduced by each op, on the vector unit."""
    source = f"tensor<{x.shape[0]}x{x.shape[1]}x{type}>"
    total = f"tensor<{x.shape[1 - dim]}x{type}>"
    lines = "\n".join(
        f"""%{name} = linalg.reduce ins(%x : {source}) outs(%start : {total}) dimensions = [{dim}]
          (%a: {type}, %b: {type}) {{
            %c = arith.{name} %a, %b : {type}
            linalg.yield %c : {type}
          }}"""
        for name in names
    )
    totals = ", ".join([total] * len(names))
    text = f"""func.func @f(%x: {source}, %start: {total}) -> ({totals}) {{
      {lines}
      return {", ".join(f"%{name}" for name in names)} : {totals}
    }}"""
    report = hx.run(text, [x, start])
    assert report.matches and not report.remarks
    return {name: report.outputs[f"result{k}"] for k, name in enumerate(names)}


@pytest.mark.parametrize("dim", [0, 1])
def test_booleans(dim):
    ufuncs = {
        **dict.fromkeys(["andi", "muli", "minui", "maxsi"], np.logical_and),
        **dict.fromkeys(["ori", "maxui", "minsi"], np.logical_or),
        **dict.fromkeys(["xori", "addi"], np.logical_xor),
    }
    rows = RANDOM.random((8, 37)) < np.repeat([0, 0.1, 0.9, 1], 2)[:, None]
    start = np.arange(8) % 2 == 0
    for name, got in reduced(rows if dim else rows.T, start, "i1", ufuncs, dim).items():
        assert got.tolist() == ufuncs[name](ufuncs[name].reduce(rows, 1), start).tolist(), name


@pytest.mark.parametrize(
    ("type", "dtype", "dim"),
    [("f8E4M3FN", ml_dtypes.float8_e4m3fn, 1), ("f8E5M2", ml_dtypes.float8_e5m2, 0)],
)
def test_floats_of_eight_bits(type, dtype, dim):
    """Each sum is exact in any order. The lanes that are left over must not count."""
    ufuncs = {"maximumf": np.maximum, "minimumf": np.minimum, "maxnumf": np.fmax, "addf": np.add}
    rows = np.float32([[-1, -2, -0.5], [1, 2, 0.5], [1, np.nan, -1], [-2, 1, 0.5]])
    x, start = (rows if dim else rows.T).astype(dtype), rows[:, 2]
    for name, got in reduced(x, start.astype(dtype), type, ufuncs, dim).items():
        expected = ufuncs[name](ufuncs[name].reduce(rows, 1), start)
        np.testing.assert_array_equal(np.float32(got), expected, name)
