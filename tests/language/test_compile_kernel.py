"""`compile_kernel` gives the text that Triton-Ascend's buffer language builds."""

import re

import pytest

import hfusion_xdsl
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.language import bl, compile_kernel, jit, tl
from hfusion_xdsl.locations import position_of


@jit
def crop(XBLOCK: tl.constexpr):
    buf = bl.alloc(tl.float32, [XBLOCK, XBLOCK])
    bl.subview(buf, offsets=[1, 0], sizes=[XBLOCK - 2, XBLOCK], strides=[1, 1])


@jit
def crop_by(XBLOCK: tl.constexpr, offset: tl.constexpr, size: tl.constexpr, stride: tl.constexpr):
    buf = bl.alloc(tl.float32, [XBLOCK, XBLOCK])
    buf.subview([offset, 0], [size, XBLOCK], [stride, 1])


EXPECTED = """\
module {{
  tt.func public @{name}() attributes {{noinline = false}} {{
    %alloc = memref.alloc() : memref<{n}x{n}xf32>
    annotation.mark %alloc {{effects = ["write", "read"]}} : memref<{n}x{n}xf32>
    %c1_i32 = arith.constant 1 : i32
    %c0_i32 = arith.constant 0 : i32
    %0 = arith.index_cast %c1_i32 : i32 to index
    %1 = arith.index_cast %c0_i32 : i32 to index
    %subview = memref.subview %alloc[%0, %1] [{rows}, {n}] [1, 1] : memref<{n}x{n}xf32> to memref<{rows}x{n}xf32, strided<[{n}, 1], offset: ?>>
    tt.return
  }}
}}
"""


@pytest.mark.parametrize(
    ("kernel", "constants", "rows"),
    [(crop, {"XBLOCK": 8}, 6), (crop_by, {"XBLOCK": 32, "offset": 1, "size": 24, "stride": 1}, 24)],
)
def test_ops_types_and_locations(kernel, constants, rows):
    text = compile_kernel(kernel, {}, constants)
    bare = re.sub(r"(?m) loc\(.*\)$|^#loc.*\n", "", text).removeprefix("builtin.")
    assert bare == EXPECTED.format(name=kernel.__name__, n=constants["XBLOCK"], rows=rows)

    module = hfusion_xdsl.parse(text)
    assert hfusion_xdsl.to_mlir(module) == text
    positions = [position_of(op.location) for op in module.walk()]
    assert {at.file for at in positions} == {__file__}
    first = kernel.fn.__code__.co_firstlineno
    assert [at.line - first for at in positions] == [0, 0, 2, 2, 3, 3, 3, 3, 3, 3]


@jit
def scale(x, factor, BIAS: tl.constexpr = 1):
    return x * factor + BIAS


@pytest.mark.parametrize(
    ("signature", "constants"),
    [
        ({"x": "fp16[2, 8]", "factor": "fp16"}, {}),
        ({"factor": tl.float16, "x": "tensor<2x8xf16>", "BIAS": "constexpr"}, {"BIAS": 1}),
        ({0: "f16[2,8]", 1: "fp16"}, {2: 1}),
    ],
)
def test_spellings_of_a_signature(signature, constants):
    text = compile_kernel(scale, signature, constants)
    assert re.search(
        r"@scale\(%x ?: tensor<2x8xf16>.*, %factor ?: f16.*\) -> tensor<2x8xf16>", text
    )
    assert hfusion_xdsl.parse(text).body.block.first_op.name == "tt.func"


@pytest.mark.parametrize(
    ("signature", "constants", "words"),
    [
        ({"x": "*fp32", "factor": "fp32"}, {}, "cannot be done with pointers"),
        ({"x": "float[8]", "factor": "fp32"}, {}, "unknown type 'float"),
        ({"x": "fp32[8]"}, {}, "a type or a constant for its parameter 'factor'"),
        ({"x": "fp32[8]", "factor": "fp32"}, {"SHIFT": 1}, "no parameter 'SHIFT'"),
        ({"x": "fp32[8]", "factor": "fp32", "BIAS": "i32"}, {}, "'BIAS' is a tl.constexpr"),
    ],
)
def test_faulty_signatures(signature, constants, words):
    with pytest.raises(CompileError, match=f"test_compile_kernel.py.*{words}"):
        compile_kernel(scale, signature, constants)
