"""Rewrite a nest so that each op in it is one vector instruction on 8, 16 or 32 bits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, cast

from hfusion_xdsl.rules.elements import (
    I1,
    I8,
    I16,
    I32,
    I64,
    INDEX,
    Apply,
    Constant,
    Element,
    Kind,
    Position,
    Read,
    Symbol,
    Undefined,
    UnsupportedError,
    apply,
    bitcast,
    compare,
    constant,
    integer,
    known,
    position,
    resize,
)
from hfusion_xdsl.rules.index import (
    Atom,
    Axis,
    Extreme,
    Index,
    Quotient,
    Wrapped,
    as_index,
    from_terms,
)
from hfusion_xdsl.rules.nodes import Instances, Node, walk

from ..nests.bounds import Domain, as_lookup, upper_bound, varying
from ..nests.nest import Nest, Store
from . import pairs
from .expansions import expand
from .pairs import Pair
from .support import FLOATS, is_uniform, lacks_instruction, log2, short_name


@dataclass(eq=False)
class Splat(Element):
    """A scalar that the caller works out, in every lane."""

    kind: Kind
    scalar: Element


@dataclass(eq=False)
class Ramp(Element):
    """The low bits of an index that is linear in the counters."""

    kind: Kind
    index: Index

    def parts(self) -> tuple[Node, ...]:
        return (self.index,)

    def rebuild(self, parts: Sequence[Any]) -> Node:
        return Ramp(self.kind, parts[0])


@dataclass(eq=False)
class Picked(Atom):
    """In an address, a value in `0..last` that each lane works out for itself."""

    value: Element
    last: Index

    def parts(self) -> tuple[Node, ...]:
        return (self.value,)

    def rebuild(self, parts: Sequence[Any]) -> Node:
        return Picked(parts[0], self.last)


def lane_values(roots: Sequence[Element]) -> list[Element]:
    """The values of a legal nest that live in registers, children first."""
    return [node for node in walk(roots, Instances(Symbol)) if isinstance(node, Element)]


def lane_width(nest: Nest) -> int:
    """The bytes of the widest value in a legal nest, with the steps of its accumulating ops."""
    values = [store.value for store in nest.stores]
    for store in filter(nest.reduces, nest.stores):
        if found := store.accumulation():
            a, b = (Held(part.kind, part) for part in (store.target, found[1]))
            values.append(Legalizer(nest.domain).narrow(apply(found[0], a, b)))
    return max(value.kind.bytes for value in lane_values(values))


def carrier(kind: Kind) -> Kind:
    """The type of the lanes that hold a value."""
    return kind if kind in FLOATS or kind is I1 else integer(min(kind.bits, 32))


def legalize(nest: Nest) -> Nest:
    """A 64-bit store becomes two. An accumulation keeps its form, whatever op it is by."""
    # A symbol that does not vary is an offset, which the caller works out.
    nodes = walk(
        (s.value for s in nest.stores),
        {n for n in nest.nodes if isinstance(n, Symbol) and not n.axes},
    )
    for node in nodes:
        if name := lacks_instruction(node):
            raise UnsupportedError(
                f"the vector unit has no instruction for '{name}' on {_kinds(node)}"
            )
    legal, stores = Legalizer(nest.domain), list[Store]()
    for node in nodes:  # Children first, so that a long chain needs no deep recursion.
        if isinstance(node, Apply) and node.kind.bits <= 32:
            legal.narrow(node)
        elif isinstance(node, Apply) and node.kind is I64:
            legal.pair(node)
    for store in nest.stores:
        if nest.reduces(store) and (found := store.accumulation()):
            if carrier(store.value.kind) is not store.value.kind or store.value.kind is I1:
                raise UnsupportedError(f"the vector unit cannot reduce {store.value.kind}")
            stores.append(store.accumulating(found[0], legal.narrow(found[1])))
        elif store.value.kind.bits == 64:
            places = cast(Sequence[Read], legal.pair(store.target))
            stores += map(Store, places, legal.pair(store.value))
        else:
            stores.append(Store(cast(Read, legal.narrow(store.target)), legal.narrow(store.value)))
    return replace(nest, stores=tuple(stores))


def _kinds(node: Node) -> Kind:
    kinds = [part.kind for part in (*node.children, node) if isinstance(part, Element)]
    odd = (kind for kind in kinds if kind.bits not in (1, 8, 16, 32) or carrier(kind) is not kind)
    return next(odd, kinds[0])


class Legalizer:
    def __init__(self, domain: Domain):
        self.domain = domain
        self._narrow: dict[Element, Element] = {}
        self._pairs: dict[Element, Pair] = {}

    def narrow(self, value: Element) -> Element:
        """The legal form of a value of at most 32 bits."""
        if (found := self._narrow.get(value)) is None:
            found = self._narrow[value] = self._legal(value)
            self._narrow[found] = found
        return found

    def _legal(self, value: Element) -> Element:
        kind = carrier(value.kind)
        if isinstance(value, Constant | Undefined):
            return Constant(kind, known(value) or 0)
        if isinstance(value, Read):
            return Read(kind, value.source, (self._address(value.index[0]),))
        if isinstance(value, Splat | Ramp | Held):
            return value
        if _is_scalar(value):
            if kind is I1:
                return compare("ne", Splat(I8, resize(value, I8, signed=False)), 0)
            return Splat(kind, bitcast(value, kind))
        assert isinstance(value, Apply)
        name, first = short_name(value), value.operands[0]
        if first.kind.bits == 64 and name == "cmpi":
            return self.narrow(pairs.test(value.predicate, *map(self.pair, value.operands)))
        if first.kind.bits == 64:
            if isinstance(first, Position) and kind is not I1:
                return self.narrow(self._position(first.index, kind))
            return self.narrow(resize(self.pair(first).low, kind))
        if name in ("trunci", "index_cast") and isinstance(first, Apply):
            inner = first.operands[0]
            if short_name(first) in ("extsi", "extui") and inner.kind is kind:
                return self.narrow(inner)
        if (expanded := expand(value)) is not None:
            return self.narrow(expanded)
        return apply(
            value.name, *map(self.narrow, value.operands), to=kind, predicate=value.predicate
        )

    def pair(self, value: Element) -> Pair:
        """The halves of a 64-bit value, in legal form."""
        if (found := self._pairs.get(value)) is None:
            found = self._pairs[value] = Pair(*map(self.narrow, self._split(value)))
        return found

    def _split(self, value: Element) -> Pair:
        if (bits := known(value)) is not None or isinstance(value, Undefined):
            return Pair(constant(bits or 0, I32), constant((bits or 0) >> 32, I32))
        if isinstance(value, Read):
            address = 2 * self._address(value.index[0])
            return Pair(*(Read(I32, value.source, (address + half,)) for half in (0, 1)))
        if isinstance(value, Position):
            return self._wide_position(value.index)
        if _is_scalar(value):
            return _splat(value)
        assert isinstance(value, Apply)
        name, (first, *rest) = short_name(value), value.operands
        if name == "select":
            return pairs.choose(first, *map(self.pair, rest))
        if first.kind.bits < 64:
            signed = name != "extui"
            return pairs.extend(
                self.narrow(resize(first, I32, signed)), signed or first.kind is not I32
            )
        if name in ("index_cast", "bitcast"):
            return self.pair(first)
        if name == "absi":
            return self.pair(apply("arith.maxsi", first, 0 - first))
        if name in ("shli", "shrsi", "shrui"):
            return pairs.shift(name, self.pair(first), known(rest[0]) or 0)
        if (expanded := expand(value)) is not None:
            return self.pair(expanded)
        return pairs.binary(name, self.pair(first), self.pair(rest[0]))

    def _fits(self, index: Index) -> bool:
        return self.domain.lower(index) >= -(2**31) and self.domain.upper(index) < 2**31

    def _wide_position(self, index: Index) -> Pair:
        if self._fits(index):
            return pairs.extend(self.narrow(self._position(index, I32)))
        moving = index - index.fixed
        if moving.terms and self._fits(moving):
            return pairs.add(self._wide_position(moving), _splat(position(index.fixed)))
        terms = [_splat(position(index.fixed))]
        for monomial, factor in moving.terms:
            factors = [self._atom(atom) for atom in monomial if atom.axes]
            scale = from_terms([(tuple(atom for atom in monomial if not atom.axes), factor)])
            terms.append(reduce(pairs.multiply, [*factors, _splat(position(scale))]))
        return reduce(pairs.add, terms[::-1])

    def _position(self, index: Index, kind: Kind) -> Element:
        """The low bits of an index."""
        linear = from_terms(t for t in index.terms if _is_linear_term(t[0]))
        value: Element = Ramp(kind, linear) if linear.terms else constant(0, kind)
        for monomial, factor in (index - linear).terms:
            term = constant(factor, kind)
            for atom in monomial:
                term *= resize(self._atom(atom).low, kind)
            value += term
        return value

    def _atom(self, atom: Atom) -> Pair:
        if isinstance(atom, Axis):
            return pairs.extend(Ramp(I32, as_index(atom)))
        if not atom.axes:
            return _splat(position(as_index(atom)))
        if isinstance(atom, Quotient):
            return pairs.shift(
                "shrsi", self._wide_position(atom.numerator), log2(atom.divisor.constant) or 0
            )
        if isinstance(atom, Wrapped):
            return self._wide_position(atom.index)
        if isinstance(atom, Extreme):
            a, b = self._wide_position(atom.a), self._wide_position(atom.b)
            return pairs.binary("maxsi" if atom.greater else "minsi", a, b)
        return self.pair(cast(Symbol, atom).element)

    def _address(self, address: Index) -> Index:
        parts: list[Node] = []
        for atom in address.children:
            found = as_lookup(atom) if atom in varying(address) else None
            parts.append(Picked(self._picked(*found), found[1]) if found else atom)
        return cast(Index, address.rebuild(parts))

    def _picked(self, wanted: Element, last: Index) -> Element:
        """A lookup in UB, whose range fits in 32 bits, and in 16 if its index came from those."""
        if isinstance(wanted, Apply) and wanted.name == "arith.index_cast":
            source, limit = wanted.operands[0], upper_bound(last)
            if source.kind in (I8, I16) and limit is not None and limit < 2**15:
                return self.narrow(
                    apply("arith.minui", resize(source, I16), resize(position(last), I16))
                )
        halves, end = self.pair(wanted), resize(position(last), I32)
        low = apply("arith.minui", halves.low, end)
        if not halves.is_narrow:
            low = apply("arith.select", compare("eq", halves.high, 0), low, end, to=I32)
        return self.narrow(low)


def _is_linear_term(monomial: Sequence[Atom]) -> bool:
    moving = [atom for atom in monomial if atom.axes]
    return not moving or (len(moving) == 1 and isinstance(moving[0], Axis))


def _is_scalar(value: Element) -> bool:
    return is_uniform(value) and not any(isinstance(n, Splat | Ramp | Held) for n in walk([value]))


@dataclass(eq=False)
class Held(Element):
    """A value that is already in a register."""

    kind: Kind
    register: Node


def _splat(value: Element) -> Pair:
    if (bits := known(value)) is not None:
        return Pair(constant(bits, I32), constant(bits >> 32, I32))
    whole = resize(value, I64) if value.kind is INDEX else bitcast(value, I64)
    return Pair(
        Splat(I32, resize(whole, I32)), Splat(I32, resize(apply("arith.shrsi", whole, 32), I32))
    )
