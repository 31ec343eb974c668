"""Constants that xDSL prints in a form which it cannot read."""

import pytest

from hfusion_xdsl import text


@pytest.mark.parametrize("value", ["(1.0, 1.0e999)", "[(-1.0e999, 1.0e999), (0.5, 2.0)]"])
def test_a_complex_infinity_is_read_back(value):
    module = text.parse(f"%c = arith.constant dense<{value}> : tensor<2xcomplex<f32>>")
    assert text.parse(text.to_mlir(module)).is_structurally_equivalent(module)
