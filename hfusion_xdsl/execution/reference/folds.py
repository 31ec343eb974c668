"""Float sums and products, as far from their exact values as another order could take them.

A *fold* is an addition or a multiplication whose result can come back to it as an operand, by
whatever way: a region's argument, a call, or memory. In a shifted run each fold keeps a tally of
the terms that its running value stands for, and gives a value worked out from that tally.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import ShapedType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.dialects.atomics import uses_old_values
from hfusion_xdsl.dialects.hfusion import AtomicKind
from hfusion_xdsl.execution.common.atomics import updated
from hfusion_xdsl.execution.common.rounding import F64, to_float
from hfusion_xdsl.execution.common.scalar_ops import with_marks
from hfusion_xdsl.execution.engine.closures import Engine
from hfusion_xdsl.execution.engine.dtypes import Array, DType, bits, finfo
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.nudging import Nudging
from hfusion_xdsl.execution.reference.region_evaluator import Lanes

_LANES = 64
_WIDE = np.longdouble
_ZERO = _WIDE(0)


class Shift(NamedTuple):
    """Which way the folds of one run move."""

    signs: tuple[int, ...] = (0,)
    """Each running value picks one: up or down by the most that rounding could do."""
    high: bool = False
    """The positive terms of a sum overflow if they can, as do the factors above 1 of a product."""
    low: bool = False
    """The negative terms of a sum overflow if they can, and the factors below 1 underflow."""


class _Tally(NamedTuple):
    """Totals of some terms that do not depend on their order. A product sums logarithms."""

    positive: Array
    negative: Array
    detail: Array
    """For a sum, the greatest power of two that divides each term; for a product, its sign."""
    terms: int = 1


def _tally(terms: Array, is_product: bool) -> _Tally:
    """A tally of one term for each element."""
    wide: Array = terms.astype(F64)[()]
    if is_product:
        parts, detail = np.log2(abs(wide).astype(_WIDE)), np.copysign(1.0, wide)
    else:
        fraction, exponent = np.frexp(wide)
        digits = (fraction * 2.0**53).astype(np.int64)
        parts, detail = wide.astype(_WIDE), np.ldexp((digits & -digits) / 2.0**53, exponent)
        detail = detail / (digits != 0)  # 0 sets no bound: it gets a NaN, which `fmin` skips.
    return _Tally(np.maximum(parts, _ZERO), np.minimum(parts, _ZERO), detail)


def _join(is_product: bool) -> np.ufunc:
    return np.multiply if is_product else np.fmin


class _Limits(NamedTuple):
    epsilon: float
    largest: float
    least: float
    least_normal_exponent: int


@cache
def _limits(dtype: DType) -> _Limits:
    info = finfo(dtype)
    return _Limits(float(info.eps), float(info.max), float(info.smallest_subnormal), info.minexp)


def _sum_error(tally: _Tally, limits: _Limits) -> Array:
    """Bounds the error of a sum that is taken lane by lane, then as a tree."""
    roundings = math.log2(tally.terms) + tally.terms / _LANES + 1
    may_round = np.maximum(tally.positive, -tally.negative) * limits.epsilon > 2 * tally.detail
    return (tally.positive - tally.negative) * (roundings * limits.epsilon / 2) * may_round


def _product_error(tally: _Tally, limits: _Limits) -> Array:
    """Bounds the error of a product in any order. Large factors magnify what underflow loses."""
    growth = np.expm1(tally.terms * limits.epsilon / 2)
    underflows = np.isfinite(tally.negative) & (tally.negative < limits.least_normal_exponent + 1)
    lost = np.where(underflows, tally.terms * limits.least * np.exp2(tally.positive) / 2, 0)
    return np.exp2(tally.positive + tally.negative) * growth + lost


class _Running(NamedTuple):
    value: tuple[tuple[int, ...], bytes]
    tally: _Tally
    sign: Array


class Fold(NamedTuple):
    is_product: bool
    inputs: Sequence[SSAValue]
    feeders: Sequence[Operation]
    """The folds of the same kind whose result may be an input, starting with this one."""
    cells: Sequence[tuple[SSAValue, ...]]
    """For each place from which the running value may be fetched, its buffer and its indices."""


class Shifter:
    """The running values of one shifted run."""

    def __init__(self, folds: dict[Operation, Fold], shift: Shift, random: np.random.Generator):
        self.folds = folds
        self.met_chain = False
        """Whether any running value had enough terms for their order to matter."""
        self.met_limit = False
        """Whether some order could overflow or underflow."""
        self._shift = shift
        self._random = random
        self._running: dict[tuple[Operation, Hashable], _Running] = {}
        self._in_memory: dict[tuple[int, int], Array] = {}

    def total(self, op: Operation, terms: Array) -> Array:
        """A whole fold along the first axis."""
        is_product = self.folds[op].is_product
        each = _tally(terms, is_product)
        detail = _join(is_product).reduce(each.detail)
        tally = _Tally(each.positive.sum(axis=0), each.negative.sum(axis=0), detail, len(terms))
        return self._value(tally, self._signs(terms.shape[1:]), is_product, terms.dtype)

    def prefixes(self, terms: Array, is_product: bool) -> Array:
        """Each prefix of a fold along the first axis."""
        each = _tally(terms, is_product)
        detail = _join(is_product).accumulate(each.detail)
        tally = _Tally(each.positive.cumsum(0), each.negative.cumsum(0), detail, len(terms))
        return self._value(tally, self._signs(terms.shape), is_product, terms.dtype)

    def sum_of(self, exact: Array, magnitude: Array, terms: int, dtype: DType) -> Array:
        """Sums that are known only by their value and by the sum of their terms' magnitudes."""
        positive, negative = ((exact + sign * magnitude).astype(_WIDE) / 2 for sign in (1, -1))
        tally = _Tally(positive, negative, np.zeros(exact.shape), terms)
        moved = self._value(tally, self._signs(exact.shape), False, dtype)
        return np.where(np.isfinite(magnitude), moved, to_float(exact, dtype))

    def accumulated(self, addresses: Array, before: Array, cells: Array, terms: Array) -> Array:
        """What atomic additions leave at some addresses. `cells` says which gets each term.
        The sum at an address goes on if it is found there with the same bits."""

        def tallied(values: Array) -> Array:
            return np.stack([wide := values.astype(F64), abs(wide), np.ones(len(wide))], axis=1)

        totals, places = tallied(before), addresses.tolist()
        for cell, key in enumerate(zip(places, bits(before).tolist())):
            totals[cell] = self._in_memory.pop(key, totals[cell])
        np.add.at(totals, cells, tallied(terms))
        exact, magnitude, counts = totals.T
        after = self.sum_of(exact, magnitude, int(counts.max(initial=1)), before.dtype)
        self._in_memory.update(zip(zip(places, bits(after).tolist()), totals))
        return after

    def step(
        self,
        op: Operation,
        operands: Sequence[Tensor],
        read: Callable[[SSAValue], Any],
        places: Sequence[Hashable] = (),
    ) -> Tensor:
        """One step of a fold. An operand continues a running value if it has the same bits.

        One op may advance several running values, such as the sum of each row. They are told apart
        by `places`, and by the addresses that the fold's `cells` have now.
        """
        fold, (a, b) = self.folds[op], (operand.data for operand in operands)
        if a.shape != b.shape:
            a, b = np.broadcast_arrays(a, b)
        places = [*places, *_places(fold, read), None]
        keys, found = (_key(a), _key(b)), self._running.get
        held = (found((feeder, place)) for place in places for feeder in fold.feeders)
        if old := next((each for each in held if each and each.value in keys), None):
            before, sign, term = old.tally, old.sign, b if old.value == keys[0] else a
        else:
            before, sign, term = _tally(a, fold.is_product), self._signs(a.shape), b
        new = _tally(term, fold.is_product)
        tally = _Tally(
            before.positive + new.positive,
            before.negative + new.negative,
            _join(fold.is_product)(before.detail, new.detail),
            before.terms + 1,
        )
        if old:
            value = self._value(tally, sign, fold.is_product, a.dtype)
        else:  # Two terms have only one order.
            value = np.asarray(a * b if fold.is_product else a + b)
        running = _Running(_key(value), tally, sign)
        self._running |= {(op, place): running for place in places}
        return with_marks(value, *(operand.undefined for operand in operands))

    def _signs(self, shape: tuple[int, ...]) -> Array:
        signs = self._shift.signs
        return np.asarray(self._random.choice(signs, shape) if signs[1:] else signs[0], _WIDE)[()]

    def _value(self, tally: _Tally, sign: Array, is_product: bool, dtype: DType) -> Array:
        limits, positive, negative = _limits(dtype), tally.positive, tally.negative
        largest = limits.largest
        if is_product:
            error = _product_error(tally, limits)
            high = positive + tally.terms * limits.epsilon > math.log2(largest)
            low = negative < limits.least_normal_exponent
        else:
            error = _sum_error(tally, limits)
            high, low = positive + error > largest, negative - error < -largest
        self.met_chain = True
        if self._shift.high:
            positive = np.where(high, positive + np.inf, positive)
        if self._shift.low:
            negative = np.where(low, negative - np.inf, negative)
        exact = tally.detail * np.exp2(positive + negative) if is_product else positive + negative
        moved = exact + sign * np.fmin(error, 2 * _WIDE(largest))
        if (high | low).any():
            self.met_limit = True
            may_be_finite = np.isfinite(positive + negative) & ~(abs(exact) - error > largest)
            moved = np.where(may_be_finite, np.clip(moved, -largest, largest), exact)
        return np.asarray(to_float(np.asarray(moved, F64), dtype))


