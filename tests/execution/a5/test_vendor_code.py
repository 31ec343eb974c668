"""The vendor's own A5 code runs in the simulator: the one outside check of its lane meanings."""

from pathlib import Path

import numpy as np
import pytest

import hfusion_xdsl
from support import vendor

KERNELS = Path(__file__).parents[3] / "benchmarks" / "kernels"
LEFT_OUT = ("flip_", "gather_f")
"""Their code is only a call of a library routine, which test_vendor_forms.py covers."""


@vendor.needs_vendor
@pytest.mark.parametrize(
    "name", sorted(p.stem for p in KERNELS.glob("*.mlir") if not p.stem.startswith(LEFT_OUT))
)
def test_it_matches_the_tensor_level(name):
    text = (KERNELS / f"{name}.mlir").read_text()
    want = hfusion_xdsl.run(hfusion_xdsl.parse(text), level="tensor")
    # The vendor's code has one more leading argument.
    keys = {key: f"arg{int(key.removeprefix('arg')) + 1}" for key in want.inputs}
    theirs = hfusion_xdsl.parse(vendor.compile_to_ave(text))
    got = hfusion_xdsl.run(theirs, {keys[key]: array for key, array in want.inputs.items()})
    assert any(want.outputs[key].tobytes() != want.inputs[key].tobytes() for key in keys)
    for key, moved in keys.items():
        np.testing.assert_array_equal(got.outputs[moved].view("u1"), want.outputs[key].view("u1"))
