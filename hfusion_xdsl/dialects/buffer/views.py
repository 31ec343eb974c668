"""Reads the geometry of a subview off the IR, and tells users' views from the compiler's."""

from collections.abc import Callable, Iterator

from xdsl.dialects import arith, memref, scf
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    FixedBitwidthType,
    IntegerAttr,
    IntegerType,
    MemRefType,
)
from xdsl.dialects.utils import get_dynamic_index_list
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue, Use
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects import hivm, upstream

from .ops import AllocOp, SubviewOp, ToBufferOp
from .rules import Numbers, View

AnySubview = SubviewOp | memref.SubviewOp
Mixed = list[SSAValue | int]

_CASTS = (memref.CastOp, memref.MemorySpaceCastOp)
_RESHAPES = (memref.CollapseShapeOp, memref.ExpandShapeOp)
_ALIASES = (*_CASTS, *_RESHAPES, memref.ReinterpretCastOp, memref.SubviewOp, SubviewOp)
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


def mixed_lists(op: AnySubview) -> tuple[Mixed, Mixed, Mixed]:
    """The offsets, sizes and strides, each entry a number or a value."""
    return (
        get_dynamic_index_list(op.static_offsets.get_values(), op.offsets, DYNAMIC_INDEX),
        get_dynamic_index_list(op.static_sizes.get_values(), op.sizes, DYNAMIC_INDEX),
        get_dynamic_index_list(op.static_strides.get_values(), op.strides, DYNAMIC_INDEX),
    )


def _known(values: Mixed) -> Numbers:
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
        offsets=_known(offsets),
        sizes=_known(sizes),
        strides=_known(strides),
        source_start=_start(source, element_bytes),
    )


def view_of(op: AnySubview) -> View:
    """The geometry of a `buffer.subview` or `memref.subview`, as far as the IR shows it."""
    return view_on(op.source, *mixed_lists(op))


def _start(buffer: SSAValue, element_bytes: int) -> int | None:
    """The byte at which `buffer` starts in its allocation.

    A view with runtime offsets must be aligned when it runs, so bytes count afresh from there.
    """
    start = 0
    while True:
        assert isa(buffer.type, MemRefType)
        if (offset := buffer.type.get_offset()) is not None:
            return start + offset * element_bytes
        op = buffer.owner
        if isinstance(op, AnySubview):
            assert isa(op.source.type, MemRefType)
            for entry, pitch in zip(_known(mixed_lists(op)[0]), op.source.type.get_strides() or ()):
                if entry is None or pitch is None:
                    return start
                start += entry * pitch * element_bytes
        elif not isinstance(op, _CASTS) or not isa(op.source.type, MemRefType):
            return None
        buffer = op.source


def _origin(buffer: SSAValue) -> SSAValue:
    """What `buffer` is a view of, through casts, loops and the first side of a choice."""
    while True:
        op = buffer.owner
        if isinstance(op, _ALIASES):
            buffer = op.operands[0]
        elif isinstance(op, arith.SelectOp):
            buffer = op.lhs
        elif isinstance(buffer, OpResult) and isinstance(op, scf.ForOp):
            buffer = op.iter_args[buffer.index]
        elif isinstance(buffer, OpResult) and isinstance(op, scf.IfOp):
            terminator = op.true_region.block.last_op
            assert terminator is not None
            buffer = terminator.operands[buffer.index]
        elif isinstance(buffer, BlockArgument) and isinstance(
            loop := buffer.block.parent_op(), scf.ForOp
        ):
            buffer = loop.iter_args[buffer.index - 1]
        else:
            return buffer


def _corner(view: SSAValue) -> Numbers | None:
    """Where a chain of subviews starts in each dim of its buffer, or `None` for any other alias."""
    assert isa(view.type, MemRefType)
    corner: Numbers = (0,) * view.type.get_num_dims()
    while isinstance(op := view.owner, AnySubview):
        offsets, _, strides = map(_known, mixed_lists(op))
        if strides != (1,) * len(corner):
            return None
        corner = tuple(None if a is None or b is None else a + b for a, b in zip(corner, offsets))
        view = op.source
    return corner if view is _origin(view) else None


def may_overlap(first: SSAValue, second: SSAValue) -> bool:
    """Whether two views of one static shape are of one buffer, and not known to lie apart."""
    if _origin(first) is not _origin(second):
        return False
    assert isa(first.type, MemRefType)
    dims = zip(_corner(first) or (), _corner(second) or (), first.type.get_shape())
    return not any(a is not None and b is not None and abs(a - b) >= n > 0 for a, b, n in dims)


def _is_on_chip(buffer: SSAValue) -> bool:
    origin = _origin(buffer)
    if (space := hivm.address_space(origin.type)) is not None:
        return space != hivm.AddressSpace.GM
    makers = (AllocOp, ToBufferOp, memref.AllocOp, memref.AllocaOp, upstream.ToMemrefOp)
    return isinstance(origin.owner, makers)


def _accesses(buffer: SSAValue) -> Iterator[Use]:
    """The uses of `buffer` and of its views that touch memory."""
    pending = [buffer]
    while pending:
        for use in pending.pop().uses:
            if isinstance(use.operation, _ALIASES):
                pending.append(use.operation.results[0])
            else:
                yield use


def _is_load_from_gm(use: Use) -> bool:
    op = use.operation
    return isinstance(op, memref.CopyOp) and use.index == 1 and not _is_on_chip(op.source)


def is_user_view(op: memref.SubviewOp) -> bool:
    """Whether the subview rules apply to `op`.

    They do not to the views that Triton makes for masks and rows: those of global memory, and those
    that are only the destination of a copy from it.
    """
    if not _is_on_chip(op.source):
        return False
    accesses = list(_accesses(op.result))
    return not accesses or not all(map(_is_load_from_gm, accesses))
