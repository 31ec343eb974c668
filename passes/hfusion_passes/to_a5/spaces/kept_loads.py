"""Gives up the loads that a Triton kernel keeps in UB, where they crowd it.

Fusion keeps a load for several users if the target's UB has room. It does not know that the back
end will be asked to plan for less. Each user can load from the argument instead.
"""

from contextlib import suppress
from dataclasses import dataclass

from xdsl.dialects import builtin, func, memref, scf
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra.elements import Read, UnsupportedError, position
from hfusion_xdsl.algebra.from_ir import Scalars, offset
from hfusion_xdsl.algebra.index import ONE, ZERO, Index, axis, ceil_div
from hfusion_xdsl.dialects.effects import effects_of

from ...nests.bounds import Domain
from ...nests.emit import Emitter
from ...nests.nest import NeedsScalarUnit, reads_in, substitution
from ...nests.raising import raise_nest
from ...nests.views import View, address_of, memref_type, root_of, source_of, users_of, view_of
from ...support.liveness import Lifetimes, byte_size
from ...support.slots import loops_around


@dataclass(frozen=True)
class _Copy:
    """A nest that only copies from an argument to the start of each dim of a buffer."""

    source: Read
    target: Read
    lengths: tuple[Index, ...]
    """Of the part that it fills."""

    def origin(self, load: memref.LoadOp) -> Read | None:
        """Where the element that a load reads was copied from, if it is proved to have been."""
        buffer, view = source_of(self.target), view_of(load.memref)
        index = [offset(value) for value in load.indices]
        shift = address_of(self.source) - address_of(self.target)
        if load.memref is buffer.root and _is_within(load, self.lengths):
            places = dict(zip(self.target.index, index))
            return substitution([places[axis(k)] for k in sorted(self.target.axes)])(self.source)
        if self.lengths == buffer.sizes and not shift.axes:  # All of it, in the argument's layout.
            root = source_of(self.source).root
            return View(root, view.offset + shift, view.sizes, view.strides).read(index)
        return None


def drop_kept_loads(kernel: func.FuncOp, room: float) -> None:
    """The largest first, until the buffers take at most `room` bytes."""
    allocs = [life.alloc for life in Lifetimes(kernel).all]
    for alloc in sorted(allocs, key=lambda alloc: -(byte_size(alloc.memref) or 0)):
        if Lifetimes(kernel).peak_bytes() <= room:
            return
        if isinstance(memref_type(alloc.memref).memory_space, builtin.NoneAttr):
            with suppress(NeedsScalarUnit, UnsupportedError):
                _forward(alloc.memref, kernel)


def _forward(buffer: SSAValue, kernel: func.FuncOp) -> None:
    """Leave a buffer unused, if each element that is read from it was copied from an argument."""
    users = [op for op, _ in users_of(buffer)]
    loads = [op for op in users if isinstance(op, memref.LoadOp)]
    others = [op for op in users if not isinstance(op, memref.LoadOp)]
    if len(others) != 1 or not isinstance(store := others[0], memref.StoreOp):
        return
    if store.memref is not buffer or (copy := _as_copy(loop := _nest_around(store))) is None:
        return
    are_copied = all(_follows(load, loop) and copy.origin(load) is not None for load in loads)
    if are_copied and _is_constant(source_of(copy.source).root, kernel):
        for load in loads:
            read = copy.origin(load)  # Found anew, as its index may come from a load just replaced.
            assert read is not None
            Rewriter.replace_op(load, (), [Emitter(InsertPoint.before(load), load).value(read)])
        Rewriter.erase_op(loop)


def _nest_around(op: Operation) -> Operation:
    """The loops around a store whose counters are its indices."""
    counters = {value.owner for value in op.operands}
    while isinstance(loop := op.parent_op(), scf.ForOp) and loop.body.block in counters:
        op = loop
    return op


def _as_copy(op: Operation) -> _Copy | None:
    if not isinstance(op, scf.ForOp):
        return None
    nest = raise_nest(op)
    if len(nest.stores) != 1 or (store := nest.stores[0]).mask is not None:
        return None
    read, index = store.value, store.target.index
    if not isinstance(read, Read) or reads_in([read, *nest.extents]) != [read]:
        return None
    counters = {axis(k): extent for k, extent in enumerate(nest.extents)}
    if any(index.count(each) != 1 for each in counters) or set(index) - {ZERO, *counters}:
        return None
    return _Copy(read, store.target, tuple(counters.get(i, ONE) for i in index))


def _is_constant(root: SSAValue, kernel: func.FuncOp) -> bool:
    effects = (effects_of(op) for block in kernel.body.blocks for op in block.ops)
    changes = (each.is_unknown or root in map(root_of, each.writes) for each in effects)
    return root in kernel.args and not any(changes)


def _follows(op: Operation, earlier: Operation) -> bool:
    outer = earlier.parent and earlier.parent.find_ancestor_op_in_block(op)
    return outer is not None and earlier.is_before_in_block(outer)


def _is_within(load: memref.LoadOp, lengths: tuple[Index, ...]) -> bool:
    """Whether the bounds of the loops around a load keep its indices from 0 to below `lengths`."""
    scalars, extents = Scalars(), list[Index]()
    for loop in reversed(list(loops_around(load))):
        if isinstance((counter := loop.body.block.args[0]).type, builtin.IndexType):
            start, end, step = map(scalars.index, (loop.lb, loop.ub, loop.step))
            scalars.bound[counter] = position(start + step * axis(len(extents)))
            extents.append(ceil_div(end - start, step))
    return all(map(Domain(extents).within, map(scalars.index, load.indices), lengths))
