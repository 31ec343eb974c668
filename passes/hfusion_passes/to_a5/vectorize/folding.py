"""The program of a nest whose stores accumulate, in registers, over the same loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from math import inf
from typing import NamedTuple, cast

from hfusion_xdsl.algebra.elements import (
    BF16,
    F16,
    F32,
    I16,
    I32,
    Element,
    Kind,
    Read,
    apply,
    bitcast,
    compare,
    constant,
    integer,
    select,
)
from hfusion_xdsl.algebra.index import Axis, axis, total
from hfusion_xdsl.algebra.nodes import Rewrite
from hfusion_xdsl.algebra.ops import SCALAR_OPS, ScalarOp
from hfusion_xdsl.algebra.recurrences import identity_of
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.target.a5_instructions import FLOATS

from ...legal.legalize import Legalizer
from ...legal.values import Held, Joined, carrier, joined, log2
from ...nests.nest import Fold, Store
from .addressing import buffer_of
from .graph import Carried, PlanFailed, Reduction, VectorOp, deinterleave, view
from .program import Accumulator, Program
from .select import Selector

_ACROSS_LANES = {
    **dict.fromkeys(("arith.addf", "arith.addi"), ave.CombiningKind.ADD),
    **dict.fromkeys(("arith.maximumf", "arith.maxsi"), ave.CombiningKind.MAX),
    **dict.fromkeys(("arith.minimumf", "arith.minsi"), ave.CombiningKind.MIN),
    "arith.maxui": ave.CombiningKind.UMAX,
    "arith.minui": ave.CombiningKind.UMIN,
}
"""The folds that one instruction does across the lanes of a register."""

Halves = Sequence[VectorOp]
"""The registers of a value: two if it has 64 bits, and else one."""


class _Part(NamedTuple):
    """A fold by `op` of what `term` makes of each addend."""

    op: ScalarOp
    kind: Kind
    term: Callable[[Element], Element]


_SKIPPING_NAN = {
    "arith.maxnumf": ("arith.maximumf", -inf, "arith.minsi"),
    "arith.minnumf": ("arith.minimumf", inf, "arith.minui"),
}
"""The op in which a NaN wins, the worst number, and the op by which its bits beat any NaN's."""


def _parts(op: ScalarOp, kind: Kind) -> tuple[list[_Part], Callable[..., Element]]:
    """Folds that are one instruction a step if possible, and how their totals give that of `op`.

    To skip NaNs, take each as the worst number. If that wins, the addends were all NaNs or that
    number, and the least of their bits tells whether any was the number.
    """
    if op.name not in _SKIPPING_NAN or kind not in FLOATS:
        return [_Part(op, kind, _same)], _same
    name, number, by_bits = _SKIPPING_NAN[op.name]
    worst, bits = constant(number, kind), integer(kind.bits)

    def as_number(x: Element) -> Element:
        return select(compare("oeq", x, x), x, worst)

    def finish(best: Element, least: Element) -> Element:
        return select(compare("oeq", best, worst), bitcast(least, kind), best)

    as_bits = partial(bitcast, kind=bits)
    return [
        _Part(SCALAR_OPS[name], kind, as_number),
        _Part(SCALAR_OPS[by_bits], bits, as_bits),
    ], finish


def _same(value: Element) -> Element:
    return value


