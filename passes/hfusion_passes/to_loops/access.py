"""Loads and stores at offsets. A masked-off lane touches no memory.

Fusion has made the offsets and the mask formulas. Where those are linear, a load is a formula too,
and a store is a few nests. A scattered load may be a gather from a table. Otherwise the access
becomes loops, of boxes if possible and else of single elements, that fill or empty a buffer.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import cast

from xdsl.dialects import builtin
from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.atoms import may_fault, opaque_atoms
from hfusion_xdsl.algebra.elements import (
    I1,
    I64,
    INDEX,
    Apply,
    Element,
    Read,
    Scalar,
    Symbol,
    UnsupportedError,
    apply,
    constant,
    index_of,
    known,
    resize,
    where,
)
from hfusion_xdsl.algebra.from_ir import scalar
from hfusion_xdsl.algebra.index import (
    ONE,
    ZERO,
    Index,
    Quotient,
    Test,
    axes,
    axis,
    minimum,
    product,
)
from hfusion_xdsl.algebra.linear import Linear
from hfusion_xdsl.algebra.nodes import Node, Rewrite, walk
from hfusion_xdsl.dialects import hfusion
from hfusion_xdsl.rules.registry import Definition

from ..nests.bounds import fails, is_linear
from ..nests.emit import Emitter, counter_of
from ..nests.nest import Nest, Store, reads_from, reads_in, substitution
from ..nests.views import is_memref, is_pointer, is_tensor, source_of, view_of
from .fusion import Tensors, is_in_place
from .lanes import Lanes, apart, first_obstacle, load_boxes, store_boxes
from .periods import is_periodic, repeat_period
from .rows import join_rows
from .tables import table_of

_MIN_SEGMENT = 8
"""Fewer neighbours than this are moved one by one rather than by DMA."""

MAX_BOXES = 16
"""In the body of a loop of boxes, counted as `refine` does."""

_NOT_LINEAR = "its offsets or its mask are not linear"
_FAR_APART = f"{_NOT_LINEAR}, and the offsets may be too far apart for a gather from UB"
_NEGATIVE = "it is the slow path of an access, taken only if a side of a division is negative"


def load(op: hfusion.IndirectLoadOp, tensors: Tensors) -> None:
    access = Access(op, tensors)
    other = access.per_lane(op.other)
    lanes = access.lanes(Linear(access.shape), other)
    loaded = Definition(access.shape, lanes.loaded(other))
    if not _is_boxes(lanes, tensors):
        loaded = replace(loaded, element=_load_apart(access, lanes, other))
    elif not tensors.is_simple(loaded) and not tensors.is_simple(replace(loaded, element=other)):
        loaded = replace(loaded, element=lanes.loaded(access.staged(other, access.emitter())))
    if op.result is None:
        tensors.write(loaded, view_of(op.values))
    else:
        tensors.produce(op.result, loaded)


def _load_apart(access: Access, lanes: Lanes, other: Element) -> Element:
    """A load that is no formula of boxes: a gather from a table, or loops that fill a buffer."""
    op, tensors, table = access.op, access.tensors, None
    if lanes.scattering and op.mask is not None:
        offsets, mask = access.per_lane(op.indices), access.per_lane(op.mask)
        table = table_of(access.memory, Definition(access.shape, offsets), mask, tensors)
    if table and not access.lanes(Linear(access.shape, may_test=True), other).scattering:
        table = None

    def stage(value: Element) -> Element:
        return access.staged(value, access.emitter())

    if table and not is_pointer(lanes.root):
        return table.gathered(other if isinstance(other, Read) else stage(other), stage)
    start = Definition(access.shape, other)
    is_large = tensors.is_large(start, tensors.tuning.small_share)
    home = tensors.home_of(op.results[0], start) if op.results and is_large else None
    buffer = home or tensors.allocate(start)
    lanes = replace(lanes, data=buffer.read(axes(len(access.shape))))
    if not known(lanes.mask):
        tensors.write(start, buffer)
    if table is None:
        access.in_loops(lanes, access.emitter())
    elif margins := table.gather_between_ends(buffer, stage):
        with (emitter := access.emitter()).guard([fails(margins)]):
            access.in_loops(lanes, emitter, _FAR_APART)
    return lanes.data


def _is_boxes(lanes: Lanes, tensors: Tensors) -> bool:
    """By a trial cut. Nothing is written, so any dense place can stand for the result."""
    nowhere = tensors.shaped(lanes.root, lanes.extents).read(axes(len(lanes.extents)))
    limit = tensors.tuning.max_pieces_in_triton
    return load_boxes(replace(lanes, data=nowhere), limit) is not None


def store(op: hfusion.IndirectStoreOp, tensors: Tensors) -> None:
    """Of several lanes with one address, the last wins."""
    access = Access(op, tensors)
    lanes = access.lanes(Linear(access.shape), access.per_lane(op.values))

    def boxes(lanes: Lanes) -> list[Nest] | None:
        lanes = _trimmed(lanes, access.emitter)
        found = store_boxes(lanes, tensors.tuning.max_pieces_in_triton, tensors.in_triton)
        return found and join_rows(found, tensors.target, tensors.tuning)

    pieces = boxes(lanes)
    if (
        pieces is None
        or not all(is_in_place(piece, lanes.root) for piece in pieces)
        or tensors.is_worth_staging(pieces, lanes.root)
    ):
        lanes = replace(lanes, data=access.staged(lanes.data, access.emitter()))
        pieces = boxes(lanes)
    if pieces is None:
        return access.in_loops(lanes, access.emitter())
    if margins := apart(lanes.trimmed(), tensors.in_triton):
        pieces = [replace(piece, guards=(*piece.guards, *margins)) for piece in pieces]
        with (emitter := access.emitter()).guard([fails(margins)]):
            if reads_from(lanes.root, [lanes.data]):
                lanes = replace(lanes, data=access.staged(lanes.data, emitter))
            access.in_loops(lanes, emitter)
    tensors.queue.add_disjoint(pieces, op)


class Access:
    def __init__(self, op: hfusion.IndirectLoadOp | hfusion.IndirectStoreOp, tensors: Tensors):
        self.op, self.tensors = op, tensors
        self.shape, self.memory = tensors[op.values].shape, view_of(op.memory)
        self.is_store = isinstance(op, hfusion.IndirectStoreOp)
        if len(self.memory.sizes) != 1 and not self.memory.is_dense:
            raise UnsupportedError("its memory must be dense, or have one dim")

    def emitter(self) -> Emitter:
        """For code that may use all that earlier ops have written."""
        self.tensors.queue.flush(self.op)
        return self.tensors.emitter()

    def per_lane(self, value: SSAValue) -> Element:
        is_shaped = is_tensor(value) or is_memref(value)
        return self.tensors[value].element if is_shaped else scalar(value)

    def lanes(self, linear: Linear, data: Element, point: InsertPoint | None = None) -> Lanes:
        """What they all share is computed at `point`, by default just before the op."""
        op, memory = self.op, self.memory
        step = memory.strides[0] if len(memory.strides) == 1 else ONE
        address = memory.offset + linear.offset(self.per_lane(op.indices)) * step
        mask = constant(1, I1) if op.mask is None else linear.mask(self.per_lane(op.mask))
        lanes = Lanes(memory.root, self.shape, address, mask, data)
        emitter = self.emitter if point is None else self._at(point)
        return lanes.given(_as_scalars(lanes.opaque, emitter)).counted()

    def _at(self, point: InsertPoint) -> Callable[[], Emitter]:
        """New emitters. The one that writes the stores would reuse a load after them."""
        return lambda: Emitter(point, self.op)

    def staged(self, value: Element, emitter: Emitter) -> Element:
        """A value of each lane, read from a buffer into which it is computed now."""
        is_held = isinstance(value, Read) and self.tensors.owns(source_of(value).root)
        if is_held and all(map(is_linear, cast(Read, value).index)):
            return value
        if not value.axes and not reads_in([value]):
            return value
        kept = sorted(value.axes)
        squeeze = substitution([axis(kept.index(k)) if k in kept else ZERO for k in self._dims])
        element = squeeze(resize(value, I64) if value.kind is INDEX else value)
        definition = Definition(tuple(self.shape[k] for k in kept), element)
        buffer = self.tensors.allocate(definition, emitter)
        for piece in self.tensors.pieces(definition, buffer):
            emitter.nest(piece)
        read = buffer.read(list(map(axis, kept)))
        return resize(read, INDEX) if value.kind is INDEX else read

    @property
    def _dims(self) -> range:
        return range(len(self.shape))

    def in_loops(self, lanes: Lanes, emitter: Emitter, reason: str = _NOT_LINEAR) -> None:
        """Where the signs in a division decide between boxes and elements, test them."""
        linear = Linear(self.shape, may_test=True)
        tested = self.lanes(linear, lanes.data, emitter.point) if lanes.scattering else None
        if tested is None or tested.scattering:
            return self._loop(self._prepared(lanes, emitter, lanes.scattering), emitter, reason)
        conditions = list(linear.conditions)
        pin = Rewrite(given=_as_scalars(opaque_atoms(conditions), self._at(emitter.point)))
        with emitter.guard(conditions := list(map(pin, conditions))):
            self._loop(self._prepared(tested, emitter), emitter)
        with emitter.guard([fails(conditions)]):
            self._loop(self._prepared(lanes, emitter), emitter, _NEGATIVE)

    def _prepared(self, lanes: Lanes, emitter: Emitter, atoms: Sequence[Symbol] = ()) -> Lanes:
        """With these atoms computed in vectors. The scalar unit computes the others, unless they
        need floats, or read what the lanes before them may overwrite."""

        def narrow(value: Element) -> Element:
            if isinstance(value, Apply) and _is_widening(value):
                return apply(value.name, narrow(value.operands[0]), to=value.kind)
            return self.staged(value, emitter)

        def is_staged(atom: Symbol) -> bool:
            is_float = any(isinstance(n, Apply) and n.kind.is_float for n in walk([atom]))
            return atom in atoms or is_float or (self.is_store and reads_from(lanes.root, [atom]))

        wanted = (atom for atom in lanes.opaque if atom.axes and is_staged(atom))
        return lanes.given({atom: index_of(narrow(atom.element)) for atom in wanted})

    def _loop(self, lanes: Lanes, emitter: Emitter, reason: str = _NOT_LINEAR) -> None:
        """Run through one counter, or one quotient, at a time, until the rest is boxes. A store
        takes its counters from the outside in, which keeps its lanes in order."""
        lanes = _trimmed(lanes.given(_as_scalars(lanes.opaque, lambda: emitter)), lambda: emitter)
        with emitter.guard(lanes.guards), ExitStack() as after:
            lanes = replace(lanes, guards=())
            if all(extent is ONE for extent in lanes.extents):
                while lanes.extents:
                    lanes = lanes.at(0, ZERO)
                lanes = lanes.given(_as_scalars(lanes.opaque, lambda: emitter))
                return self._element(lanes, emitter)
            if (pieces := self._boxes(lanes)) is not None:
                for piece in pieces:
                    emitter.nest(piece)
                return
            number = 0 if self.is_store else first_obstacle(lanes)
            extent, quotient = lanes.extents[number], _segments(lanes, number)
            start, end = ZERO, extent
            if quotient and not self.is_store and is_periodic(lanes, quotient):
                after.callback(repeat_period, lanes, quotient.divisor, emitter)
                extent = minimum(extent, quotient.divisor)
                lanes = replace(lanes, extents=(extent,))
            if quotient is not None:
                start = quotient.numerator.fixed
                last = start + (extent - 1) * quotient.numerator.stride(number)
                start, end = start // quotient.divisor, last // quotient.divisor + 1
            with emitter.loop(end, start=start) as loop:
                loop.attributes[convention.GUARDED] = builtin.StringAttr(reason)
                loop.body.block.args[0].name_hint = "lane" if quotient is None else "segment"
                counter = counter_of(loop)
                if quotient is None:
                    return self._loop(lanes.at(number, counter), emitter, reason)
                rest = quotient.numerator - counter * quotient.divisor
                inside = lanes.given({quotient: counter})
                self._loop(inside.within((rest >= 0) & (rest < quotient.divisor)), emitter, reason)

    def _element(self, lanes: Lanes, emitter: Emitter) -> None:
        place, data = lanes.place(), lanes.data
        target, value = (place, data) if self.is_store else (cast(Read, data), place)
        if known(lanes.mask) != 0:
            mask = None if known(lanes.mask) else lanes.mask
            emitter.stores(Nest((), (Store(target, value, mask),)))

    def _boxes(self, lanes: Lanes) -> list[Nest] | None:
        if not self.is_store:
            return load_boxes(lanes, MAX_BOXES)
        trusts = self.tensors.in_triton
        return None if apart(lanes, trusts) else store_boxes(lanes, MAX_BOXES, trusts)


def _as_scalars(
    atoms: Sequence[Symbol], emitter: Callable[[], Emitter], guards: tuple[Index, ...] = ()
) -> dict[Node, Node]:
    """Compute now the atoms that all lanes share, if they could give another result later, or
    fault somewhere else. They are 0 if a guard is negative."""
    shared = (atom for atom in atoms if not atom.axes and may_fault(atom))
    values = ((atom, where(Test(guards), atom.element, 0)) for atom in shared)
    return {atom: index_of(Scalar(INDEX, emitter().value(value))) for atom, value in values}


def _trimmed(lanes: Lanes, emitter: Callable[[], Emitter]) -> Lanes:
    """In the least box, more atoms may be the same in all lanes, as `table[i // 16]` is in 16."""
    lanes = lanes.trimmed()
    return lanes.given(_as_scalars(lanes.opaque, emitter, lanes.guards))


def _is_widening(value: Apply) -> bool:
    is_cast = value.name in ("arith.index_cast", "arith.extsi", "arith.extui")
    return is_cast and value.operands[0].kind.bits <= value.kind.bits


def _segments(lanes: Lanes, number: int) -> Quotient | None:
    """A quotient that keeps its value while one counter runs through a good many of its own."""
    if any(number in atom.axes for atom in lanes.opaque):
        return None
    for atom in lanes.atoms:
        if (
            isinstance(atom, Quotient)
            and atom.axes == frozenset([number])
            and is_linear(atom.numerator)
        ):
            slope, length = atom.numerator.stride(number).constant, atom.divisor.constant
            rest = product(lanes.extents[number + 1 :]).constant or _MIN_SEGMENT
            is_long = length is None or length * rest >= _MIN_SEGMENT * (slope or 0)
            if slope and slope > 0 and is_long and not atom.divisor.axes:
                return atom
    return None
