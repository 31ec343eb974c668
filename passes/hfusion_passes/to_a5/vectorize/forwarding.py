"""What the programs of one vector function pass to each other through UB.

A function's loads and stores run in any order, so a `membar` goes between programs that touch the
same bytes. A single element needs none: it is forwarded in a register, and stored once, at the end.
"""

from __future__ import annotations

from collections.abc import Container, Generator, Iterable, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple, cast

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.algebra import intervals
from hfusion_xdsl.algebra.elements import I32, Element, constant
from hfusion_xdsl.algebra.from_ir import offset
from hfusion_xdsl.algebra.index import Index
from hfusion_xdsl.algebra.nodes import Instances, Node, walk
from hfusion_xdsl.dialects import ave, hivm
from hfusion_xdsl.target.description import Target

from ...nests.emit import Emitter
from ...nests.nest import Nest
from ...nests.overlap import writes_overlap
from ...support.liveness import byte_size
from .graph import (
    Access,
    Buffer,
    Load,
    MaskedStore,
    Membar,
    Reduction,
    Shuffle,
    VectorOp,
    is_single,
    single_element,
    touches_memory,
)
from .program import Program

_MAX_HELD = 6
"""Registers that hold an element between programs."""


@dataclass(frozen=True)
class _Bytes:
    """`size` bytes of UB from `start`, which lies in `starts`."""

    start: Index
    size: int
    starts: intervals.Interval
    writer: Nest | None = field(default=None, compare=False)
    """If it is known which of them are written: a nest with only the stores to them."""

    def meets(self, other: _Bytes) -> bool:
        distance = (other.start - self.start).constant
        low = other.starts.low - self.starts.high if distance is None else distance
        high = other.starts.high - self.starts.low if distance is None else distance
        return low < self.size and -high < other.size and not self._is_written_apart(other)

    def _is_written_apart(self, other: _Bytes) -> bool:
        a, b = self.writer, other.writer
        if a is None or b is None or a.written_roots != b.written_roots:
            return False
        return not writes_overlap(a, b)


def _whole(root: SSAValue) -> _Bytes:
    """Placement gives the bytes of a dead buffer to another, so two roots may be one memory."""
    address = cast(hivm.PointerCastOp, root.owner).addrs[0]
    if isinstance(address.owner, arith.IndexCastOp):
        address = address.owner.input
    return _Bytes(offset(address), byte_size(root) or Target.ub_bytes, intervals.of_value(address))


def may_write(programs: Iterable[Program], root: SSAValue) -> bool:
    """Whether some programs may store to the bytes of a placed buffer."""
    stores = (node for each in programs for node in each.effects if isinstance(node, MaskedStore))
    return any(may_meet(store.buffer.root, root) for store in stores)


def may_touch(programs: Iterable[Program], root: SSAValue) -> bool:
    """Whether they may load or store them."""
    nodes = (node for each in programs for node in each.instructions if isinstance(node, Access))
    return any(may_meet(other, root) for other in {node.buffer.root for node in nodes})


def may_meet(a: SSAValue, b: SSAValue) -> bool:
    return _whole(a).meets(_whole(b))


@dataclass
class _Held:
    """An element of UB, which is also in lane 0 of `value`."""

    access: Access
    value: SSAValue
    fills_lanes: bool
    is_stored: bool


class Handover(NamedTuple):
    loaded: dict[VectorOp, SSAValue]
    """The registers of some of a program's loads."""
    deferred: list[MaskedStore]
    """None of its stores, or all, whose values it must give to `Forwarding.after`."""
    barrier: Membar | None
    """What a guarded program must start with, so that it costs nothing if it does not run."""


def emit_barrier(kind: Membar, emitter: Emitter) -> None:
    emitter.insert(ave.MembarOp(emitter.value(constant(kind, I32))))


