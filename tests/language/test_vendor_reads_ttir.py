"""Triton-Ascend 3.2.0's `triton-adapter-opt` reads the TTIR that the tracer writes."""

import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.language import al, compile_kernel, jit, libdevice, tl
from hfusion_xdsl.vendor.tools import TO_LINALG
from support.vendor import adapter_opt, needs_adapter

from . import test_control_flow as control
from . import test_pointers as pointers

pytestmark = needs_adapter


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


LIBRARY = {
    'max_with_index", tie_break_left = "true"': lambda p, x: x.argmax(0),
    'min_with_index", tie_break_left = "false"': lambda p, x: x.argmin(0, False),
    "triton_cumsum": lambda p, x: x.cumsum(),
    "triton_sort": lambda p, x: tl.topk(x, 4).sum(),
    "linalg.matmul": lambda p, x: tl.dot(x.reshape(4, 4), x.reshape(4, 4)).ravel(),
    "GenericAtomicRMW": lambda p, x: tl.atomic_max(p, x),
    "math.cos": lambda p, x: tl.randn(1, x.to(tl.int32), 2),
    "__hmf_ilogbf": lambda p, x: libdevice.ilogb(libdevice.lgamma(libdevice.asin(x))),
    "hivm.multi_buffer": lambda p, x: (al.multibuffer(x, 2), x)[1],
}


@pytest.mark.parametrize("mark", LIBRARY)
def test_it_lowers_the_library(mark):
    @jit
    def kernel(x, out):
        i = tl.arange(0, 16)
        tl.store(out + i, LIBRARY[mark](x + i, tl.load(x + i)))

    assert mark in adapter_opt(compile_kernel(kernel, {0: "*fp32", 1: "*fp32"}, {}), *TO_LINALG)
