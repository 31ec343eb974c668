"""Reads the geometry of a subview off the IR, and tells users' views from the compiler's."""

from collections.abc import Callable, Iterator

from xdsl.dialects import arith, func, memref, scf
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    FixedBitwidthType,
    IntegerAttr,
    IntegerType,
    MemRefType,
)
from xdsl.dialects.utils import get_dynamic_index_list
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue
from xdsl.utils.hints import isa

from hfusion_xdsl.convention import TRITON_MARKS
from hfusion_xdsl.dialects import annotation, hivm, upstream

from .alignment import Numbers, View
from .ops import AllocOp, SubviewOp, ToBufferOp

AnySubview = SubviewOp | memref.SubviewOp
Mixed = list[SSAValue | int]

_CASTS = (memref.CastOp, memref.MemorySpaceCastOp)
_RESHAPES = (memref.CollapseShapeOp, memref.ExpandShapeOp, upstream.TransposeOp)
_ALIASES = (*_CASTS, *_RESHAPES, memref.ReinterpretCastOp, memref.SubviewOp, SubviewOp)
_MAKERS = (AllocOp, ToBufferOp, memref.AllocOp, memref.AllocaOp, upstream.ToMemrefOp)
_FUNCTIONS = ("func.func", "tt.func")
_ATOMICS = ("hfusion.atomic_cas", "hfusion.atomic_xchg")
_STORES = ("hfusion.store", "hivm.hir.store")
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
    So they do from a view far up a chain, which has been held to the rules itself.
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
            for entry, pitch in zip(_known(mixed_lists(op)[0]), op.source.type.get_strides() or ()):
                if entry is None or pitch is None:
                    return start
                start += entry * pitch * element_bytes
        elif not isinstance(op, _CASTS) or not isa(op.source.type, MemRefType):
            return None
        buffer = op.source


def _sources(buffer: SSAValue) -> list[SSAValue]:
    """The values that `buffer` may be, or be a view of, one step back."""
    op = buffer.owner
    if isinstance(op, _ALIASES):
        return [op.operands[0]]
    if isinstance(op, arith.SelectOp):
        return [op.lhs, op.rhs]
    if isinstance(buffer, BlockArgument):
        op, number = buffer.block.parent_op(), buffer.index - 1
    elif isinstance(buffer, OpResult):
        number = buffer.index
    else:
        return []
    if not isinstance(op, scf.ForOp | scf.IfOp):
        return []
    yields = (region.block.last_op for region in op.regions)
    yielded = [last.operands[number] for last in yields if last is not None]
    return [op.iter_args[number], *yielded] if isinstance(op, scf.ForOp) else yielded


def _origins(buffer: SSAValue) -> set[SSAValue]:
    """All that `buffer` may be a view of, through casts, loops and choices."""
    origins, seen, pending = set[SSAValue](), {buffer}, [buffer]
    while pending:
        if not (sources := _sources(value := pending.pop())):
            origins.add(value)
        pending += set(sources) - seen
        seen.update(sources)
    return origins


def _corner(view: SSAValue) -> tuple[SSAValue, Numbers]:
    """The value that a chain of plain subviews starts from, and where in each dim of it."""
    assert isa(view.type, MemRefType)
    corner: Numbers = (0,) * view.type.get_num_dims()
    while isinstance(op := view.owner, AnySubview):
        offsets, _, strides = map(_known, mixed_lists(op))
        if strides != (1,) * len(corner):
            break
        corner = tuple(None if a is None or b is None else a + b for a, b in zip(corner, offsets))
        view = op.source
    return view, corner


def _is_distinct(origin: SSAValue) -> bool:
    """Whether no other origin shares its memory: it is an allocation, or an entry's argument."""
    if not isinstance(origin, BlockArgument):
        return isinstance(origin.owner, _MAKERS)
    function = origin.block.parent_op()
    if function is None or function.name not in _FUNCTIONS or origin.block.prev_block:
        return False
    name = function.get_attr_or_prop("sym_name")
    calls = (op for op in function.get_toplevel_object().walk() if isinstance(op, func.CallOp))
    return all(call.callee.root_reference != name for call in calls)


def may_overlap(first: SSAValue, second: SSAValue) -> bool:
    """Whether two views of one static shape are not known to lie apart."""
    ours, theirs = _origins(first), _origins(second)
    if not all(map(_is_distinct, ours | theirs)):
        return True
    if ours.isdisjoint(theirs):
        return False
    assert isa(first.type, MemRefType)
    (base, here), (other, there) = _corner(first), _corner(second)
    if base is not other or base not in ours:
        return True
    dims = zip(here, there, first.type.get_shape())
    return not any(a is not None and b is not None and abs(a - b) >= n > 0 for a, b, n in dims)


def _is_on_chip(origin: SSAValue) -> bool:
    if (space := hivm.address_space(origin.type)) is not None:
        return space != hivm.AddressSpace.GM
    return isinstance(origin.owner, _MAKERS)


def _is_from_bl(origin: SSAValue) -> bool:
    """Whether the buffer language made a buffer. `bl.alloc` marks its `memref.alloc`."""
    users = (use.operation for use in origin.uses)
    return isinstance(origin.owner, AllocOp | ToBufferOp) or any(
        isinstance(op, annotation.MarkOp) and op.effects is not None for op in users
    )


def _is_in_triton_kernel(op: Operation | None) -> bool:
    while op is not None and op.name not in _FUNCTIONS:
        op = op.parent_op()
    return op is not None and (
        op.name == "tt.func" or any(mark in op.attributes for mark in TRITON_MARKS)
    )


def _accesses(buffer: SSAValue) -> Iterator[Operation]:
    """The ops that touch the memory of `buffer` or of its views."""
    pending = [buffer]
    while pending:
        for use in pending.pop().uses:
            if isinstance(use.operation, _ALIASES):
                pending.append(use.operation.results[0])
            else:
                yield use.operation


def _is_load_or_atomic(op: Operation) -> bool:
    """Whether `op` is one of the forms in which Triton's adapter accesses global memory."""
    if isinstance(op, memref.CopyOp):
        return not any(map(_is_on_chip, _origins(op.source)))
    return (
        "GenericAtomicRMW" in op.attributes
        or op.name in _ATOMICS
        or (op.name in _STORES and "atomic_kind" in op.properties)
    )


def is_user_view(op: memref.SubviewOp) -> bool:
    """Whether the subview rules apply to `op`.

    They do to views of on-chip buffers in a Triton kernel, and of buffers that `bl` made. They do
    not to the views that Triton makes for masks and rows, which only loads and atomics use.
    """
    origins = _origins(op.source)
    if not any(map(_is_on_chip, origins)):
        return False
    if not _is_in_triton_kernel(op) and not any(map(_is_from_bl, origins)):
        return False
    accesses = list(_accesses(op.result))
    return not accesses or not all(map(_is_load_or_atomic, accesses))
