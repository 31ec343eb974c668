"""Sorts the runs of a call's ops into batches, by walking through it once without its data."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from xdsl.dialects import func
from xdsl.ir import Operation

from hfusion_xdsl.execution.a5 import batches
from hfusion_xdsl.execution.a5.batches import FROM_UB, Action, Batch, Closure, Pending, Values
from hfusion_xdsl.execution.a5.machine import Machine
from hfusion_xdsl.execution.a5.registers import Register, zeros
from hfusion_xdsl.execution.a5.steering import Load, Retyping, Store
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step
from hfusion_xdsl.execution.engine.dtypes import Array


class Plan:
    """Does to UB what a call would. What follows only from unchanged arguments is kept."""

    def __init__(self, actions: list[tuple[int, Action]], places: int, kept: list[int]):
        self._actions, self._kept = actions, kept
        self._last: Values = [object()] * places

    def __call__(self, arguments: Sequence[Any]) -> None:
        last, changed = self._last, FROM_UB
        for place, value in enumerate(arguments):
            if value is not last[place]:
                last[place], changed = value, changed | Pending(place).sources
        values = last.copy()
        for sources, action in self._actions:
            if sources & changed:
                action(values)
        for place in self._kept:
            last[place] = values[place]


@cache
def _numbered(size: int) -> list[Array]:
    """Contents of UB in which each byte has one digit of its own address, counted from 1."""
    numbers = np.arange(1, size + 1)
    return [(numbers >> shift).astype(np.uint8) for shift in range(0, size.bit_length(), 8)]


def _wave(value: Any) -> int:
    return value.batch.wave if isinstance(value, Pending) and value.batch else 0


class Planner(Builder):
    """Builds a function so that an op on data joins a batch, and any other op runs."""

    def __init__(self, machine: Machine, function: func.FuncOp):
        super().__init__(machine)
        self._machine = machine
        self._closures: dict[Operation, Closure] = {}
        self._batches: list[Batch] = []
        self._open: dict[tuple[Operation, int], Batch] = {}
        self._places = 0
        self._waves: tuple[Array, Array] | None = None
        """For each byte of UB, the last wave that reads it, and the last that writes it."""
        self._walk = self.region(function.body)

    def plan(self, arguments: Sequence[Any], steers: Sequence[bool], revisits: bool) -> Plan:
        """For a call that has no fault or hazard. `revisits`: it may touch a stored byte twice."""
        size = self._machine.ub.size
        self._batches, self._open, self._places = [], {}, len(arguments)
        self._waves = (np.zeros(size, np.int32), np.zeros(size, np.int32)) if revisits else None
        self._machine.log.restart({})
        given = [each if steers[at] else Pending(at) for at, each in enumerate(arguments)]
        self._walk(self.template.copy(), given)
        slots, ordered = self.template.copy(), sorted(self._batches, key=lambda batch: batch.wave)
        for batch in ordered:
            if isinstance(batch.op, Load | Store):
                batch.sources = FROM_UB
                continue
            for operand in (each for run in batch.runs for each in run):
                batch.sources |= operand.sources if isinstance(operand, Pending) else 0
        actions = [(b.sources, action) for b in ordered for action in self._actions(b, slots)]
        kept = [
            place
            for batch in ordered
            if not batch.sources & FROM_UB
            for place in range(batch.first, batch.first + len(batch.op.results))
        ]
        self._batches, self._open, self._waves = [], {}, None
        return Plan(actions, self._places, kept)

    def _actions(self, batch: Batch, slots: Slots) -> list[Action]:
        ub, size = self._machine.ub, self._machine.target.register_bytes
        if isinstance(batch.op, Store):
            return [batches.storing(batch.runs, ub, size)]
        if isinstance(batch.op, Load):
            results = enumerate(zip(*batch.runs), batch.first)
            return [batches.loading(place, runs, ub) for place, runs in results]
        return [batches.computing(batch, self._closures[batch.op], slots, size)]

    def step(self, op: Operation) -> Step | None:
        step = super().step(op)
        if step is None or op.regions or isinstance(op, Retyping):
            return step
        closure = self._closures[op] = Closure(
            step, self.slots(op.operands), self.slots(op.results)
        )
        if isinstance(op, Load | Store):
            return self._load(op, closure) if isinstance(op, Load) else self._store(op, closure)
        is_shared = batches.takes_rows(op)

        def defer(slots: Slots) -> None:
            operands = [slots[slot] for slot in closure.operands]
            if Pending not in map(type, operands):
                return step(slots)
            batch = self._join(op, 1 + max(map(_wave, operands)), operands, is_shared)
            _leave_pending(batch, closure, slots)

        return defer

    def _join(self, op: Operation, wave: int, run: Any, is_shared: bool = True) -> Batch:
        if not is_shared or (batch := self._open.get((op, wave))) is None:
            batch = self._open[op, wave] = Batch(op, wave, self._places)
            self._batches.append(batch)
            self._places += len(op.results)
        batch.runs.append(run)
        return batch

    @contextmanager
    def _other_contents(self, codes: Array) -> Generator[None]:
        ub = self._machine.ub
        real, ub.codes = (ub.bytes, ub.codes), codes
        try:
            yield
        finally:
            ub.bytes, ub.codes = real

    def _load(self, op: Load, closure: Closure) -> Step:
        """A load only moves bytes, so its own closure tells where each is from."""
        ub, loads = self._machine.ub, self._machine.log.loads

        def probe(slots: Slots) -> None:
            loads.clear()
            found: list[list[Register]] = []
            with self._other_contents(zeros(ub.size)):
                for digits in _numbered(ub.size):
                    ub.bytes = digits
                    closure.step(slots)
                    found.append([slots[slot] for slot in closure.results])
            wave = 1
            if self._waves is not None and loads:
                (read, written), place = self._waves, loads[-1].place
                wave += int(written[place].max())
                read[place] = np.maximum(read[place], wave)
            run = [batches.Loaded([r.data for r in each], each[0].codes()) for each in zip(*found)]
            _leave_pending(self._join(op, wave, run), closure, slots)

        return probe

    def _store(self, op: Store, closure: Closure) -> Step:
        ub, stores, slot = self._machine.ub, self._machine.log.stores, self.slot(op.value)
        blank, scratch = zeros(self._machine.target.register_bytes), np.empty(ub.size, np.uint8)
        byte = np.arange(len(blank))

        def probe(slots: Slots) -> None:
            stores.clear()
            value, slots[slot] = slots[slot], Register(blank)
            with self._other_contents(scratch):
                ub.bytes = scratch
                closure.step(slots)
            slots[slot] = value
            for access in stores:
                wave = 1 + _wave(value)
                if self._waves is not None:
                    wave = max(wave, *(1 + int(last[access.place].max()) for last in self._waves))
                    self._waves[1][access.place] = wave
                self._join(op, wave, batches.Stored(value, byte[access.taken], access.addresses))

        return probe


def _leave_pending(batch: Batch, closure: Closure, slots: Slots) -> None:
    for place, slot in enumerate(closure.results, batch.first):
        slots[slot] = Pending(place, len(batch.runs) - 1, batch)