class Forwarding:
    """Orders the programs of one function, which `emitter` writes one after the other."""

    def __init__(self, emitter: Emitter, buffers: dict[Buffer, SSAValue], target: Target):
        self.emitter, self.buffers, self.target = emitter, buffers, target
        self._whole = cache(_whole)
        self._held: dict[_Bytes, _Held] = {}
        self._open: dict[Membar, list[tuple[_Bytes, Operation | None]]] = {
            kind: [] for kind in Membar if kind is not Membar.ALL
        }
        """By kind of barrier, the accesses since the last one that it would wait for."""
        self._passed: dict[Membar, int] = {}
        """How many of the first of those are over if the guarded program that comes next runs."""

    @contextmanager
    def sharing(self, programs: Sequence[tuple[Program, Nest]], trips: Index) -> Generator[None]:
        """Around guarded programs: one barrier for all, if several need one. `trips` is 1 if any
        of them runs, and else 0."""
        needed: list[Membar] = []
        for program, nest in programs:
            accesses = list(filter(touches_memory, program.instructions))
            stores = [node for node in accesses if isinstance(node, MaskedStore)]
            reads = [
                self._bytes(n) for n in accesses if single_element(n) is None and n not in stores
            ]
            kind = self._barrier(reads, [self._written(store, nest) for store in stores])
            needed += [] if kind is None else [kind]
        if len(needed) > 1:
            kind = needed[0] if len(set(needed)) == 1 else Membar.ALL
            with self.emitter.loop(trips):
                emit_barrier(kind, self.emitter)
            self._passed = {k: len(v) for k, v in self._open.items() if kind in (k, Membar.ALL)}
        yield
        self._passed = {}

    def before(self, program: Program, nest: Nest, is_guarded: bool) -> Handover:
        """Load the single elements that a program needs, unless they are in registers. The program
        does all or part of `nest`."""
        accesses = list(filter(touches_memory, program.instructions))
        stores = [node for node in accesses if isinstance(node, MaskedStore)]
        single = {node: self._bytes(node) for node in accesses if single_element(node) is not None}
        defers = not is_guarded and program.reducing.issuperset(program.order)
        defers = defers and all(store in single for store in stores)
        single = {n: b for n, b in single.items() if defers or isinstance(n, Load)}
        has_room = len(set(single.values())) <= _MAX_HELD and program.spares(_MAX_HELD)
        if not has_room or ave.VectorBroadcastOp not in self.target.instruction_set.by_op:
            single, defers = {}, False
            self._release(self._held)
        reads = [self._bytes(n) for n in accesses if n not in single and n not in stores]
        writes = [self._written(n, nest) for n in stores if n not in single]
        self._make_room(single, [*reads, *writes])
        loads, wide = [node for node in single if isinstance(node, Load)], _in_all_lanes(program)
        fresh = [single[load] for load in loads if single[load] not in self._held]
        self._wait(*((fresh, []) if is_guarded else ([*fresh, *reads], writes)))
        barrier = self._barrier(reads, writes, is_guarded=True) if is_guarded else None
        found: dict[VectorOp, SSAValue] = {load: self._load(load, load in wide) for load in loads}
        self._forget(writes)
        self._note(reads, writes)
        return Handover(found, stores if defers else [], barrier)

    def after(self, store: MaskedStore, value: SSAValue) -> None:
        """Take the value of a store that a program has left out."""
        self._held.pop(place := self._bytes(store), None)
        self._forget([place])
        self._held[place] = _Held(store, value, False, False)

    def _forget(self, written: list[_Bytes]) -> None:
        self._release(place for place in self._held if any(map(place.meets, written)))

    def finish(self) -> None:
        self._release(self._held)

    def _bytes(self, access: Access) -> _Bytes:
        whole, size = self._whole(access.buffer.root), access.buffer.kind.bytes
        if (index := single_element(access)) is None:
            return whole
        shift = intervals.Interval(index * size, index * size)
        return _Bytes(whole.start + index * size, size, whole.starts.plus(shift))

    def _written(self, store: MaskedStore, nest: Nest) -> _Bytes:
        """The bytes of a store, with the nest that tells which of them it writes. A total or a
        single element has none, since it may be stored even if its nest is empty."""
        if nest.fold or single_element(store) is not None:
            return self._bytes(store)
        stores = tuple(each for each in nest.stores if each.root is store.buffer.root)
        return replace(self._bytes(store), writer=replace(nest, stores=stores))

    def _make_room(self, single: dict[Access, _Bytes], others: list[_Bytes]) -> None:
        """Let go of the elements that a program reaches by another way, and of the oldest."""

        def is_disturbed(place: _Bytes, held: _Held) -> bool:
            kind = held.access.kind
            unlike = (b for node, b in single.items() if (b, node.kind) != (place, kind))
            return any(map(place.meets, [*others, *unlike]))

        self._release(place for place, held in self._held.items() if is_disturbed(place, held))
        unused = [place for place in self._held if place not in single.values()]
        self._release(unused[: max(len({*self._held, *single.values()}) - _MAX_HELD, 0)])

    def _load(self, load: Load, is_wide: bool) -> SSAValue:
        place, emitter = self._bytes(load), self.emitter
        if (held := self._held.get(place)) is None or held.access.kind is not load.kind:
            op = emitter.insert(load.build(self._address(load), self.target))
            self._open[Membar.LOAD_STORE].append((place, op))
            held = self._held[place] = _Held(load, op.results[0], True, True)
        if is_wide and not held.fills_lanes:
            everywhere = ave.VectorBroadcastOp(held.value, self._all(load))
            held.value, held.fills_lanes = emitter.insert(everywhere).res, True
        return held.value

    def _release(self, places: Iterable[_Bytes]) -> None:
        for place in list(places):
            if not (held := self._held.pop(place)).is_stored:
                self._wait([], [place], _sources(held.value))
                operands = [*self._address(held.access), self._all(held.access), held.value]
                self.emitter.insert(held.access.build(operands, self.target))
                self._note([], [place])

    def _address(self, access: Access) -> list[SSAValue]:
        return [self.buffers[access.buffer], self.emitter.value(cast(Index, access.operands[0]))]

    def _all(self, access: Access) -> SSAValue:
        lanes = self.target.register_bytes // access.kind.bytes
        return self.emitter.insert(ave.PgeOp(lanes, ave.PgePattern.ALL)).results[0]

    def _barrier(
        self,
        reads: list[_Bytes],
        writes: list[_Bytes],
        sources: Container[Operation | None] = (),
        is_guarded: bool = False,
    ) -> Membar | None:
        """The barrier that some accesses need. A store waits for its `sources` anyway."""
        passed = self._passed if is_guarded else {}
        needed = [
            kind
            for kind, accesses in self._open.items()
            for earlier in [accesses[passed.get(kind, 0) :]]
            for later in [reads if kind is Membar.STORE_LOAD else writes]
            if any(a.meets(b) for a, op in earlier if op not in sources for b in later)
        ]
        return Membar.ALL if len(needed) > 1 else next(iter(needed), None)

    def _wait(
        self, reads: list[_Bytes], writes: list[_Bytes], sources: Container[Operation | None] = ()
    ) -> None:
        if (kind := self._barrier(reads, writes, sources)) is not None:
            emit_barrier(kind, self.emitter)
            for each in self._open if kind is Membar.ALL else [kind]:
                self._open[each].clear()
                self._passed.pop(each, None)

    def _note(self, reads: list[_Bytes], writes: list[_Bytes]) -> None:
        for kind, earlier in self._open.items():
            earlier += ((place, None) for place in (reads if kind is Membar.LOAD_STORE else writes))


def _in_all_lanes(program: Program) -> set[Node]:
    """The values of which a program needs more than lane 0."""
    roots = [node for a in program.accumulators for node in (a.initial, a.next)]
    roots += (node for node in program.instructions if isinstance(node, Reduction | Shuffle))
    stores = (node for node in program.effects if isinstance(node, MaskedStore))
    roots += (store for store in stores if not is_single(store))
    return set(walk(roots, Instances(Element, Index)))


def _sources(value: SSAValue) -> set[Operation]:
    """The ops that a value depends on, without those behind a loop, which may not run."""
    found: set[Operation] = set()
    work = [value]
    while work:
        op = work.pop().owner
        if isinstance(op, Operation) and not op.regions and op not in found:
            found.add(op)
            work += op.operands
    return found
