"""Follows a view back to its buffers: whether two overlap, and whether a user made one."""

from collections.abc import Iterator

from xdsl.dialects import arith, func, memref, scf
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue
from xdsl.utils.hints import isa

from hfusion_xdsl.convention import is_triton_kernel
from hfusion_xdsl.dialects import annotation, hivm, tt, upstream

from .alignment import Numbers
from .ops import AllocOp, ToBufferOp
from .subview import CASTS, AnySubview, SubviewOp, known, mixed_lists

_RESHAPES = (memref.CollapseShapeOp, memref.ExpandShapeOp, upstream.TransposeOp)
_ALIASES = (*CASTS, *_RESHAPES, memref.ReinterpretCastOp, memref.SubviewOp, SubviewOp)
_MAKERS = (AllocOp, ToBufferOp, memref.AllocOp, memref.AllocaOp, upstream.ToMemrefOp)
_FUNCTIONS = ("func.func", "tt.func")
_ATOMICS = ("hfusion.atomic_cas", "hfusion.atomic_xchg")
_STORES = ("hfusion.store", "hivm.hir.store")


def _sources(buffer: SSAValue) -> list[SSAValue]:
    """The values that `buffer` comes from directly: a view's source, or a branch's yields."""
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
    """The root of a chain of unit-stride subviews, and the offsets of `view` in that root."""
    assert isa(view.type, MemRefType)
    corner: Numbers = (0,) * view.type.get_num_dims()
    while isinstance(op := view.owner, AnySubview):
        offsets, _, strides = map(known, mixed_lists(op))
        if strides != (1,) * len(corner):
            break
        corner = tuple(None if a is None or b is None else a + b for a, b in zip(corner, offsets))
        view = op.source
    return view, corner


def _is_distinct(origin: SSAValue) -> bool:
    """Whether it aliases no other origin: an allocation, or an uncalled function's argument."""
    if not isinstance(origin, BlockArgument):
        return isinstance(origin.owner, _MAKERS)
    function = origin.block.parent_op()
    if function is None or function.name not in _FUNCTIONS or origin.block.prev_block:
        return False
    name = function.get_attr_or_prop("sym_name")
    ops = function.get_toplevel_object().walk()
    calls = (op for op in ops if isinstance(op, func.CallOp | tt.CallOp))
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
    return op is not None and (op.name == "tt.func" or is_triton_kernel(op))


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
