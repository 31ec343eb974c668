"""Indices: integer polynomials in loop counters, sizes and other run-time values.

An index is a true integer, whereas a value of type `index` wraps at 64 bits. The two agree modulo
2**64 under `+`, `-` and `*`. Before a program's value is divided or compared, `as_signed` must
turn the one into the other.
"""

from __future__ import annotations

from collections.abc import Iterable, MutableMapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import gcd, prod
from numbers import Real
from typing import Any, cast
from weakref import WeakKeyDictionary

from xdsl.ir import SSAValue

from .intervals import COUNT, MAX_COUNT, Interval
from .nodes import Node, number_of, precedes, walk
from .scope import current_scope, entering


class Atom(Node):
    """A factor of a term: whatever is not a sum or a product. Atoms sort children first."""

    def __lt__(self, other: Atom) -> bool:
        if self.rank != other.rank:
            return self.rank < other.rank
        if (found := self._before.get(other)) is None:
            with entering(None):
                found = self._before[other] = precedes(self, other)
        return found

    @cached_property
    def _before(self) -> WeakKeyDictionary[Atom, bool]:
        """The outcomes of comparisons with atoms of the same rank, which are slow and frequent."""
        return WeakKeyDictionary()


Monomial = tuple[Atom, ...]


@dataclass(eq=False)
class Axis(Atom):
    """The counter of loop `number`, from the outside in."""

    number: int

    def __post_init__(self) -> None:
        self.children, self.axes = (), frozenset([self.number])
        self.rank = -1, self.number

    def interval(self, parts: Sequence[Interval]) -> Interval:
        return COUNT


@dataclass(eq=False)
class Size(Atom):
    """A dim of a tensor or memref that is known only at run time."""

    value: SSAValue
    dim: int

    def __post_init__(self) -> None:
        super().__post_init__()
        self.rank = number_of(self.value), 0

    def interval(self, parts: Sequence[Interval]) -> Interval:
        return COUNT


@dataclass(eq=False)
class Quotient(Atom):
    """Division that rounds down. A remainder is `a - b * (a // b)`, so the two recombine."""

    numerator: Index
    divisor: Index

    def parts(self) -> tuple[Node, ...]:
        return self.numerator, self.divisor

    def rebuild(self, parts: Sequence[Any]) -> Node:
        return parts[0] // parts[1]

    def interval(self, parts: Sequence[Interval]) -> Interval:
        return parts[0].over(parts[1])


@dataclass(eq=False)
class Extreme(Atom):
    """The greater or the lesser of two indices."""

    greater: bool
    a: Index
    b: Index

    def parts(self) -> tuple[Node, ...]:
        return self.a, self.b

    def rebuild(self, parts: Sequence[Any]) -> Node:
        return _extreme(self.greater, *parts)

    def interval(self, parts: Sequence[Interval]) -> Interval:
        return Interval(*map(max if self.greater else min, *parts))


@dataclass(eq=False)
class Wrapped(Atom):
    """The low 64 bits, as a signed number, of an index that may not fit in them."""

    index: Index

    def parts(self) -> tuple[Node, ...]:
        return (self.index,)

    def rebuild(self, parts: Sequence[Any]) -> Node:
        return as_signed(parts[0])


