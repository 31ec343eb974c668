"""Flags, barriers and races, by happens-before.

Each access and each wait gets the next tick. Each pipe knows, for every pipe, the last tick that is
sure to be over when its own next op starts. Each cell of memory keeps the tick of its last read and
of its last write by each pipe. The order in which the simulator runs things plays no part.
"""

from typing import NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from xdsl.ir import Operation

from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.execution.a5.ub import UnifiedBuffer, describe
from hfusion_xdsl.execution.engine.dtypes import Array
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import Allocation, MemRef, strided

PIPES: tuple[Pipe, ...] = (Pipe.S, Pipe.V, Pipe.MTE2, Pipe.MTE3)
_IN_ORDER = (Pipe.S, Pipe.V)
"""The pipes that finish each op before they start the next."""
_VERBS = ("reads", "writes")

Clock: TypeAlias = dict[Pipe, int]
Place: TypeAlias = MemRef | slice | Array
"""A view, or some bytes of UB."""


class Flag(NamedTuple):
    source: Pipe
    target: Pipe
    event: int

    def __str__(self) -> str:
        return f"flag ({self.source}, {self.target}, {self.event})"


class Race(Fault):
    """Two accesses to `byte`, one of them a write, that nothing orders."""

    def __init__(self, message: str, byte: int):
        super().__init__(message)
        self.byte = byte


class _History:
    """For each cell of an allocation, the ticks of its last accesses, by pipe and by kind."""

    def __init__(self, size: int, cell_bytes: int):
        self.size = size
        self.cell_bytes = cell_bytes
        self.ticks: dict[tuple[Pipe, bool], Array] = {}
        self.newest: dict[tuple[Pipe, bool], int] = {}

    def refine(self, cell_bytes: int) -> None:
        ratio, self.cell_bytes = self.cell_bytes // cell_bytes, cell_bytes
        self.ticks = {kind: np.repeat(ticks, ratio) for kind, ticks in self.ticks.items()}

    def simplified(self, place: Place) -> Place:
        """A contiguous row as a slice of cells, which is quicker to index by."""
        if not isinstance(place, MemRef) or place.strides != (1,):
            return place
        each = place.dtype.itemsize // self.cell_bytes
        return slice(place.offset * each, (place.offset + place.shape[0]) * each)

    def at(self, cells: Array, place: Place) -> Array:
        if not isinstance(place, MemRef):
            return cells[place]
        each = place.dtype.itemsize // self.cell_bytes
        strides = (*(stride * each for stride in place.strides), 1)
        return strided(cells, place.offset * each, (*place.shape, each), strides)

    def first_after(self, tick: int, kind: tuple[Pipe, bool], place: Place) -> tuple[int, int]:
        """The first byte of a place that was accessed after `tick`, and when."""
        ticks = self.ticks[kind]
        cells = self.at(np.arange(len(ticks)), place)[self.at(ticks, place) > tick]
        return int(cells[0]) * self.cell_bytes, int(ticks[cells[0]])

    def record(self, kind: tuple[Pipe, bool], place: Place, tick: int) -> None:
        if kind not in self.ticks:
            self.ticks[kind] = np.zeros(-(-self.size // self.cell_bytes), np.uint32)
        if isinstance(place, MemRef):
            self.at(self.ticks[kind], place)[...] = tick
        else:
            self.ticks[kind][place] = tick
        self.newest[kind] = tick


class Pipes:
    """The order between the work of one core's pipes."""

    def __init__(self):
        self._ops: list[Operation] = []
        self._histories: WeakKeyDictionary[Allocation, _History] = WeakKeyDictionary()
        self._known: dict[Pipe, Clock] = {}
        self.raised: dict[Flag, tuple[Operation, Clock]] = {}
        self._cleared: dict[Flag, int] = {}
        self.barrier(Pipe.ALL)

    def barrier(self, pipe: Pipe) -> None:
        if pipe is Pipe.ALL:
            self._known = {each: dict.fromkeys(PIPES, len(self._ops)) for each in PIPES}
        else:
            self._known[pipe][pipe] = len(self._ops)

    def set(self, flag: Flag, op: Operation) -> None:
        if flag in self.raised:
            raise Fault(
                f"{flag} is set twice: it is still up from {describe(self.raised[flag][0])}"
            )
        self.raised[flag] = op, self._known[flag.source] | {flag.source: len(self._ops)}

    def late_wait(self, flag: Flag) -> Operation | None:
        """The wait that last cleared a flag, if a new set of it is not ordered after that wait."""
        cleared = self._cleared.get(flag, 0)
        return self._ops[cleared - 1] if cleared > self._known[flag.source][flag.target] else None

    def wait(self, flag: Flag, op: Operation) -> None:
        if flag not in self.raised:
            raise Fault(f"{flag} is waited on in vain: no earlier set_flag has left it up")
        _, clock = self.raised.pop(flag)
        # The scalar pipe issues every op, so all pipes wait with it.
        holds_all = flag.target is Pipe.S
        for pipe in PIPES if holds_all else (flag.target,):
            known = self._known[pipe]
            known.update({other: max(known[other], clock[other]) for other in PIPES})
        if not holds_all:
            self._cleared[flag] = self._tick(op)

    def access(
        self, pipe: Pipe, op: Operation, memory: Allocation, place: Place, *, write: bool
    ) -> None:
        """Note an access that is in bounds and not empty, or raise a `Race`."""
        history = self._history(memory, place)
        place, known = history.simplified(place), self._known[pipe]
        clashes = [
            (other, wrote)
            for (other, wrote), newest in history.newest.items()
            if (write or wrote)
            and newest > known[other]
            and history.at(history.ticks[other, wrote], place).max() > known[other]
        ]
        if clashes:
            # A missing flag often leaves a pipe unordered with itself too; name the flag.
            other, wrote = min(clashes, key=lambda clash: clash[0] is pipe)
            byte, tick = history.first_after(known[other], (other, wrote), place)
            cure = "pipe_barrier" if other is pipe else f"flag from {other} to {pipe}"
            raise Race(
                f"race on byte {byte} of {memory.name}: {pipe} {_VERBS[write]} it here, "
                f"{other} {_VERBS[wrote]} it in {describe(self._ops[tick - 1])}, "
                f"and no {cure} orders the two",
                byte,
            )
        history.record((pipe, write), place, self._tick(op))
        if pipe in _IN_ORDER:
            self.barrier(pipe)

    def _tick(self, op: Operation) -> int:
        self._ops.append(op)
        return len(self._ops)

    def _history(self, memory: Allocation, place: Place) -> _History:
        cell_bytes = 1
        if isinstance(place, MemRef) and not isinstance(memory, UnifiedBuffer):
            cell_bytes = place.dtype.itemsize
        if (history := self._histories.get(memory)) is None:
            history = self._histories[memory] = _History(memory.size, cell_bytes)
        elif cell_bytes < history.cell_bytes:
            history.refine(cell_bytes)
        return history
