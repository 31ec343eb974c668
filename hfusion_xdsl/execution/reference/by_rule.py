"""The meaning of an element rule, worked out in NumPy for all indices at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
from xdsl.dialects.builtin import ShapedType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.algebra import elements, index
from hfusion_xdsl.algebra.nodes import Instances, Node, walk
from hfusion_xdsl.algebra.ops import SCALAR_OPS, ScalarOp
from hfusion_xdsl.algebra.recurrences import Recurrence, Total, as_accumulation
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.engine.dtypes import Array, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import ELEMENTS_PER_STEP, Tensor
from hfusion_xdsl.execution.reference.base import Operands
from hfusion_xdsl.execution.reference.folds import Shifter
from hfusion_xdsl.rules.registry import Definition, rule_for

_BATCH = 2**18
"""About how many steps of folds are held in memory at once."""


def definitions_of(op: Operation) -> list[Definition]:
    rule = rule_for(type(op))
    assert rule is not None
    try:
        return rule.define(op)
    except elements.UnsupportedError as reason:
        raise Fault(f"cannot run '{op.name}': {reason}") from None


def evaluate(op: Operation, given: Operands, shifter: Shifter | None = None) -> list[Tensor]:
    """The op's results. With a `shifter`, its float sums and products move as that says."""
    results: list[Tensor] = []
    for definition in definitions_of(op):
        outside = _Points(given, shifter, 1, {})
        shape = tuple(int(outside.integers(n).item()) for n in definition.shape)
        given.make_room((len(shape) + 1, *shape), np.dtype(np.int64))
        if 0 in shape:
            results.append(Tensor(np.zeros(shape, dtype_of(definition.element.kind.type))))
            continue
        counters = dict(enumerate(grid.ravel() for grid in np.indices(shape)))
        flat = outside.at(int(np.prod(shape)), counters).element(definition.element)
        results.append(flat.reshaped(shape))
    return results


def scalar_sources(op: Operation) -> list[SSAValue]:
    """The values that the op's scalar operands are computed from, which `offset` looks into."""
    found, pending = dict[SSAValue, None](), list(op.operands)
    while pending:
        if (value := pending.pop()) not in found:
            found[value] = None
            if isinstance(value.owner, Operation) and not isinstance(value.type, ShapedType):
                pending += value.owner.operands
    return list(found)


class _Points:
    """Values at `count` points. `counters[k]` has the value of axis `k` at each."""

    def __init__(
        self, given: Operands, shifter: Shifter | None, count: int, counters: Mapping[int, Array]
    ):
        self.given, self.shifter, self.count, self.counters = given, shifter, count, counters
        self.total: Tensor | None = None
        """In the step of a fold, its running value."""
        self._done: dict[Node, Tensor] = {}

    def at(self, count: int, counters: Mapping[int, Array]) -> _Points:
        return _Points(self.given, self.shifter, count, counters)

    def pick(self, positions: Array) -> _Points:
        part = self.at(len(positions), {k: c[positions] for k, c in self.counters.items()})
        part.total = None if self.total is None else self.total.at(positions)
        return part

    def integers(self, node: Node) -> Array:
        match node:
            case index.Index():
                total = np.zeros(self.count, np.int64)
                for monomial, factor in node.terms:
                    term = np.full(self.count, elements.wrap(factor, 64))
                    for atom in monomial:
                        term *= self.integers(atom)
                    total += term
                return total
            case index.Axis():
                return self.counters[node.number]
            case index.Size():
                return np.full(self.count, self.given.shape(node.value)[node.dim])
            case index.Quotient():
                return self.integers(node.numerator) // self.integers(node.divisor)
            case index.Extreme():
                pick = np.maximum if node.greater else np.minimum
                return pick(self.integers(node.a), self.integers(node.b))
            case index.Wrapped():
                return self.integers(node.index)
            case _:
                return self.element(cast(elements.Symbol, node).element).data

    def unknown(self, indices: Sequence[index.Index]) -> Array:
        """Where one of these indices is made from an undefined value."""
        symbols = [
            n for n in walk(indices, Instances(elements.Element)) if isinstance(n, elements.Symbol)
        ]
        marks = [self.element(symbol.element).mask() for symbol in symbols]
        return np.any([np.zeros(self.count, bool), *marks], axis=0)

    def element(self, node: elements.Element) -> Tensor:
        if node not in self._done:
            found, shape = self._element(node), (self.count,)
            data, marks = (np.broadcast_to(a, shape).copy() for a in (found.data, found.mask()))
            self._done[node] = scalar_ops.with_marks(data, marks)
        return self._done[node]

    def _element(self, node: elements.Element) -> Tensor:
        dtype = dtype_of(node.kind.type)
        match node:
            case elements.Constant():
                bits = (node.bits % 2**node.kind.bits).to_bytes(dtype.itemsize, "little")
                return Tensor(np.frombuffer(bits, dtype))
            case elements.Scalar():
                return self.given[node.value]
            case elements.Position():
                return Tensor(self.integers(node.index), self.unknown([node.index]))
            case Total():
                return cast(Tensor, self.total)
            case elements.Read(source=Recurrence() as recurrence):
                arguments = dict(zip(recurrence.parameters, map(self.integers, node.index)))
                return _fold(recurrence, self.at(self.count, arguments))
            case elements.Read():
                return self._read(node)
            case elements.Apply():
                operands = list(map(self.element, node.operands))
                return scalar_ops.apply(node.name, operands, dtype, node.predicate)
            case elements.Where():
                holds = np.all([self.integers(margin) >= 0 for margin in node.margins], axis=0)
                data, marks = np.zeros(self.count, dtype), np.zeros(self.count, bool)
                for chosen, side in ((holds, node.then), (~holds, node.otherwise)):
                    if chosen.any():
                        part = self.pick(np.flatnonzero(chosen)).element(side)
                        data[chosen], marks[chosen] = part.data, part.mask()
                return Tensor(data, marks | self.unknown(node.margins))
            case _:
                return Tensor(np.zeros(1, dtype), np.ones(1, bool))

    def _read(self, node: elements.Read) -> Tensor:
        source = self.given[cast(SSAValue, node.source)]
        at = tuple(self.integers(i) for i in node.index)
        for dim, (coordinates, length) in enumerate(zip(at, source.shape)):
            if (outside := coordinates[(coordinates < 0) | (coordinates >= length)]).size:
                raise Fault(
                    f"the op's rule reads index {outside[0]} of dim {dim}, of size {length}"
                )
        return Tensor(np.asarray(source.data[at]), source.mask()[at] | self.unknown(node.index))


