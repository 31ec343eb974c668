"""TTIR as Triton-Ascend writes it reads, runs, and prints as Triton-Ascend reads it."""

from pathlib import Path

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.dialects import tt
from support.examples import in_function
from support.op_reference import describe
from support.vendor import adapter_opt, needs_adapter

DATA = Path(__file__).parents[1] / "data"
FILES = sorted((DATA / "ttir").glob("*.mlir"))
NOT_IN_3_2 = (
    *(tt.UnsplatOp, tt.MapElementwiseOp),
    *(tt.DescriptorReduceOp, tt.DescriptorGatherOp, tt.DescriptorScatterOp),
)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_real_file_reads_back_and_gives_its_arrays(path):
    module = hx.parse(path.read_text())
    printed = hx.to_mlir(module)
    assert 'loc("kernel.py"' in printed
    assert hx.to_mlir(hx.parse(hx.to_mlir(module, generic=True))) == printed

    arrays = np.load(DATA / "kernels" / path.stem / "data.npz")  # With the keys of the dump.
    inputs = {f"arg{n - 2}": arrays[f"arg{n}"] for n in range(2, 12) if f"arg{n}" in arrays}
    outputs = hx.run(printed, inputs, "tensor", grid=arrays["grid"]).outputs
    for n in range(2, 2 + len(outputs)):
        expected = arrays.get(f"expected_arg{n}", arrays[f"arg{n}"])
        np.testing.assert_allclose(outputs[f"arg{n - 2}"], expected, *arrays.get("tolerance", [0]))


@needs_adapter
@pytest.mark.parametrize("generic", [False, True])
def test_the_adapter_takes_each_example_for_what_it_is(generic):
    ops = [op for op in tt.Tt.operations if op not in (tt.FuncOp, tt.ReturnOp, tt.CallOp)]
    examples = [describe(op)[1] for op in ops if op not in NOT_IN_3_2]
    modules = [in_function(example) for example in examples if example]
    chunks = "// -----\n".join(hx.to_mlir(module, generic=generic) for module in modules)
    flags = ["--split-input-file"] + ["--mlir-print-op-generic"] * (not generic)
    parts = hx.text.split(adapter_opt(chunks, *flags))
    for module, part in zip(modules, parts, strict=True):
        assert hx.parse(part).is_structurally_equivalent(module), part
