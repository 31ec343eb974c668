"""A taint marks a lane whose value is suspect, and names the cause. Few values have any.

It is an i64 of three fields: its kind, the number of its cause, and the lane in which it arose.
A clean lane has 0. Where taints meet the greatest stays, which is the first of the gravest kind.
"""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np
from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.diagnostics import Diagnostic
from hfusion_xdsl.dialects import tt
from hfusion_xdsl.dialects.shapes import shape_of
from hfusion_xdsl.execution.common.scalar_ops import NAMES
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step
from hfusion_xdsl.execution.engine.dtypes import BOOL, INDEX, Array, dtype_of
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.tt.elementwise import ELEMENTWISE
from hfusion_xdsl.execution.sanitizer.plan import MOVES

Taint: TypeAlias = Array | None
Rule: TypeAlias = Callable[[Slots, Sequence[Taint]], Sequence[Array]]
"""From the taints of an op's operands, of which some is not `None`, to those of its results."""

_FIELD = 2**30
_KIND = _FIELD**2
CLEAN = np.zeros((), INDEX)


class Kind(IntEnum):
    MIXED = 1
    """A negative integer that comes of an overflow, but may be a hash. It matters only in an
    address that is out of bounds."""
    OFFSET = 2
    """An integer that is not what the source means. It matters only in an address."""
    NAN = 3
    PADDING = 4
    MISREAD = 5
    """Read from an argument, but at a wrong offset."""
    RACE = 6
    STRAY = 7
    """Read from no argument. Such a lane is undefined too."""


ANY_NAN = Kind.NAN * _KIND
"""A taint of that kind, with no cause."""


