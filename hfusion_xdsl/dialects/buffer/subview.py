"""`buffer.subview`, and the geometry of any subview as far as the IR shows it."""

from collections.abc import Callable, Sequence

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    DenseArrayBase,
    FixedBitwidthType,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    StridedLayoutAttr,
    i64,
)
from xdsl.dialects.utils import DynamicIndexList, get_dynamic_index_list, split_dynamic_index_list
from xdsl.dialects.utils.dynamic_index_list import verify_dynamic_index_list
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.pattern_rewriter import RewritePattern
from xdsl.traits import HasCanonicalizationPatternsTrait, NoMemoryEffect
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects.structured import Value

from .alignment import Numbers, View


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
        source: Value,
        offsets: Sequence[Value | int],
        sizes: Sequence[Value | int],
        strides: Sequence[Value | int] | None = None,
        result_type: Attribute | None = None,
    ):
        """The strides are 1 unless they are given, and the result type follows from the rest."""
        offsets, sizes = _mixed(offsets), _mixed(sizes)
        strides = _mixed([1] * len(sizes) if strides is None else strides)
        if result_type is None:
            buffer = SSAValue.get(source, type=MemRefType)
            if (violation := view_on(buffer, offsets, sizes, strides).violation()) is not None:
                raise VerifyException(str(violation))
            result_type = memref.SubviewOp.infer_result_type(buffer.type, offsets, sizes, strides)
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


AnySubview = SubviewOp | memref.SubviewOp
Mixed = list[SSAValue | int]

CASTS = (memref.CastOp, memref.MemorySpaceCastOp)
_INDEX_BYTES = 8

_FOLDS: dict[type[Operation], Callable[..., int]] = {
    arith.IndexCastOp: int,
    arith.ExtSIOp: int,
    arith.TruncIOp: int,
    arith.AddiOp: int.__add__,
    arith.SubiOp: int.__sub__,
    arith.MuliOp: int.__mul__,
}
_FOLD_DEPTH = 8
_CHAIN_DEPTH = 8


def _constant(value: SSAValue | int, depth: int = _FOLD_DEPTH) -> int | None:
    """The integer that `value` always is, if a little folding shows it."""
    if isinstance(value, int):
        return value
    op = value.owner
    if isinstance(op, arith.ConstantOp) and isa(op.value, IntegerAttr):
        return op.value.value.data
    if not isinstance(op, Operation) or type(op) not in _FOLDS or depth == 0:
        return None
    operands = [_constant(operand, depth - 1) for operand in op.operands]
    if None in operands:
        return None
    half = 1 << (value.type.bitwidth - 1 if isa(value.type, IntegerType) else 63)
    return (_FOLDS[type(op)](*operands) + half) % (2 * half) - half


def _mixed(entries: Sequence[Value | int]) -> Mixed:
    return [entry if isinstance(entry, int) else SSAValue.get(entry) for entry in entries]


def mixed_lists(op: AnySubview) -> tuple[Mixed, Mixed, Mixed]:
    """The offsets, sizes and strides, each entry a number or a value."""
    return (
        get_dynamic_index_list(op.static_offsets.get_values(), op.offsets, DYNAMIC_INDEX),
        get_dynamic_index_list(op.static_sizes.get_values(), op.sizes, DYNAMIC_INDEX),
        get_dynamic_index_list(op.static_strides.get_values(), op.strides, DYNAMIC_INDEX),
    )


def known(values: Mixed) -> Numbers:
    """The constant value of each entry, or `None`."""
    return tuple(_constant(value) for value in values)


def view_on(source: SSAValue, offsets: Mixed, sizes: Mixed, strides: Mixed) -> View:
    """The geometry that a subview of `source` would have."""
    buffer = source.type
    assert isa(buffer, MemRefType)
    element = buffer.element_type
    element_bytes = element.size if isinstance(element, FixedBitwidthType) else _INDEX_BYTES
    return View(
        shape=tuple(None if n == DYNAMIC_INDEX else n for n in buffer.get_shape()),
        pitches=tuple(buffer.get_strides() or [None] * buffer.get_num_dims()),
        element_bytes=element_bytes,
        offsets=known(offsets),
        sizes=known(sizes),
        strides=known(strides),
        source_start=_start(source, element_bytes),
    )


def view_of(op: AnySubview) -> View:
    """The geometry of a `buffer.subview` or `memref.subview`, as far as the IR shows it."""
    return view_on(op.source, *mixed_lists(op))


def _start(buffer: SSAValue, element_bytes: int) -> int | None:
    """The byte at which `buffer` starts, counted from an address that is known to be aligned.

    That is the start of its allocation, or else of an enclosing subview, which rule 6 aligns: one
    with a runtime offset, or the one `_CHAIN_DEPTH` levels out, where the search stops.
    """
    start = steps = 0
    while True:
        assert isa(buffer.type, MemRefType)
        if (offset := buffer.type.get_offset()) is not None:
            return start + offset * element_bytes
        op = buffer.owner
        if isinstance(op, AnySubview):
            if (steps := steps + 1) > _CHAIN_DEPTH:
                return start
            assert isa(op.source.type, MemRefType)
            for entry, pitch in zip(known(mixed_lists(op)[0]), op.source.type.get_strides() or ()):
                if entry is None or pitch is None:
                    return start
                start += entry * pitch * element_bytes
        elif not isinstance(op, CASTS) or not isa(op.source.type, MemRefType):
            return None
        buffer = op.source
