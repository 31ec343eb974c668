"""Which flags and barriers a run of steps needs, and which more a loop of them. Nothing is emitted.

A flag is set on one pipe and waited for on another. Take a loop over tiles, with double buffers:

    load     MTE2   writes a
    compute  V      reads a, writes b
    store    MTE3   reads b

Within an iteration, flags go forward from the load to the compute, and from that to the store. Two
iterations on, the load overwrites the same slot of `a`, so a flag goes back from V to MTE2 with a
distance of 2. Likewise one goes back from MTE3 to V, for `b`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from typing import NamedTuple

from xdsl.dialects import scf

from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.target.description import Target

from ...support.slots import INDEPENDENT, SLOTS
from .accesses import Step

DMA_PIPES = (Pipe.MTE2, Pipe.MTE3)
"""Pipes whose ops may overtake each other. Those of the others finish in order."""

_NEXT_ITERATION = 1

Route = tuple[Pipe, Pipe]
"""The pipe that sets a flag, and the one that waits for it."""


class Flag(NamedTuple):
    """It is set after `source`, and waited for before `sink`."""

    source: Step
    sink: Step
    number: int
    """Tells apart the flags on one route."""
    distance: int = 0
    """The iterations from the one that sets it to the one that waits."""

    @property
    def route(self) -> Route:
        return self.source.pipe, self.sink.pipe


@dataclass
class Order:
    """The forward flags of a run of steps, found by vector clocks so that none is implied."""

    flags_per_route: int
    steps: list[Step] = field(default_factory=lambda: [])
    flags: list[Flag] = field(default_factory=lambda: [])
    barriers: list[Step] = field(default_factory=lambda: [])
    """Transfers that wait for all earlier ones on their own pipe."""
    used: Counter[Route] = field(default_factory=lambda: Counter())
    _clocks: list[dict[Pipe, int]] = field(default_factory=lambda: [])
    """For each step and each pipe, the last step on that pipe that is over when this one starts."""
    _latest: dict[Pipe, dict[Pipe, int]] = field(default_factory=lambda: {})
    """The clock of the last step on each pipe."""

    def add(self, step: Step) -> bool:
        """Order a step after those before it. False, and no change, if the flags run out."""
        clock, sources, needs_barrier = dict(self._latest.get(step.pipe, {})), list[Step](), False
        # A wait for a late step on another pipe often covers the rest, so those come first.
        earlier = [(n, s) for n, s in enumerate(self.steps) if s.conflicts(step)][::-1]
        for number, other in sorted(earlier, key=lambda pair: pair[1].pipe is step.pipe):
            if clock.get(other.pipe, -1) >= number:
                continue
            if other.pipe is not step.pipe:
                if not self.has_flag_left((other.pipe, step.pipe)):
                    return False
                sources.append(other)
                for pipe, done in (self._clocks[number] | {other.pipe: number}).items():
                    clock[pipe] = max(clock.get(pipe, -1), done)
            elif step.pipe in DMA_PIPES:
                needs_barrier, clock[step.pipe] = True, len(self.steps) - 1
        for source in sources:
            self.flags.append(Flag(source, step, self.used[source.pipe, step.pipe]))
            self.used[source.pipe, step.pipe] += 1
        if needs_barrier:
            self.barriers.append(step)
        self.steps.append(step)
        self._clocks.append(clock)
        self._latest[step.pipe] = clock
        return True

    def has_flag_left(self, route: Route) -> bool:
        return self.used[route] < self.flags_per_route


class Overlap(NamedTuple):
    """What lets an iteration of a loop start before the last has ended."""

    within: Order
    back: list[Flag]
    """From a pipe's last step to another's first, in a later iteration."""
    barriers: list[Step]
    """Transfers that wait for those of earlier iterations on their own pipe."""


def overlap_of(loop: scf.ForOp, steps: Sequence[Step], target: Target) -> Overlap | None:
    """None if one of the loop's steps uses several pipes, or if the flags run out."""
    within = Order(target.event_ids // SLOTS)  # In a loop, a flag has an id for each slot.
    if not all(step.pipe is not Pipe.ALL and within.add(step) for step in steps):
        return None
    distances = _back_distances(loop, within)
    if not all(map(within.has_flag_left, distances)):
        return None
    first_on = {step.pipe: step for step in reversed(steps)}
    last_on = {step.pipe: step for step in steps}
    back = [
        Flag(last_on[source], first_on[sink], within.used[source, sink], distance)
        for (source, sink), distance in distances.items()
    ]
    return Overlap(within, back, _overtaking(loop, steps))


def _back_distances(loop: scf.ForOp, within: Order) -> dict[Route, int]:
    """The routes that need a flag back, each with the least distance of its dependences."""
    forward = {(flag.source, flag.sink) for flag in within.flags}
    distances: dict[Route, int] = {}
    for first, second in combinations_with_replacement(within.steps, 2):
        distance = _distance(first, second, loop)
        if distance is None and (first, second) in forward:
            distance = SLOTS  # So that the forward flag is not set again before it is waited for.
        if distance is not None and first.pipe is not second.pipe:
            route = second.pipe, first.pipe
            distances[route] = min(distance, distances.get(route, SLOTS))
    return distances


def _overtaking(loop: scf.ForOp, steps: Sequence[Step]) -> list[Step]:
    """The transfers that could overtake an earlier iteration's on the same pipe and memory."""
    found: dict[Step, None] = {}
    for first, second in combinations_with_replacement(steps, 2):
        if first.pipe is second.pipe and first.pipe in DMA_PIPES:
            distance = _distance(first, second, loop)
            # If another pipe waits for `second`, then that pipe's flag back orders the two.
            later = steps[steps.index(second) + 1 :]
            is_awaited = any(s.pipe is not second.pipe and s.conflicts(second) for s in later)
            if distance == _NEXT_ITERATION or (distance == SLOTS and not is_awaited):
                found[first] = None
    return list(found)


def _distance(first: Step, second: Step, loop: scf.ForOp) -> int | None:
    """The dependence distance: after how many iterations two steps conflict again, if they do."""
    is_independent = INDEPENDENT in loop.attributes
    return min(
        (
            SLOTS if a.slotted is loop and b.slotted is loop else _NEXT_ITERATION
            for a, b in first.conflicts(second)
            if a.root is None or not is_independent
        ),
        default=None,
    )