@dataclass(eq=False)
class Index(Node):
    """An integer expression. `+ - * // %` make indices; `< <= > >=` and `equals` make tests."""

    terms: tuple[tuple[Monomial, int], ...]

    def parts(self) -> tuple[Node, ...]:
        return tuple({atom: None for monomial, _ in self.terms for atom in monomial})

    def rebuild(self, parts: Sequence[Any]) -> Node:
        new = {old: as_index(part) for old, part in zip(self.children, parts)}
        terms: list[tuple[Monomial, int]] = []
        for monomial, coefficient in self.terms:
            factor = product(new[atom] for atom in monomial)
            terms += [(m, c * coefficient) for m, c in factor.terms]
        return from_terms(terms)

    def interval(self, parts: Sequence[Interval]) -> Interval:
        """No two terms cancel in it: it also holds the sum of any of the varying terms."""
        atoms, found = dict(zip(self.children, parts)), Interval(self.offset, self.offset)
        for monomial, coefficient in self.terms[bool(self.offset) :]:
            term = Interval(coefficient, coefficient)
            for atom in monomial:
                term = term.times(atoms[atom])
            if _counts_elements(monomial):
                term = Interval(coefficient, coefficient).times(COUNT)
            found = found.plus(Interval(min(term.low, 0), max(term.high, 0)))
        return found

    @property
    def constant(self) -> int | None:
        """The value, if it is known at compile time."""
        return None if self.children else self.offset

    @property
    def offset(self) -> int:
        """The constant term."""
        return self.terms[0][1] if self.terms and not self.terms[0][0] else 0

    @property
    def atom(self) -> Atom | None:
        """The one atom that this index is, if it is no more than that."""
        match self.terms:
            case (((atom,), 1),):
                return atom
            case _:
                return None

    def split(self, atom: Node) -> tuple[Index, Index]:
        """`(c, rest)` such that this index is `c * atom + rest`, and `rest` has no such factor."""
        inside = [(_without(m, (atom,)), c) for m, c in self.terms if atom in m]
        if not inside:
            return ZERO, self
        return from_terms(inside), Index(tuple([t for t in self.terms if atom not in t[0]]))

    def stride(self, number: int) -> Index:
        """The coefficient of a loop counter."""
        return self.split(Axis(number))[0]

    @property
    def fixed(self) -> Index:
        """The terms that depend on no loop counter."""
        return Index(tuple(t for t in self.terms if not any(atom.axes for atom in t[0])))

    def is_multiple_of(self, factor: int) -> bool:
        return all(c % factor == 0 for _, c in self.terms)

    def __add__(self, other: Index | int) -> Index:
        other = as_index(other)
        if not other.terms or not self.terms:
            return other if other.terms else self
        if other.children:
            return from_terms(self.terms + other.terms)
        offset, varying = self.offset + other.offset, self.terms[bool(self.offset) :]
        return Index((((), offset), *varying) if offset else varying)

    def __mul__(self, other: Index | int) -> Index:
        if isinstance(other, int):
            if other == 1:
                return self
            return Index(tuple([(m, c * other) for m, c in self.terms]) if other else ())
        if not other.children or not self.children:
            return self * other.offset if self.children else other * self.offset
        return from_terms(
            (tuple(sorted(m + n)), c * d) for m, c in self.terms for n, d in other.terms
        )

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Index:
        return self * -1

    def __sub__(self, other: Index | int) -> Index:
        if isinstance(other, Index) and other.children:
            return from_terms([*self.terms, *[(m, -c) for m, c in other.terms]])
        return self + -other

    def __rsub__(self, other: int) -> Index:
        return -self + other

    def __floordiv__(self, other: Index | int) -> Index:
        divisor = as_index(other)
        if not divisor.terms:
            return ZERO  # Only an empty tensor divides by zero, and it has no element to get wrong.
        whole, rest = _divide(self, divisor)
        if not rest.terms or (divisor.constant is not None and rest.constant is not None):
            return whole
        if (b := divisor.constant) is not None and b > 0:
            common = gcd(b, *(c for m, c in rest.terms if m))
            rest = from_terms((m, c // common) for m, c in rest.terms)
            divisor = as_index(b // common)
        return whole + as_index(Quotient(rest, divisor))

    def __mod__(self, other: Index | int) -> Index:
        return self - self // other * other

    def __ge__(self, other: Index | int) -> Test:
        return Test((self - other,))

    def __gt__(self, other: Index | int) -> Test:
        return self >= other + 1

    def __le__(self, other: Index | int) -> Test:
        return as_index(other) >= self

    def __lt__(self, other: Index | int) -> Test:
        return as_index(other) > self

    def equals(self, other: Index | int) -> Test:
        return (self >= other) & (self <= other)

    def __eq__(self, other: object) -> bool:
        """Identity. In a rule, that would be taken for a test of the values, so it is refused."""
        if self is other or current_scope() is None or not isinstance(other, Node | Real):
            return self is other
        if (difference := (self - cast(Index, other)).constant) is None:
            raise TypeError("`==` cannot test an index: write `where(i.equals(j), ...)`")
        return difference == 0

    __hash__ = Node.__hash__

    def __bool__(self) -> bool:
        if current_scope() is None:
            return True
        if self.constant is None:
            raise TypeError("Python's `if` cannot test an index: write `where(i > 0, ...)`")
        return self.offset != 0


@dataclass(frozen=True)
class Test:
    """A condition on indices: that none of `margins` is negative. Combine tests with `&`."""

    __test__ = False  # not one of pytest's

    margins: tuple[Index, ...] = ()

    def __and__(self, other: Test) -> Test:
        return Test(self.margins + other.margins)

    def __bool__(self) -> bool:
        raise TypeError("Python's `if` cannot test an index: write `where(test, ...)`")


def from_terms(terms: Iterable[tuple[Monomial, int]]) -> Index:
    sums: dict[Monomial, int] = {}
    for monomial, coefficient in terms:
        sums[monomial] = sums.get(monomial, 0) + coefficient
    return Index(tuple(sorted([term for term in sums.items() if term[1]])))


def as_index(value: Node | int) -> Index:
    if isinstance(value, Index):
        return value
    if isinstance(value, Atom):
        return Index((((value,), 1),))
    if isinstance(value, Node):
        raise TypeError("an element is no index: convert it with `lookup`")
    return _constant(int(value))


@lru_cache(maxsize=1024)
def _constant(value: int) -> Index:
    return Index((((), value),) if value else ())


ZERO, ONE = as_index(0), as_index(1)


def axis(number: int) -> Index:
    return as_index(Axis(number))


def axes(rank: int) -> tuple[Index, ...]:
    return tuple(axis(number) for number in range(rank))


def total(addends: Iterable[Index]) -> Index:
    return from_terms(term for addend in addends for term in addend.terms)


def product(factors: Iterable[Index]) -> Index:
    return prod(factors, start=ONE)


def ceil_div(a: Index, b: Index | int) -> Index:
    return (a + b - 1) // b


def minimum(a: Index | int, b: Index | int) -> Index:
    return _extreme(False, as_index(a), as_index(b))


def maximum(a: Index | int, b: Index | int) -> Index:
    return _extreme(True, as_index(a), as_index(b))


def _extreme(greater: bool, a: Index, b: Index) -> Index:
    if (difference := (a - b).constant) is not None:
        return a if (difference > 0) == greater else b
    return as_index(Extreme(greater, a, b))


_intervals: WeakKeyDictionary[Node, Interval] = WeakKeyDictionary()
_SMALL = 2**62
"""Indices below this can be subtracted from each other, and rounded up, within 64 bits."""


def interval_of(node: Node, extents: Sequence[Index] = ()) -> Interval:
    """The values of an integer node, where the first loops have these extents."""
    known: MutableMapping[Node, Interval] = _intervals
    if extents and node.axes:
        limits = (min(max(interval_of(extent).high - 1, 0), MAX_COUNT) for extent in extents)
        known = dict[Node, Interval]((Axis(k), Interval(0, last)) for k, last in enumerate(limits))
    for part in walk([node], known):
        known[part] = part.interval([known[child] for child in part.children])
    return known[node]


def is_small(index: Index, extents: Sequence[Index] = ()) -> bool:
    """Whether an index is proved to stay far from the ends of 64 bits."""
    return interval_of(index, extents).magnitude < _SMALL


def as_signed(index: Index, extents: Sequence[Index] = ()) -> Index:
    """The value that a variable of type `index` has after computing `index`."""
    if index.constant is not None:
        return as_index(wrap(index.offset, 64))
    return index if index.atom or is_small(index, extents) else as_index(Wrapped(index))


def wrap(value: int, bits: int) -> int:
    """The signed integer of that width with the same low bits."""
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half


def _counts_elements(monomial: Monomial) -> bool:
    """Whether the factors are different dims of one buffer."""
    owners = {atom.value if isinstance(atom, Size) else None for atom in monomial}
    return len(owners) == 1 and None not in owners and len(set(monomial)) == len(monomial)


def _without(monomial: Monomial, factors: Sequence[Node]) -> Monomial:
    left = list[Any](monomial)
    for factor in factors:
        left.remove(factor)
    return tuple(left)


def _divide(numerator: Index, divisor: Index) -> tuple[Index, Index]:
    """`(whole, rest)` with `numerator = whole * divisor + rest`."""
    lead, b = divisor.terms[-1]
    whole = from_terms(
        (_without(m, lead), c // b)
        for m, c in numerator.terms
        if all(m.count(atom) >= lead.count(atom) for atom in lead) and (c % b == 0 or not m)
    )
    return whole, numerator - whole * divisor
