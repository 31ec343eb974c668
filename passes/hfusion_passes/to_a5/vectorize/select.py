"""Instruction selection: a legal nest and a packing give a vector program."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from hfusion_xdsl.algebra.elements import (
    F16,
    F32,
    I1,
    I32,
    Apply,
    Constant,
    Element,
    Kind,
    Read,
    Symbol,
    apply,
    constant,
)
from hfusion_xdsl.algebra.index import Index, axis, total
from hfusion_xdsl.algebra.nodes import Instances, Node
from hfusion_xdsl.algebra.ops import ScalarOp
from hfusion_xdsl.algebra.recurrences import identity_of
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.target.description import Target
from hfusion_xdsl.target.instructions import Match

from ...legal.legalize import REINTERPRETATIONS, Legalizer, best_match, operands_first
from ...legal.values import Held, Joined, Ramp, carrier, joined, log2
from ...nests.nest import Fold, Nest, Store
from ..tuning import Tuning
from .addressing import Addressing, buffer_of
from .graph import (
    Barrier,
    Buffer,
    Carried,
    ConstantMask,
    PlanFailed,
    Reduction,
    VectorOp,
    deinterleave,
    view,
)
from .packing import Lanes, Packing
from .program import Accumulator, Program

_ACROSS_LANES = {
    **dict.fromkeys(("arith.addf", "arith.addi"), ave.CombiningKind.ADD),
    **dict.fromkeys(("arith.maximumf", "arith.maxsi"), ave.CombiningKind.MAX),
    **dict.fromkeys(("arith.minimumf", "arith.minsi"), ave.CombiningKind.MIN),
}
"""The folds that one instruction does across the lanes of a register."""
_LOAD_THEN_STORE = 2
"""The kind of `membar`."""

Halves = Sequence[VectorOp]
"""The registers of a value: two if it has 64 bits, and else one."""


@dataclass(frozen=True)
class Group:
    """Interleaved stores: slot `k` goes `k` elements past `address`."""

    buffer: Buffer
    address: Index
    slots: dict[int, Store]


class Selector:
    def __init__(self, nest: Nest, packing: Packing, target: Target, tuning: Tuning):
        self.nest, self.target, self.lanes = nest, target, Lanes(nest, packing, target)
        self.tuning = tuning
        self._matches: dict[Node, Match | None] = {}
        self.memory = Addressing(self.lanes, self._index_vector, tuning.max_shuffled_stride)
        self._done: dict[Node, VectorOp] = {}

    def moving(self, groups: Sequence[Group]) -> Program:
        """The program of a nest with no fold. A group's slots are merged by rounds of
        `vintlv`, or else each lane selects the slot that it stands for."""
        stores: list[VectorOp] = []
        for group in groups:
            values = [self.value(store.value) for store in group.slots.values()]
            if self.lanes.packing.selects:
                merged = values[0]
                for slot, value in list(zip(group.slots, values))[1:]:
                    merged = self.lanes.op("arith.select", self.lanes.in_slot(slot), value, merged)
                values = [merged]
            stores += self.memory.store(group.buffer, group.address, values)
        if len(self.nest.stores) > 1 and self.nest.read_roots & self.nest.written_roots:
            # A store is ordered only after the loads that it depends on.
            values = [store.inputs[1] for store in stores]
            everywhere = total(map(axis, range(len(self.lanes.loops))))
            kind = constant(_LOAD_THEN_STORE, I32)
            stores.insert(0, Barrier(I32, (kind, everywhere, *values)))
        return Program(self.target, self.tuning, self.lanes.loops, self.lanes.origins, stores)

    def folding(self, fold: Fold) -> Program:
        """The program of a nest whose stores accumulate, in registers, over the same loops."""
        lanes = self.lanes
        if any(store.address.axes != fold.stores[0].address.axes for store in self.nest.stores):
            raise PlanFailed("its stores accumulate over different loops")
        inner = frozenset(k for k, number in enumerate(lanes.origins) if number in fold.loops)
        everywhere = total(map(axis, range(len(lanes.loops))))
        outer = everywhere - total(map(axis, inner))
        program = Program(self.target, self.tuning, lanes.loops, lanes.origins, [], [], inner)
        across = lanes.top in fold.loops
        for store in fold.stores:
            assert store.accumulation is not None
            op, addend = store.accumulation
            kind, places = addend.kind, [store.target]
            if isinstance(addend, Joined):  # Each half has an accumulator.
                places = cast(Sequence[Read], self._legal(store.target))
                digits = lanes.packing.digits
                if len(places) > 1 and not across and digits and digits[-1][1] > 1:
                    raise PlanFailed("only consecutive halves can be interleaved")
            addends = addend.halves if isinstance(addend, Joined) else [addend]
            before, buffer = list(map(self.value, places)), buffer_of(places[0])
            numbered = list(enumerate(places, len(program.accumulators)))
            running = [Carried(place.kind, (everywhere,), n, False) for n, place in numbered]
            result = [Carried(place.kind, (outer,), n, True) for n, place in numbered]
            after = self._combine(op, kind, running, list(map(self.value, addends)))
            if across:  # Each lane has a partial result, and unused lanes keep the identity.
                if lanes.active is not lanes.all():
                    after = [
                        lanes.op("arith.select", lanes.active, *x) for x in zip(after, running)
                    ]
                initial = map(lanes.splat, self._legal(constant(identity_of(op, kind), kind)))
                whole = self._combine(op, kind, before, self._across_lanes(op, kind, result))
                for place, half in zip(places, whole):
                    start = lanes.first(place.index[0])
                    program.effects.append(self.memory.store_one(buffer, start, half))
            else:
                initial = before
                program.effects += self.memory.store(buffer, places[0].index[0], result)
            program.accumulators += map(Accumulator, running, result, initial, after)
        return program

    def _legal(self, value: Element) -> Sequence[Element]:
        return Legalizer(self.nest.domain, self.target).halves(value)

    def _combine(self, op: ScalarOp, kind: Kind, a: Halves, b: Halves) -> Halves:
        x, y = (joined(kind, [Held(half.kind, half) for half in each]) for each in (a, b))
        return list(map(self.value, self._legal(apply(op.name, x, y))))

    def _across_lanes(self, op: ScalarOp, kind: Kind, halves: Halves) -> Halves:
        """All lanes combined, in lane 0."""
        lanes = self.lanes
        if op.name in _ACROSS_LANES and kind in (F16, F32, I32) and kind.bytes == lanes.width:
            attributes = (("kind", _ACROSS_LANES[op.name]),)
            return [Reduction(kind, (*halves, lanes.all(kind)), ave.ReductionOp, attributes)]
        for _ in range(log2(lanes.count) or 0):
            pairs = [deinterleave(view(x, lanes.kind), view(x, lanes.kind)) for x in halves]
            even, odd = ([view(x, carrier(kind)) for x in side] for side in zip(*pairs))
            halves = self._combine(op, kind, even, odd)
        return halves

    def value(self, root: Element) -> VectorOp:
        # Operands first, so that a long chain needs no deep recursion.
        for node in operands_first([root], self._match, skip=Instances(Symbol)):
            if isinstance(node, Apply | Read):
                self._vector(node)
        return self._vector(root)

    def _match(self, node: Node) -> Match | None:
        if node not in self._matches:
            self._matches[node] = best_match(node, self.target)
        return self._matches[node]

    def _index_vector(self, value: Element) -> VectorOp:
        vector, kind = self._vector(value), self.lanes.kind
        return vector if vector.kind is kind else self.lanes.op("arith.extui", vector, to=kind)

    def _vector(self, node: Element) -> VectorOp:
        if (found := self._done.get(node)) is None:
            found = self._done[node] = self._select(node)
        return found

    def _select(self, node: Element) -> VectorOp:
        lanes = self.lanes
        match node:
            case Read():
                return self.memory.load(node)
            case Ramp():
                return view(lanes.add(lanes.terms(node.index), lanes.first(node.index)), node.kind)
            case Constant(bits=bits) if node.kind is I1:
                return (
                    lanes.all() if bits else ConstantMask(I1, (), lanes.count, ave.PgePattern.ALLF)
                )
            case Apply() if match := self._match(node):
                return lanes.emit(match, node.kind, self._vector)
            case Apply(name="arith.bitcast", operands=(Read() as read,)):
                return self._vector(Read(node.kind, read.source, read.index))
            case Apply() if node.name in REINTERPRETATIONS:
                return view(self._vector(node.operands[0]), node.kind)
            case Apply():
                raise PlanFailed(f"the target has no instruction for '{node.name}' on {node.kind}")
            case _:
                return lanes.leaf(node)
