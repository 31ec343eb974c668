"""The Triton-Ascend kernels of data/kernels, from their unedited dumps."""

from pathlib import Path

import numpy as np
import pytest

import hfusion_xdsl as hx
from support import checks
from support.vendor import lowering_fault, needs_vendor

KERNELS = Path(__file__).parents[1] / "data" / "kernels"
DUMPS = sorted(path.relative_to(KERNELS).as_posix() for path in KERNELS.glob("*/*.mlir"))

# The kernels that may take a scalar loop, and what the remark must then name.
SCALAR_LOOPS = {
    "argmax_f32": ["several iterations write one element"],
    "indirect_load_f32": ["a view at an offset that depends on data"],
    "int_division_i32": ["arith.divsi", "arith.remsi"],
    "int_ops_i64": ["arith.shli", "arith.shrsi"],
    "unsigned_ops_u32": ["arith.divui", "arith.remui"],
}


def load(name):
    path = KERNELS / name
    return path.read_text(), dict(np.load(path.with_name("data.npz")))


@pytest.fixture(scope="module", params=DUMPS)
def runs(request):
    text, arrays = load(request.param)
    due = SCALAR_LOOPS.get(request.param.partition("/")[0], [])
    return checks.run_at_each_level(text, arrays, arrays["grid"]), arrays, due


def assert_expected_memory(report, arrays):
    keys = [key.removeprefix("expected_") for key in arrays if key.startswith("expected_")]
    assert keys
    for key in keys:
        got, where = report.outputs[key], f"{key} at level {report.level}"
        want = arrays[f"expected_{key}"].view(got.dtype)
        if "tolerance" in arrays:
            rtol, atol = arrays["tolerance"]
            np.testing.assert_allclose(
                got.astype(float), want.astype(float), rtol, atol, True, where
            )
        else:
            bits = f"u{want.itemsize}"
            np.testing.assert_array_equal(got.view(bits), want.view(bits), where)


def test_right_at_each_level_with_scalar_loops_only_where_due(runs):
    reports, arrays, due = runs
    for report in reports.values():
        assert_expected_memory(report, arrays)
    remarks = [each.message for each in reports["a5"].remarks if "scalar unit" in each.message]
    assert [remark for remark in remarks if not any(cause in remark for cause in due)] == []
    loops = (op for op in reports["a5"].module.walk() if op.name in ("scf.for", "scf.while"))
    stores = any(op.name == "memref.store" for loop in loops for op in loop.walk())
    assert stores == bool(remarks), "a scalar loop and its remark go together"


@needs_vendor
def test_the_vendor_lowers_it(runs):
    reports, *_ = runs
    assert lowering_fault(hx.to_mlir(reports["a5"].module)) is None


@pytest.mark.parametrize(
    "name",
    [
        "bl_runtime_window_f32/kernel.ttadapter.mlir",
        "embedding_rows_bf16/kernel.hfusion.mlir",
        "if_carries_tensor_f32/kernel.ttadapter.mlir",
        "softmax_f32/kernel.ttadapter.mlir",
        "take_along_last_f32/kernel.hfusion.mlir",
    ],
)
def test_each_pass_prints_and_parses(name):
    text, arrays = load(name)
    lowered = checks.lower_through_text(text)
    assert_expected_memory(hx.run(lowered, arrays, grid=arrays["grid"]), arrays)
