"""Who wrote each element of an argument: to catch races, and to blame an undefined output."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from xdsl.ir import Operation

from hfusion_xdsl import convention
from hfusion_xdsl.diagnostics import Diagnostic
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.atomics import is_atomic
from hfusion_xdsl.execution.engine.closures import Engine
from hfusion_xdsl.execution.engine.dtypes import Array, bits
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import Allocation, MemRef, Place
from hfusion_xdsl.execution.engine.values import Tensor, first_index

_NOWHERE = np.array(False)


def _is_atomic(op: Operation | None) -> bool:
    return op is not None and is_atomic(op)


def _is_lowered(atomic: Operation) -> bool:
    return isinstance(atomic, hivm.StoreOp) or convention.ATOMIC in atomic.attributes


class WriteLog:
    """Stamps each written element with the number of a record: the op, and who ran it.

    Programs may write one address if they write the same bits, if either write is atomic, or if
    atomics order the two. With `exclusive`, as for the cores of one program, an address that one
    has written is closed to all others.
    """

    def __init__(
        self, allocation: Allocation, engine: Engine, name: Callable[[int], str], exclusive: bool
    ):
        self._size = allocation.size
        self._engine = engine
        self._name = name
        self._exclusive = exclusive
        self._records: list[tuple[Operation | None, int]] = [(None, -1)]
        self._own: dict[Operation | None, int] = {}
        """The stamps of the running program. All earlier ones are other programs'."""
        self._stamps: dict[int, Array] = {}
        """By the bytes of an element, since one buffer may be written as several types."""
        self._is_atomic = cache(_is_atomic)
        self._orders = False
        """Whether lowered code has updated the buffer atomically. Such code does not say which of
        its loads wait for that, so each is taken to."""

    def writer(self, view: MemRef, at: int) -> tuple[Operation | None, int]:
        """The op and the program that last wrote an element; `(None, -1)` if none is known."""
        return self._records[int(self._latest(view, Place(view, np.array(at))))]

    def before_read(self, view: MemRef, place: Place) -> None:
        if self._orders:
            self._engine.ordering.acquire()
        if self._exclusive and self._stamps:
            stamps = self._latest(view, place)
            if (foreign := self._foreign(stamps)).any():
                raise self._race(view, place, foreign, "is read here and written by")

    def before_write(self, view: MemRef, place: Place, value: Tensor, op: Any) -> None:
        shared = self._engine.block_count > 1
        if not shared and value.undefined is None:
            return
        if (atomic := self._is_atomic(op)) and _is_lowered(op):
            self._orders = True
            self._engine.ordering.release()
            if convention.ATOMIC in op.attributes:
                self._engine.ordering.acquire()
        if (grain := view.dtype.itemsize) not in self._stamps:
            self._stamps[grain] = np.zeros(-(-self._size // grain), np.uint32)
        clash = self._foreign(stamps := self._latest(view, place))
        if shared and clash.any() and not atomic:
            if self._exclusive:
                raise self._race(view, place, clash, "is written here and by")
            old = np.asarray(place.get(view.data))
            new = np.broadcast_to(value.data, old.shape)
            differs = (bits(old) != bits(new)) | ((place.get(view.marks) != 0) != value.mask())
            if (clash := clash & differs).any():
                clash = clash & self._unordered(stamps)
            if clash.any():
                first = first_index(clash)
                verb = f"gets {new[first]} here, but {old[first]} from"
                raise self._race(view, place, clash, verb)
        if op not in self._own:
            self._own[op] = len(self._records)
            self._records.append((op, self._engine.block_index))
        place.set(self._stamps[grain], self._own[op])

    def _foreign(self, stamps: Array) -> Array:
        if self._records[-1][1] != self._engine.block_index:
            self._own.clear()
        if not np.count_nonzero(stamps):
            return _NOWHERE
        return np.asarray((stamps != 0) & (stamps < len(self._records) - len(self._own)))

    def _unordered(self, stamps: Array) -> Array:
        ordering = self._engine.ordering
        records = ((stamp, *self._records[stamp]) for stamp in map(int, np.unique(stamps)))
        ordered = [
            stamp
            for stamp, op, program in records
            if self._is_atomic(op) or (ordering.has_acquired and program in ordering.released)
        ]
        return np.isin(stamps, ordered, invert=True)

    def _race(self, view: MemRef, place: Place, clash: Array, verb: str) -> Fault:
        at = int(place.get(np.arange(len(view.data)))[first_index(clash)])
        op, program = self.writer(view, at)
        other = self._name(program)
        fault = Fault(f"race: element {at} of {view.allocation.name} {verb} {other}")
        fault.notes = (Diagnostic("note", f"{other} writes it here", op),) if op else ()
        return fault

    def _latest(self, view: MemRef, place: Place) -> Array:
        """For each element, the stamp of the last write to any of its bytes."""
        size = view.dtype.itemsize
        if list(self._stamps) == [size]:
            return np.asarray(place.get(self._stamps[size]))
        at = place.get(np.arange(len(view.data))) if place.at is None else place.at
        found = np.zeros(at.shape, np.uint32)
        for grain, stamps in self._stamps.items():
            for byte in range(0, size, grain):
                found = np.maximum(found, stamps[(at * size + byte) // grain])
        return np.asarray(found)
