"""Vector code as a graph, in which equal instructions are one, and each knows its loops."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from math import inf, prod
from typing import cast

from xdsl.ir import SSAValue

from hfusion_xdsl import target
from hfusion_xdsl.rules.elements import I1, Element, Kind, UnsupportedError
from hfusion_xdsl.rules.index import Index
from hfusion_xdsl.rules.nodes import Instances, Node, walk

from ..nests.bounds import Domain


@dataclass(frozen=True)
class Buffer:
    """A whole allocation in UB, as elements of one type."""

    root: SSAValue
    kind: Kind


@dataclass(eq=False)
class Instruction(Node):
    """`name` is that of an `ave` op, or one of `FREE`. A mask has the kind i1.

    Operands are instructions and scalars. `options` are the op's other arguments: for a load or a
    store its `Buffer`, its pattern and whether it is unaligned; for a gather its `Buffer` and its
    cycles; for a cast its rounding mode and its part.
    """

    name: str
    kind: Kind
    operands: tuple[Node, ...]
    options: tuple[Hashable, ...]

    def parts(self) -> tuple[Node, ...]:
        """The longest chain first, which keeps few registers live."""
        return tuple(sorted(self.operands, key=lambda node: -getattr(node, "height", 0)))

    @cached_property
    def height(self) -> int:
        return 1 + max((operand.height for operand in self.inputs), default=0)

    @property
    def inputs(self) -> list[Instruction]:
        return [operand for operand in self.operands if isinstance(operand, Instruction)]

    @property
    def trips(self) -> Index | None:
        """For a store that must be skipped when it has nothing to write: 0 then, else 1."""
        last = self.operands[-1] if self.name == "masked_store" else None
        return last if isinstance(last, Index) else None

    @property
    def is_unaligned(self) -> bool:
        return self.name in ("vload", "masked_store") and self.options[2] is True


def instruction(
    name: str, kind: Kind, *operands: Node, options: Sequence[Hashable] = ()
) -> Instruction:
    return Instruction(name, kind, operands, tuple(options))


ALIASES = ("bitcast", "second")
"""Another name for a register: as another type, or an instruction's second result."""
FREE = (*ALIASES, "pge", "plt", "running", "total")
"""Not counted. `running` is an accumulator within its loops, and `total` the same after them."""

_ASSUMED_TRIPS = 16
_CYCLE_WEIGHT = 1 / 8
"""Vector cycles mostly hide behind DMA, so a cycle counts for less than an instruction."""
_LOOP_WEIGHT = 1 / 4


@dataclass(frozen=True)
class Accumulator:
    running: Instruction
    total: Instruction
    initial: Instruction
    next: Instruction


@dataclass
class Program:
    """The body of one vector function. Loop `k` has the counter `axis(k)`."""

    loops: list[Index]
    origins: list[int]
    """For each loop, the one of the nest that it walks."""
    effects: list[Instruction]
    accumulators: list[Accumulator] = field(default_factory=lambda: [])
    reducing: frozenset[int] = frozenset()
    """The loops that the accumulators run through. They are innermost."""
    order: Sequence[int] = ()
    hoists: bool = True
    score: float = 0.0

    @cached_property
    def body(self) -> list[Instruction]:
        """What runs before the reducing loops end, in order."""
        roots = [node for a in self.accumulators for node in (a.initial, a.next)] or self.effects
        return _instructions(roots)

    @cached_property
    def instructions(self) -> list[Instruction]:
        return list(dict.fromkeys(self.body + _instructions(self.effects)))

    def depth(self, node: Instruction) -> int:
        """How many loops are around an instruction."""
        if not self.hoists and not self.accumulators:
            return len(self.order)
        return max((self.order.index(number) + 1 for number in node.axes), default=0)

    def schedule(self) -> None:
        """Choose the order of loops that hoists the most, within the machine's registers."""
        for name in ("vload", "masked_store"):
            unaligned = sum(i.name == name and i.is_unaligned for i in self.instructions)
            if unaligned > target.UNALIGNED_REGISTERS:
                raise UnsupportedError("it needs too many unaligned accesses at once")
        limits = map(Domain(self.loops).upper, self.loops)
        trips = [_ASSUMED_TRIPS if limit == inf else limit for limit in limits]
        if any(count > target.MAX_TRIP_COUNT for count in trips):
            raise UnsupportedError("a loop is too long for the vector unit")
        groups: dict[frozenset[int], list[Instruction]] = {}
        for node in self.instructions:
            groups.setdefault(node.axes, []).append(node)
        weights = {axes: _weight(nodes) for axes, nodes in groups.items()}

        def price(order: Sequence[int]) -> float:
            runs = [prod(trips[k] for k in order[:depth]) for depth in range(len(order) + 1)]
            return _LOOP_WEIGHT * sum(runs) + sum(
                weight * runs[max((order.index(k) + 1 for k in axes), default=0)]
                for axes, weight in weights.items()
            )

        self.order = min(self._orders(), key=price)
        self.score = price(self.order)
        if not self._fits():
            self.hoists, self.score = False, sum(weights.values()) * prod(trips)
            if not self._fits():
                raise UnsupportedError("it needs more registers than there are")

    def _orders(self) -> Iterator[list[int]]:
        parallel = [k for k in range(len(self.loops)) if k not in self.reducing]
        for inner in permutations(parallel[-target.MAX_LOOP_DEPTH :]):
            order = [*parallel[: -target.MAX_LOOP_DEPTH], *inner, *sorted(self.reducing)]
            if all(self.loops[k].axes <= set(order[:depth]) for depth, k in enumerate(order)):
                yield order

    def _fits(self) -> bool:
        """Whether the live registers stay within the limits. A hoisted value lives to the end."""
        order = sorted(self.instructions, key=self.depth)
        ends: dict[Instruction, int] = {}
        for at, node in enumerate(order):
            for used in map(_register, node.inputs):
                outlives = self.depth(used) < self.depth(node)
                ends[used] = max(ends.get(used, 0), len(order) if outlives else at)
        changes: list[Counter[bool]] = [Counter() for _ in range(len(order) + 1)]
        for at, node in enumerate(order):
            if node in ends:
                width = (
                    2 if node.name in ("vintlv", "vdintlv") or "DINTLV_B32" in node.options else 1
                )
                changes[at][node.kind is I1] += width
                changes[ends[node]][node.kind is I1] -= width
        live: Counter[bool] = Counter({False: 2 * len(self.accumulators)})
        for change in changes:
            live.update(change)
            if live[False] > target.VECTOR_REGISTERS - 2 or live[True] > target.MASK_REGISTERS - 1:
                return False
        return True


def _register(node: Instruction) -> Instruction:
    while node.name in ALIASES:
        node = node.inputs[0]
    return node


def _instructions(roots: Sequence[Instruction]) -> list[Instruction]:
    return [
        node for node in walk(roots, Instances(Element, Index)) if isinstance(node, Instruction)
    ]


def _weight(nodes: Sequence[Instruction]) -> float:
    """The instructions of a loop body, and the cycles for which they hold the busiest port."""
    counted = [node for node in nodes if node.name not in FREE]
    ports: Counter[str] = Counter()
    for node in counted:
        if node.name == "vgather":
            ports["load"] += 2 * cast(int, node.options[1])
        elif node.name == "vload":
            ports["load"] += 1 + node.is_unaligned
        elif node.name == "masked_store":
            ports["store"] += 2 + 2 * node.is_unaligned
        else:
            ports["compute"] += 4 if node.name in ("vintlv", "vdintlv") else 1
    return len(counted) + _CYCLE_WEIGHT * max(ports.values(), default=0) / 2
