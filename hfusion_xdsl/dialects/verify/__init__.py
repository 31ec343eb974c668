"""MLIR's rules for xDSL's own ops, where xDSL checks too little or too much."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ShapedType, i1
from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.dialects.verify import linalg, scalars, tensors, views
from hfusion_xdsl.dialects.verify.registry import CHECKS

# Importing each of the four modules registers its checks.
__all__ = ["check", "is_shaped_scalar_op", "linalg", "scalar_twin", "scalars", "tensors", "views"]


def check(op: Operation) -> None:
    """Verify one op, but not those in its regions."""
    if is_shaped_scalar_op(op):
        return _elementwise(op)
    if op.name == "linalg.index":
        return linalg.check_index(op)
    rule, replaces = CHECKS.get(op.name, (None, False))
    if replaces:
        _declared_types(op)
    else:
        op.verify_()
    if rule:
        rule(op)


def _declared_types(op: Any) -> None:
    op.get_irdl_definition().verify(op)


def is_shaped_scalar_op(op: Operation) -> bool:
    """Whether this is an `arith` or `math` op that works on each element of tensors or vectors."""
    return (
        op.name.startswith(("arith.", "math."))
        and len(op.operands) > 0
        and not (op.name == "arith.select" and op.operand_types[-1].name == "memref")
        and any(isinstance(type, ShapedType) for type in (*op.operand_types, *op.result_types))
    )


def scalar_twin(op: Operation, operands: Sequence[SSAValue]) -> Operation:
    """The same op on single elements."""
    return op.create(
        operands=operands,
        result_types=[element_of(type) for type in op.result_types],
        properties=dict(op.properties),
        attributes=dict(op.attributes),
    )


def _elementwise(op: Operation) -> None:
    """An op on tensors or vectors is valid if the shapes agree and its scalar twin is valid."""
    types = [*op.operand_types, *op.result_types]
    if op.name == "arith.select" and types[0] == i1:
        types = types[1:]
    if len({(type.name, shape_of(type)) for type in types}) > 1 or types[0].name == "memref":
        found = ", ".join(map(str, types))
        raise VerifyException(f"needs tensors or vectors of one shape, but has {found}")
    check(scalar_twin(op, Block(arg_types=map(element_of, op.operand_types)).args))
