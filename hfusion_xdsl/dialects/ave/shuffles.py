"""Ops that fill a register, or move data between its lanes."""

from abc import ABC

from xdsl.dialects.builtin import I32, BoolAttr, IntegerAttr, i8, i16, i32
from xdsl.ir import SSAValue
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects.ave.attributes import (
    CombiningKind,
    CombiningKindAttr,
    LayoutChangeAttr,
    VciType,
    VciTypeAttr,
)
from hfusion_xdsl.dialects.ave.types import (
    MASK,
    REGISTER,
    REGISTER_BYTES,
    FitsRegisters,
    Value,
    check_scalar,
    element_type,
    register_type,
)

T = VarConstraint("T", REGISTER)


class RegisterOperation(IRDLOperation, ABC):
    """An op that gives one register."""

    res = result_def(T)

    traits = traits_def(Pure(), FitsRegisters())


class PermutationOperation(RegisterOperation, ABC):
    """Moves the lanes of one register. The A5 has no such op; this is a base for your own."""

    src = operand_def(T)

    assembly_format = "$src attr-dict `:` type($res)"

    def __init__(self, src: Value):
        super().__init__(operands=[src], result_types=[SSAValue.get(src).type])


class ShuffleOperation(IRDLOperation, ABC):
    """An op that deals the lanes of two registers into two others."""

    lhs = operand_def(T)
    rhs = operand_def(T)
    layout_change = opt_prop_def(LayoutChangeAttr)
    res1 = result_def(T)
    res2 = result_def(T)

    irdl_options = (ParsePropInAttrDict(),)
    traits = traits_def(Pure(), FitsRegisters())
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($res1) `,` type($res2)"

    def __init__(self, lhs: Value, rhs: Value):
        super().__init__(operands=[lhs, rhs], result_types=[SSAValue.get(lhs).type] * 2)


@irdl_op_definition
class VIntlvOp(ShuffleOperation):
    """`res1 ++ res2 = lhs[0], rhs[0], lhs[1], rhs[1], ...`"""

    name = "ave.hir.vintlv"


@irdl_op_definition
class VDintlvOp(ShuffleOperation):
    """`res1[i] = t[2i]` and `res2[i] = t[2i + 1]`, where `t = lhs ++ rhs`"""

    name = "ave.hir.vdintlv"


@irdl_op_definition
class VciOp(RegisterOperation):
    """`res[i] = start + i`"""

    name = "ave.hir.vci"

    start = operand_def()
    increase_p = prop_def(VciTypeAttr)

    assembly_format = "$start `,` $increase_p attr-dict `:` type($start) `,` type($res)"

    def __init__(self, start: Value, *, register_bytes: int = REGISTER_BYTES):
        super().__init__(
            operands=[start],
            result_types=[register_type(SSAValue.get(start).type, register_bytes)],
            properties={"increase_p": VciTypeAttr(VciType.INCREASE)},
        )

    def verify_(self) -> None:
        check_scalar(self.start, self.res)


@irdl_op_definition
class VSelOp(RegisterOperation):
    """`res[i] = mask[i] ? true_value[i] : false_value[i]`"""

    name = "ave.hir.vsel"

    mask = operand_def(MASK)
    true_value = operand_def(T)
    false_value = operand_def(T)

    assembly_format = (
        "$mask `,` $true_value `,` $false_value attr-dict `:` type($mask) `,` type($res)"
    )

    def __init__(self, mask: Value, true_value: Value, false_value: Value):
        super().__init__(
            operands=[mask, true_value, false_value], result_types=[SSAValue.get(true_value).type]
        )


def _check_broadcast(scalar: SSAValue, vector: SSAValue) -> None:
    """Bytes may also come from a wider integer, of which the low byte counts."""
    if not (element_type(vector) == i8 and scalar.type in (i16, i32)):
        check_scalar(scalar, vector)


@irdl_op_definition
class ScalarBroadcastOp(RegisterOperation):
    """`res[i] = scalar`"""

    name = "ave.hir.scalar_broadcast"

    scalar = operand_def()

    assembly_format = "$scalar attr-dict `:` type($scalar) `->` type($res)"

    def __init__(self, scalar: Value, *, register_bytes: int = REGISTER_BYTES):
        super().__init__(
            operands=[scalar],
            result_types=[register_type(SSAValue.get(scalar).type, register_bytes)],
        )

    def verify_(self) -> None:
        _check_broadcast(self.scalar, self.res)


