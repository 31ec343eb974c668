"""The leaves of a legal expression: values that are in a register, or can be put there at once."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from hfusion_xdsl.algebra.elements import I1, Constant, Element, Kind, Read, integer
from hfusion_xdsl.algebra.index import Atom, Index
from hfusion_xdsl.algebra.nodes import Node, walk
from hfusion_xdsl.target.a5_instructions import FLOATS


class NoInstruction(Exception):
    """The target has neither an instruction nor an expansion for an op."""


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
class Held(Element):
    """A value that is already in a register."""

    kind: Kind
    register: Hashable


@dataclass(eq=False)
class Joined(Element):
    """A value that registers hold as another type, which is legal already: two i32 for an i64, or
    one i8 for an f8."""

    kind: Kind
    halves: tuple[Element, ...]

    def parts(self) -> tuple[Node, ...]:
        return self.halves

    def rebuild(self, parts: Sequence[Any]) -> Node:
        return Joined(self.kind, tuple(parts))


def joined(kind: Kind, halves: Sequence[Element]) -> Element:
    """The inverse of `Legalizer.halves`."""
    return Joined(kind, tuple(halves)) if halves[0].kind is not kind else halves[0]


@dataclass(eq=False)
class Picked(Atom):
    """In an address, a value in `0..last` that each lane works out for itself."""

    value: Element
    last: Index

    def parts(self) -> tuple[Node, ...]:
        return (self.value,)

    def rebuild(self, parts: Sequence[Any]) -> Node:
        return Picked(parts[0], self.last)


def scalar_of(value: Element) -> Element | None:
    """The scalar that a legal value repeats in every lane, if it does."""
    return (
        value.scalar if isinstance(value, Splat) else value if isinstance(value, Constant) else None
    )


def is_uniform(node: Node) -> bool:
    """Whether the scalar unit can work a value out ahead of a nest: no loop changes it, and it
    needs neither memory nor a register."""
    return not node.axes and not any(
        isinstance(n, Read | Splat | Ramp | Held | Joined) for n in walk([node])
    )


def carrier(kind: Kind) -> Kind:
    """The type of the lanes that hold a value."""
    return kind if kind in FLOATS or kind is I1 else integer(min(kind.bits, 32))


def log2(value: int | None) -> int | None:
    """The exponent of a power of two."""
    return value.bit_length() - 1 if value and value > 0 and not value & (value - 1) else None