class Causes:
    """What the taints of the running program stand for."""

    def __init__(self) -> None:
        self._explanations: list[Callable[[int], Diagnostic]] = []

    def clear(self) -> None:
        self._explanations.clear()

    def add(self, kind: Kind, explain: Callable[[int], Diagnostic]) -> int:
        """The taint of lane 0. `explain` takes a lane, counted in row-major order."""
        self._explanations.append(explain)
        return (kind + 1) * _KIND - 1 - (len(self._explanations) - 1) * _FIELD

    def taint(self, kind: Kind, lanes: Array, explain: Callable[[int], Diagnostic]) -> Array:
        numbers = np.arange(lanes.size).reshape(lanes.shape)
        return np.where(lanes, self.add(kind, explain) - numbers, CLEAN)

    def distinct(self, taints: Array) -> Iterator[int]:
        """The first taint of each cause among these, gravest first."""
        while greatest := int(taints.max()):
            yield greatest
            taints = without(taints, taints // _FIELD == greatest // _FIELD)

    def explain(self, taint: int) -> Diagnostic:
        number, lane = divmod(_KIND - 1 - taint % _KIND, _FIELD)
        return self._explanations[number](lane)


def kind_of(taint: int) -> Kind:
    return Kind(taint // _KIND)


def has(taint: Array, kind: Kind) -> Array:
    return np.asarray(taint // _KIND == kind)


def is_offset(taint: Array) -> Array:
    return has(taint, Kind.OFFSET) | has(taint, Kind.MIXED)


def mixed(taint: Array) -> Array:
    """The same cause and lane, as that kind."""
    return taint % _KIND + Kind.MIXED * _KIND


def without(taint: Array, lanes: Array) -> Array:
    return np.where(lanes, CLEAN, taint)


def joined(*taints: Taint) -> Array:
    found = [taint for taint in taints if taint is not None]
    return np.asarray(reduce(np.maximum, found)) if found else CLEAN


class Reader(NamedTuple):
    """Reads a value from its slot, as a tensor."""

    slot: int
    dtype: np.dtype[np.generic]

    @staticmethod
    def of(value: SSAValue, builder: Builder) -> "Reader":
        return Reader(builder.slot(value), dtype_of(value.type))

    def __call__(self, slots: Slots) -> Array:
        return Tensor.of(slots[self.slot], self.dtype).data


def rule_of(op: Operation, builder: Builder, step: Step) -> Rule:
    """`step` runs the op. If nothing is known of it, each lane depends on all."""
    if type(op) in MOVES:
        return _moved(op, builder, step)
    if isinstance(op, arith.SelectOp):
        condition = Reader.of(op.cond, builder)
        return lambda s, t: [joined(t[0], np.where(condition(s), joined(t[1]), joined(t[2])))]
    if isinstance(op, arith.MulfOp | arith.MuliOp | arith.AndIOp):
        return _absorbing(op, builder, lambda x: x == 0)
    if isinstance(op, arith.AddfOp | arith.SubfOp):
        return _absorbing(op, builder, np.isinf)
    if isinstance(op, arith.OrIOp) and dtype_of(op.result.type) == BOOL:
        return _absorbing(op, builder, lambda x: x)
    if type(op) in NAMES or type(op) in ELEMENTWISE or isinstance(op, tt.MapElementwiseOp):
        return lambda _, taints: [joined(*taints)] * len(op.results)
    if isinstance(op, tt.CombiningOperation):
        return lambda _, taints: [_combined(op, joined(*taints))] * len(op.results)
    if isinstance(op, tt.SortOp):
        return lambda _, taints: [joined(*taints).max(op.dim.value.data, keepdims=True)]
    if isinstance(op, tt.DotOp):
        return _product(op, builder)
    if isinstance(op, tt.HistogramOp) and op.mask is not None:
        mask = Reader.of(op.mask, builder)
        return lambda slots, t: [_greatest([t[1], joined(t[0]) * mask(slots)])]
    return lambda _, taints: [_greatest(taints)] * len(op.results)


def _greatest(taints: Sequence[Taint]) -> Array:
    return joined(*(taint.max(initial=0) for taint in taints if taint is not None))


def _moved(op: Operation, builder: Builder, step: Step) -> Rule:
    """The op itself moves the taints, in place of its data."""
    data, outs = op.operands[: MOVES[type(op)]], builder.slots(op.results)
    places, shapes = builder.slots(data), [shape_of(value.type) for value in data]

    def rule(slots: Slots, taints: Sequence[Taint]) -> list[Array]:
        shadow = slots.copy()
        for place, shape, taint in zip(places, shapes, taints):
            shadow[place] = Tensor(joined(taint)).repeated(shape)
        if isinstance(op, tt.GatherOp) and op.src is op.indices:
            return [_greatest(taints)]
        step(shadow)
        moved = (Tensor.of(shadow[out], INDEX).data.astype(INDEX, copy=False) for out in outs)
        return [joined(each, *taints[len(data) :]) for each in moved]

    return rule


def _absorbing(op: Operation, builder: Builder, absorbs: Callable[[Array], Array]) -> Rule:
    """A clean operand that decides the result, as in `x * 0` or `x - inf`, cleans the lane."""
    result, *readers = (Reader.of(value, builder) for value in (*op.results, *op.operands))

    def rule(slots: Slots, taints: Sequence[Taint]) -> list[Array]:
        found = joined(*taints)
        for read, taint in zip(readers, taints):
            if taint is not found and (decides := absorbs(read(slots))).any():
                found = without(found, decides & (joined(taint) == 0) & absorbs(result(slots)))
        return [found]

    return rule


def _combined(op: tt.CombiningOperation, taint: Array) -> Array:
    axis = op.axis.value.data
    if not isinstance(op, tt.ScanOp):
        return np.asarray(taint.max(axis))
    if op.reverse.value.data:
        return np.flip(np.maximum.accumulate(np.flip(taint, axis), axis), axis)
    return np.maximum.accumulate(taint, axis)


def _product(op: tt.DotOp, builder: Builder) -> Rule:
    """A term is clean if one factor is a clean zero, and the other is finite."""
    readers = Reader.of(op.a, builder), Reader.of(op.b, builder)
    start, result = (Reader.of(value, builder) for value in (op.operands[2], *op.results))

    def rule(slots: Slots, taints: Sequence[Taint]) -> list[Array]:
        (a, b), (left, right) = (read(slots) for read in readers), taints[:2]
        found = [taints[2]]
        if left is not None:
            found.append(_from_left(a, left, (b != 0) | (joined(right) != 0)))
        if right is not None:
            swapped = (x.swapaxes(-1, -2) for x in (b, right, (a != 0) | (joined(left) != 0)))
            found.append(_from_left(*swapped).swapaxes(-1, -2))
        is_decided = np.isinf(start(slots)) & np.isinf(result(slots)) & (joined(taints[2]) == 0)
        return [without(joined(*found), is_decided)]

    return rule


def _from_left(factor: Array, taint: Array, counts: Array) -> Array:
    """The taints that a product gets from its left factor, given the right's lanes that count."""
    found = without(taint, np.isfinite(factor)).max(-1, keepdims=True)
    weights = counts.astype(np.float32)
    taint = without(taint, np.expand_dims(~counts.any(-1), -2))
    while (causes := taint // _FIELD).any():
        lanes = causes == causes.max()
        is_reached = lanes.astype(np.float32) @ weights > 0
        found = joined(found, is_reached * (taint * lanes).max(-1, keepdims=True))
        taint = without(taint, lanes)
    return found
