"""The kernels in examples/, at the a5 level."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import hfusion_xdsl
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.language import al, bl, jit
from support.vendor import lowering_fault, needs_vendor

EXAMPLES = Path(__file__).parents[2] / "examples"
rope = runpy.run_path(str(EXAMPLES / "rope.py"))
window = runpy.run_path(str(EXAMPLES / "buffer_window.py"))
rng = np.random.default_rng(1)


@pytest.mark.parametrize(("shape", "dtype"), [((16, 4, 128), np.float16), ((5, 3, 20), np.float32)])
def test_rope_equals_complex_multiplication(shape, dtype):
    x = rng.standard_normal(shape).astype(dtype)
    cos, sin = rope["angle_tables"](shape[0], shape[2])
    got = rope["rope"](x, cos, sin)
    np.testing.assert_array_equal(got, rope["rope_in_numpy"](x, cos, sin), strict=True)
    turned = x.astype(np.float64).view(complex) * (cos + 1j * sin)[:, None]
    np.testing.assert_allclose(got, turned.view(np.float64), atol=8 * np.finfo(dtype).eps)


@pytest.mark.parametrize("first", [0, 7, 14])
def test_window(first):
    x = rng.standard_normal((24, 40)).astype(np.float32)
    got = window["moving_average"](x, first, ROWS=8, TAPS=3)
    np.testing.assert_array_equal(got, window["moving_average_in_numpy"](x, first, 8, 3))


def test_window_past_the_end():
    with pytest.raises(CompileError, match=r"(?s)rule 3 .*\[14, 0\].*span = bl.subview"):
        window["moving_average"](np.ones((24, 40), np.float32), 15, ROWS=8, TAPS=3)


def test_a_view_copies_nothing():
    @jit
    def kernel(x, n):
        outer = bl.to_buffer(x, al.ascend_address_space.UB).subview([n, 0], [16, 64], [1, 1])
        return outer.subview([2, 8], [8, 32], [1, 1]).to_tensor()

    compiled = kernel.compile("fp32[32, 64]", "i32")
    names = [op.name for op in compiled.a5.walk()]
    moves = [name for name in names if name.startswith(("hivm.hir.copy", "ave.", "memref.store"))]
    assert (moves, names.count("hivm.hir.load"), names.count("hivm.hir.store")) == ([], 1, 1)


@needs_vendor
def test_the_vendor_lowers_both_to_intrinsics():
    for compiled in (
        rope["rope"].compile("fp16[16, 4, 128]", "fp32[16, 64]", "fp32[16, 64]"),
        window["moving_average"].compile("fp32[32, 64]", "i32", ROWS=8, TAPS=3),
    ):
        text = hfusion_xdsl.to_mlir(compiled.a5)
        assert "memref.store" not in text
        assert lowering_fault(text) is None
