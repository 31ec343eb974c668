"""Instruction selection: a legal nest and a packing give a vector program."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hfusion_xdsl.algebra.elements import (
    I1,
    I32,
    Apply,
    Constant,
    Element,
    Read,
    Symbol,
    constant,
)
from hfusion_xdsl.algebra.index import Index, axis, total
from hfusion_xdsl.algebra.nodes import Instances, Node
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.target.description import Target
from hfusion_xdsl.target.instructions import Match

from ...legal.legalize import REINTERPRETATIONS, best_match, operands_first
from ...legal.values import Ramp
from ...nests.nest import Nest, Store
from ..tuning import Tuning
from .addressing import Addressing
from .graph import (
    Barrier,
    Buffer,
    ConstantMask,
    Membar,
    PlanFailed,
    VectorOp,
    view,
)
from .packing import Lanes, Packing
from .program import Program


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
            # A store might overtake a load that only another store depends on.
            values = [store.inputs[1] for store in stores]
            everywhere = total(map(axis, range(len(self.lanes.loops))))
            kind = constant(Membar.LOAD_STORE, I32)
            stores.insert(0, Barrier(I32, (kind, everywhere, *values)))
        return Program(self.target, self.tuning, self.lanes.loops, self.lanes.origins, stores)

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
