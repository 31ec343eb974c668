"""Ops that make masks. A mask has a bit for each byte of a register; a lane reads its first."""

from abc import ABC
from typing import ClassVar

from xdsl.dialects.builtin import IndexType, VectorType
from xdsl.ir import SSAValue
from xdsl.irdl import (
    IRDLOperation,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure

from hfusion_xdsl.dialects.ave.attributes import (
    CmpType,
    CmpTypeAttr,
    MaskWidth,
    MaskWidthAttr,
    PgePattern,
    PgePatternAttr,
    PregCastMode,
    PregCastModeAttr,
)
from hfusion_xdsl.dialects.ave.types import (
    MASK,
    REGISTER,
    REGISTER_BYTES,
    FitsRegisters,
    Value,
    check_scalar,
    mask_type,
)


class MaskOperation(IRDLOperation, ABC):
    """An op whose first result is a mask."""

    traits = traits_def(Pure(), FitsRegisters())


@irdl_op_definition
class PgeOp(MaskOperation):
    """`res[i] = i is in pattern`"""

    name = "ave.hir.pge"

    pattern = prop_def(PgePatternAttr)
    res = result_def(MASK)

    assembly_format = "$pattern attr-dict `:` type($res)"

    def __init__(self, lanes: int, pattern: PgePattern = PgePattern.ALL):
        super().__init__(
            result_types=[mask_type(lanes)], properties={"pattern": PgePatternAttr(pattern)}
        )


@irdl_op_definition
class PltOp(MaskOperation):
    """`res[i] = i < count`, and `rest = max(count - N, 0)`"""

    name = "ave.hir.plt"

    count = operand_def(IndexType)
    res = result_def(MASK)
    rest = result_def(IndexType)

    assembly_format = "$count attr-dict `:` type($res) `,` type($rest)"

    def __init__(self, lanes: int, count: Value):
        super().__init__(operands=[count], result_types=[mask_type(lanes), IndexType()])


@irdl_op_definition
class PltmOp(MaskOperation):
    """`res[i] = offset + i < bound`, for an offset that is a multiple of N."""

    name = "ave.hir.pltm"

    offset = operand_def(IndexType)
    bound = operand_def(IndexType)
    res = result_def(MASK)

    assembly_format = "$offset `,` $bound attr-dict `:` type($res)"

    def __init__(self, lanes: int, offset: Value, bound: Value):
        super().__init__(operands=[offset, bound], result_types=[mask_type(lanes)])


@irdl_op_definition
class VCmpOp(MaskOperation):
    """`res[i] = mask[i] and lhs[i] cmp rhs[i]`"""

    name = "ave.hir.vcmp"

    T: ClassVar = VarConstraint("T", REGISTER)

    lhs = operand_def(T)
    rhs = operand_def(T)
    mask = operand_def(MASK)
    cmp = prop_def(CmpTypeAttr)
    res = result_def(MASK)

    assembly_format = (
        "$cmp $lhs `,` $rhs `,` $mask attr-dict `:` type($lhs) `,` type($mask) `->` type($res)"
    )

    def __init__(self, cmp: CmpType, lhs: Value, rhs: Value, mask: Value):
        super().__init__(
            operands=[lhs, rhs, mask],
            result_types=[SSAValue.get(mask).type],
            properties={"cmp": CmpTypeAttr(cmp)},
        )


@irdl_op_definition
class VCmpsOp(MaskOperation):
    """`res[i] = mask[i] and src[i] cmp scalar`. The vendor does not lower it."""

    name = "ave.hir.vcmps"

    src = operand_def(REGISTER)
    scalar = operand_def()
    mask = operand_def(MASK)
    cmp = prop_def(CmpTypeAttr)
    res = result_def(MASK)

    assembly_format = (
        "$cmp $src `,` $scalar `,` $mask attr-dict `:` type($src) `,` type($scalar) `,`"
        " type($mask) `->` type($res)"
    )

    def verify_(self) -> None:
        check_scalar(self.scalar, self.src)


class MaskLogicOperation(MaskOperation, ABC):
    """Logic on masks of one type. The last operand is the mask of the op itself."""

    T: ClassVar = VarConstraint("T", MASK)

    masked_type = prop_def(MaskWidthAttr)
    res = result_def(T)

    def __init__(self, *operands: Value, register_bytes: int = REGISTER_BYTES):
        type = SSAValue.get(operands[0], type=VectorType).type
        width = MaskWidth(f"b{register_bytes * 8 // type.element_count()}")
        super().__init__(
            operands=operands, result_types=[type], properties={"masked_type": MaskWidthAttr(width)}
        )


class BinaryMaskOperation(MaskLogicOperation, ABC):
    lhs = operand_def(MaskLogicOperation.T)
    rhs = operand_def(MaskLogicOperation.T)
    mask = operand_def(MaskLogicOperation.T)

    assembly_format = "$masked_type $lhs `,` $rhs `,` $mask attr-dict `:` type($res)"

    def __init__(
        self, lhs: Value, rhs: Value, mask: Value, *, register_bytes: int = REGISTER_BYTES
    ):
        super().__init__(lhs, rhs, mask, register_bytes=register_bytes)


@irdl_op_definition
class PregAndOp(BinaryMaskOperation):
    """`res = lhs & rhs & mask`"""

    name = "ave.hir.preg.and"


@irdl_op_definition
class PregOrOp(BinaryMaskOperation):
    """`res = (lhs | rhs) & mask`"""

    name = "ave.hir.preg.or"


@irdl_op_definition
class PregXorOp(BinaryMaskOperation):
    """`res = (lhs ^ rhs) & mask`"""

    name = "ave.hir.preg.xor"


@irdl_op_definition
class PregNotOp(MaskLogicOperation):
    """`res = ~src & mask`"""

    name = "ave.hir.preg.not"

    src = operand_def(MaskLogicOperation.T)
    mask = operand_def(MaskLogicOperation.T)

    assembly_format = "$masked_type $src `,` $mask attr-dict `:` type($res)"

    def __init__(self, src: Value, mask: Value, *, register_bytes: int = REGISTER_BYTES):
        super().__init__(src, mask, register_bytes=register_bytes)


@irdl_op_definition
class PregCastOp(MaskOperation):
    """`res[i] = src[2i]` for `PK`, and `res[2i] = src[i]` for `UNPK`, bit by bit."""

    name = "ave.hir.preg.cast"

    src = operand_def(MASK)
    preg_cast_mode = prop_def(PregCastModeAttr)
    res = result_def(MASK)

    assembly_format = "$src $preg_cast_mode attr-dict `:` type($src) `->` type($res)"

    def __init__(self, src: Value, mode: PregCastMode, lanes: int):
        super().__init__(
            operands=[src],
            result_types=[mask_type(lanes)],
            properties={"preg_cast_mode": PregCastModeAttr(mode)},
        )
