"""The computations at which a taint arises: an overflow, an argmax of a NaN, and a new NaN."""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, MemRefType, TensorType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.execution.engine.closures import Builder, Slots
from hfusion_xdsl.execution.engine.dtypes import INDEX, Array, dtype_of, is_float
from hfusion_xdsl.execution.sanitizer.taints import ANY_NAN, Reader, Rule

Finding: TypeAlias = tuple[Array, Callable[[int], str]]
"""Some lanes, and the words for each."""
Detector: TypeAlias = Callable[[Slots], Finding | None]
"""Is called when its op has run."""

_LIMIT = 2**31
_SAME_ELEMENTS = (tt.SplatOp, tt.BroadcastOp, tt.ExpandDimsOp, tt.ReshapeOp, tt.TransOp)


def _shifted(a: Any, b: Any) -> Any:
    return a << (b & 31)


_WRAPPING: dict[
    type[Operation], tuple[str, Callable[[Any, Any], Any], Callable[[int, int], int]]
] = {
    arith.AddiOp: ("+", operator.add, operator.add),
    arith.SubiOp: ("-", operator.sub, operator.add),
    arith.MuliOp: ("*", operator.mul, operator.mul),
    arith.ShLIOp: ("<<", _shifted, lambda a, b: a << min(b, 31)),
}
"""The sign, the exact result, and a bound on its magnitude from those of the operands."""


def can_wrap(op: Operation) -> bool:
    return type(op) in _WRAPPING and dtype_of(op.results[0].type) == np.int32


class Overflows:
    """Keeps a bound on the magnitude of each result, so that lanes are seldom looked at."""

    def __init__(self, builder: Builder):
        self._builder = builder
        self._bounds: dict[SSAValue, int] = {}
        """By result, the slot that holds its bound."""

    def detector(self, op: Operation) -> Detector:
        builder, (sign, exactly, bound) = self._builder, _WRAPPING[type(op)]
        first, second = map(self._magnitude, op.operands)
        readers = [Reader.of(value, builder) for value in (*op.operands, *op.results)]
        out = self._bounds[op.results[0]] = builder.literal(None)

        def detect(slots: Slots) -> Finding | None:
            most = slots[out] = bound(first(slots), second(slots))
            if most < _LIMIT:
                return None
            slots[out] = _LIMIT
            a, b, got = (read(slots) for read in readers)
            lanes = np.asarray(exactly(a.astype(INDEX), b.astype(INDEX)) != got)
            if not lanes.any():
                return None
            words = "int32 overflow: {} " + sign + " {} wraps to {}, which"
            return lanes, lambda at: words.format(a.flat[at], b.flat[at], got.flat[at])

        return detect

    def _magnitude(self, value: SSAValue) -> Callable[[Slots], int]:
        builder, source = self._builder, value
        while isinstance(source.owner, _SAME_ELEMENTS):
            source = source.owner.operands[0]
        if source in self._bounds:
            return operator.itemgetter(self._bounds[source])
        if not isinstance(source.type, TensorType):
            place = builder.slot(source)
            return lambda slots: abs(slots[place] or 0)
        if builder.template[builder.slot(source)] is not None:
            constant = _greatest(Reader.of(source, builder)(builder.template))
            return lambda _: constant
        read = Reader.of(value, builder)
        return lambda slots: _greatest(read(slots))


def _greatest(array: Array) -> int:
    array = array[tuple(slice(None) if stride else slice(1) for stride in array.strides)]
    return max(int(array.max(initial=0)), -int(array.min(initial=0)))


def narrows(op: Operation) -> bool:
    return isinstance(op, arith.TruncIOp) and dtype_of(op.result.type) == np.int32


def narrowed(op: Operation, builder: Builder) -> Detector:
    """Only of lanes that turn negative: the low half of a pair may be meant."""
    wide, narrow = (Reader.of(value, builder) for value in (*op.operands, *op.results))
    words = "int32 overflow: {} wraps to {}, which"

    def detect(slots: Slots) -> Finding | None:
        given, got = wide(slots), narrow(slots)
        if not (lanes := np.asarray((got < 0) & (got != given))).any():
            return None
        return lanes, lambda at: words.format(given.flat[at], got.flat[at])

    return detect


def ranks_floats(op: Operation) -> bool:
    """Whether it is like an argmax: it compares floats, and gives an integer too."""
    if not isinstance(op, tt.ReduceOp) or len(op.results) != 2:
        return False
    value, position = (is_float(dtype_of(type)) for type in op.result_types)
    return value and not position and any(isinstance(each, arith.CmpfOp) for each in op.walk())


def unranked(op: tt.ReduceOp, builder: Builder) -> Detector:
    read, axis = Reader.of(op.operands[0], builder), op.axis.value.data
    words = "a NaN has no rank: the position given here may be out of bounds, and it"

    def detect(slots: Slots) -> Finding | None:
        lanes = np.asarray(np.isnan(read(slots)).any(axis))
        return (lanes, lambda _: words) if lanes.any() else None

    return detect


def new_nans(op: Operation, result: int, builder: Builder, rule: Rule) -> Callable[[Slots], Array]:
    """The lanes of a float result that are NaN, though none that they are made from is."""
    read = Reader.of(op.results[result], builder)
    operands = [Reader.of(v, builder) if holds_floats(v) else None for v in op.operands]

    def detect(slots: Slots) -> Array:
        if not (lanes := np.asarray(np.isnan(read(slots)))).any():
            return lanes
        given = [each and np.where(np.isnan(each(slots)), ANY_NAN, 0) for each in operands]
        return lanes & (rule(slots, given)[result] == 0)

    return detect


def holds_floats(value: SSAValue) -> bool:
    return not isinstance(value.type, MemRefType) and isinstance(element_of(value.type), AnyFloat)
