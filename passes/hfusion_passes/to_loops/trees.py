"""Scans and reductions by an associative combiner, as a few rounds of parallel nests.

Only neighbours are combined, so the combiner need not commute, and it needs no identity.

| What                        | Each round                                                  |
|-----------------------------|-------------------------------------------------------------|
| A reduction                 | Combines pairs, which halves the length                     |
| A short scan, Hillis-Steele | Combines each element with the one 1, 2, 4, ... places back |
| A long scan, Brent-Kung     | Scans the pairs, and then fills in the elements between     |
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hfusion_xdsl.algebra.elements import Element, where
from hfusion_xdsl.algebra.index import ZERO, Index, Test, as_index, axes, axis, ceil_div, minimum
from hfusion_xdsl.rules.registry import Definition

from ..nests.bounds import upper_bound
from ..nests.nest import Nest, Store
from ..nests.views import View
from .fusion import Tensors

Row = Sequence[Element]
"""One element of each operand."""
Combiner = Callable[[Row, Row], Row]
"""Takes the earlier row first."""


class Terms(NamedTuple):
    """The rows along one dim, in the order of the fold. The other dims keep their counters."""

    length: Index
    at: Callable[[Index], Row]


def either(test: Test, then: Row, otherwise: Row) -> Row:
    return [where(test, a, b) for a, b in zip(then, otherwise, strict=True)]


@dataclass(frozen=True)
class Tree:
    """The rounds of one fold along `dim` of a box. Buffers keep the box's own direction."""

    tensors: Tensors
    box: tuple[Index, ...]
    dim: int
    combine: Combiner
    reverse: bool = False

    def place(self, k: Index, length: Index) -> Index:
        """Where term `k` is along the dim, and also which term is at place `k`."""
        return length - 1 - k if self.reverse else k

    def index(self, k: Index, length: Index) -> tuple[Index, ...]:
        return self._with(axes(len(self.box)), self.place(k, length))

    def elements(self, terms: Terms) -> Row:
        """At the box's own counters."""
        return terms.at(self.place(axis(self.dim), terms.length))

    def stored(self, terms: Terms) -> Terms:
        """The same terms, computed once into buffers."""
        box, row = self._with(self.box, terms.length), self.elements(terms)
        views = [self.tensors.allocate(Definition(box, element)) for element in row]
        stores = tuple(Store(view.read(axes(len(box))), value) for view, value in zip(views, row))
        self.tensors.queue.add_disjoint(self.tensors.cut(Nest(box, stores)), self.tensors.current)
        return self._held_in(views, terms.length)

    def total(self, terms: Terms) -> Row:
        """All the terms combined. Their number must be a positive constant."""
        while terms.length.offset > 2:
            terms = self.stored(self._pairs(terms))
        return self._pairs(terms).at(ZERO)

    def prefixes(self, terms: Terms) -> Terms:
        """Each term combined with all before it. The terms are read several times."""
        if (most := upper_bound(terms.length)) is None:
            return self.in_order(terms)
        if most > self.tensors.tuning.max_doubled_scan and terms.length.constant is not None:
            return self._from_pairs(terms)
        for step in range(max(most - 1, 0).bit_length()):
            terms = self._with_earlier(self.stored(terms) if step else terms, 2**step)
        return terms

    def in_order(self, terms: Terms) -> Terms:
        """The prefixes, one after the other. Lanes can only cross the other dims."""
        tensors, length, k = self.tensors, terms.length, axis(self.dim)
        views = [tensors.allocate(Definition(self.box, element)) for element in terms.at(ZERO)]
        done = self._held_in(views, length)

        def nest(extent: Index, place: Index, row: Row) -> Nest:
            targets = (view.read(self.index(place, length)) for view in views)
            return Nest(self._with(self.box, extent), tuple(map(Store, targets, row)))

        first = nest(minimum(length, 1), ZERO, terms.at(ZERO))
        rest = nest(length - 1, k + 1, self.combine(done.at(k), terms.at(k + 1)))
        outermost = sorted(range(len(self.box)), key=lambda dim: dim != self.dim)
        tensors.queue.add_disjoint(tensors.cut(first), tensors.current)
        tensors.queue.add_alone(rest.permute(outermost), tensors.current)
        return done

    def _with(self, others: Sequence[Index], own: Index) -> tuple[Index, ...]:
        return (*others[: self.dim], own, *others[self.dim + 1 :])

    def _held_in(self, views: Sequence[View], length: Index) -> Terms:
        return Terms(length, lambda k: [view.read(self.index(k, length)) for view in views])

    def _pairs(self, terms: Terms) -> Terms:
        """An odd term at the end stays as it is."""

        def at(k: Index) -> Row:
            if terms.length.offset == 1:
                return terms.at(2 * k)
            pair = self.combine(terms.at(2 * k), terms.at(2 * k + 1))
            is_odd = terms.length.offset % 2
            return either(2 * k + 1 < terms.length, pair, terms.at(2 * k)) if is_odd else pair

        return Terms(ceil_div(terms.length, 2), at)

    def _with_earlier(self, terms: Terms, distance: int) -> Terms:
        def at(k: Index) -> Row:
            own = terms.at(k)
            return either(k >= distance, self.combine(terms.at(k - distance), own), own)

        return Terms(terms.length, at)

    def _from_pairs(self, terms: Terms) -> Terms:
        whole_pairs = Terms(as_index(terms.length.offset // 2 * 2), terms.at)
        odd = self.stored(self.prefixes(self.stored(self._pairs(whole_pairs))))

        def at(k: Index) -> Row:
            even = either(k >= 1, self.combine(odd.at(k // 2 - 1), terms.at(k)), terms.at(k))
            return either(k % 2 >= 1, odd.at(k // 2), even)

        return Terms(terms.length, at)
