"""The meaning of an op that has an element rule and no reference of its own: a user's op."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np
from xdsl.dialects.builtin import ShapedType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.algebra import elements, index
from hfusion_xdsl.algebra.nodes import Instances, Node, walk
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.engine.dtypes import Array, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.base import Operands
from hfusion_xdsl.rules.registry import rule_for


def evaluate(op: Operation, given: Operands) -> list[Tensor]:
    """Work the rule out for all indices at once."""
    rule = rule_for(type(op))
    assert rule is not None
    try:
        definitions = rule.define(op)
    except elements.UnsupportedError as reason:
        raise Fault(f"cannot run '{op.name}': {reason}") from None
    results: list[Tensor] = []
    for definition in definitions:
        shape = tuple(int(_Points(given, []).integers(n).item()) for n in definition.shape)
        given.make_room((len(shape) + 1, *shape), np.dtype(np.int64))
        points = _Points(given, [grid.ravel() for grid in np.indices(shape)])
        flat = points.element(definition.element)
        results.append(Tensor(flat.data.reshape(shape), flat.mask().reshape(shape)))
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
    """Values at a list of indices. `counters[k]` has coordinate `k` of each."""

    def __init__(self, given: Operands, counters: list[Array]):
        self.given, self.counters = given, counters
        self.count = len(counters[0]) if counters else 1
        self._done: dict[Node, Tensor] = {}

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
            case _:
                return self.element(cast(elements.Symbol, node).element).data

    def _unknown(self, indices: Sequence[index.Index]) -> Array:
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
                return Tensor(self.integers(node.index), self._unknown([node.index]))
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
                        part = _Points(self.given, [c[chosen] for c in self.counters]).element(side)
                        data[chosen], marks[chosen] = part.data, part.mask()
                return Tensor(data, marks | self._unknown(node.margins))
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
        return Tensor(np.asarray(source.data[at]), source.mask()[at] | self._unknown(node.index))
