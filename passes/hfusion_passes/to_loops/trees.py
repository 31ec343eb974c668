"""Scans and reductions by an associative combiner, as a few rounds of parallel nests.

Only neighbours are combined, so the combiner need not commute, and it needs no identity.

| What                        | Each round                                                  |
|-----------------------------|-------------------------------------------------------------|
| A reduction                 | Combines pairs, which halves the length                     |
| A short scan, Hillis-Steele | Combines each element with the one 1, 2, 4, ... places back |
| A long scan, Brent-Kung     | Scans the pairs, and then fills in the elements between     |
| A scan of unbounded length  | As a short one, up to a fixed width; then a loop in order   |
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from math import gcd, prod
from typing import NamedTuple, cast

from hfusion_xdsl.algebra.elements import (
    Apply,
    Element,
    Read,
    compare,
    may_trap,
    position,
    select,
    where,
)
from hfusion_xdsl.algebra.index import ZERO, Index, Test, as_index, axes, axis, ceil_div, maximum
from hfusion_xdsl.algebra.nodes import walk
from hfusion_xdsl.rules.registry import Definition

from ..legal.values import Held
from ..nests.bounds import upper_bound
from ..nests.nest import Nest, Store, reads_in
from ..nests.views import source_of
from .formulas import bytes_of
from .fusion import Tensors

Row = Sequence[Element]
"""One element of each operand."""
Combiner = Callable[[Row, Row], Row]
"""Takes the earlier row first."""

_FEW_REGISTERS = 8
"""An extra op on this many registers is still quicker than a store, a barrier and a load."""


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
    is_clipped: bool = False
    """Whether the box is the start of one of static length, and so is halved as that would be."""

    def place(self, k: Index, length: Index) -> Index:
        """Where term `k` is along the dim, and also which term is at place `k`."""
        return length - 1 - k if self.reverse else k

    def index(self, k: Index, length: Index) -> tuple[Index, ...]:
        return self._with(axes(len(self.box)), self.place(k, length))

    def elements(self, terms: Terms) -> Row:
        """At the box's own counters."""
        return terms.at(self.place(axis(self.dim), terms.length))

    def stored(self, terms: Terms, margin: int = 0) -> Terms:
        """The same terms, computed once into buffers. `margin` undefined ones come before them."""
        box, row = self._with(self.box, terms.length), self.elements(terms)
        if margin and self.dim == len(box) - 1:  # Stores stay aligned.
            block = self.tensors.target.block_bytes // min(each.kind.bytes for each in row)
            margin += -margin % block
        whole = self._with(box, terms.length + margin)
        views = [self.tensors.allocate(Definition(whole, element)) for element in row]

        def at(k: Index) -> list[Read]:
            return [view.read(self.index(k + margin, whole[self.dim])) for view in views]

        stores = tuple(map(Store, at(self.place(axis(self.dim), terms.length)), row))
        self.tensors.queue.add_disjoint(self.tensors.cut(Nest(box, stores)), self.tensors.current)
        return Terms(terms.length, at)

    def total(self, terms: Terms) -> Row:
        """All the terms combined. Their number must be a positive constant."""
        while terms.length.offset > 2:
            terms = self.stored(self._pairs(terms))
        return self._pairs(terms).at(ZERO)

    def prefixes(self, terms: Terms) -> Terms:
        """Each term combined with all before it."""
        if self.is_halved(terms.length):
            return self._from_pairs(terms)
        most = upper_bound(terms.length)
        if most is not None and most <= max(self.tensors.tuning.max_doubled_scan, 2):
            return self._windows(terms, most)
        # Along the last dim, each step in order must have enough elements to fill the lanes.
        width = self.tensors.target.register_bytes if self.dim == len(self.box) - 1 else 1
        return self._in_order(self._windows(terms, width), width)

    def is_halved(self, length: Index) -> bool:
        """Whether a scan is worth the extra nests that save work. It then reads its terms twice."""
        sizes = [upper_bound(size) for size in self._with(self.box, length)]
        limit = self.tensors.tuning.max_doubled_scan
        is_large = None in sizes or prod(filter(None, sizes)) > limit
        most = (upper_bound(length) if self.is_clipped else length.constant) or 0
        return most > (2 if is_large else max(limit // 4, 2))

    def _windows(self, terms: Terms, width: int) -> Terms:
        """Each term combined with those before it, `width` in all, rounded up to a power of two."""
        distances = [2**step for step in range(max(width - 1, 0).bit_length())]
        while distances:
            count = self._rounds_in_a_nest(terms)
            joined, distances = distances[:count], distances[count:]
            terms = reduce(self._with_earlier, joined, self.stored(terms, sum(joined)))
        return terms

    def _rounds_in_a_nest(self, terms: Terms) -> int:
        """Two rounds in one nest combine three times, not twice, but spare a store and a barrier.
        That pays for few elements and a combiner of one quick op."""
        row = self.elements(terms)
        a, b = ([Held(x.kind, (side, k)) for k, x in enumerate(row)] for side in (0, 1))
        ops = [node.op for node in walk(self.combine(a, b)) if isinstance(node, Apply)]
        size = bytes_of(Definition(self._with(self.box, terms.length), row[0]))
        is_small = size is not None and size <= _FEW_REGISTERS * self.tensors.target.register_bytes
        return 2 if is_small and len(ops) == 1 and not ops[0].is_slow else 1

    def _in_order(self, windows: Terms, width: int) -> Terms:
        """The prefixes, `width` at a time: each is an earlier one and the window that follows."""
        tensors, dim, k = self.tensors, self.dim, axis(self.dim)
        done = self.stored(windows)
        targets = cast(Sequence[Read], done.at(k + width))
        stores = tuple(map(Store, targets, self.combine(done.at(k), targets)))
        rest = maximum(windows.length - width, 0)
        nest, steps = Nest(self._with(self.box, rest), stores), rest // width
        whole = nest.subdivide(dim, [steps, as_index(width)], k * width + axis(dim + 1))
        outermost = sorted(range(len(whole.extents)), key=lambda loop: loop != dim)
        tensors.queue.add_alone(whole.permute(outermost), tensors.current)
        if width > 1:
            tail = nest.subdivide(dim, [rest % width], steps * width + k)
            tensors.queue.add_alone(tail, tensors.current)
        return done

    def _with(self, others: Sequence[Index], own: Index) -> tuple[Index, ...]:
        return (*others[: self.dim], own, *others[self.dim + 1 :])

    def _pairs(self, terms: Terms) -> Terms:
        """An odd term at the end stays as it is."""

        def at(k: Index) -> Row:
            if terms.length.offset == 1:
                return terms.at(2 * k)
            pair = self.combine(terms.at(2 * k), terms.at(2 * k + 1))
            is_odd = terms.length.offset % 2
            return either(2 * k + 1 < terms.length, pair, terms.at(2 * k)) if is_odd else pair

        return Terms(ceil_div(terms.length, 2), at)

    def _after(self, margin: Index, earlier: Row, own: Row) -> Row:
        """`own`, combined with `earlier` unless `margin` is negative.

        A select keeps the nest in one piece. But a combiner that may trap, or that reads a table,
        must not see undefined terms.
        """
        both = self.combine(earlier, own)
        reads_table = set(reads_in(both)).difference(reads_in([*earlier, *own]))
        if reads_table or any(map(may_trap, walk(both))):
            return either(margin >= 0, both, own)
        is_inside = compare("sge", position(margin - margin.offset), -margin.offset)
        return [select(is_inside, a, b) for a, b in zip(both, own)]

    def _with_earlier(self, terms: Terms, distance: int) -> Terms:
        def at(k: Index) -> Row:
            return self._after(k - distance, terms.at(k - distance), terms.at(k))

        return Terms(terms.length, at)

    def _rounded_up(self, stored: Terms) -> Terms:
        """With more terms from their buffer, so that a run-time length can be halved exactly. Those
        are undefined, and reach only each other's prefixes."""
        rooms = (source_of(cast(Read, each)).sizes[self.dim] for each in stored.at(ZERO))
        room = gcd(*(size.constant or 1 for size in rooms))
        unit = gcd(room, self.tensors.target.register_bytes // 4)
        if stored.length.constant is not None or stored.length.is_multiple_of(2):
            return stored
        return Terms(ceil_div(stored.length, unit) * unit, stored.at)

    def _from_pairs(self, terms: Terms) -> Terms:
        def pair(k: Index) -> Row:
            return self.combine(terms.at(2 * k), terms.at(2 * k + 1))

        pairs = Terms(terms.length // 2, pair)
        if self.is_halved(pairs.length):
            pairs = self._rounded_up(self.stored(pairs))
        odd = self.stored(self.prefixes(pairs), 1)

        def at(k: Index) -> Row:
            even = self._after(k // 2 - 1, odd.at(k // 2 - 1), terms.at(k))
            return either(k % 2 >= 1, odd.at(k // 2), even)

        return Terms(terms.length, at)
