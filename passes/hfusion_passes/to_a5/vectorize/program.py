"""The body of a vector function: the order of its loops, its registers and its price."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations
from math import inf, prod

from hfusion_xdsl.algebra.elements import Element
from hfusion_xdsl.algebra.index import Index
from hfusion_xdsl.algebra.nodes import Instances, Node, walk
from hfusion_xdsl.target.cost import PortCycles, port_cycles
from hfusion_xdsl.target.description import Target

from ...nests.bounds import Domain
from ..tuning import Tuning
from .graph import Barrier, Gather, Load, MaskedStore, PlanFailed, Prefix, VectorOp, is_unaligned
from .registers import Shortage, rematerialise, victims, worst_shortage

_SPARE_REGISTERS, _SPARE_MASKS = 2, 1
"""A margin: the vendor's last stage allocates the registers, and may need temporaries."""


@dataclass(frozen=True)
class Accumulator:
    running: VectorOp
    total: VectorOp
    initial: VectorOp
    next: VectorOp


@dataclass
class Program:
    """The body of one vector function. Loop `k` has the counter `axis(k)`."""

    target: Target
    tuning: Tuning
    loops: list[Index]
    origins: list[int]
    """For each loop, the one of the nest that it walks."""
    effects: list[VectorOp]
    accumulators: list[Accumulator] = field(default_factory=lambda: [])
    reducing: frozenset[int] = frozenset()
    """The loops that the accumulators run through. They are innermost."""
    order: Sequence[int] = ()
    hoists: bool = True
    score: float = 0.0

    @cached_property
    def body(self) -> list[VectorOp]:
        """What runs before the reducing loops end, in order."""
        roots = [node for a in self.accumulators for node in (a.initial, a.next)] or self.effects
        return _instructions(roots)

    @cached_property
    def instructions(self) -> list[VectorOp]:
        return list(dict.fromkeys(self.body + _instructions(self.effects)))

    def depth(self, node: VectorOp) -> int:
        """How many loops are around an instruction."""
        if not self.hoists and not self.accumulators:
            return len(self.order)
        return max((self.order.index(number) + 1 for number in node.axes), default=0)

    @cached_property
    def trips(self) -> list[float]:
        limits = map(Domain(self.loops).upper, self.loops)
        return [self.tuning.assumed_trips if limit == inf else limit for limit in limits]

    def cycles(self) -> float:
        """The modelled cycles of one call, once it is scheduled."""
        return self.target.call_cycles + self.latency + self.busy_cycles()

    @property
    def price(self) -> float:
        """What the planner minimises, once it is scheduled."""
        return self.score + self.tuning.latency_weight * self.latency

    def rewritten(self, new: Mapping[Node, VectorOp]) -> Program:
        """A scheduled copy, with other instructions in place of some."""
        other = replace(self, hoists=True)
        other._substitute(new)
        other.schedule()
        return other

    def without_needless_barrier(self) -> Program:
        """A store waits for the loads that it depends on, so it needs no barrier if those are all
        the loads of its buffer. This comes last, as scheduling may give a load several copies."""
        stores = [node for node in self.effects if not isinstance(node, Barrier)]
        if len(stores) < len(self.effects):
            with suppress(PlanFailed):
                other = replace(self, effects=stores).rewritten({})
                if other.score <= self.score and all(map(other._follows_its_loads, other.effects)):
                    return other
        return self

    def _follows_its_loads(self, store: VectorOp) -> bool:
        assert isinstance(store, MaskedStore)
        loads = (node for node in self.instructions if isinstance(node, Load | Gather))
        awaited = set(_instructions([store]))
        return all(load in awaited for load in loads if load.buffer.root is store.buffer.root)

    def _substitute(self, new: Mapping[Node, VectorOp]) -> None:
        self.effects = [new.get(node, node) for node in self.effects]
        self.accumulators = [
            replace(a, initial=new.get(a.initial, a.initial), next=new.get(a.next, a.next))
            for a in self.accumulators
        ]

    @cached_property
    def latency(self) -> int:
        """The cycles of its longest chain of instructions, once it is scheduled."""
        return max(self._ready(self.instructions).values())

    def busy_cycles(self) -> float:
        """The cycles that its loops take, without those of the call or of its latency."""
        runs = [prod(self.trips[k] for k in self.order[:n]) for n in range(len(self.order) + 1)]
        bodies = [[i for i in self.instructions if self.depth(i) == n] for n in range(len(runs))]
        demands = ([n * c for c in _ports(self.target, nodes)] for n, nodes in zip(runs, bodies))
        return max(*map(sum, zip(*demands)), runs[-1] * self._recurrence)

    def latency_ratio(self) -> float:
        """How many times longer an iteration waits for its accumulators than full registers would
        keep the ports busy."""
        inner = (node for node in self.body if self.depth(node) == len(self.order))
        full = [n for n in inner if not any(isinstance(x, Prefix) for x in (n, *n.inputs))]
        return self._recurrence / max(*_ports(self.target, full), 1 / self.target.decode_width)

    @cached_property
    def _recurrence(self) -> int:
        return max((self._ready([a.running])[a.next] for a in self.accumulators), default=0)

    def _ready(self, sources: Sequence[VectorOp]) -> dict[VectorOp, int]:
        """When each result that depends on `sources` is there."""
        ready = dict.fromkeys(sources, 0)
        for node in self.instructions:
            if node in ready or any(each in ready for each in node.inputs):
                start = max((ready.get(each, 0) for each in node.inputs), default=0)
                ready[node] = start + (t.latency if (t := node.timing(self.target)) else 0)
        return ready

    def schedule(self) -> None:
        """Choose the order of loops that hoists the most, within the machine's registers."""
        target = self.target
        for access in (Load, MaskedStore):
            unaligned = sum(isinstance(i, access) and is_unaligned(i) for i in self.instructions)
            if unaligned > target.unaligned_registers:
                raise PlanFailed("it needs too many unaligned accesses at once")
        weights = self._weights()
        self.order = min(self._orders(), key=lambda order: self._price(order, weights))
        effects = self.effects
        if not self._fit_registers():
            self.hoists = False
            if not self._fit_registers():
                raise PlanFailed("it needs more registers than there are")
        weights = weights if self.effects is effects else self._weights()
        unhoisted = sum(weights.values()) * prod(self.trips)
        self.score = self._price(self.order, weights) if self.hoists else unhoisted

    def _weights(self) -> dict[frozenset[int], float]:
        """The price of the instructions that depend on each set of loops."""
        groups: dict[frozenset[int], list[VectorOp]] = {}
        for node in self.instructions:
            groups.setdefault(node.axes, []).append(node)
        return {axes: self._weight(nodes) for axes, nodes in groups.items()}

    def _price(self, order: Sequence[int], weights: dict[frozenset[int], float]) -> float:
        runs = [prod(self.trips[k] for k in order[:depth]) for depth in range(len(order) + 1)]
        return self.tuning.loop_weight * sum(runs) + sum(
            each * runs[max((order.index(k) + 1 for k in axes), default=0)]
            for axes, each in weights.items()
        )

    def _weight(self, nodes: Sequence[VectorOp]) -> float:
        """The price of one run of a loop body: its instructions, and its busiest port's cycles."""
        count = sum(node.timing(self.target) is not None for node in nodes)
        return count + self.tuning.cycle_weight * max(_ports(self.target, nodes))

    def _orders(self) -> Iterator[list[int]]:
        deepest = self.target.max_loop_depth
        parallel = [k for k in range(len(self.loops)) if k not in self.reducing]
        for inner in permutations(parallel[-deepest:]):
            order = [*parallel[:-deepest], *inner, *sorted(self.reducing)]
            if all(self.loops[k].axes <= set(order[:depth]) for depth, k in enumerate(order)):
                yield order

    def spares(self, registers: int) -> bool:
        """Whether it leaves so many vector registers unused."""
        return self._shortage(registers) is None

    def _shortage(self, taken: int = 0) -> Shortage | None:
        vectors = self.target.vector_registers - _SPARE_REGISTERS - 2 * len(self.accumulators)
        masks = self.target.mask_registers - _SPARE_MASKS
        return worst_shortage(self.instructions, self.depth, vectors - taken, masks)

    def _fit_registers(self) -> bool:
        """Make values again where they are used, until the live ones are within the limits."""
        while shortage := self._shortage():
            if not (chosen := victims(shortage, self.instructions)):
                return False
            self._substitute(rematerialise(self.instructions, chosen))
            del self.body, self.instructions
        return True


def _instructions(roots: Sequence[VectorOp]) -> list[VectorOp]:
    return [node for node in walk(roots, Instances(Element, Index)) if isinstance(node, VectorOp)]


def _ports(target: Target, nodes: Sequence[VectorOp]) -> PortCycles:
    timings = [timing for node in nodes if (timing := node.timing(target))]
    gathering = sum(node.cycles for node in nodes if isinstance(node, Gather))
    return port_cycles(target, timings, gathering)
