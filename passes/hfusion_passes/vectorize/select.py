"""Instruction selection: a legal nest and a packing give a vector program."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, nan
from typing import cast

from hfusion_xdsl.rules.elements import (
    BF16,
    F16,
    F32,
    I1,
    I32,
    Apply,
    Constant,
    Element,
    Kind,
    Read,
    apply,
    constant,
    known,
)
from hfusion_xdsl.rules.index import Index, axis, total
from hfusion_xdsl.rules.nodes import Node

from ..nests.nest import Nest, Store
from .code import Accumulator, Buffer, Instruction, Program, instruction
from .expansions import TO_INTEGER
from .lanes import Lanes, Packing, shuffle, view
from .legalize import Held, Legalizer, Ramp, Splat, lane_values
from .memory import Memory, buffer_of
from .support import log2, short_name

_LANEWISE = {
    "addf": "vadd", "addi": "vadd", "subf": "vsub", "subi": "vsub", "mulf": "vmul", "muli": "vmul",
    "divf": "vdiv", "negf": "vneg", "absf": "vabs", "absi": "vabs",
    "maximumf": "vmax", "maxsi": "vmax", "maxui": "vumax",
    "minimumf": "vmin", "minsi": "vmin", "minui": "vumin",
    "andi": "vand", "ori": "vor", "xori": "vxor",
    "exp": "vexp", "log": "vln", "sqrt": "vsqrt",
    "shli": "vshl", "shrsi": "vshr", "shrui": "vshr",
}  # fmt: skip
_WITH_SCALAR = ("vadd", "vmul", "vmax", "vmin")
_CASTS = {
    "extf": "vextf",
    "truncf": "vtruncf",
    "extsi": "vextsi",
    "extui": "vextui",
    "sitofp": "vsitofp",
}
_ACROSS_LANES = {"vadd": "add", "vmax": "max", "vmin": "min"}
_LOAD_THEN_STORE = 2
"""The kind of `membar`."""


@dataclass(frozen=True)
class Group:
    """Stores that take turns in memory: slot `k` goes `k` elements past `address`."""

    buffer: Buffer
    address: Index
    slots: dict[int, Store]


class Selector:
    def __init__(self, nest: Nest, packing: Packing):
        self.nest, self.lanes = nest, Lanes(nest, packing)
        self.memory = Memory(self.lanes, self._index_vector)
        self._done: dict[Node, Instruction] = {}

    def moving(self, groups: Sequence[Group], by_shuffles: bool) -> Program:
        """The program of a nest with no reduction. A group's slots are merged by rounds of
        `vintlv`, or else each lane selects the slot that it stands for."""
        stores: list[Instruction] = []
        for group in groups:
            values = [self.value(store.value) for store in group.slots.values()]
            if not by_shuffles:
                merged = values[0]
                for slot, value in list(zip(group.slots, values))[1:]:
                    merged = instruction(
                        "vsel", value.kind, self.lanes.in_slot(slot), value, merged
                    )
                values = [merged]
            stores += self.memory.store(group.buffer, group.address, values)
        if len(self.nest.stores) > 1 and self.nest.read_roots & self.nest.written_roots:
            # A store is ordered only after the loads that it depends on.
            values = [store.inputs[1] for store in stores]
            everywhere = total(map(axis, range(len(self.lanes.loops))))
            kind = constant(_LOAD_THEN_STORE, I32)
            stores.insert(0, instruction("membar", I32, kind, everywhere, *values))
        return Program(self.lanes.loops, self.lanes.origins, stores)

    def reducing(self) -> Program:
        """The program of a nest whose stores accumulate, in registers, over the same loops."""
        lanes, kept = self.lanes, self.nest.stores[0].address.axes
        loops = [
            [k for k, n in enumerate(lanes.origins) if (n in kept) == side]
            for side in (True, False)
        ]
        outer, everywhere = total(map(axis, loops[0])), total(map(axis, loops[0] + loops[1]))
        program = Program(lanes.loops, lanes.origins, [], [], frozenset(loops[1]))
        across = lanes.top is not None and lanes.top not in kept
        for number, store in enumerate(self.nest.stores):
            name, addend = cast(tuple[str, Element], store.accumulation())
            kind, before = addend.kind, self.value(store.target)
            running = instruction("running", kind, everywhere, options=[number])
            result = instruction("total", kind, outer, options=[number])
            after = self._combine(name, running, self.value(addend))
            if across and lanes.active is not lanes.all():
                after = instruction("vsel", kind, lanes.active, after, running)
            initial = lanes.splat(_identity(name, kind)) if across else before
            program.accumulators.append(Accumulator(running, result, initial, after))
            if across:
                whole = self._combine(name, before, self._across_lanes(name, result))
                start = lanes.first(store.address)
                program.effects.append(self.memory.store_one(buffer_of(store.target), start, whole))
            else:
                program.effects += self.memory.store(
                    buffer_of(store.target), store.address, [result]
                )
        return program

    def _combine(self, name: str, a: Instruction, b: Instruction) -> Instruction:
        return self.value(
            Legalizer(self.nest.domain).narrow(apply(name, Held(a.kind, a), Held(b.kind, b)))
        )

    def _across_lanes(self, name: str, vector: Instruction) -> Instruction:
        """All lanes combined, in lane 0."""
        lanes, kind = self.lanes, vector.kind
        native = _ACROSS_LANES.get(_LANEWISE.get(name.partition(".")[2], ""))
        if native and kind in (F16, F32, I32) and kind.bytes == lanes.width:
            return lanes.op("reduction", vector, options=[native])
        for _ in range(log2(lanes.count) or 0):
            even, odd = shuffle("vdintlv", view(vector, lanes.kind), view(vector, lanes.kind))
            vector = self._combine(name, view(even, kind), view(odd, kind))
        return vector

    def value(self, root: Element) -> Instruction:
        for node in lane_values([root]):  # Children first, so that there is no deep recursion.
            if isinstance(node, Apply | Read):
                self._vector(node)
        return self._vector(root)

    def _index_vector(self, value: Element) -> Instruction:
        vector, kind = self._vector(value), self.lanes.kind
        return vector if vector.kind is kind else self._cast("vextui", vector, kind)

    def _vector(self, node: Element) -> Instruction:
        if (found := self._done.get(node)) is None:
            found = self._done[node] = self._select(node)
        return found

    def _select(self, node: Element) -> Instruction:
        lanes = self.lanes
        if isinstance(node, Read):
            return self.memory.load(node)
        if isinstance(node, Held):
            return cast(Instruction, node.register)
        if isinstance(node, Ramp):
            return view(lanes.add(lanes.terms(node.index), lanes.first(node.index)), node.kind)
        if node.kind is I1 and isinstance(node, Constant):
            return (
                lanes.all() if node.bits else instruction("pge", I1, options=[lanes.count, "ALLF"])
            )
        if (scalar := _scalar(node)) is not None:
            return lanes.splat(scalar)
        return self._apply(cast(Apply, node))

    def _apply(self, node: Apply) -> Instruction:
        lanes, name, (a, *rest) = self.lanes, short_name(node), node.operands
        if name == "bitcast" and isinstance(a, Read):
            return self._vector(Read(node.kind, a.source, a.index))
        if name in ("bitcast", "trunci"):
            return view(self._vector(a), node.kind)
        if node.name == TO_INTEGER:
            return self._cast("vfptosi", self._vector(a), node.kind, node.predicate)
        if name in _CASTS:
            return self._cast(_CASTS[name], self._vector(a), node.kind)
        if name == "select":
            return instruction("vsel", node.kind, *map(self._vector, node.operands))
        if node.predicate:
            unsigned = name == "cmpi" and node.predicate.startswith("u")
            relation = ("U" if unsigned else "") + node.predicate[-2:].upper()
            return lanes.compare(relation, self._vector(a), self._vector(rest[0]))
        if node.kind is I1:
            if name == "xori" and known(rest[0]):
                return lanes.logic("not", self._vector(a))
            return lanes.logic(name[:-1], *map(self._vector, node.operands))
        vector = _LANEWISE[name]
        signed = [name != "shrui"] if name.startswith("sh") else []
        if vector in _WITH_SCALAR and _scalar(a) is not None:
            a, rest = rest[0], [a]
        scalar = _scalar(rest[0]) if rest and node.kind is not BF16 else None
        if scalar is not None and (signed or vector in _WITH_SCALAR):
            return lanes.op(f"{vector}s", self._vector(a), scalar, options=signed)
        return lanes.op(vector, self._vector(a), *map(self._vector, rest), options=signed)

    def _cast(self, name: str, vector: Instruction, kind: Kind, mode: str = "rint") -> Instruction:
        narrower = min(vector.kind, kind, key=lambda side: side.bits)
        return instruction(name, kind, vector, self.lanes.all(narrower), options=[mode, 0])


def _scalar(node: Element) -> Element | None:
    return node.scalar if isinstance(node, Splat) else node if isinstance(node, Constant) else None


def _identity(name: str, kind: Kind) -> Element:
    top = 2 ** (kind.bits - 1)
    values = {
        "addf": -0.0, "mulf": 1, "maximumf": -inf, "minimumf": inf, "maxnumf": nan, "minnumf": nan,
        "muli": 1, "andi": -1, "maxsi": -top, "minsi": top - 1, "minui": -1,
    }  # fmt: skip
    return constant(values.get(name.partition(".")[2], 0), kind)