class Folder:
    def __init__(self, selector: Selector, fold: Fold):
        self.selector, self.fold, lanes = selector, fold, selector.lanes
        self.lanes, self.across = lanes, lanes.top in fold.loops
        inner = frozenset(k for k, number in enumerate(lanes.origins) if number in fold.loops)
        self._everywhere = total(map(axis, range(len(lanes.loops))))
        self._outer = self._everywhere - total(map(axis, inner))
        self._program = Program(
            selector.target, selector.tuning, lanes.loops, lanes.origins, [], [], inner
        )

    def program(self) -> Program:
        stores = self.selector.nest.stores
        if any(store.address.axes != self.fold.stores[0].address.axes for store in stores):
            raise PlanFailed("its stores accumulate over different loops")
        for store in self.fold.stores:
            self._program.effects += self._accumulate(store)
        return self._program

    def _accumulate(self, store: Store) -> list[VectorOp]:
        assert store.accumulation is not None
        (op, addend), lanes, memory = store.accumulation, self.lanes, self.selector.memory
        kind, places = addend.kind, [store.target]
        if isinstance(addend, Joined):  # Each half has an accumulator.
            places, digits = cast(Sequence[Read], self._legal(store.target)), lanes.packing.digits
            if len(places) > 1 and not self.across and digits and digits[-1][1] > 1:
                raise PlanFailed("only consecutive halves can be interleaved")
        before, buffer = list(map(self.selector.value, places)), buffer_of(places[0])
        terms, (parts, finish) = self._copies(addend), _parts(op, kind)
        if not self.across and len(parts) == 1:
            whole = self._total(parts[0], kind, terms, before)
        else:
            totals = [_held(part.kind, self._total(part, kind, terms)) for part in parts]
            whole = self._combine(op, kind, before, self._registers(finish(*totals)))
        if not self.across:
            return memory.store(buffer, places[0].index[0], whole)
        starts = (lanes.first(place.index[0]) for place in places)
        return [memory.store_one(buffer, start, half) for start, half in zip(starts, whole)]

    def _copies(self, addend: Element) -> list[Halves]:
        """The addends of one iteration, of which an unrolled loop has several."""
        packing, halves = (
            self.lanes.packing,
            addend.halves if isinstance(addend, Joined) else [addend],
        )
        (number, factor), found = packing.unrolled, list[Halves]()
        for k in range(factor):
            later = Rewrite(given={Axis(number): axis(number) + k * packing.step(number)})
            found.append([self.selector.value(later(x) if k else x) for x in halves])
        return found

    def _total(
        self, part: _Part, kind: Kind, addends: list[Halves], initial: Halves = ()
    ) -> Halves:
        """The addends of an iteration are combined first, so that only one op waits for the last
        iteration. Across lanes, each lane has a partial result, and an unused one adds nothing."""
        lanes, op, accumulators = self.lanes, part.op, self._program.accumulators
        identity = self._registers(constant(identity_of(op, part.kind), part.kind))
        terms = [self._registers(part.term(_held(kind, each))) for each in addends]
        while len(terms) > 1:
            terms = [self._combine(op, part.kind, *pair) for pair in zip(terms[::2], terms[1::2])]
        (term,), has_loop = terms, bool(self._program.reducing)
        # A masked float sum adds +0 for each unused lane, which would turn a total of -0 into +0.
        may_mask = not op.order_matters and self._is_one_instruction(op, part.kind)
        if self.across and not has_loop and may_mask:
            return [self._reduction(op, term[0], lanes.active)]
        if self.across and lanes.active is not lanes.all():
            term = [lanes.op("arith.select", lanes.active, *x) for x in zip(term, identity)]
        if not has_loop:
            whole = self._combine(op, part.kind, initial, term) if initial else term
            return self._across_lanes(op, part.kind, whole) if self.across else whole
        numbered = list(enumerate(identity, len(accumulators)))
        running = [Carried(x.kind, (self._everywhere,), n, False) for n, x in numbered]
        result = [Carried(x.kind, (self._outer,), n, True) for n, x in numbered]
        after = self._combine(op, part.kind, running, term)
        accumulators += map(Accumulator, running, result, initial or identity, after)
        return self._across_lanes(op, part.kind, result) if self.across else result

    def _legal(self, value: Element) -> Sequence[Element]:
        return Legalizer(self.selector.nest.domain, self.selector.target).halves(value)

    def _registers(self, value: Element) -> Halves:
        return list(map(self.selector.value, self._legal(value)))

    def _combine(self, op: ScalarOp, kind: Kind, a: Halves, b: Halves) -> Halves:
        return self._registers(apply(op.name, _held(kind, a), _held(kind, b)))

    def _across_lanes(self, op: ScalarOp, kind: Kind, halves: Halves) -> Halves:
        """All lanes combined, in lane 0."""
        lanes = self.lanes
        if self._is_one_instruction(op, kind):
            return [self._reduction(op, halves[0])]
        if kind is BF16 and self._is_one_instruction(op, F16) and not op.order_matters:
            # No instruction reduces bf16. But each is the upper half of an f32, and one of those
            # is picked exactly.
            pairs = _held(I32, [view(halves[0], I32)])
            both = (bitcast(x, F32) for x in (apply("arith.shli", pairs, 16), pairs & -(2**16)))
            best = view(self._reduction(op, self._registers(apply(op.name, *both))[0]), I32)
            low = self._registers(apply("arith.shrui", _held(I32, [best]), 16))
            return [view(low[0], BF16)]
        for _ in range(log2(lanes.count) or 0):
            pairs = [deinterleave(view(x, lanes.kind), view(x, lanes.kind)) for x in halves]
            even, odd = ([view(x, carrier(kind)) for x in side] for side in zip(*pairs))
            halves = self._combine(op, kind, even, odd)
        return halves

    def _is_one_instruction(self, op: ScalarOp, kind: Kind) -> bool:
        fills_lanes = kind.bytes == self.lanes.width
        return op.name in _ACROSS_LANES and kind in (F16, F32, I16, I32) and fills_lanes

    def _reduction(
        self, op: ScalarOp, register: VectorOp, mask: VectorOp | None = None
    ) -> VectorOp:
        operands, how = (register, mask or self.lanes.all(register.kind)), _ACROSS_LANES[op.name]
        return Reduction(register.kind, operands, ave.ReductionOp, (("kind", how),))


def _held(kind: Kind, halves: Halves) -> Element:
    return joined(kind, [Held(half.kind, half) for half in halves])
