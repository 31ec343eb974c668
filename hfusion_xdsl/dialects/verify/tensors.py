"""Reshapes, pads, joins and allocations."""

from typing import Any

from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseIntOrFPElementsAttr, IndexType
from xdsl.ir import Attribute
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.shapes import element_of, product, shape_of, show
from hfusion_xdsl.dialects.verify.registry import known, rule, static_list


def _reassociation(op: Any, collapsed: Attribute, expanded: Attribute) -> None:
    groups: list[list[int]] = [[dim.value.data for dim in group] for group in op.reassociation]
    narrow, wide = shape_of(collapsed), shape_of(expanded)
    shapes.expect_element("the result", op.result.type, "the source", op.src.type)
    shapes.expect_count("groups, one for each collapsed dim", len(groups), len(narrow))
    if not groups:
        shapes.expect_shape("the expanded type", expanded, [1] * len(wide), "one element")
    elif [dim for group in groups for dim in group] != list(range(len(wide))) or not all(groups):
        raise VerifyException(f"groups {groups} must name each of the {len(wide)} dims, in order")
    products = [product([wide[dim] for dim in group]) for group in groups]
    if list(narrow) != products:
        raise VerifyException(
            f"groups {groups} of shape {show(wide)} make {show(products)}, not {show(narrow)}"
        )


@rule("tensor.collapse_shape", "memref.collapse_shape", replaces=True)
def _collapse_shape(op: Any) -> None:
    _reassociation(op, op.result.type, op.src.type)


@rule("tensor.expand_shape", "memref.expand_shape", replaces=True)
def _expand_shape(op: Any) -> None:
    _reassociation(op, op.src.type, op.result.type)
    dynamic = "dynamic_output_shape" if op.name == "tensor.expand_shape" else None
    sizes = static_list(op, "output_shape", len(shape_of(op.result.type)), dynamic)
    shapes.expect_shape("the result", op.result.type, sizes, "its output_shape")


@rule("tensor.reshape", replaces=True)
def _reshape(op: Any) -> None:
    shapes.expect_reshape(op.source.type, op.result.type, op.shape.type)


@rule("tensor.pad", replaces=True)
def _pad(op: Any) -> None:
    source = shape_of(op.source.type)
    sums = zip(static_list(op, "low", len(source)), source, static_list(op, "high", len(source)))
    shape = [sum(terms) if known(*terms) else DYNAMIC_INDEX for terms in sums]
    shapes.expect_shape("the result", op.result.type, shape, "low + size + high")
    shapes.expect_element("the result", op.result.type, "the source", op.source.type)
    block = op.region.block
    shapes.expect_types("the region's arguments", block.arg_types, [IndexType()] * len(source))
    shapes.expect_types(
        "the yielded types", block.last_op.operand_types, [element_of(op.source.type)]
    )


@rule("tensor.concat", replaces=True)
def _concat(op: Any) -> None:
    axis: int = op.dim.value.data
    shape = list(shape_of(op.result.type))
    shapes.expect_axis("dim", axis, len(shape))
    shape[axis] = DYNAMIC_INDEX
    for number, type in enumerate(op.operand_types):
        shapes.expect_shape(f"input {number}", type, shape, f"the others', but for dim {axis}")
        shape = [a if known(a) else b for a, b in zip(shape, shape_of(type))]
        shape[axis] = DYNAMIC_INDEX
    lengths = [shape_of(type)[axis] for type in op.operand_types]
    shape[axis] = sum(lengths) if known(*lengths) else DYNAMIC_INDEX
    shapes.expect_shape("the result", op.result.type, shape, f"joining lengths {show(lengths)}")


@rule("tensor.empty", "memref.alloc", "memref.alloca")
def _allocation(op: Any) -> None:
    unknown = shape_of(op.result_types[0]).count(DYNAMIC_INDEX)
    shapes.expect_count("sizes, one for each '?'", len(op.dynamic_sizes), unknown)


@rule("tensor.extract", "tensor.insert")
def _element_access(op: Any) -> None:
    whole, element = op.operand_types[0], op.result_types[0]
    if op.name == "tensor.insert":
        whole, element = op.operand_types[1], whole
    shapes.expect_count("indices", len(op.indices), len(shape_of(whole)))
    shapes.expect_types("the element types", [element], [element_of(whole)])


@rule("tensor.from_elements")
def _from_elements(op: Any) -> None:
    shapes.expect_count("elements", len(op.operands), product(shape_of(op.result_types[0])))


@rule("memref.global")
def _global(op: Any) -> None:
    if not known(*shape_of(op.type)):
        raise VerifyException(f"needs a static shape, but has {op.type}")
    if op.initial_value.name == DenseIntOrFPElementsAttr.name:
        shapes.expect_alike("the value", op.initial_value.type, "the global", op.type)
