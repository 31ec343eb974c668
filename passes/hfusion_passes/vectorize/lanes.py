"""Which iteration of a nest each lane of a register stands for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from hfusion_xdsl import target
from hfusion_xdsl.rules.elements import (
    I1,
    Element,
    Kind,
    UnsupportedError,
    integer,
    known,
    position,
    resize,
)
from hfusion_xdsl.rules.index import ZERO, Index, as_index, axis, ceil_div, minimum
from hfusion_xdsl.rules.nodes import Node

from ..nests.bounds import Domain, upper_bound
from ..nests.nest import Nest, substitution
from ..nests.simplify import simplify
from .code import Instruction, instruction
from .support import log2


@dataclass(frozen=True)
class Packing:
    """A way to fill a register.

    `digits` lists loops from the outside in, each with the lanes from one of its iterations to the
    next. A register holds `rows` iterations of the first, and all of the others. One loop may
    take its iterations in phases, each so far apart that its gathers' bases stay aligned.
    """

    width: int
    """Bytes in a lane. A narrower value sits in the low bytes of its lane."""
    digits: tuple[tuple[int, int], ...]
    rows: int
    slots: tuple[int, ...] = (0,)
    """The lanes in use between two iterations of the last digit."""
    phased: tuple[int, int] = (0, 1)
    """A loop, and the number of phases."""


class Lanes:
    def __init__(self, nest: Nest, packing: Packing):
        self.nest, self.packing, self.width = nest, packing, packing.width
        self.count = target.REGISTER_BYTES // packing.width
        self.kind = integer(8 * packing.width)
        self.loops: list[Index] = []
        self.origins: list[int] = []
        """For each loop, the one of the nest that it walks."""
        steps = dict(packing.digits)
        self.top = packing.digits[0][0] if steps else None
        starts = [self._start(number, number in steps) for number in range(len(nest.extents))]
        self.first = substitution(starts)
        """An index of the nest, as it is in lane 0."""
        self.domain = Domain(self.loops, [extent - 1 for extent in nest.extents])
        self.live = as_index(1)
        """The lanes up to the last in use."""
        if self.top is not None:
            extent, rows = nest.extents[self.top], packing.rows
            left = as_index(rows) if extent.is_multiple_of(rows) else extent - starts[self.top]
            self.live = simplify(minimum(left, rows), self.domain) * steps[self.top]

    def _start(self, number: int, is_digit: bool) -> Index:
        if is_digit and number != self.top:
            return ZERO
        step = self.packing.rows if is_digit else 1
        trips, start = ceil_div(self.nest.extents[number], step), ZERO
        phases = dict([self.packing.phased]).get(number, 1)
        if phases > 1:
            phase = axis(len(self.loops))
            self.loops.append(as_index(phases))
            self.origins.append(number)
            left = (
                trips // phases if trips.is_multiple_of(phases) else ceil_div(trips - phase, phases)
            )
            trips, start, step = left, phase * step, step * phases
        if Domain(self.loops).upper(trips) > 1 or phases > 1:
            start += axis(len(self.loops)) * step
            self.loops.append(trips)
            self.origins.append(number)
        return start

    @cached_property
    def coordinates(self) -> dict[int, dict[int, int]]:
        """For each lane that may be in use, the counters of the digits."""
        found: dict[int, dict[int, int]] = {}
        limits = {
            k: upper_bound(self.nest.extents[k]) or self.count for k, _ in self.packing.digits
        }
        for lane in range(int(min(self.domain.upper(self.live), self.count))):
            left, at = lane, dict[int, int]()
            for number, step in self.packing.digits:
                at[number], left = divmod(left, step)
            if left in self.packing.slots and all(at[k] < limits[k] for k in at):
                found[lane] = at
        return found

    def offsets(self, index: Index) -> dict[int, int]:
        """How far `index` is, in each lane that may be in use, from where it is in lane 0."""
        strides = [(k, index.stride(k).constant) for k, _ in self.packing.digits]
        if any(stride is None for _, stride in strides):
            raise UnsupportedError("a buffer in UB has a stride that is not a constant")
        return {
            lane: sum(at[k] * (stride or 0) for k, stride in strides)
            for lane, at in self.coordinates.items()
        }

    # Instructions

    def all(self, kind: Kind | None = None) -> Instruction:
        """A mask of every lane, for data of that kind."""
        return instruction("pge", I1, options=[self._lanes_of(kind), "ALL"])

    def prefix(self, count: Index, kind: Kind | None = None) -> Instruction:
        """A mask of the first `count` lanes."""
        if count.constant is not None and count.offset >= self._lanes_of(kind):
            return self.all(kind)
        return instruction("plt", I1, count, options=[self._lanes_of(kind)])

    def _lanes_of(self, kind: Kind | None) -> int:
        return self.count if kind is None else target.REGISTER_BYTES // kind.bytes

    def op(
        self, name: str, first: Instruction, *rest: Node, options: Sequence[bool | str] = ()
    ) -> Instruction:
        """A lanewise instruction, on all lanes."""
        return instruction(name, first.kind, first, *rest, self.all(first.kind), options=options)

    def splat(self, scalar: Element) -> Instruction:
        return instruction("scalar_broadcast", scalar.kind, scalar)

    def scalar(self, index: Index | int) -> Element:
        return resize(position(index), self.kind)

    def scale(self, vector: Instruction, factor: Index | int) -> Instruction:
        scalar = self.scalar(factor)
        if known(scalar) != 1 and self.width == 1:
            raise UnsupportedError("bytes cannot be multiplied")
        return vector if known(scalar) == 1 else self.op("vmuls", vector, scalar)

    def add(self, vectors: Sequence[Instruction], index: Index) -> Instruction:
        """A sum, in which what changes least often comes first, so that it can be hoisted."""
        scalar = self.scalar(index)
        if not vectors:
            return self.splat(scalar)
        result, *rest = sorted(vectors, key=lambda vector: len(vector.axes))
        pending = known(scalar) != 0
        for vector in rest:
            if pending and len(index.axes) < len(vector.axes):
                result, pending = self.op("vadds", result, scalar), False
            result = self.op("vadd", result, vector)
        if pending and result is self._lane and not index.axes:
            return instruction("vci", self.kind, scalar)
        return self.op("vadds", result, scalar) if pending else result

    @cached_property
    def _lane(self) -> Instruction:
        return instruction("vci", self.kind, self.scalar(0))

    @cached_property
    def _digits(self) -> tuple[dict[int, Instruction], Instruction]:
        """The counter of each digit, and the slot, in each lane."""
        left, found = self._lane, dict[int, Instruction]()
        for number, step in self.packing.digits:
            found[number] = left if step == 1 else self._divide(left, step)
            if (shift := log2(step)) is not None:
                left = self.op("vand", left, self.splat(self.scalar(2**shift - 1)))
            else:
                left = self.op("vsub", left, self.scale(found[number], step))
        return found, left

    def _divide(self, vector: Instruction, divisor: int) -> Instruction:
        """Exact for lane numbers, by a multiplication that cannot overflow 16 bits and a shift."""
        shift = log2(divisor)
        if shift is None:
            shift = next(
                s
                for s in range(1, 16)
                if all(
                    n * -(-(2**s) // divisor) >> s == n // divisor
                    for n in range(min(self.count, 128))
                )
            )
            vector = self.scale(vector, -(-(2**shift) // divisor))
        return self.op("vshrs", vector, self.scalar(shift), options=[False])

    def terms(self, index: Index) -> list[Instruction]:
        """Vectors that add up to `offsets(index)`."""
        digits = self.packing.digits
        unit = index.stride(digits[-1][0]) if digits and digits[-1][1] == 1 else ZERO
        vectors = [self.scale(self._lane, unit)] if unit is not ZERO else []
        for number, step in digits:
            if (factor := index.stride(number) - unit * step) is not ZERO:
                vectors.append(self.scale(self._digits[0][number], factor))
        return vectors

    def in_slot(self, slot: int) -> Instruction:
        return self.compare("EQ", self._digits[1], self.splat(self.scalar(slot)))

    def compare(self, relation: str, a: Instruction, b: Instruction) -> Instruction:
        return instruction("vcmp", I1, a, b, self.all(), options=[relation])

    def logic(self, name: str, *masks: Instruction) -> Instruction:
        return instruction(f"preg.{name}", I1, *masks, self.all())

    @cached_property
    def holes(self) -> list[Instruction]:
        """Masks that leave out the unused lanes below `live`."""
        digits, masks = self.packing.digits, list[Instruction]()
        for (_, outer), (number, step) in zip(digits, digits[1:]):  # noqa: RUF007
            extent = self.nest.extents[number]
            if extent * step is not as_index(outer):
                masks.append(
                    self.compare("ULT", self._digits[0][number], self.splat(self.scalar(extent)))
                )
        if digits and len(self.packing.slots) < digits[-1][1]:
            used, *others = map(self.in_slot, self.packing.slots)
            for other in others:
                used = self.logic("or", used, other)
            masks.append(used)
        return masks

    @cached_property
    def active(self) -> Instruction:
        """The lanes that stand for an iteration."""
        mask, *others = [*self.holes, self.prefix(self.live)]
        for other in others:
            mask = mask if other is self.all() else self.logic("and", mask, other)
        return mask


def view(vector: Instruction, kind: Kind) -> Instruction:
    """The same register as another type."""
    if vector.name == "bitcast":
        vector = vector.inputs[0]
    return vector if vector.kind is kind else instruction("bitcast", kind, vector)


def shuffle(name: str, a: Instruction, b: Instruction) -> tuple[Instruction, Instruction]:
    """Both results of `vintlv` or `vdintlv`."""
    first = instruction(name, a.kind, a, b)
    return first, instruction("second", a.kind, first)
