"""Which flags and barriers a run of steps needs. Nothing is emitted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hfusion_xdsl.dialects.hivm import Pipe

from .accesses import Step

DMA_PIPES = (Pipe.MTE2, Pipe.MTE3)
"""Pipes whose ops may overtake each other. Those of the others finish in order."""

Route = tuple[Pipe, Pipe]
"""The pipe that sets a flag, and the one that waits for it."""

AT_ONCE = 0
"""The event id, on each route to the scalar unit, that is waited for right after it is set. That
wait holds all pipes, so the id can stand in for any forward flag, and needs no flag back."""

_Clock = dict[Pipe, int]
"""For each pipe, the number of the last step on it that is over."""


class Flag(NamedTuple):
    """It is set after `source`, and waited for before `sink`."""

    source: Step
    sink: Step
    distance: int = 0
    """The iterations from the one that sets it to the one that waits."""

    @property
    def route(self) -> Route:
        return self.source.pipe, self.sink.pipe

    @property
    def first_id(self) -> int:
        """The least event id that is free on its route."""
        return AT_ONCE + 1 if self.sink.pipe is Pipe.S else 0


class _Needs(NamedTuple):
    sources: list[Step]
    barrier: bool
    clock: _Clock


class Order:
    """The forward flags of a run of steps, found by vector clocks so that none is implied."""

    def __init__(self):
        self.numbers: dict[Step, int] = {}
        """The steps, in order."""
        self.flags: list[Flag] = []
        self.barriers: list[Step] = []
        """Transfers that wait for all earlier ones on their own pipe."""
        self._clocks: dict[Step, _Clock] = {}
        """What is over when each step starts."""
        self._latest: dict[Pipe, _Clock] = {}
        self._used = Counter[Route]()

    def add(self, steps: Sequence[Step]) -> None:
        """Order the steps of one op after those before it, but not among themselves."""
        for step, needs in [(step, self._needs(step)) for step in steps]:
            self.flags += (Flag(source, step) for source in needs.sources)
            self._used.update((source.pipe, step.pipe) for source in needs.sources)
            if needs.barrier:
                self.barriers.append(step)
            self.numbers[step] = len(self.numbers)
            self._clocks[step] = self._latest[step.pipe] = needs.clock

    def flags_for(self, steps: Sequence[Step]) -> list[Flag]:
        """Those that `add` would add."""
        return [Flag(source, step) for step in steps for source in self._needs(step).sources]

    def has_flags_for(self, step: Step, event_ids: int) -> bool:
        """Only those from the scalar unit can run out. Any other can go by way of `AT_ONCE`."""
        needs_one = any(source.pipe is Pipe.S for source in self._needs(step).sources)
        return not needs_one or self._used[Pipe.S, step.pipe] < event_ids

    def leads_to(self, first: Step, second: Step) -> bool:
        """Whether flags lead from one step to another, or it comes no later on the same pipe."""
        if first.pipe is second.pipe:
            return self.numbers[first] <= self.numbers[second]
        return self.numbers[first] <= self._clocks[second].get(first.pipe, -1)

    def _needs(self, step: Step) -> _Needs:
        clock, sources, barrier = dict(self._latest.get(step.pipe, {})), list[Step](), False
        # A wait for a late step on another pipe often covers the rest, so those come first.
        earlier = [other for other in reversed(self.numbers) if other.conflicts(step)]
        for other in sorted(earlier, key=lambda other: other.pipe is step.pipe):
            if clock.get(other.pipe, -1) >= (number := self.numbers[other]):
                continue
            if other.pipe is not step.pipe:
                sources.append(other)
                for pipe, done in (self._clocks[other] | {other.pipe: number}).items():
                    clock[pipe] = max(clock.get(pipe, -1), done)
            elif step.pipe in DMA_PIPES:
                barrier, clock[step.pipe] = True, len(self.numbers) - 1
        return _Needs(sources, barrier, clock)
