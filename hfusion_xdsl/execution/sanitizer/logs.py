"""Which elements of an argument were written, and by whom, and which programs read them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Operation

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.execution.engine.closures import Engine, Grid
from hfusion_xdsl.execution.engine.dtypes import BOOL, Array, bits, is_float
from hfusion_xdsl.execution.engine.memory import Allocation, MemRef, Place
from hfusion_xdsl.execution.engine.signature import Parameter
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.sanitizer.order import Moment, Order
from hfusion_xdsl.execution.sanitizer.plan import Access, element_size, takes_ticket


class Write(NamedTuple):
    op: Operation | None
    moment: Moment
    point: Grid

    @property
    def is_atomic(self) -> bool:
        return isinstance(self.op, tt.AtomicOperation)

    @property
    def is_blind(self) -> bool:
        """Whether it is a store that has waited for nothing."""
        return isinstance(self.op, tt.StoreOp) and not self.moment.has_acquired


class AccessLog:
    """Watches an argument that the kernel may write, in cells as small as its narrowest access."""

    def __init__(
        self,
        engine: Engine,
        order: Order,
        parameter: Parameter,
        allocation: Allocation,
        ops: Sequence[Access],
    ):
        self._engine, self._allocation, self._next = engine, allocation, allocation.watcher
        self._order, self._dtype = order, parameter.dtype
        self._is_swapped = any(isinstance(op, tt.AtomicCASOp) for op in ops)
        self._tickets = set(filter(takes_ticket, ops))
        self._grain = min([self._dtype.itemsize, *map(element_size, ops)])
        count = -(-allocation.size // self._grain)
        self._written = np.zeros(count, BOOL)
        loads = any(isinstance(op, tt.LoadOp) for op in ops)
        stores = any(isinstance(op, tt.StoreOp) for op in ops)
        atomics = any(isinstance(op, tt.AtomicOperation) for op in ops)
        self._can_race = engine.block_count > 1 and loads + stores + atomics > 1
        count = count if self._can_race else 0
        self._changed = np.zeros(count, BOOL)
        self._writes = {Write(None, Moment(-1, 0, False), (0, 0, 0)): 0}
        """The stamp of each write. Stamp 0 stands for none."""
        self._writers = np.zeros((3 if stores and atomics else 2, count), np.uint32)
        """The stamps of each cell's first and last write, and of a store among atomics."""
        self._readers = np.zeros((2, count), np.uint32)
        """The numbers, from 1, of the first and the last program that read each cell."""
        self._reads: set[Moment] = set()
        self._by_stamp: list[Write] = []

    def before_read(self, view: MemRef, place: Place) -> None:
        if self._next is not None:
            self._next.before_read(view, place)
        if self._can_race:
            self._reads.add(now := self._order.now)
            _stamp(self._readers, self._cells(view, place), now.program + 1)

    def before_write(self, view: MemRef, place: Place, value: Tensor, op: Any) -> None:
        if self._next is not None:
            self._next.before_write(view, place, value, op)
        (cells := self._cells(view, place)).set(self._written, True)
        if self._can_race:
            write = Write(op, self._order.now, self._engine.program)
            stamp = self._writes.setdefault(write, len(self._writes))
            _stamp(self._writers[:2], cells, stamp)
            if len(self._writers) > 2 and not write.is_atomic:
                cells.set(self._writers[2], stamp)
            changes = bits(np.asarray(place.get(view.data))) != bits(value.data)
            changes = changes if cells is place else changes[..., None]
            cells.set(self._changed, cells.get(self._changed) | changes)

    def _cells(self, view: MemRef, place: Place) -> Place:
        if (size := view.dtype.itemsize) == self._grain:
            return place
        at = view.offset + np.arange(view.shape[0]) if place.at is None else place.at
        return Place(view, self._cells_at(at * size, size))

    def _cells_at(self, offsets: Array, size: int) -> Array:
        return (offsets[..., None] + np.arange(0, size, self._grain)) // self._grain

    def _written_elements(self) -> Array:
        each, count = self._dtype.itemsize // self._grain, len(self._elements())
        cells = self._written[: count * each]
        return cells if each == 1 else np.asarray(cells.reshape(-1, each).any(1))

    def _elements(self) -> Array:
        return self._allocation.typed(self._dtype)[0]

    def unwritten(self) -> int | None:
        """How many elements no store reached, if one reached any."""
        written = self._written_elements()
        return len(written) - count if (count := int(np.count_nonzero(written))) else None

    def got_nan(self) -> bool:
        if not is_float(self._dtype) or not (nans := np.isnan(self._elements())).any():
            return False
        return bool((nans & self._written_elements()).any())

    def is_contended(self) -> bool:
        """Whether a cell that changed was read, and programs that may race had to do with it."""
        if not (both := self._changed & (self._readers[0] != 0)).any():
            return False
        writes = [write.moment for write in self._writes]
        programs = np.array([moment.program + 1 for moment in writes], np.uint32)
        first, *others = (*self._readers, *(programs[stamps] for stamps in self._writers))
        if not any((both & (each != first)).any() for each in others):
            return False
        if self._tickets and any(write.is_blind for write in self._writes):
            return True
        both = np.flatnonzero(both)
        parties = np.arange(self._engine.block_count + 1)
        for program, group in self._order.safe_groups(self._reads, writes[1:]).items():
            parties[program + 1] = group + 1
        return any((parties[each[both]] != parties[first[both]]).any() for each in others)

    def rivals(self, offsets: Array, size: int, op: Access, now: "AccessLog") -> Array:
        """Of an earlier run: for each element that `op` is about to read in its rerun, which `now`
        logs, the stamp of a write that races with the read, or 0."""
        if not self._can_race:
            return np.zeros(offsets.shape, np.uint32)
        cells, program = self._cells_at(offsets, size), now._engine.block_index
        stamps = self._writers.take(cells, 1)
        stamps[:, ~self._changed[cells]] = 0
        for stamp in map(int, np.unique(stamps)):
            if stamp and not self._races(self.write(stamp), op, now._order):
                stamps[stamps == stamp] = 0
        # What a program has stored itself, others may only store again, with the same bits.
        latest = np.asarray(now._writers[1, cells], np.uint32)
        writes = ((stamp, now.write(stamp)) for stamp in map(int, np.unique(latest)))
        own = [at for at, each in writes if each.moment.program == program and not each.is_atomic]
        stamps[:, np.isin(latest, own)] = 0
        found = np.asarray(stamps.max(-1))
        return np.choose(np.argmax(found != 0, 0), found)

    def write(self, stamp: int) -> Write:
        if stamp >= len(self._by_stamp):
            self._by_stamp = list(self._writes)
        return self._by_stamp[stamp]

    def _races(self, write: Write, read: Access, rerun: Order) -> bool:
        now = rerun.now
        is_volatile = isinstance(read, tt.LoadOp) and read.is_volatile.value.data
        if write.moment.program == now.program or is_volatile:
            return False
        # A load may be the first guess of a compare-and-swap.
        if write.is_atomic and (isinstance(read, tt.AtomicOperation) or self._is_swapped):
            return False
        if write.moment.program > now.program:
            return not self._order.orders(now, write.moment)
        # A counter cannot order its own clearing.
        if write.is_blind and read in self._tickets and not rerun.had_acquired:
            return True
        return not rerun.orders(write.moment, now)


def _stamp(first_and_last: Array, cells: Place, stamp: int) -> None:
    first, last = first_and_last
    old = cells.get(first)
    cells.set(first, np.where(old, old, stamp) if np.count_nonzero(old) else stamp)
    cells.set(last, stamp)
