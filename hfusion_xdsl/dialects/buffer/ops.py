"""The ops of the buffer dialect. A buffer is a `memref` of static shape."""

from collections.abc import Sequence

from xdsl.dialects import memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    DenseArrayBase,
    IndexType,
    MemRefType,
    NoneAttr,
    StridedLayoutAttr,
    TensorType,
    UnitAttr,
    i1,
    i64,
)
from xdsl.dialects.utils import DynamicIndexList, split_dynamic_index_list
from xdsl.dialects.utils.dynamic_index_list import verify_dynamic_index_list
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    opt_result_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.pattern_rewriter import RewritePattern
from xdsl.traits import (
    HasCanonicalizationPatternsTrait,
    MemoryAllocEffect,
    MemoryReadEffect,
    MemoryWriteEffect,
    NoMemoryEffect,
)
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa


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


class _SubviewCanonicalization(HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        from .canonicalization import FoldSubviewOfSubview

        return (FoldSubviewOfSubview(),)


@irdl_op_definition
class SubviewOp(IRDLOperation):
    """A window on a buffer, which copies nothing: `result[i] = source[offsets + i]`.

    It obeys the eight subview rules. What depends on a runtime offset is checked when it runs.
    """

    name = "buffer.subview"

    source = operand_def(MemRefType)
    offsets = var_operand_def(IndexType)
    sizes = var_operand_def(IndexType)
    strides = var_operand_def(IndexType)
    static_offsets = prop_def(DenseArrayBase.constr(i64))
    static_sizes = prop_def(DenseArrayBase.constr(i64))
    static_strides = prop_def(DenseArrayBase.constr(i64))
    result = result_def(MemRefType)

    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    traits = traits_def(NoMemoryEffect(), _SubviewCanonicalization())

    assembly_format = (
        "$source `` custom<DynamicIndexList>($offsets, $static_offsets)"
        "custom<DynamicIndexList>($sizes, $static_sizes)"
        "custom<DynamicIndexList>($strides, $static_strides)"
        "attr-dict `:` type($source) `to` type($result)"
    )

    custom_directives = (DynamicIndexList,)

    def __init__(
        self,
        source: SSAValue,
        offsets: Sequence[SSAValue | int],
        sizes: Sequence[SSAValue | int],
        strides: Sequence[SSAValue | int],
        result_type: Attribute,
    ):
        lists = {"static_offsets": offsets, "static_sizes": sizes, "static_strides": strides}
        split = {name: split_dynamic_index_list(v, DYNAMIC_INDEX) for name, v in lists.items()}
        super().__init__(
            operands=[source, *(dynamic for _, dynamic in split.values())],
            result_types=[result_type],
            properties={
                name: DenseArrayBase.from_list(i64, static) for name, (static, _) in split.items()
            },
        )

    def verify_(self) -> None:
        from .views import mixed_lists, view_of

        verify_dynamic_index_list(self.static_offsets.get_values(), self.offsets, DYNAMIC_INDEX)
        verify_dynamic_index_list(self.static_sizes.get_values(), self.sizes, DYNAMIC_INDEX)
        verify_dynamic_index_list(self.static_strides.get_values(), self.strides, DYNAMIC_INDEX)
        source = self.source.type
        assert isa(source, MemRefType)
        if source.get_strides() is None:
            raise VerifyException(f"needs a source with a strided layout, but has {source}")
        if (violation := view_of(self).violation()) is not None:
            raise VerifyException(str(violation))

        exact = memref.SubviewOp.infer_result_type(source, *mixed_lists(self))
        layout = StridedLayoutAttr(exact.get_strides() or (), None)
        loose = MemRefType(exact.element_type, exact.shape, layout, exact.memory_space)
        if self.result.type not in (exact, loose):
            raise VerifyException(f"gives {exact}, not {self.result.type}")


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

    def __init__(self, source: SSAValue, writable: bool = True):
        assert isa(source.type, MemRefType)
        super().__init__(
            operands=[source],
            result_types=[TensorType(source.type.element_type, source.type.shape)],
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

    def __init__(self, tensor: SSAValue, target: MemRefType | SSAValue):
        """`target` is the type of the new buffer, or the buffer to bind."""
        bound, new = (target, None) if isinstance(target, SSAValue) else (None, target)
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

    def __init__(self, source: SSAValue, destination: SSAValue):
        super().__init__(operands=[source, destination])

    def verify_(self) -> None:
        _verify_same_elements(self.source.type, self.destination.type)
