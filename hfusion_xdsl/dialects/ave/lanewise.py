"""The operand shapes of lane-by-lane arithmetic."""

from abc import ABC
from typing import ClassVar

from xdsl.dialects.builtin import IntegerType, i1
from xdsl.ir import SSAValue
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    VarConstraint,
    operand_def,
    opt_operand_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure

from hfusion_xdsl.dialects.ave.types import (
    MASK,
    REGISTER,
    FitsRegisters,
    Kind,
    Value,
    check_kind,
    check_scalar,
)

T = VarConstraint("T", REGISTER)


def syntax(operands: str, typed: str) -> str:
    """The format `a, b, ... : type(a), ...`, with an optional `pass_thru` at the end of each."""
    values = " `,` ".join(f"${name}" for name in operands.split())
    types = " `,` ".join(f"type(${name})" for name in typed.split())
    return f"{values} (`,` $pass_thru^)? attr-dict `:` {types} (`,` type($pass_thru)^)?"


class LanewiseOperation(IRDLOperation, ABC):
    """An op whose result has the type of its first operand."""

    KIND: ClassVar[Kind | None] = None

    pass_thru = opt_operand_def(T)
    res = result_def(T)

    irdl_options = (ParsePropInAttrDict(),)
    traits = traits_def(Pure(), FitsRegisters())

    def __init__(self, *operands: Value):
        super().__init__(operands=[*operands, None], result_types=[SSAValue.get(operands[0]).type])

    def verify_(self) -> None:
        check_kind(self.res, self.KIND)


class UnaryOperation(LanewiseOperation, ABC):
    src = operand_def(T)
    mask = operand_def(MASK)

    assembly_format = syntax("src mask", "src mask")

    def __init__(self, src: Value, mask: Value):
        super().__init__(src, mask)


class BinaryOperation(LanewiseOperation, ABC):
    lhs = operand_def(T)
    rhs = operand_def(T)
    mask = operand_def(MASK)

    assembly_format = syntax("lhs rhs mask", "lhs mask")

    def __init__(self, lhs: Value, rhs: Value, mask: Value):
        super().__init__(lhs, rhs, mask)


class TernaryOperation(LanewiseOperation, ABC):
    acc = operand_def(T)
    lhs = operand_def(T)
    rhs = operand_def(T)
    mask = operand_def(MASK)

    assembly_format = syntax("acc lhs rhs mask", "acc mask")

    def __init__(self, acc: Value, lhs: Value, rhs: Value, mask: Value):
        super().__init__(acc, lhs, rhs, mask)


class VectorScalarOperation(LanewiseOperation, ABC):
    src = operand_def(T)
    scalar = operand_def()
    mask = operand_def(MASK)

    assembly_format = syntax("src scalar mask", "src scalar mask")

    def __init__(self, src: Value, scalar: Value, mask: Value):
        super().__init__(src, scalar, mask)

    def verify_(self) -> None:
        super().verify_()
        check_scalar(self.scalar, self.src)


class ShiftOperation(LanewiseOperation, ABC):
    KIND: ClassVar = "integers"

    def __init__(self, src: Value, amount: Value, mask: Value, signed: Value):
        super().__init__(src, amount, mask, signed)


class VectorShiftOperation(ShiftOperation, ABC):
    src = operand_def(T)
    amount = operand_def(T)
    mask = operand_def(MASK)
    signed = operand_def(i1)

    assembly_format = syntax("src amount mask signed", "src mask")


class ScalarShiftOperation(ShiftOperation, ABC):
    src = operand_def(T)
    amount = operand_def(IntegerType)
    mask = operand_def(MASK)
    signed = operand_def(i1)

    assembly_format = syntax("src amount mask signed", "src amount mask")
