"""Triton-Ascend 3.2.0's `triton-adapter-opt` reads the TTIR that the tracer writes."""

import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.language import compile_kernel, jit
from support.vendor import adapter_opt, needs_adapter

from . import test_control_flow as control
from . import test_pointers as pointers

pytestmark = needs_adapter

TO_LINALG = [
    "--discrete-mask-access-conversion=compile-on-910-95=true",
    "--triton-to-annotation",
    "--triton-to-unstructure=compile-on-910-95=true",
    *("--triton-to-hivm", "--triton-to-hfusion", "--triton-to-llvm", "--bubble-up-operation"),
    "--triton-to-linalg=named-ops=true enable-select-analysis=true compile-on-910-95=true",
]


@pytest.mark.parametrize(("function", "expected"), pointers.MEANINGS)
def test_what_it_prints_back_means_the_same(function, expected):
    printed = adapter_opt(hx.to_mlir(pointers.traced(function)))
    pointers.check_output(printed, expected)


@pytest.mark.parametrize("function", control.FUNCTIONS[:-1])
def test_it_lowers_control_flow(function):
    text = compile_kernel(control.for_each_pair, {0: "*i32", 1: "*i32"}, {2: jit(function)})
    assert "tt.load" not in adapter_opt(text, *TO_LINALG)


@pytest.mark.parametrize("name", ["masked", "walking", "blocks", "hinted"])
def test_it_lowers_accesses(name):
    lowered = adapter_opt(hx.to_mlir(pointers.traced(getattr(pointers, name))), *TO_LINALG)
    assert "memref.copy" in lowered and "tt.load" not in lowered
