"""The operand shapes of lane-by-lane arithmetic."""

from abc import ABC
from typing import ClassVar

from xdsl.dialects.builtin import (
    IntegerType,
    i1,
)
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
    Kind,
    Value,
    check_kind,
    check_scalar,
)


class LanewiseOperation(IRDLOperation, ABC):
    """An op whose result has the type of its first operand."""

    T: ClassVar = VarConstraint("T", REGISTER)
    KIND: ClassVar[Kind | None] = None

    res = result_def(T)

    traits = traits_def(Pure())

    def verify_(self) -> None:
        check_kind(self.res, self.KIND)


T = LanewiseOperation.T


class UnaryOperation(LanewiseOperation, ABC):
    src = operand_def(T)
    mask = operand_def(MASK)

    assembly_format = "$src `,` $mask attr-dict `:` type($src) `,` type($mask)"

    def __init__(self, src: Value, mask: Value):
        super().__init__(operands=[src, mask], result_types=[SSAValue.get(src).type])


class BinaryOperation(LanewiseOperation, ABC):
    lhs = operand_def(T)
    rhs = operand_def(T)
    mask = operand_def(MASK)
    pass_thru = opt_operand_def(T)

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = (
        "$lhs `,` $rhs `,` $mask (`,` $pass_thru^)? attr-dict `:` type($lhs) `,` type($mask)"
        " (`,` type($pass_thru)^)?"
    )

    def __init__(self, lhs: Value, rhs: Value, mask: Value):
        super().__init__(operands=[lhs, rhs, mask, None], result_types=[SSAValue.get(lhs).type])


class VectorScalarOperation(LanewiseOperation, ABC):
    src = operand_def(T)
    scalar = operand_def()
    mask = operand_def(MASK)

    assembly_format = (
        "$src `,` $scalar `,` $mask attr-dict `:` type($src) `,` type($scalar) `,` type($mask)"
    )

    def __init__(self, src: Value, scalar: Value, mask: Value):
        super().__init__(operands=[src, scalar, mask], result_types=[SSAValue.get(src).type])

    def verify_(self) -> None:
        super().verify_()
        check_scalar(self.scalar, self.src)


class ShiftOperation(LanewiseOperation, ABC):
    KIND: ClassVar = "integers"

    def __init__(self, src: Value, amount: Value, mask: Value, signed: Value):
        super().__init__(
            operands=[src, amount, mask, signed], result_types=[SSAValue.get(src).type]
        )


class VectorShiftOperation(ShiftOperation, ABC):
    src = operand_def(T)
    amount = operand_def(T)
    mask = operand_def(MASK)
    signed = operand_def(i1)

    assembly_format = (
        "$src `,` $amount `,` $mask `,` $signed attr-dict `:` type($src) `,` type($mask)"
    )


class ScalarShiftOperation(ShiftOperation, ABC):
    src = operand_def(T)
    amount = operand_def(IntegerType)
    mask = operand_def(MASK)
    signed = operand_def(i1)

    assembly_format = (
        "$src `,` $amount `,` $mask `,` $signed attr-dict `:` type($src) `,` type($amount) `,`"
        " type($mask)"
    )