def _key(value: Array) -> tuple[tuple[int, ...], bytes]:
    return value.shape, value.tobytes()


def _places(fold: Fold, read: Callable[[SSAValue], Any]) -> Iterator[Hashable]:
    """Where the running value may be kept: a view, and the indices in it."""
    for cell in fold.cells:
        yield tuple(_identity(read(value)) for value in cell)


def _identity(held: Any) -> Hashable:
    if isinstance(held, MemRef):
        return id(held.allocation), held.offset
    return hash(held.data.tobytes()) if isinstance(held, Tensor) else held


class Shifting(Engine):
    """An engine whose folds go through a `Shifter`."""

    shifter: Shifter


def shifter_for(engine: Engine, op: Operation) -> Shifter | None:
    """The shifter that is to work out `op`, if the run is shifted and `op` is a fold."""
    return engine.shifter if isinstance(engine, Shifting) and op in engine.shifter.folds else None


def updated_atomically(
    engine: Engine,
    op: Operation,
    kind: AtomicKind,
    addresses: Array,
    before: Tensor,
    cells: Array,
    values: Sequence[Tensor],
) -> tuple[Tensor, Tensor]:
    """As `updated`, for an op that orders programs, and whose sums move in a shifted run."""
    engine.ordering.release()
    if is_used := uses_old_values(op):
        engine.ordering.acquire()
    after, found = updated(kind, before, cells, values, is_used)
    if shifter := shifter_for(engine, op):
        moved = shifter.accumulated(addresses, before.data, cells, values[0].data)
        after = Tensor(moved, after.undefined)
    return after, found


class FoldingLanes(Lanes):
    """Lanes whose folds move too in a shifted run, and whose functions do in a nudged one."""

    def __init__(
        self, engine: Engine, outer: Callable[[SSAValue], Any], counters: Sequence[Tensor] = ()
    ):
        super().__init__(outer, counters)
        self.engine = engine
        self.places: Sequence[Hashable] = ()
        """Where the block's results go this time."""

    def evaluate(self, op: Any) -> Sequence[Tensor]:
        if isinstance(self.engine, Nudging) and op in self.engine.errors:
            return [self.engine.nudged(op, *super().evaluate(op))]
        if (shifter := shifter_for(self.engine, op)) is None:
            return super().evaluate(op)
        return [shifter.step(op, [self.get(v) for v in op.operands], self._read, self.places)]

    def _read(self, value: SSAValue) -> Any:
        return self.outer(value) if isinstance(value.type, ShapedType) else self.get(value)
