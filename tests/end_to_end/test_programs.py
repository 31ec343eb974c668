"""The tensor programs of data/programs, and the invalid ones of data/invalid."""

from pathlib import Path

import numpy as np
import pytest

import hfusion_xdsl as hx
from support import checks
from support.vendor import lowering_fault, needs_vendor

DATA = Path(__file__).parents[1] / "data"


def load(name):
    path = DATA / "programs" / name
    return path.with_suffix(".mlir").read_text(), dict(np.load(path.with_suffix(".npz")))


@pytest.fixture(scope="module", params=sorted(path.stem for path in DATA.glob("programs/*.mlir")))
def runs(request):
    text, arrays = load(request.param)
    return checks.run_at_each_level(text, arrays), arrays


def assert_expected_results(report, arrays):
    expected = {key: array for key, array in arrays.items() if key.startswith("result")}
    assert expected
    for key, want in expected.items():
        got = report.outputs[key]
        assert got.shape == want.shape, f"{key} at level {report.level}"
        bits = f"u{want.itemsize}"
        np.testing.assert_array_equal(got.view(bits), want.view(bits), f"{key} at {report.level}")


def test_bit_exact_at_each_level_with_no_scalar_loop(runs):
    reports, arrays = runs
    for report in reports.values():
        assert_expected_results(report, arrays)
    assert "memref.store" not in {op.name for op in reports["a5"].module.walk()}


@needs_vendor
def test_the_vendor_lowers_it(runs):
    reports, _ = runs
    assert lowering_fault(hx.to_mlir(reports["a5"].module)) is None


@pytest.mark.parametrize(
    "name",
    [
        "dynamic-flip-and-gather",
        "gather-misses-keep-init",
        "interleave-row-over-buffer",
        "pad-i64-both-sides",
        "slice-i1-unaligned",
    ],
)
def test_each_pass_prints_and_parses(name):
    text, arrays = load(name)
    lowered = checks.lower_through_text(text)
    assert_expected_results(hx.run(lowered, arrays), arrays)


@pytest.mark.parametrize("path", sorted(DATA.glob("invalid/*.mlir")), ids=lambda path: path.stem)
def test_an_invalid_program_is_refused_at_its_op(path):
    text = path.read_text()
    before, _, after = text.partition("// error: ")
    line, message = before.count("\n") + 2, after.splitlines()[0]
    with pytest.raises(hx.CompileError) as caught:
        hx.parse(text, path.name)
    assert str(caught.value).splitlines()[0] == f"{path.name}:{line}:3: error: {message}"
