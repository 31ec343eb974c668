"""The `linalg` ops."""

from typing import Any

from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerAttr, IntegerType
from xdsl.ir import Attribute
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.dialects.verify.registry import rule


def _one_output(op: Any, inputs: int) -> tuple[Attribute, Attribute]:
    shapes.expect_count("operands", len(op.operands), inputs + 1)
    structured.verify_destinations(op, op.operands[-1:])
    return op.operand_types[0], op.operand_types[-1]


@rule("linalg.transpose", replaces=True)
def _transpose(op: Any) -> None:
    source, init = _one_output(op, 1)
    order: tuple[int, ...] = op.permutation.get_values()
    shape = shape_of(source)
    if sorted(order) != list(range(len(shape))):
        raise VerifyException(f"permutation {list(order)} must name each of {len(shape)} dims once")
    shapes.expect_shape("the output", init, [shape[dim] for dim in order], "the input's, permuted")
    shapes.expect_element("the output", init, "the input", source)


@rule("linalg.broadcast", replaces=True)
def _broadcast(op: Any) -> None:
    source, init = _one_output(op, 1)
    added = op.dimensions.get_values()
    shapes.expect_axes("dimension", added, len(shape_of(init)))
    kept = [size for dim, size in enumerate(shape_of(init)) if dim not in added]
    shapes.expect_shape("the input", source, kept, f"the output's without dims {list(added)}")
    shapes.expect_element("the output", init, "the input", source)


@rule("linalg.fill", replaces=True)
def _fill(op: Any) -> None:
    value, _ = _one_output(op, 1)
    if not isinstance(value, AnyFloat | IntegerType | IndexType):
        raise VerifyException(f"fills with an integer or a float, not with {value}")


@rule("linalg.copy", replaces=True)
def _linalg_copy(op: Any) -> None:
    source, init = _one_output(op, 1)
    shapes.expect_shape("the output", init, shape_of(source), "the input's")


_ARITIES = {
    **dict.fromkeys(("linalg.exp", "linalg.log", "linalg.sqrt"), 1),
    **dict.fromkeys(("linalg.add", "linalg.sub", "linalg.mul", "linalg.max", "linalg.min"), 2),
    "linalg.select": 3,
}


@rule(*_ARITIES, replaces=True)
def _named(op: Any) -> None:
    _, init = _one_output(op, _ARITIES[op.name])
    for number, type in enumerate(op.inputs.types):
        if shape_of(type):  # A scalar is repeated.
            shapes.expect_shape(f"input {number}", type, shape_of(init), "the output's")
    elements = [element_of(type) for type in op.operand_types]
    shapes.expect_types("the region's arguments", op.body.block.arg_types, elements)
    _generic(op)


@rule("linalg.generic")
def _generic(op: Any) -> None:
    structured.verify_destinations(op, op.outputs)
    elements = [element_of(type) for type in op.outputs.types]
    shapes.expect_types("the yielded types", op.body.block.last_op.operand_types, elements)


def check_index(op: Any) -> None:
    """xDSL's own verifier takes this op only within `linalg.generic`."""
    shapes.expect_types("the types", [*op.operand_types, *op.result_types], [IndexType()])
    parent = op.parent_op()
    if parent.name == "linalg.generic":
        loops = len(parent.iterator_types)
    elif parent.name in ("upstream.map", "upstream.reduce"):
        loops = len(shape_of(parent.operand_types[0]))
    else:
        raise VerifyException("must be in the region of a linalg op")
    if not isinstance(op.properties.get("dim"), IntegerAttr):
        raise VerifyException("needs an integer `dim`")
    shapes.expect_axis("dim", op.dim.value.data, loops)
