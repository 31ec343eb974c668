"""Which iteration of a nest each lane of a register stands for."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, inf
from typing import cast

from xdsl.ir import Operation

from hfusion_xdsl.algebra.elements import I1, Apply, Element, Kind, integer, known, position, resize
from hfusion_xdsl.algebra.index import ZERO, Index, as_index, axis, ceil_div, minimum
from hfusion_xdsl.algebra.nodes import Instances, Node, walk
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.target.description import Target
from hfusion_xdsl.target.instructions import Match

from ...legal.legalize import best_match
from ...legal.values import Held, Splat, log2, scalar_of
from ...nests.bounds import Domain, is_linear, upper_bound
from ...nests.nest import Nest, substitution
from ...nests.simplify import simplify
from ...nests.views import source_of
from ...support.liveness import byte_size
from .graph import ConstantMask, PlanFailed, Prefix, Second, Selected, VectorOp, is_op, named


@dataclass(frozen=True)
class Packing:
    """A way to fill a register. The lane number is a mixed-radix number, whose digits are counters.

    Take `out[i, j] = ...` on 100 x 20 floats, where a row of `out` is 24 apart in UB. Then
    `Packing(width=4, digits=((0, 24), (1, 1)), rows=2)` puts `(i, j)` in lane `24 * (i % 2) + j`:

        lane    0 .. 19    20 .. 23   24 .. 43    44 .. 63
                (0, j)     unused     (1, j)      unused

    and the vector function has one loop, of 50 iterations.
    """

    width: int
    """Bytes in a lane. A narrower value sits in the low bytes of its lane."""
    digits: tuple[tuple[int, int], ...]
    """Loops from the outside in, each with the lanes from one of its iterations to the next."""
    rows: int
    """How many iterations of the first digit a register holds. It holds all of the others."""
    slots: tuple[int, ...] = (0,)
    """The lanes in use between two iterations of the last digit. With several, interleaved stores
    share a register, and each lane selects the value of its own store."""
    phased: tuple[int, int] = (0, 1)
    """A loop, and into how many phases it is split: phase `p` runs its iterations `p`, `p + phases`
    and so on. A gather's base then moves by whole blocks within a phase."""
    unrolled: tuple[int, int] = (0, 1)
    """A reducing loop, and how many of its steps make one iteration of the vector loop."""
    by_blocks: bool = False
    """Whether each iteration of the first digit has one block of the register, however far apart
    the stores put them. Otherwise lanes are as far apart as the elements that they store."""

    def step(self, number: int) -> int:
        """How many iterations of a loop one register takes it on."""
        return self.rows if self.digits and self.digits[0][0] == number else 1

    @property
    def selects(self) -> bool:
        return self.slots != (0,)


def _most_iterations(nest: Nest, number: int, enough: int) -> float:
    """Of one loop. If its bound is above `enough`, it still cannot leave the buffers it walks."""
    most = Domain().upper(nest.extents[number])
    for access in nest.accesses if most > enough else ():
        (address,), size = access.index, byte_size(source_of(access).root)
        if size and is_linear(address) and (stride := address.stride(number).constant):
            most = min(most, ceil(size / abs(stride * access.kind.bytes)))
    return most


