"""What lets an iteration of a loop start before the last has ended. Nothing is emitted.

Take a loop over tiles, with double buffers:

    load     MTE2   writes a
    compute  V      reads a, writes b
    store    MTE3   reads b

Within an iteration, flags go forward from the load to the compute, and from that to the store. Two
iterations on, the load overwrites the same slot of `a`, so a flag goes back from V to MTE2 with a
distance of 2. Likewise one goes back from MTE3 to V, for `b`.

The steps in a branch count as the loop's own: the side that does not run a step still sets and
waits for its flags. An inner loop is one step on each of its pipes. It has flags of its own, which
stay up between its runs, and so order its first iteration after the last of the run before.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations_with_replacement

from xdsl.dialects import scf
from xdsl.ir import Block, Operation

from hfusion_xdsl.dialects.hivm import Pipe

from ...support.slots import INDEPENDENT, SLOTS
from .accesses import Accesses, Step
from .order import DMA_PIPES, Flag, Order, Route
from .prefetch import Prefetch, prefetch_of

_NEXT_ITERATION = 1


@dataclass(eq=False)
class Overlap:
    loop: scf.ForOp
    within: Order = field(default_factory=Order)
    branches: list[scf.IfOp] = field(default_factory=lambda: [])
    """Those that use several pipes, each before those that it holds."""
    inner: dict[Operation, Overlap] = field(default_factory=lambda: {})
    """The same for loops."""
    back: list[Flag] = field(default_factory=lambda: [])
    barriers: list[Step] = field(default_factory=lambda: [])
    """Transfers that wait for those of earlier iterations on their own pipe."""
    drained: list[Operation] = field(default_factory=lambda: [])
    """Inner loops after which all pipes wait, since their next run may load what they store."""
    prefetch: Prefetch | None = None
    events: dict[Flag, range] = field(default_factory=lambda: {})
    """An id for each slot, or one for both. A forward flag with none goes by way of `AT_ONCE`."""

    def walk(self) -> Iterator[Overlap]:
        """Inner loops first."""
        for inner in self.inner.values():
            yield from inner.walk()
        yield self

    @property
    def orders_gm(self) -> bool:
        """Whether its flags alone order its accesses to GM, and so across its runs too."""
        return INDEPENDENT not in self.loop.attributes and not (
            self.prefetch and self.prefetch.tested
        )

    def covers(self, need: Flag) -> bool:
        """Whether the flags back so far already give the order that one more would."""
        return any(
            flag.distance <= need.distance
            and self.within.leads_to(need.source, flag.source)
            and self.within.leads_to(flag.sink, need.sink)
            for flag in self.back
        )


def overlap_of(loop: scf.ForOp, accesses: Accesses) -> Overlap | None:
    """None if the loop holds an opaque op or a `while` on several pipes, or if the ids run out."""
    plan = None if accesses.holds_opaque(loop) else _plan(loop, accesses)
    return plan if plan and _number(plan, accesses.target.event_ids) else None


def _plan(loop: scf.ForOp, accesses: Accesses) -> Overlap | None:
    plan = Overlap(loop)
    if not _add_block(plan, loop.body.block, accesses):
        return None
    steps = list(plan.within.numbers)
    if not any(step.pipe is Pipe.MTE2 and step.op in plan.inner for step in steps):
        plan.prefetch = prefetch_of(loop, plan.within, accesses)
    _order_iterations(plan)
    return plan


def _add_block(plan: Overlap, block: Block, accesses: Accesses) -> bool:
    for op in block.ops:
        steps = accesses.steps(op)
        if len(steps) > 1 and isinstance(op, scf.IfOp):
            plan.branches.append(op)
            sides = (side for region in op.regions for side in region.blocks)
            if not all(_add_block(plan, side, accesses) for side in sides):
                return False
            continue
        if len(steps) > 1:
            if not isinstance(op, scf.ForOp) or (inner := _plan(op, accesses)) is None:
                return False
            plan.inner[op] = inner
        plan.within.add(steps)
    return True


def _order_iterations(plan: Overlap) -> None:
    """A step must wait for each later one of an earlier iteration that it conflicts with. Flags
    forward already order it after the earlier ones."""
    needs: list[Flag] = []
    for first, second in combinations_with_replacement(plan.within.numbers, 2):
        if (distance := _distance(plan, first, second)) is None:
            continue
        if first.op is second.op and first.pipe is not second.pipe:
            plan.drained += [first.op] * (first.op not in plan.drained)
        else:
            needs.append(Flag(second, first, distance))
    # A forward flag may not be set again before it has been waited for.
    needs += (Flag(f.sink, f.source, SLOTS) for f in plan.within.flags if not _is_at_once(f))
    place = plan.within.numbers.__getitem__
    crossing = [need for need in needs if need.source.pipe is not need.sink.pipe]
    crossing.sort(key=lambda need: need.distance)
    for distance, route in dict.fromkeys((need.distance, need.route) for need in crossing):
        alike = (n for n in crossing if (n.distance, n.route) == (distance, route))
        if left := [need for need in alike if not plan.covers(need)]:
            sources, sinks = [n.source for n in left], [n.sink for n in left]
            plan.back.append(Flag(max(sources, key=place), min(sinks, key=place), distance))
    overtaking = (n for n in needs if n.source.pipe is n.sink.pipe and n.sink.pipe in DMA_PIPES)
    plan.barriers += dict.fromkeys(need.sink for need in overtaking if not plan.covers(need))


def _distance(plan: Overlap, first: Step, second: Step) -> int | None:
    """The dependence distance: after how many iterations two steps conflict again, if they do."""
    conflicts = first.conflicts(second)
    if first.op is second.op and (inner := plan.inner.get(first.op)):
        conflicts = [(a, b) for a, b in conflicts if a.root is not None and not inner.orders_gm]
    if INDEPENDENT in plan.loop.attributes:
        conflicts = [(a, b) for a, b in conflicts if a.root is None]
    if not conflicts:
        return None
    # Loads are moved ahead only where the iteration before does not touch what they use.
    is_ahead = plan.prefetch and first.pipe is Pipe.MTE2 and second.pipe is not Pipe.MTE2
    in_turns = all(a.takes_turns_with(b, plan.loop) for a, b in conflicts)
    return SLOTS if is_ahead or in_turns else _NEXT_ITERATION


def _is_at_once(flag: Flag) -> bool:
    return flag.route == (Pipe.V, Pipe.S)


def _number(root: Overlap, event_ids: int) -> bool:
    """Give out the event ids, first to the flags back. False if one of those gets none."""
    used = Counter[Route]()

    def give(plan: Overlap, flag: Flag, count: int) -> bool:
        first = used[flag.route] + flag.first_id
        if first + count > event_ids:
            return False
        plan.events[flag] = range(first, first + count)
        used[flag.route] += count
        return True

    if not all(give(plan, flag, flag.distance) for plan in root.walk() for flag in plan.back):
        return False
    for plan in root.walk():
        for flag in (flag for flag in plan.within.flags if not _is_at_once(flag)):
            is_single = plan.covers(Flag(flag.sink, flag.source, _NEXT_ITERATION))
            if not give(plan, flag, 1 if is_single else SLOTS) and flag.source.pipe is Pipe.S:
                return False
    return True
