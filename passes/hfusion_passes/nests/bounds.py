"""Proofs about the range of an index."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from math import gcd, inf
from weakref import WeakKeyDictionary

from hfusion_xdsl.algebra.elements import Apply, Element, Symbol, signed_index
from hfusion_xdsl.algebra.index import (
    ZERO,
    Atom,
    Axis,
    Extreme,
    Index,
    Quotient,
    Size,
    ceil_div,
    maximum,
    minimum,
)
from hfusion_xdsl.algebra.nodes import Node, walk

_MAX_STEPS = 250
"""For one question. Each `min` or `max` may double the work, so a proof can give up."""

_lowest_anywhere: WeakKeyDictionary[Index, float] = WeakKeyDictionary()
"""For indices with no counter, whose bound is the same in every box."""


class Domain:
    """A box of loop counters, `0 <= axis(k) < extents[k]`, where no guard is negative."""

    def __init__(self, extents: Sequence[Index] = (), guards: Sequence[Index] = ()):
        self.extents = tuple(extents)
        self.facts = [*guards, *(e - 1 for e in extents if e.constant is None and not e.axes)]
        self._lowest: dict[Index, float] = {}
        self._steps = 0

    def lower(self, index: Index) -> float:
        """A number that `index` is never below: an integer, or minus infinity."""
        if index.axes or index.constant is not None:
            self._steps = 0
            return self._lower(index)
        if (found := _lowest_anywhere.get(index)) is None:
            found = _lowest_anywhere[index] = Domain()._lower(index)
        return found

    def upper(self, index: Index) -> float:
        return -self.lower(-index)

    def holds(self, margin: Index) -> bool:
        """Whether `margin` is never negative."""
        if self.lower(margin) >= 0:
            return True
        if margin.constant is not None or not self.facts:
            return False
        atoms = set(walk([margin, *(self.extents[number] for number in margin.axes)]))
        related = (fact for fact in self.facts if not atoms.isdisjoint(fact.children))
        return any(
            self.lower(margin - fact * factor) >= 0
            for fact in related
            for factor in {1, _multiple(margin, fact)}
        )

    def within(self, index: Index, extent: Index) -> bool:
        return self.holds(index) and self.holds(extent - 1 - index)

    def _lower(self, index: Index) -> float:
        if (value := index.constant) is not None:
            return value
        if (found := self._lowest.get(index)) is None:
            self._steps += 1
            found = self._eliminate(index) if self._steps < _MAX_STEPS else -inf
            if found > -inf:  # The value is the constant term and a multiple of the others.
                found += (index.offset - int(found)) % gcd(*(c for m, c in index.terms if m))
            self._lowest[index] = found
        return found

    def _eliminate(self, index: Index) -> float:
        """Replace one atom by its worst case, as in Fourier-Motzkin elimination."""
        atom = max(index.children, key=lambda node: (bool(node.axes), node))
        factor, rest = index.split(atom)
        if atom in factor.children:
            return -inf
        if isinstance(atom, Extreme):
            favourable = self._lower(factor if atom.greater else -factor) >= 0
            first = self._lower(factor * atom.a + rest)
            if first == -inf and not favourable:
                return first
            return (max if favourable else min)(first, self._lower(factor * atom.b + rest))
        rising = self._lower(factor) >= 0
        if not rising and self._lower(-factor) < 0:
            return -inf
        if isinstance(atom, Quotient) and (b := atom.divisor.constant) is not None and b > 0:
            worst = atom.numerator - (b - 1) if rising else atom.numerator
            scaled = self._lower(factor * worst + rest * b)
            return scaled if scaled == -inf else -(-int(scaled) // b)
        limit = self._range(atom)[0 if rising else 1]
        return -inf if limit is None else self._lower(factor * limit + rest)

    def _range(self, atom: Node) -> tuple[Index | None, Index | None]:
        if isinstance(atom, Axis):
            return ZERO, self.extents[atom.number] - 1
        if isinstance(atom, Size):
            return ZERO, None
        if isinstance(atom, Quotient):
            natural = self._lower(atom.numerator) >= 0 and self._lower(atom.divisor) >= 0
            return (ZERO, atom.numerator) if natural else (None, None)
        found = as_lookup(atom)
        return (ZERO, found[1]) if found else (None, None)


def _multiple(margin: Index, fact: Index) -> int:
    """How many times to subtract a fact so that its last term leaves the margin; at least once."""
    monomial, coefficient = fact.terms[-1]
    return max(dict(margin.terms).get(monomial, 0) // coefficient, 1)


def as_lookup(atom: Node) -> tuple[Element, Index] | None:
    """`(wanted, last)` if the atom is an index clamped into `0..last`, as `lookup` makes them."""
    if isinstance(atom, Symbol) and isinstance(clamp := atom.element, Apply):
        last = signed_index(clamp.operands[-1]) if clamp.name == "arith.minui" else None
        if last is not None and not last.axes and Domain().holds(last):
            return clamp.operands[0], last
    return None


def varying(index: Index) -> list[Atom]:
    """The atoms of `index` that change from one iteration to the next."""
    return [atom for atom in index.children if atom.axes and isinstance(atom, Atom)]


def is_linear(index: Index, lookups: bool = False) -> bool:
    """Whether each term has at most one varying factor, and that a counter (or a lookup)."""
    return all(sum(bool(atom.axes) for atom in m) <= 1 for m, _ in index.terms) and all(
        isinstance(atom, Axis) or (lookups and as_lookup(atom)) for atom in varying(index)
    )


def is_side(margin: Index) -> bool:
    """Whether a margin cuts a box along one dim, or keeps or drops all of it."""
    slopes = [margin.stride(k).constant for k in margin.axes]
    return is_linear(margin) and len(slopes) <= 1 and None not in slopes


def sign_change(margin: Index, number: int, extent: Index) -> Index:
    """Where a side changes its sign along its dim, from 0 to the extent."""
    slope = margin.stride(number).offset
    cut = ceil_div(-margin.fixed, slope) if slope > 0 else margin.fixed // -slope + 1
    return minimum(maximum(cut, 0), extent)


def fails(margins: Iterable[Index]) -> Index:
    """A margin that holds just where one of these does not."""
    return -reduce(minimum, margins) - 1


def upper_bound(index: Index) -> int | None:
    """The greatest value of an index that depends on no counter, if one can be proved."""
    bound = Domain().upper(index)
    return None if bound == inf else int(bound)
