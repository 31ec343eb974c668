"""Turns what any release of Triton-Ascend writes into valid TTIR of release 3.2.0."""

from typing import Any

from xdsl.dialects import arith, tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, IntegerAttr, UnitAttr, i64
from xdsl.ir import Operation, SSAValue
from xdsl.parser import Parser

from hfusion_xdsl.dialects.shapes import shape_of
from hfusion_xdsl.text.syntax import Syntax

RENAMED = {"scope.scope": "scf.execute_region", "scope.return": "scf.yield"} | {
    f"ascend.{name}": f"tt.{name}"
    for name in (
        *("annotation", "custom", "flip", "mod", "sort"),
        *("index_select_simd", "indirect_load", "indirect_store", "gather_out_to_ub"),
    )
}
"""What release 3.2.0 calls the ops of later ones. A scope only groups ops, to mark them."""


def _parse_scope(parser: Parser, cls: Any) -> Operation:
    """Read `: () -> types { ... } {attributes}`."""
    parser.parse_punctuation(":")
    results = parser.parse_function_type().outputs.data
    body = parser.parse_region()
    entries = parser.parse_optional_attr_dict()
    return cls.create(result_types=results, attributes=entries, regions=[body])


SYNTAX = {"scope.scope": Syntax(_parse_scope)}


def as_release_3_2(op: Operation) -> Operation:
    """The op of a `tt.func`, or one in its place."""
    if isinstance(op, tensor.ExtractSliceOp | tensor.InsertSliceOp):
        return _with_static_sizes(op)
    if op.name == "tt.dot_scaled" and "a_elem_type" in op.properties:
        properties: Any = op.properties
        properties["lhs_type"] = properties.pop("a_elem_type")
        properties["rhs_type"] = properties.pop("b_elem_type")
        op.attributes["fastMath"] = properties.pop("fastMath")
        if not properties.pop("operandSegmentSizes").get_values()[3]:
            properties["lhs_unscaled"] = UnitAttr()
    return op


def _with_static_sizes(op: tensor.ExtractSliceOp | tensor.InsertSliceOp) -> Operation:
    """Before it is canonicalized, a slice has a static type but constants as run-time sizes."""
    part = shape_of((op.result if isinstance(op, tensor.ExtractSliceOp) else op.source).type)
    if not part or DYNAMIC_INDEX in part or tuple(map(_constant, op.sizes)) != part:
        return op
    wholes = [op.source] if isinstance(op, tensor.ExtractSliceOp) else [op.source, op.dest]
    new = type(op).build(
        operands=[*wholes, op.offsets, [], op.strides],
        result_types=op.result_types,
        attributes=op.attributes,
        properties={
            "static_offsets": op.static_offsets,
            "static_sizes": DenseArrayBase.from_list(i64, part),
            "static_strides": op.static_strides,
        },
    )
    new.location = op.location
    op.drop_all_references()
    return new


def _constant(value: SSAValue) -> int | None:
    maker = value.owner
    if isinstance(maker, arith.IndexCastOp):
        return _constant(maker.input)
    if isinstance(maker, arith.ConstantOp) and isinstance(maker.value, IntegerAttr):
        return maker.value.value.data
    return None
