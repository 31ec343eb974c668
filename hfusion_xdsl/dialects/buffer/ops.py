"""The ops that make, read and write buffers. A buffer is a `memref` of static shape."""

from xdsl.dialects.builtin import MemRefType, NoneAttr, TensorType, UnitAttr, i1
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    opt_result_def,
    result_def,
    traits_def,
)
from xdsl.traits import MemoryAllocEffect, MemoryReadEffect, MemoryWriteEffect
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.dialects.structured import Value


def _verify_same_elements(first: Attribute, second: Attribute) -> None:
    assert isa(first, MemRefType | TensorType) and isa(second, MemRefType | TensorType)
    if (first.shape, first.element_type) != (second.shape, second.element_type):
        raise VerifyException(f"needs one shape and element type, but has {first} and {second}")


def _verify_allocatable(buffer: MemRefType) -> None:
    if not buffer.has_static_shape() or not isinstance(buffer.layout, NoneAttr):
        raise VerifyException(f"needs a static shape and no layout, but has {buffer}")


@irdl_op_definition
class AllocOp(IRDLOperation):
    """A new row-major buffer, aligned to 32 bytes, whose contents are undefined.

    The type names the address space. `unique` asks that no other buffer reuse its memory.
    """

    name = "buffer.alloc"

    unique = opt_prop_def(UnitAttr)
    result = result_def(MemRefType)

    traits = traits_def(MemoryAllocEffect())

    assembly_format = "(`unique` $unique^)? attr-dict `:` type($result)"

    def __init__(self, result_type: MemRefType, unique: bool = False):
        properties = {"unique": UnitAttr() if unique else None}
        super().__init__(result_types=[result_type], properties=properties)

    def verify_(self) -> None:
        _verify_allocatable(self.result.type)
        if self.result.type.element_type == i1:
            raise VerifyException("cannot allocate i1 elements: use i8")


@irdl_op_definition
class ToTensorOp(IRDLOperation):
    """What a buffer holds now, as a tensor. Later writes to the buffer do not change it.

    `writable` lets the vendor's compiler reuse the buffer for values computed from the tensor.
    """

    name = "buffer.to_tensor"

    source = operand_def(MemRefType)
    writable = opt_prop_def(UnitAttr)
    result = result_def(TensorType)

    traits = traits_def(MemoryReadEffect())

    assembly_format = (
        "$source (`writable` $writable^)? attr-dict `:` type($source) `to` type($result)"
    )

    def __init__(self, source: Value, writable: bool = True):
        type = SSAValue.get(source).type
        super().__init__(
            operands=[source],
            result_types=[TensorType(element_of(type), shape_of(type))],
            properties={"writable": UnitAttr() if writable else None},
        )

    def verify_(self) -> None:
        _verify_same_elements(self.source.type, self.result.type)


@irdl_op_definition
class ToBufferOp(IRDLOperation):
    """A new buffer that holds a copy of a tensor.

    With `bind_buffer` it has no result, and writes the tensor into that buffer instead.
    """

    name = "buffer.to_buffer"

    tensor = operand_def(TensorType)
    bind_buffer = opt_operand_def(MemRefType)
    result = opt_result_def(MemRefType)

    traits = traits_def(MemoryWriteEffect())

    assembly_format = (
        "$tensor attr-dict `:` type($tensor) (`to` type($result)^)?"
        "(`bind_buffer` $bind_buffer^ `:` type($bind_buffer))?"
    )

    def __init__(self, tensor: Value, target: MemRefType | Value | None = None):
        """`target` is the buffer to bind, or the type of a new one if it has an address space."""
        if target is None:
            type = SSAValue.get(tensor).type
            target = MemRefType(element_of(type), shape_of(type))
        bound, new = (None, target) if isinstance(target, MemRefType) else (target, None)
        super().__init__(operands=[tensor, bound], result_types=[new])

    def verify_(self) -> None:
        target = self.result or self.bind_buffer
        if target is None or (self.result and self.bind_buffer):
            raise VerifyException("needs either a result or a bind_buffer")
        _verify_same_elements(self.tensor.type, target.type)
        if self.result:
            _verify_allocatable(self.result.type)


@irdl_op_definition
class CopyOp(IRDLOperation):
    """Copies one buffer or view into another of the same shape. The two may overlap."""

    name = "buffer.copy"

    source = operand_def(MemRefType)
    destination = operand_def(MemRefType)

    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())

    assembly_format = "$source `,` $destination attr-dict `:` type($source) `to` type($destination)"

    def __init__(self, source: Value, destination: Value):
        super().__init__(operands=[source, destination])

    def verify_(self) -> None:
        _verify_same_elements(self.source.type, self.destination.type)