def _fold(recurrence: Recurrence, points: _Points) -> Tensor:
    """Points that differ only in their number of steps form a group, for which it runs once."""
    lengths = [np.maximum(points.integers(extent), 0) for extent in recurrence.extents]
    steps = np.prod(lengths, axis=0)
    told = (recurrence.start, recurrence.step, *recurrence.extents[1:])
    keys = [c for k, c in points.counters.items() if any(k in part.axes for part in told)]
    key = np.ravel_multi_index(keys, [c.max() + 1 for c in keys]) if keys else 0 * steps
    _, leaders, group = np.unique(key, return_index=True, return_inverse=True)
    most = np.zeros(len(leaders), np.int64)
    np.maximum.at(most, group, steps)
    data = np.zeros(points.count, dtype_of(recurrence.start.kind.type))
    marks, size = points.unknown(recurrence.extents), max(_BATCH // (int(most.max()) + 1), 1)
    for first in range(0, len(leaders), size):
        batch = slice(first, first + size)
        totals = _prefixes(recurrence, points.pick(leaders[batch]), most[batch])
        members = np.flatnonzero((first <= group) & (group < first + size))
        found = totals.at((steps[members], group[members] - first))
        data[members], marks[members] = found.data, marks[members] | found.mask()
    return Tensor(data, marks)


def _prefixes(recurrence: Recurrence, points: _Points, steps: Array) -> Tensor:
    """Row `k` has each point's total after `k` steps, for `k` up to that point's `steps`."""
    start, longest = points.element(recurrence.start), int(steps.max())
    inner = [points.integers(extent) for extent in recurrence.extents[1:]]
    points.given.make_room(shape := (longest + 1, points.count), np.dtype(np.int64))
    points.given.engine.meter.spend(longest * (points.count // ELEMENTS_PER_STEP + 1))
    data, marks = np.zeros(shape, start.data.dtype), np.zeros(shape, bool)
    data[0], marks[0] = start.data, start.mask()

    def in_step(number: Array, running: Array) -> _Points:
        part, counters = points.pick(running), dict[int, Array]()
        for counter, length in zip(recurrence.counters[:0:-1], inner[::-1]):
            number, counters[counter] = np.divmod(number, length[running])
        return part.at(part.count, {**part.counters, **counters, recurrence.counters[0]: number})

    if longest and (found := as_accumulation(recurrence.step, recurrence.total)):
        number, running = np.nonzero(np.arange(longest)[:, None] < steps)
        terms = in_step(number, running).element(found[1])
        data[number + 1, running], marks[number + 1, running] = terms.data, terms.mask()
        return Tensor(_scan(found[0], data, points.shifter), np.logical_or.accumulate(marks))
    for number in range(longest):
        running = np.flatnonzero(number < steps)
        part = in_step(np.full(len(running), number), running)
        part.total = Tensor(data[number, running], marks[number, running])
        after = part.element(recurrence.step)
        data[number + 1, running], marks[number + 1, running] = after.data, after.mask()
    return Tensor(data, marks)


def _scan(op: ScalarOp, terms: Array, shifter: Shifter | None) -> Array:
    """Along the first axis: in order where that matters, and else by doubling, which is fast."""
    if op.order_matters and shifter:
        return shifter.prefixes(terms, is_product=op is SCALAR_OPS["arith.mulf"])
    kernel = scalar_ops.kernel_of(op.name)
    if op.order_matters:
        return cast(np.ufunc, kernel).accumulate(terms, axis=0, dtype=terms.dtype)
    for shift in (2**n for n in range((len(terms) - 1).bit_length())):
        terms[shift:] = kernel(terms[:-shift], terms[shift:])
    return terms
