"""Atomics become loops that load, combine and store, with a mark on each store.

They are cut as a store at offsets is: into boxes whose lanes are apart, and else lane by lane.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from xdsl.dialects import builtin, memref
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.elements import (
    I1,
    Element,
    Kind,
    Read,
    UnsupportedError,
    apply,
    bitcast,
    compare,
    constant,
    integer,
    known,
    select,
)
from hfusion_xdsl.algebra.index import axes
from hfusion_xdsl.algebra.linear import Linear
from hfusion_xdsl.algebra.nodes import Node
from hfusion_xdsl.dialects import hfusion
from hfusion_xdsl.dialects.atomics import FORM, Atomic, atomic_of, swaps_input, uses_old_values
from hfusion_xdsl.dialects.hfusion import AtomicKind
from hfusion_xdsl.rules.registry import Definition

from ..nests.bounds import fails
from ..nests.emit import Emitter
from ..nests.nest import Nest, Store, reads_from
from ..nests.views import root_of, view_of
from .access import MAX_BOXES, Access
from .fusion import Tensors
from .lanes import Lanes, apart, store_boxes

_ON_INTEGERS = {
    AtomicKind.ADD: "arith.addi",
    AtomicKind.MAX: "arith.maxsi",
    AtomicKind.MIN: "arith.minsi",
    AtomicKind.UMAX: "arith.maxui",
    AtomicKind.UMIN: "arith.minui",
    AtomicKind.AND: "arith.andi",
    AtomicKind.OR: "arith.ori",
    AtomicKind.XOR: "arith.xori",
}
_ON_FLOATS = {
    AtomicKind.ADD: "arith.addf",
    AtomicKind.MAX: "arith.maxnumf",
    AtomicKind.MIN: "arith.minnumf",
}


@dataclass(eq=False)
class _Update(Element):
    """What one lane brings to memory. It stands for the value of a store while lanes are cut."""

    kind: Kind
    """Of the memory."""
    inputs: tuple[Element, ...]
    found: tuple[Read, ...]
    """The place for the old value, if that is used."""

    def parts(self) -> tuple[Node, ...]:
        return *self.inputs, *self.found

    def rebuild(self, parts: Sequence[Any]) -> Node:
        count = len(self.inputs)
        return _Update(self.kind, tuple(parts[:count]), tuple(parts[count:]))


def atomic(op: Operation, tensors: Tensors) -> None:
    if (described := atomic_of(op)) is None:
        raise UnsupportedError(FORM)
    access = _AtomicAccess(op, described, tensors)
    update = _Update(access.memory.kind, tuple(map(access.per_lane, described.inputs)), ())
    lanes = access.lanes(Linear(access.shape), update)
    if not uses_old_values(op):
        return access.emit(lanes)
    zeros = Definition(access.shape, update.inputs[-1].like(0))
    buffer = tensors.allocate(zeros)
    if not known(lanes.mask):
        tensors.write(zeros, buffer)
    found = replace(zeros, element=(place := buffer.read(axes(len(access.shape)))))
    access.emit(replace(lanes, data=_Update(update.kind, update.inputs, (place,))))
    for result in op.results:
        tensors.define(result, found)
    if swaps_input(op):
        tensors.write(found, view_of(op.operands[0]))


class _AtomicAccess(Access):
    def __init__(self, op: Operation, described: Atomic, tensors: Tensors):
        self.op, self.tensors, self.kind = cast(Any, op), tensors, described.kind
        self.shape, self.memory = tensors[described.inputs[-1]].shape, view_of(described.memory)
        self.is_store, self.are_apart = True, False
        """Whether the code being written runs only where no two lanes have one address."""

    def lanes(self, linear: Linear, data: Element, point: InsertPoint | None = None) -> Lanes:
        if isinstance(self.op, hfusion.IndirectAtomicOp):
            return super().lanes(linear, data, point)
        address = self.memory.address(axes(len(self.shape)))
        return Lanes(self.memory.root, self.shape, address, constant(1, I1), data)

    def emit(self, lanes: Lanes) -> None:
        """Unlike a store's, its lanes may meet through a run-time stride. That is tested."""
        emitter, update = self.emitter(), cast(_Update, lanes.data)
        last, margins = self.op.prev_op, apart(lanes.trimmed(), trusts_strides=False)
        self.are_apart = margins is not None
        if reads_from(lanes.root, update.inputs) or self._boxes(lanes.trimmed()) is None:
            lanes = self._with_staged(lanes, emitter)
        with emitter.guard(margins or ()):
            self.in_loops(lanes, emitter)
        if margins:
            self.are_apart = False
            with emitter.guard([fails(margins)]):
                self.in_loops(self._with_staged(lanes, emitter), emitter)
        for store in _stores_between(last, self.op):
            if root_of(store.memref) is lanes.root:
                store.attributes[convention.ATOMIC] = builtin.UnitAttr()

    def _with_staged(self, lanes: Lanes, emitter: Emitter) -> Lanes:
        update = cast(_Update, lanes.data)
        inputs = tuple(self.staged(value, emitter) for value in update.inputs)
        return replace(lanes, data=_Update(update.kind, inputs, update.found))

    def _element(self, lanes: Lanes, emitter: Emitter) -> None:
        if known(lanes.mask) != 0:
            with emitter.branch(lanes.mask):
                emitter.stores(Nest((), self._stores(Store(lanes.place(), lanes.data))))

    def _boxes(self, lanes: Lanes) -> list[Nest] | None:
        if not self.are_apart and apart(lanes, trusts_strides=False):
            return None
        pieces = store_boxes(lanes, MAX_BOXES, trusts_strides=False)
        if pieces is None:
            return None
        return [
            replace(piece, stores=tuple(new for old in piece.stores for new in self._stores(old)))
            for piece in pieces
        ]

    def _stores(self, store: Store) -> tuple[Store, ...]:
        update = store.value
        assert isinstance(update, _Update)
        old = bitcast(store.target, update.inputs[-1].kind)
        new = bitcast(_combined(self.kind, old, *update.inputs), update.kind)
        return *(Store(place, old) for place in update.found), Store(store.target, new)


def _combined(kind: AtomicKind, old: Element, *inputs: Element) -> Element:
    if kind is AtomicKind.XCHG:
        return inputs[0]
    if kind is AtomicKind.CAS:
        have, expected, new = (bitcast(x, integer(old.kind.bits)) for x in (old, *inputs))
        return select(compare("eq", have, expected), new, have)
    return apply((_ON_FLOATS if old.kind.is_float else _ON_INTEGERS)[kind], old, *inputs)


def _stores_between(first: Operation | None, end: Operation) -> Iterator[memref.StoreOp]:
    op = end.prev_op
    while op is not None and op is not first:
        yield from (inner for inner in op.walk() if isinstance(inner, memref.StoreOp))
        op = op.prev_op
