"""Who wrote each element of an argument: to catch races, and to blame an undefined output."""

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.ir import Operation

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.execution.engine.closures import Engine
from hfusion_xdsl.execution.engine.dtypes import Array, bits
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import Allocation, MemRef, Place
from hfusion_xdsl.execution.engine.values import Tensor, first_index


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
        self._stamps: Array | None = None
        self._grain = 1

    def writer(self, view: MemRef, at: int) -> tuple[Operation | None, int]:
        """The op and the program that last wrote an element; `(None, -1)` if none is known."""
        return self._records[0 if self._stamps is None else self._stamps_for(view)[at]]

    def before_read(self, view: MemRef, place: Place) -> None:
        if self._exclusive and self._stamps is not None:
            stamps = place.get(self._stamps_for(view))
            if (foreign := self._foreign(stamps)).any():
                raise self._race(view, place, foreign, "is read here and written by")

    def before_write(self, view: MemRef, place: Place, value: Tensor, op: Any) -> None:
        shared = self._engine.block_count > 1
        if not shared and value.undefined is None:
            return
        stamps = self._stamps_for(view)
        clash = self._foreign(place.get(stamps))
        if shared and clash.any() and not isinstance(op, tt.AtomicOperation):
            if self._exclusive:
                raise self._race(view, place, clash, "is written here and by")
            old = np.asarray(place.get(view.data))
            new = np.broadcast_to(value.data, old.shape)
            differs = (bits(old) != bits(new)) | ((place.get(view.marks) != 0) != value.mask())
            if (clash := clash & differs).any():
                clash = clash & self._unordered(place.get(stamps))
            if clash.any():
                first = first_index(clash)
                verb = f"gets {new[first]} here, but {old[first]} from"
                raise self._race(view, place, clash, verb)
        if op not in self._own:
            self._own[op] = len(self._records)
            self._records.append((op, self._engine.block_index))
        place.set(stamps, self._own[op])

    def _foreign(self, stamps: Array) -> Array:
        if self._records[-1][1] != self._engine.block_index:
            self._own.clear()
        return np.asarray((stamps != 0) & (stamps < len(self._records) - len(self._own)))

    def _unordered(self, stamps: Array) -> Array:
        ordering = self._engine.ordering
        records = ((stamp, *self._records[stamp]) for stamp in np.unique(stamps))
        ordered = [
            stamp
            for stamp, op, program in records
            if isinstance(op, tt.AtomicOperation)
            or (ordering.has_acquired and program in ordering.released)
        ]
        return np.isin(stamps, ordered, invert=True)

    def _race(self, view: MemRef, place: Place, clash: Array, verb: str) -> Fault:
        at = int(place.get(np.arange(len(view.data)))[first_index(clash)])
        other = self._name(self.writer(view, at)[1])
        return Fault(f"race: element {at} of {view.allocation.name} {verb} {other}")

    def _stamps_for(self, view: MemRef) -> Array:
        """One stamp for each element of the view's type."""
        grain = view.dtype.itemsize
        if self._stamps is None:
            self._stamps = np.zeros(self._size // grain, np.uint32)
        elif grain != self._grain:
            by_byte = np.repeat(self._stamps, self._grain)
            by_byte = np.pad(by_byte, (0, self._size - len(by_byte)))[: self._size // grain * grain]
            self._stamps = by_byte.reshape(-1, grain).max(axis=1)
        self._grain = grain
        assert self._stamps is not None
        return self._stamps
