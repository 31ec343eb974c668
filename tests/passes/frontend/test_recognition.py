"""`convert-triton-to-hfusion` keeps meaning and locations."""

import itertools

import numpy as np
import pytest

import hfusion_xdsl
from hfusion_passes.frontend.triton import elementwise
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.locations import position_of

PASS = "convert-triton-to-hfusion"
VALUES = {
    "f32": np.float32([0.0, -0.0, 1.5, -2.5, 0.3, 3e9, -1e20, 1e-40, np.inf, -np.inf, np.nan]),
    "i32": np.int32([1, -1, 2, 7, -7, 31, 32, 300, 2**24 + 1, 2**31 - 1, 1 - 2**31]),
    "f16": np.float16([0.0, -0.0, 1.5, 6e-8, 65504, np.inf, np.nan]),
    "i8": np.int8([0, 1, -1, 127, -128]),
    "i1": np.array([False, True]),
}
CASTS = {
    "arith.extf": [("f16", "f32")],
    "arith.truncf": [("f32", "f16"), ("f32", "bf16")],
    "arith.extsi": [("i8", "i32"), ("i1", "i32")],
    "arith.extui": [("i8", "i32"), ("i1", "i32")],
    "arith.trunci": [("i32", "i8"), ("i32", "i1")],
    "arith.sitofp": [("i32", "f32"), ("i1", "f32")],
    "arith.uitofp": [("i32", "f32"), ("i1", "f16")],
    "arith.fptosi": [("f32", "i32"), ("f32", "i8")],
    "arith.fptoui": [("f32", "i32"), ("f16", "i8")],
    "arith.bitcast": [("f32", "i32")],
}
PREDICATES = {
    "arith.cmpi": ("i32", "eq ne slt sle sgt sge ult ule ugt uge"),
    "arith.cmpf": ("f32", "oeq one olt ole ogt oge ueq une ult ord"),
}


def forms(name):
    """The input type, the result type and the text of the op, for each way to use it."""
    if name in CASTS:
        return [(a, b, f"{name} %x : !in to !out") for a, b in CASTS[name]]
    if name in PREDICATES:
        type, predicates = PREDICATES[name]
        return [(type, "i1", f"{name} {each}, %x, %y : !in") for each in predicates.split()]
    if name == "arith.select":
        return [("i1", "i1", f"{name} %x, %y, %x : !in, !in")]
    is_unary = name == "arith.negf" or (name.startswith("math.") and name != "math.powf")
    types = ["i32"] if name.endswith("i") else ["f32"]
    types += ["i1"] if name in ("arith.addi", "arith.andi", "arith.xori", "arith.maxsi") else []
    return [(type, type, f"{name} %x{'' if is_unary else ', %y'} : !in") for type in types]


def keeps_results(text, inputs):
    before, after = hfusion_xdsl.parse(text), hfusion_xdsl.apply(text, PASS)
    old, new = (hfusion_xdsl.run(m, inputs, "tensor").outputs["result0"] for m in (before, after))
    assert old.tobytes() == new.tobytes(), text
    return new, [op.name for op in after.walk()]


@pytest.mark.parametrize("name", elementwise.RULES)
def test_named_ops_give_the_same_bits(name):
    recognised = False
    for source, result, op in forms(name):
        x, y = map(np.array, zip(*itertools.product(VALUES[source], repeat=2)))
        text = f"""
            !in = tensor<{len(x)}x{source}>
            !out = tensor<{len(x)}x{result}>
            func.func @f(%x: !in, %y: !in) -> !out {{
              %r = {op}
              return %r : !out
            }}"""
        recognised |= name not in keeps_results(text, [x, y])[1]
    assert recognised


SHAPES = [(12,), (3, 4), (2, 6), (1, 12, 1), (2, 1, 3, 2), (1, 1, 4, 3)]


def test_every_reshape_becomes_collapse_and_expand():
    for source, target in itertools.product(SHAPES, repeat=2):
        first, second = (f"tensor<{'x'.join(map(str, shape))}xi32>" for shape in (source, target))
        listed = f"tensor<{len(target)}xi64>"
        text = f"""
            func.func @f(%x: {first}) -> {second} {{
              %shape = arith.constant dense<{list(target)}> : {listed}
              %r = tensor.reshape %x(%shape) : ({first}, {listed}) -> {second}
              return %r : {second}
            }}"""
        x = np.arange(12, dtype=np.int32).reshape(source)
        result, names = keeps_results(text, [x])
        np.testing.assert_array_equal(result, x.reshape(target), strict=True)
        assert not {"tensor.reshape", "arith.constant"} & set(names)


FLIP = """
func.func private @triton_flip_1(tensor<8xf32>, i64) -> tensor<8xf32>
func.func @f(%x: tensor<8xf32>, %runtime: i64) -> tensor<8xf32> {{
  %zero = arith.constant 0 : i64
  %three = arith.constant 3 : i64
  %sum = arith.addf %x, %x : tensor<8xf32> loc("kernel.py":7:8)
  %r = call @triton_flip_1(%sum, %{axis}) : (tensor<8xf32>, i64) -> tensor<8xf32> loc("kernel.py":9:4)
  return %r : tensor<8xf32>
}}"""


def test_new_ops_keep_the_authors_line():
    module = hfusion_xdsl.apply(FLIP.format(axis="zero"), PASS)
    lines = {op.name: str(position_of(op.location)) for op in module.walk()}
    assert lines["tensor.empty"] == lines["upstream.elemwise_binary"] == "kernel.py:7:8"
    assert lines["hfusion.flip"] == "kernel.py:9:4"


@pytest.mark.parametrize(("axis", "words"), [("three", "axis"), ("runtime", "a constant axis")])
def test_a_faulty_call_is_refused_at_its_line(axis, words):
    with pytest.raises(CompileError, match=rf"kernel.py:9:4: error: .*triton_flip.*{words}"):
        hfusion_xdsl.apply(FLIP.format(axis=axis), PASS)
