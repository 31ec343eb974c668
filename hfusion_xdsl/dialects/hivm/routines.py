"""Whole-buffer ops that the vendor's A5 code leaves to library routines."""

from abc import ABC

from xdsl.dialects.builtin import (
    I64,
    BoolAttr,
    DenseArrayBase,
    IntegerAttr,
    MemRefType,
    TensorType,
    i64,
)
from xdsl.ir import SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    opt_result_def,
    prop_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

_INS = "attr-dict `ins` `(` $src `:` type($src) `)`"
_OUTS = "`outs` `(` $dst `:` type($dst) `)`"
_SCRATCH = "(`temp_buffer` `(` $temp_buffer^ `:` type($temp_buffer) `)`)?"
_RESULT = "(`->` type($result)^)?"


class RoutineOperation(IRDLOperation, ABC):
    """An op whose first operand is its source. Only scratch memory follows its destination."""

    result = opt_result_def(TensorType)

    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())

    @property
    def destination(self) -> SSAValue:
        return self.operands[-2 if getattr(self, "temp_buffer", None) else -1]

    def axes(self) -> tuple[int, ...]:
        """The axes that the op names."""
        return tuple(a.value.data for a in self.properties.values() if isa(a, IntegerAttr))

    def verify_(self) -> None:
        src, dst = self.operand_types[0], self.destination.type
        assert isa(dst, MemRefType | TensorType)
        element = src.element_type if isa(src, MemRefType | TensorType) else src
        if element != dst.element_type:
            raise VerifyException(f"reads {element} elements but writes {dst.element_type}")
        rank = dst.get_num_dims()
        for axis in self.axes():
            if not -rank <= axis < rank:
                raise VerifyException(f"names axis {axis}, but {dst} has rank {rank}")


@irdl_op_definition
class VBrcOp(RoutineOperation):
    """`dst[i] = src`, or `src[i]` with index 0 along `broadcast_dims`."""

    name = "hivm.hir.vbrc"

    src = operand_def()
    dst = operand_def(MemRefType | TensorType)
    temp_buffer = opt_operand_def(MemRefType)
    broadcast_dims = prop_def(DenseArrayBase[I64], default_value=DenseArrayBase.from_list(i64, []))

    assembly_format = (
        f"{_INS} {_OUTS} {_SCRATCH} (`broadcast_dims` `=` $broadcast_dims^)? {_RESULT}"
    )

    def axes(self) -> tuple[int, ...]:
        return self.broadcast_dims.get_values()


@irdl_op_definition
class VFlipOp(RoutineOperation):
    """`dst[i] = src[n - 1 - i]` along `flip_axis`."""

    name = "hivm.hir.vflip"

    src = operand_def(MemRefType | TensorType)
    dst = operand_def(MemRefType | TensorType)
    flip_axis = prop_def(IntegerAttr[I64])

    assembly_format = f"{_INS} {_OUTS} `flip_axis` `=` $flip_axis {_RESULT}"


@irdl_op_definition
class VGatherOp(RoutineOperation):
    """`dst[i] = src[indices[i]]` along `gather_axis`."""

    name = "hivm.hir.vgather"

    src = operand_def(MemRefType | TensorType)
    indices = operand_def(MemRefType | TensorType)
    dst = operand_def(MemRefType | TensorType)
    temp_buffer = opt_operand_def(MemRefType)
    gather_axis = opt_prop_def(IntegerAttr[I64])

    assembly_format = (
        f"{_INS} `indices` `(` $indices `:` type($indices) `)` {_OUTS} {_SCRATCH}"
        f" (`gather_axis` `=` $gather_axis^)? {_RESULT}"
    )


class ScanOperation(RoutineOperation, ABC):
    src = operand_def(MemRefType | TensorType)
    dst = operand_def(MemRefType | TensorType)
    temp_buffer = opt_operand_def(MemRefType)
    cum_dims = prop_def(DenseArrayBase[I64])
    reverse = prop_def(BoolAttr)

    assembly_format = (
        f"{_INS} {_OUTS} {_SCRATCH} `cum_dims` `=` $cum_dims `reverse` `=` $reverse {_RESULT}"
    )

    def axes(self) -> tuple[int, ...]:
        return self.cum_dims.get_values()


@irdl_op_definition
class VCumsumOp(ScanOperation):
    """`dst[i] = src[0] + ... + src[i]` along `cum_dims`, or from the end with `reverse`."""

    name = "hivm.hir.vcumsum"


@irdl_op_definition
class VCumprodOp(ScanOperation):
    """`dst[i] = src[0] * ... * src[i]` along `cum_dims`, or from the end with `reverse`."""

    name = "hivm.hir.vcumprod"


@irdl_op_definition
class VSortOp(RoutineOperation):
    """`dst` is `src` sorted along `sort_axis`. A second destination gets the positions."""

    name = "hivm.hir.vsort"

    src = operand_def(MemRefType | TensorType)
    dst = var_operand_def(MemRefType | TensorType)
    temp_buffer = opt_operand_def(MemRefType)
    descending = prop_def(BoolAttr)
    sort_axis = prop_def(IntegerAttr[I64])

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = (
        f"{_INS} {_OUTS} `descending` `=` $descending `sort_axis` `=` $sort_axis"
        f" {_SCRATCH} {_RESULT}"
    )

    @property
    def destination(self) -> SSAValue:
        if not self.dst:
            raise VerifyException("needs a destination")
        return self.dst[0]

    def axes(self) -> tuple[int, ...]:
        return (self.sort_axis.value.data,)