@irdl_op_definition
class BroadcastOp(RegisterOperation):
    """`res[i] = mask[i] ? scalar : 0`"""

    name = "ave.hir.broadcast"

    scalar = operand_def()
    mask = operand_def(MASK)

    assembly_format = (
        "$scalar `,` $mask attr-dict `:` type($scalar) `,` type($mask) `->` type($res)"
    )

    def __init__(self, scalar: Value, mask: Value, *, register_bytes: int = REGISTER_BYTES):
        super().__init__(
            operands=[scalar, mask],
            result_types=[register_type(SSAValue.get(scalar).type, register_bytes)],
        )

    def verify_(self) -> None:
        _check_broadcast(self.scalar, self.res)


class RearrangeOperation(RegisterOperation, ABC):
    """An op that gives a register with the element type of its first operand."""

    def verify_(self) -> None:
        if element_type(self.operands[0]) != element_type(self.res):
            raise VerifyException(f"makes {self.res.type} from {self.operands[0].type}")


@irdl_op_definition
class VectorBroadcastOp(RearrangeOperation):
    """`res[i] = mask[i] ? src[low ? 0 : N - 1] : 0`"""

    name = "ave.hir.vector_broadcast"

    src = operand_def(REGISTER)
    mask = operand_def(MASK)
    low = prop_def(BoolAttr)

    assembly_format = (
        "$src `,` $mask `,` $low attr-dict `:` type($src) `,` type($mask) `->` type($res)"
    )

    def __init__(self, src: Value, mask: Value, low: bool = True):
        super().__init__(
            operands=[src, mask],
            result_types=[SSAValue.get(src).type],
            properties={"low": BoolAttr.from_bool(low)},
        )


@irdl_op_definition
class ReductionOp(RearrangeOperation):
    """`res[0] = kind(src[i] where mask[i])`; the other lanes are undefined."""

    name = "ave.hir.reduction"

    src = operand_def(REGISTER)
    mask = operand_def(MASK)
    kind = prop_def(CombiningKindAttr)

    assembly_format = (
        "$kind `,` $src `,` $mask attr-dict `:` type($src) `,` type($mask) `->` type($res)"
    )

    def __init__(self, kind: CombiningKind, src: Value, mask: Value):
        super().__init__(
            operands=[src, mask],
            result_types=[SSAValue.get(src).type],
            properties={"kind": CombiningKindAttr(kind)},
        )


@irdl_op_definition
class VSlideOp(RearrangeOperation):
    """`res` = a window of N lanes over two registers. The A5 lacks the instruction."""

    name = "ave.hir.vslide"

    src = operand_def(VarConstraint("S", REGISTER))
    other = operand_def(VarConstraint("S", REGISTER))
    amount = operand_def(i16)

    assembly_format = (
        "$src `,` $other `,` $amount attr-dict `:` type($src) `,` type($amount) `->` type($res)"
    )


@irdl_op_definition
class LayoutCastOp(RearrangeOperation):
    """`res = src`, under another of the vendor's layouts."""

    name = "ave.hir.vector.layout_cast"

    src = operand_def(REGISTER)

    assembly_format = "$src attr-dict `:` type($src) `->` type($res)"


class HalfOperation(RegisterOperation, ABC):
    """An op on the low (`part` 0) or high (1) half of a register."""

    src = operand_def(REGISTER)
    part = prop_def(IntegerAttr[I32])

    assembly_format = "$src `,` $part attr-dict `:` type($src) `->` type($res)"

    def __init__(self, src: Value, part: int):
        super().__init__(
            operands=[src],
            result_types=[SSAValue.get(src).type],
            properties={"part": IntegerAttr(part, i32)},
        )

    def verify_(self) -> None:
        if self.part.value.data not in (0, 1):
            raise VerifyException(f"has part {self.part.value.data}, but the halves are 0 and 1")


@irdl_op_definition
class VPackOp(HalfOperation):
    """Half `part` of `res` = the low half of each lane of `src`; the rest is undefined."""

    name = "ave.hir.vpack"


@irdl_op_definition
class VUnpackOp(HalfOperation):
    """`res` = half `part` of `src`, each lane zero-extended to twice its width."""

    name = "ave.hir.vunpack"