class Lanes:
    """A nest in one packing: its vector loops, and registers that are functions of the lane."""

    def __init__(self, nest: Nest, packing: Packing, target: Target):
        self.nest, self.packing, self.target, self.width = nest, packing, target, packing.width
        self.count = target.register_bytes // packing.width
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
        step = self.packing.step(number) * dict([self.packing.unrolled]).get(number, 1)
        trips, start = ceil_div(self.nest.extents[number], step), ZERO
        phases = dict([self.packing.phased]).get(number, 1)
        if phases > 1:
            phase = self._loop(number, as_index(phases))
            left = (
                trips // phases if trips.is_multiple_of(phases) else ceil_div(trips - phase, phases)
            )
            trips, start, step = left, phase * step, step * phases
        limit = self.target.max_trip_count
        most = _most_iterations(self.nest, number, limit * step) / step
        if phases > limit or (most > limit and (most == inf or limit == 1)):
            raise PlanFailed("a loop may be too long for the vector unit")
        strips = [1]  # A loop that may be too long is strip-mined, as often as it takes.
        while most > strips[-1] * limit:
            strips.append(strips[-1] * limit)
        for strip in reversed(strips[1:]):
            done = self._loop(number, ceil_div(trips, strip)) * strip
            trips, start = minimum(trips - done, strip), start + done * step
        if Domain(self.loops).upper(trips) > 1 or phases > 1:
            start += self._loop(number, trips) * step
        return start

    def _loop(self, number: int, trips: Index) -> Index:
        """Add a vector loop that walks a loop of the nest, and give its counter."""
        self.loops.append(trips)
        self.origins.append(number)
        return axis(len(self.loops) - 1)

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
            raise PlanFailed("a buffer in UB has a stride that is not a constant")
        return {
            lane: sum(at[k] * (stride or 0) for k, stride in strides)
            for lane, at in self.coordinates.items()
        }

    # Instructions

    def all(self, kind: Kind | None = None) -> VectorOp:
        """A mask of every lane, for data of that kind."""
        return ConstantMask(I1, (), self._lanes_of(kind), ave.PgePattern.ALL)

    def prefix(self, count: Index, kind: Kind | None = None) -> VectorOp:
        """A mask of the first `count` lanes."""
        if count.constant is not None and count.offset >= self._lanes_of(kind):
            return self.all(kind)
        return Prefix(I1, (count,), self._lanes_of(kind))

    def _lanes_of(self, kind: Kind | None) -> int:
        return self.count if kind is None else self.target.register_bytes // kind.bytes

    def emit(self, match: Match, kind: Kind, register: Callable[[Element], VectorOp]) -> VectorOp:
        """A selected instruction on all lanes. `register` gives each operand that is a vector."""
        instruction, operands = match.instruction, match.operands
        count = len(operands) - instruction.scalars
        values: list[Node] = [*map(register, operands[:count])]
        values += (cast(Element, scalar_of(operand)) for operand in operands[count:])
        if instruction.is_masked:
            kinds = [each for each in (kind, *(x.kind for x in operands)) if each is not I1]
            values.append(self.all(None if kind is I1 else min(kinds, key=lambda k: k.bits)))
        selected = Selected(kind, (*values, *instruction.flags), instruction)
        return Second(kind, (selected,)) if instruction.gives_second else selected

    def op(
        self, name: str, *operands: VectorOp | Element, to: Kind | None = None, predicate: str = ""
    ) -> VectorOp:
        """One scalar op that is an instruction, on registers and scalars."""
        leaves = [
            Held(x.kind, x) if isinstance(x, VectorOp) else Splat(x.kind, x) for x in operands
        ]
        node = Apply(to or operands[-1].kind, name, predicate, tuple(leaves))
        if (match := best_match(node, self.target)) is None:
            raise PlanFailed(f"the target has no instruction for '{name}' on {node.kind}")
        return self.emit(match, node.kind, self.leaf)

    def leaf(self, value: Element) -> VectorOp:
        """The register of a value that is held, or is the same in all lanes."""
        if (scalar := scalar_of(value)) is not None:
            return self.splat(scalar)
        return cast(VectorOp, cast(Held, value).register)

    def splat(self, scalar: Element) -> VectorOp:
        return self.whole(ave.ScalarBroadcastOp, scalar.kind, scalar)

    def whole(self, op: type[Operation], kind: Kind, *operands: Node, **rest: Hashable) -> VectorOp:
        """An op whose constructor must be told the size of a register."""
        return named(op, kind, *operands, register_bytes=self.target.register_bytes, **rest)

    def scalar(self, index: Index | int) -> Element:
        return resize(position(index), self.kind)

    def scale(self, vector: VectorOp, factor: Index | int) -> VectorOp:
        scalar = self.scalar(factor)
        return vector if known(scalar) == 1 else self.op("arith.muli", vector, scalar)

    def add(self, vectors: Sequence[VectorOp], index: Index) -> VectorOp:
        """A sum, in which what changes least often comes first, so that it can be hoisted."""
        scalar = self.scalar(index)
        if not vectors:
            return self.splat(scalar)
        result, *rest = sorted(vectors, key=lambda vector: len(vector.axes))
        pending = known(scalar) != 0
        if pending and not index.axes and not result.axes:
            # A ramp that starts there shortens the chain that a call must wait for.
            if result is self._lane:
                result, pending = self.whole(ave.VciOp, self.kind, scalar), False
            elif (
                is_op(result, ave.VMulsOp)
                and result is self.scale(self._lane, -1)
                and self._has(ave.VSubOp)
            ):
                result, pending = self.op("arith.subi", scalar, self._lane), False
        for vector in rest:
            if pending:
                early = self.op("arith.addi", result, scalar)
                is_shared = early in walk([vector], Instances(Element, Index))
                if is_shared or len(index.axes) < len(vector.axes):
                    result, pending = early, False
            result = self.op("arith.addi", result, vector)
        return self.op("arith.addi", result, scalar) if pending else result

    def exchanged(self, offsets: dict[int, int], first: int | None) -> VectorOp | None:
        """The vector of `first` plus each offset, if that is the lane's number with some bits
        inverted, as in a flip of rows whose length is a power of two."""
        if not first or any(first + offset != lane ^ first for lane, offset in offsets.items()):
            return None
        has_xor = self._has(ave.VXorOp)
        return self.op("arith.xori", self._lane, self.scalar(first)) if has_xor else None

    def _has(self, op: type[Operation]) -> bool:
        return op in self.target.instruction_set.by_op

    @cached_property
    def _lane(self) -> VectorOp:
        return self.whole(ave.VciOp, self.kind, self.scalar(0))

    @cached_property
    def _digits(self) -> tuple[dict[int, VectorOp], VectorOp]:
        """The counter of each digit, and the slot, in each lane."""
        if self.count > 2**self.kind.bits:
            raise PlanFailed("a lane is too narrow to hold its own number")
        left, found = self._lane, dict[int, VectorOp]()
        for number, step in self.packing.digits:
            found[number] = left if step == 1 else self._divide(left, step)
            if (shift := log2(step)) is not None:
                left = self.op("arith.andi", left, self.scalar(2**shift - 1))
            else:
                left = self.op("arith.subi", left, self.scale(found[number], step))
        return found, left

    def _divide(self, vector: VectorOp, divisor: int) -> VectorOp:
        """A lane number over a constant, by a multiplication that does not overflow and a shift."""
        if (shift := log2(divisor)) is not None:
            return self.op("arith.shrui", vector, self.scalar(shift))
        for shift in range(1, self.kind.bits):
            factor = -(-(2**shift) // divisor)
            products = (n * factor % 2**self.kind.bits for n in range(self.count))
            if all(product >> shift == n // divisor for n, product in enumerate(products)):
                return self.op("arith.shrui", self.scale(vector, factor), self.scalar(shift))
        raise PlanFailed(f"a lane is too narrow to divide its number by {divisor}")

    def terms(self, index: Index) -> list[VectorOp]:
        """Vectors that add up to `offsets(index)`."""
        digits = self.packing.digits
        unit = index.stride(digits[-1][0]) if digits and digits[-1][1] == 1 else ZERO
        outer = [(index.stride(number), log2(step)) for number, step in digits[:-1]]
        if unit is not ZERO and all(s is ZERO and shift is not None for s, shift in outer):
            return [self.scale(self._digits[0][digits[-1][0]] if outer else self._lane, unit)]
        vectors = [self.scale(self._lane, unit)] if unit is not ZERO else []
        for number, step in digits:
            if (factor := index.stride(number) - unit * step) is not ZERO:
                vectors.append(self.scale(self._digits[0][number], factor))
        return vectors

    def in_slot(self, slot: int) -> VectorOp:
        return self.compare("eq", self._digits[1], slot)

    def compare(self, predicate: str, vector: VectorOp, bound: Index | int) -> VectorOp:
        return self.op("arith.cmpi", vector, self.scalar(bound), to=I1, predicate=predicate)

    @cached_property
    def holes(self) -> list[VectorOp]:
        """Masks that leave out the unused lanes below `live`."""
        digits, masks = self.packing.digits, list[VectorOp]()
        for (_, outer), (number, step) in zip(digits, digits[1:]):  # noqa: RUF007
            extent = self.nest.extents[number]
            if extent * step is not as_index(outer):
                masks.append(self.compare("ult", self._digits[0][number], extent))
        if digits and len(self.packing.slots) < digits[-1][1]:
            used, *others = map(self.in_slot, self.packing.slots)
            for other in others:
                used = self.op("arith.ori", used, other)
            masks.append(used)
        return masks

    @cached_property
    def active(self) -> VectorOp:
        """The lanes that stand for an iteration."""
        mask, *others = [*self.holes, self.prefix(self.live)]
        for other in others:
            mask = mask if other is self.all() else self.op("arith.andi", mask, other)
        return mask
