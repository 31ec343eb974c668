"""Rewrite a nest so that each op in it is one vector instruction on 8, 16 or 32 bits."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import cast

from hfusion_xdsl.algebra.elements import (
    F64,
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
    apply,
    bitcast,
    compare,
    constant,
    known,
    position,
    resize,
)
from hfusion_xdsl.algebra.index import (
    Atom,
    Axis,
    Extreme,
    Index,
    Quotient,
    Wrapped,
    as_index,
    from_terms,
)
from hfusion_xdsl.algebra.nodes import Instances, Node, walk
from hfusion_xdsl.target.a5_instructions import FLOATS, INTEGERS
from hfusion_xdsl.target.description import Target
from hfusion_xdsl.target.instructions import Match

from ..nests.bounds import Domain, as_lookup, is_linear, upper_bound, varying
from ..nests.nest import NeedsScalarUnit, Nest, Store
from . import bit_counts, casts, division, exponentials, float8, int64, powers, trigonometry
from .expansions import expand
from .int64 import Pair
from .scalars import is_function
from .values import (
    Held,
    Joined,
    NoInstruction,
    Picked,
    Ramp,
    Splat,
    carrier,
    is_uniform,
    joined,
    log2,
    scalar_of,
)

_REGISTERED = (bit_counts, casts, exponentials, float8, powers, trigonometry)
"""Importing these registers their expansions."""
REINTERPRETATIONS = ("arith.bitcast", "arith.trunci")
"""Between types of 8, 16 and 32 bits these only change the register's type."""
_LANE_BITS = (8, 16, 32)


def legalize(nest: Nest, target: Target) -> Nest:
    """A 64-bit store becomes two. A fold keeps its form. Each op must be supported."""
    legal, stores = Legalizer(nest.domain, target), list[Store]()
    for node in varying_values(nest, target):  # So that a long chain needs no deep recursion.
        if isinstance(node, Apply) and node.kind is not INDEX:
            legal.halves(node)
    for store in nest.stores:
        if nest.reduces(store) and (total := store.accumulation):
            if (kind := store.value.kind) not in (*INTEGERS, I64, *FLOATS, *float8.KINDS):
                raise NeedsScalarUnit(f"the vector unit cannot reduce {kind}")
            # Not by `apply`, which would drop the op if the legal addend is 0.
            operands = store.target, joined(kind, legal.halves(total.addend))
            stores.append(Store(store.target, Apply(kind, total.op.name, "", operands)))
        else:
            places = cast(Sequence[Read], legal.halves(store.target))
            stores += map(Store, places, legal.halves(store.value))
    return replace(nest, stores=tuple(stores))


def varying_values(nest: Nest, target: Target) -> list[Node]:
    """What the lanes compute, operands first: neither offsets nor uniform values."""
    offsets = {node for node in nest.nodes if isinstance(node, Symbol) and not node.axes}
    values = (store.value for store in nest.stores)
    nodes = operands_first(values, lambda node: cover(node, target), skip=offsets)
    return [node for node in nodes if isinstance(node, Element) and not is_uniform(node)]


def lane_width(nest: Nest, target: Target) -> int:
    """The bytes of the widest value in a legal nest, with the steps of its folding ops."""
    values: list[Element] = []
    for store in nest.stores:
        if nest.reduces(store) and (total := store.accumulation):
            a, b = (Held(part.kind, part) for part in (store.target, total.addend))
            legal = Legalizer(nest.domain, target)
            values += legal.halves(apply(total.op.name, a, b))
            values += total.addend.halves if isinstance(total.addend, Joined) else [total.addend]
        else:
            values.append(store.value)
    held = operands_first(values, lambda node: best_match(node, target), skip=Instances(Symbol))
    return max(node.kind.bytes for node in held if isinstance(node, Element))


def cover(node: Node, target: Target) -> Match | None:
    """The largest instruction that computes a node together with some of its operands."""
    found = next(target.instruction_set.matches(node), None) if isinstance(node, Apply) else None
    return found if found and found.size > 1 else None


