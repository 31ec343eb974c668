"""Buffers in UB, and the transfers that fill and drain them."""

from abc import ABC
from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    BoolAttr,
    IndexType,
    MemRefType,
    TensorType,
    i1,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    ParsePropInAttrDict,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    opt_result_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect, Pure
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects.hivm.attributes import (
    AddressSpace,
    AtomicKindAttr,
    CoreTypeAttr,
    EvictionPolicyAttr,
    PadModeAttr,
    address_space,
)
from hfusion_xdsl.dialects.shapes import compatible, element_of, with_element


@irdl_op_definition
class PointerCastOp(IRDLOperation):
    """`result` = the buffer that starts at byte `addrs[0]` of its address space."""

    name = "hivm.hir.pointer_cast"

    addrs = var_operand_def(i64)
    dynamic_sizes = var_operand_def(IndexType)
    result = result_def(MemRefType)

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(Pure())
    assembly_format = "`(` $addrs `)` (` ` `[` $dynamic_sizes^ `]`)? attr-dict `:` type($result)"

    def __init__(
        self,
        address: SSAValue | Operation,
        type: MemRefType,
        dynamic_sizes: Sequence[SSAValue | Operation] = (),
    ):
        super().__init__(operands=[[address], dynamic_sizes], result_types=[type])

    def verify_(self) -> None:
        if not self.addrs:
            raise VerifyException("needs an address")
        wanted = self.result.type.get_shape().count(DYNAMIC_INDEX)
        if wanted != len(self.dynamic_sizes):
            raise VerifyException(
                f"has {len(self.dynamic_sizes)} dynamic sizes, but {self.result.type} "
                f"needs {wanted}"
            )


_INS_OUTS = "`ins` `(` $src `:` type($src) `)` `outs` `(` $dst `:` type($dst) `)` attr-dict"
_PADDING = "(`pad_mode` `=` $pad_mode^)? (`pad_value` `=` $pad_value^ `:` type($pad_value))?"
_RESULT = "(`->` type($result_tensor)^)?"


@irdl_op_definition
class BitcastOp(IRDLOperation):
    """`result` = the same bits, as elements of another type of the same width."""

    name = "hivm.hir.bitcast"

    src = operand_def(MemRefType | TensorType)
    result = result_def(MemRefType | TensorType)

    traits = traits_def(Pure())
    assembly_format = "$src `:` type($src) `->` type($result) attr-dict"

    def __init__(self, src: SSAValue, element: Attribute):
        super().__init__(operands=[src], result_types=[_holding(src.type, element)])

    def verify_(self) -> None:
        old, new = element_of(self.src.type), element_of(self.result.type)
        widths = {getattr(element, "bitwidth", 64) for element in (old, new)}
        if len(widths) > 1 or self.result.type != _holding(self.src.type, new):
            raise VerifyException("may change only the element type, to one of the same width")


def _holding(type: Attribute, element: Attribute) -> Attribute:
    if isa(type, MemRefType):
        return MemRefType(element, type.shape, type.layout, type.memory_space)
    return with_element(type, element)


class TransferOperation(IRDLOperation, ABC):
    """A copy of `src` to `dst`, which have one shape and element type."""

    SOURCES: ClassVar[tuple[AddressSpace, ...]] = tuple(AddressSpace)
    DESTINATIONS: ClassVar[tuple[AddressSpace, ...]] = tuple(AddressSpace)

    result_tensor = opt_result_def(TensorType)

    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())

    def verify_(self) -> None:
        src, dst = self.operand_types[:2]
        assert isa(src, MemRefType | TensorType) and isa(dst, MemRefType | TensorType)
        if src.element_type != dst.element_type:
            raise VerifyException(f"copies {src.element_type} elements to {dst.element_type}")
        if not compatible(src.get_shape(), dst.get_shape()):
            raise VerifyException(f"needs one shape on both sides, but has {src} and {dst}")
        for verb, type, allowed in (("read", src, self.SOURCES), ("write", dst, self.DESTINATIONS)):
            if (space := address_space(type)) and space not in allowed:
                raise VerifyException(f"cannot {verb} address space {space.value}")
        if self.result_tensor and self.result_tensor.type != dst:
            raise VerifyException(f"gives {self.result_tensor.type}, but writes {dst}")


@irdl_op_definition
class LoadOp(TransferOperation):
    """`dst[i] = src[i]`, from GM to UB on `PIPE_MTE2`; clobbers the rest of a row's last block."""

    name = "hivm.hir.load"

    SOURCES: ClassVar = (AddressSpace.GM,)
    DESTINATIONS: ClassVar = (AddressSpace.UB, AddressSpace.L1)

    src = operand_def(MemRefType | TensorType)
    dst = operand_def(MemRefType | TensorType)
    pad_value = opt_operand_def()
    left_padding_num = opt_operand_def()
    right_padding_num = opt_operand_def()
    init_condition = opt_operand_def(i1)
    pad_mode = opt_prop_def(PadModeAttr)
    init_out_buffer = opt_prop_def(BoolAttr)
    eviction_policy = opt_prop_def(EvictionPolicyAttr)
    tcoretype = opt_prop_def(CoreTypeAttr)

    irdl_options = (AttrSizedOperandSegments(as_property=True), ParsePropInAttrDict())
    assembly_format = (
        f"{_INS_OUTS} {_PADDING}"
        " (`left_padding_num` `=` $left_padding_num^ `:` type($left_padding_num))?"
        " (`init_out_buffer` `=` $init_out_buffer^)?"
        " (`right_padding_num` `=` $right_padding_num^ `:` type($right_padding_num))?"
        " (`init_condition` `=` $init_condition^ `:` type($init_condition))?"
        " (`eviction_policy` `=` $eviction_policy^)?"
        f" (`core_type` `=` $tcoretype^)? {_RESULT}"
    )

    def __init__(self, src: SSAValue | Operation, dst: SSAValue | Operation):
        super().__init__(operands=[src, dst, None, None, None, None], result_types=[None])


@irdl_op_definition
class StoreOp(TransferOperation):
    """`dst[i] = src[i]`, from UB to GM on `PIPE_MTE3`."""

    name = "hivm.hir.store"

    SOURCES: ClassVar = (AddressSpace.UB,)
    DESTINATIONS: ClassVar = (AddressSpace.GM,)

    src = operand_def(MemRefType | TensorType)
    dst = operand_def(MemRefType | TensorType)
    atomic_kind = opt_prop_def(AtomicKindAttr)

    assembly_format = f"{_INS_OUTS} (`atomic` `=` $atomic_kind^)? {_RESULT}"

    def __init__(self, src: SSAValue | Operation, dst: SSAValue | Operation):
        super().__init__(operands=[src, dst], result_types=[None])


@irdl_op_definition
class CopyOp(TransferOperation):
    """`dst[i] = src[i]`, between buffers on the chip, on `PIPE_V`."""

    name = "hivm.hir.copy"

    src = operand_def(MemRefType | TensorType)
    dst = operand_def(MemRefType | TensorType)
    pad_value = opt_operand_def()
    pad_mode = opt_prop_def(PadModeAttr)

    assembly_format = f"{_INS_OUTS} {_PADDING} {_RESULT}"

    def __init__(self, src: SSAValue | Operation, dst: SSAValue | Operation):
        super().__init__(operands=[src, dst, None], result_types=[None])