def best_match(node: Node, target: Target) -> Match | None:
    """The instruction for a node of a legal nest. One with a scalar operand saves a register."""
    if not isinstance(node, Apply):
        return None
    return next(target.instruction_set.matches(node, lambda x: scalar_of(x) is not None), None)


def operands_first(
    roots: Iterable[Node], choose: Callable[[Node], Match | None], skip: Container[Node] = ()
) -> list[Node]:
    """As `walk`, but without the nodes inside the instructions that are chosen."""
    return walk(
        roots, skip, lambda node: match.operands if (match := choose(node)) else node.children
    )


class Legalizer:
    """Rewrites values as trees of a target's instructions, or raises `NoInstruction`."""

    def __init__(self, domain: Domain, target: Target):
        self.domain, self.target = domain, target
        self._narrow: dict[Element, Element] = {}
        self._pairs: dict[Element, Pair] = {}
        self._expanding: set[Element] = set()

    def halves(self, value: Element) -> Sequence[Element]:
        """The legal form of any value: two halves if it has 64 bits, and else one whole."""
        return self.pair(value) if value.kind.bits == 64 else [self.narrow(value)]

    def narrow(self, value: Element) -> Element:
        """The legal form of a value of at most 32 bits."""
        if (found := self._narrow.get(value)) is None:
            if value.kind.bits not in (1, *_LANE_BITS) or value in self._expanding:
                raise NoInstruction
            self._expanding.add(value)
            found = self._narrow[value] = self._legal(value)
            self._narrow[found] = found
            self._expanding.remove(value)
        return found

    def _legal(self, value: Element) -> Element:
        kind = carrier(value.kind)
        if isinstance(value, Constant | Undefined):
            return Constant(kind, known(value) or 0)
        if isinstance(value, Read):
            return Read(kind, value.source, (self._address(value.index[0]),))
        if isinstance(value, Splat | Ramp | Held):
            return value
        if isinstance(value, Joined):
            return value.halves[0]
        if is_uniform(value):
            if isinstance(value, Apply) and is_function(value.op) and value.kind in FLOATS:
                first, *rest = value.operands
                return self.narrow(apply(value.name, Splat(kind, first), *rest))
            if kind is I1:
                return compare("ne", Splat(I8, resize(value, I8, signed=False)), 0)
            return Splat(kind, bitcast(value, kind))
        assert isinstance(value, Apply)
        if match := cover(value, self.target):
            assert match.instruction.meaning is not None
            legal = match.instruction.meaning(*map(self.narrow, match.operands))
            # An operand that became a constant may have folded into the pattern.
            return legal if cover(legal, self.target) else self.narrow(legal)
        first = value.operands[0]
        if first.kind in (I64, INDEX):
            return self.narrow(self._from_pairs(value))
        if value.name == "arith.trunci" and (inner := _before_extension(first)).kind is kind:
            return self.narrow(inner)
        if value.name in REINTERPRETATIONS and value.kind is not I1:
            return apply(value.name, self.narrow(first), to=kind)
        if next(self.target.instruction_set.matches(value), None):
            operands = map(self.narrow, value.operands)
            return apply(value.name, *operands, to=kind, predicate=value.predicate)
        return self.narrow(_expanded(value))

    def _from_pairs(self, value: Apply) -> Element:
        """A narrow result of 64-bit operands."""
        first = value.operands[0]
        if value.name == "arith.cmpi":
            return int64.test(value.predicate, *map(self.pair, value.operands))
        if value.name == "arith.sitofp" and (pair := self.pair(first)).is_narrow:
            return apply(value.name, pair.low, to=value.kind)
        if value.name not in ("arith.trunci", "arith.index_cast"):
            return _expanded(value)
        if isinstance(first, Position) and value.kind is not I1:
            return self._position(first.index, value.kind)
        return resize(self.pair(first).low, value.kind)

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
        if isinstance(value, Joined):
            return Pair(*value.halves)
        if isinstance(value, Held):
            return Pair(*(Held(I32, (value.register, half)) for half in (0, 1)))
        if isinstance(value, Position):
            return self._wide_position(value.index)
        if is_uniform(value) and _before_extension(value) is value:
            return _splat(value)
        assert isinstance(value, Apply)
        name, (first, *rest) = value.name, value.operands
        if F64 in (value.kind, first.kind):
            raise NoInstruction
        if name == "arith.select":
            return int64.choose(first, *map(self.pair, rest))
        if name in ("arith.extsi", "arith.extui", "arith.index_cast") and first.kind.bits < 64:
            signed = name != "arith.extui"
            low = self.narrow(resize(first, I32, signed))
            return int64.extend(low, signed or first.kind is not I32)
        if name in ("arith.index_cast", "arith.bitcast") and first.kind.bits == 64:
            return self.pair(first)
        if name in int64.SHIFTS and (amount := known(rest[0])) is not None:
            return int64.shift(name, self.pair(first), amount)
        if name in int64.SHIFTS:
            return int64.shift_by(name, self.pair(first), self.pair(rest[0]))
        if name in int64.BINARY:
            return int64.BINARY[name](self.pair(first), self.pair(rest[0]))
        short = value.op.may_trap and division.in_32_bits(name, *map(self.pair, value.operands))
        return short or self.pair(_expanded(value))

    def _fits(self, index: Index) -> bool:
        return self.domain.lower(index) >= -(2**31) and self.domain.upper(index) < 2**31

    def _wide_position(self, index: Index) -> Pair:
        if self._fits(index):
            return int64.extend(self.narrow(self._position(index, I32)))
        moving = index - index.fixed
        if moving.terms and self._fits(moving):
            return int64.add(self._wide_position(moving), _splat(position(index.fixed)))
        terms = [_splat(position(index.fixed))]
        for monomial, factor in moving.terms:
            factors = [self._atom(atom) for atom in monomial if atom.axes]
            scale = from_terms([(tuple(atom for atom in monomial if not atom.axes), factor)])
            terms.append(reduce(int64.multiply, [*factors, _splat(position(scale))]))
        return reduce(int64.add, terms[::-1])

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
            return int64.extend(Ramp(I32, as_index(atom)))
        if not atom.axes:
            return _splat(position(as_index(atom)))
        if isinstance(atom, Quotient):
            return self._quotient(atom.numerator, atom.divisor)
        if isinstance(atom, Wrapped):
            return self._wide_position(atom.index)
        if isinstance(atom, Extreme):
            a, b = self._wide_position(atom.a), self._wide_position(atom.b)
            return int64.BINARY["arith.maxsi" if atom.greater else "arith.minsi"](a, b)
        return self.pair(cast(Symbol, atom).element)

    def _quotient(self, numerator: Index, divisor: Index) -> Pair:
        if (shift := log2(divisor.constant)) is not None:
            return int64.shift("arith.shrsi", self._wide_position(numerator), shift)
        is_positive = self.domain.lower(divisor) >= 0
        is_natural = is_positive and self.domain.lower(numerator) >= 0
        kind = I32 if is_positive and self._fits(numerator) and self._fits(divisor) else I64
        a, b = (resize(position(index), kind) for index in (numerator, divisor))
        quotient = apply("arith.divsi" if is_natural else "arith.floordivsi", a, b)
        return self.pair(resize(quotient, I64))

    def _address(self, address: Index) -> Index:
        rest = from_terms(t for t in address.terms if not any(isinstance(a, Picked) for a in t[0]))
        if not is_linear(rest, lookups=True):
            raise NeedsScalarUnit("an address is neither linear nor a lookup")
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


def _expanded(node: Apply) -> Element:
    if (found := expand(node)) is None:
        raise NoInstruction
    return found


def _before_extension(value: Element) -> Element:
    is_extension = isinstance(value, Apply) and value.name in ("arith.extsi", "arith.extui")
    return cast(Apply, value).operands[0] if is_extension else value


def _splat(value: Element) -> Pair:
    if (bits := known(value)) is not None:
        return Pair(constant(bits, I32), constant(bits >> 32, I32))
    whole = resize(value, I64) if value.kind is INDEX else bitcast(value, I64)
    return Pair(
        Splat(I32, resize(whole, I32)), Splat(I32, resize(apply("arith.shrsi", whole, 32), I32))
    )
