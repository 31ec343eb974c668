"""Elements: scalar expressions that say what a tensor holds at one index."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, cast

from xdsl.dialects import builtin
from xdsl.ir import Attribute, SSAValue

from . import floats, intervals
from .index import (
    Atom,
    Index,
    Quotient,
    Size,
    Test,
    Wrapped,
    as_index,
    as_signed,
    from_terms,
    maximum,
    minimum,
    wrap,
)
from .intervals import Interval
from .kinds import BF16 as BF16
from .kinds import F16 as F16
from .kinds import F32 as F32
from .kinds import F64 as F64
from .kinds import I1 as I1
from .kinds import I8 as I8
from .kinds import I16 as I16
from .kinds import I32 as I32
from .kinds import I64 as I64
from .kinds import INDEX as INDEX
from .kinds import Kind as Kind
from .kinds import UnsupportedError as UnsupportedError
from .kinds import integer as integer
from .kinds import kind_of as kind_of
from .kinds import signless as signless
from .nodes import Node, number_of
from .ops import SCALAR_OPS, ScalarOp
from .scope import current_scope
from .signatures import checked_op


class Element(Node):
    """A scalar value. `+ - *` work on any kind, and `/` on floats."""

    kind: Kind

    def __bool__(self) -> bool:
        raise TypeError("Python's `if` cannot test an element: write `select(condition, ...)`")

    def __eq__(self, other: object) -> bool:
        """Identity. In a rule, that would be taken for a test of the values, so it is refused."""
        if self is other or current_scope() is None or not isinstance(other, Node | Real):
            return self is other
        return self < other

    __hash__ = Node.__hash__

    def __lt__(self, other: object) -> bool:
        raise TypeError("Python cannot compare elements: write `select(compare(...), ...)`")

    __le__ = __gt__ = __ge__ = __lt__

    def interval(self, parts: Sequence[Interval]) -> Interval:
        return intervals.of_width(self.kind.bits)

    def like(self, value: Element | float) -> Element:
        return value if isinstance(value, Element) else constant(value, self.kind)

    def __add__(self, other: Element | float) -> Element:
        return apply("arith.addf" if self.kind.is_float else "arith.addi", self, other)

    def __sub__(self, other: Element | float) -> Element:
        return apply("arith.subf" if self.kind.is_float else "arith.subi", self, other)

    def __rsub__(self, other: float) -> Element:
        return self.like(other) - self

    def __mul__(self, other: Element | float) -> Element:
        return apply("arith.mulf" if self.kind.is_float else "arith.muli", self, other)

    def __truediv__(self, other: Element | float) -> Element:
        return apply("arith.divf", self, other)

    def __rtruediv__(self, other: float) -> Element:
        return apply("arith.divf", self.like(other), self)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Element:
        return apply("arith.negf", self) if self.kind.is_float else 0 - self

    def __and__(self, other: Element | int) -> Element:
        return apply("arith.andi", self, other)

    def __or__(self, other: Element | int) -> Element:
        return apply("arith.ori", self, other)

    def __xor__(self, other: Element | int) -> Element:
        return apply("arith.xori", self, other)

    def __invert__(self) -> Element:
        return self ^ -1


@dataclass(eq=False)
class Constant(Element):
    """`bits` is the bit pattern, read as a signed integer."""

    kind: Kind
    bits: int

    def interval(self, parts: Sequence[Interval]) -> Interval:
        return Interval(self.bits, self.bits)


@dataclass(eq=False)
class Undefined(Element):
    kind: Kind


@dataclass(eq=False)
class Scalar(Element):
    """A value of the surrounding program."""

    kind: Kind
    value: SSAValue

    def __post_init__(self) -> None:
        super().__post_init__()
        self.rank = number_of(self.value), 0

    def interval(self, parts: Sequence[Interval]) -> Interval:
        return intervals.of_value(self.value)


@dataclass(eq=False)
class Position(Element):
    """An index, used as a value of type `index`."""

    index: Index
    kind = INDEX

    def parts(self) -> tuple[Node, ...]:
        return (self.index,)

    def rebuild(self, parts: Sequence[Any]) -> Node:
        return position(parts[0])

    def interval(self, parts: Sequence[Interval]) -> Interval:
        return parts[0].wrapped(64)


@dataclass(eq=False)
class Symbol(Atom):
    """A value of type `index`, used in an index."""

    element: Element

    def parts(self) -> tuple[Node, ...]:
        return (self.element,)

    def rebuild(self, parts: Sequence[Any]) -> Node:
        return signed_index(parts[0])

    def interval(self, parts: Sequence[Interval]) -> Interval:
        return parts[0]


@dataclass(eq=False)
class Read(Element):
    """One element of a tensor or buffer."""

    kind: Kind
    source: Hashable
    index: tuple[Index, ...]

    def parts(self) -> tuple[Node, ...]:
        return self.index

    def rebuild(self, parts: Sequence[Any]) -> Node:
        return Read(self.kind, self.source, tuple(parts))


@dataclass(eq=False)
class Apply(Element):
    """A scalar `arith` or `math` op, by name. Only comparisons have a `predicate`."""

    kind: Kind
    name: str
    predicate: str
    operands: tuple[Element, ...]

    @property
    def op(self) -> ScalarOp:
        return SCALAR_OPS[self.name]

    def parts(self) -> tuple[Node, ...]:
        return self.operands

    def rebuild(self, parts: Sequence[Any]) -> Node:
        return apply(self.name, *parts, to=self.kind, predicate=self.predicate)

    def interval(self, parts: Sequence[Interval]) -> Interval:
        return intervals.of_op(self.name, parts, self.operands[0].kind.bits, self.kind.bits)


@dataclass(eq=False)
class Where(Element):
    """`then` if no margin is negative, else `otherwise`. The other side is not evaluated."""

    kind: Kind
    margins: tuple[Index, ...]
    then: Element
    otherwise: Element

    def parts(self) -> tuple[Node, ...]:
        return *self.margins, self.then, self.otherwise

    def rebuild(self, parts: Sequence[Any]) -> Node:
        return where(Test(tuple(parts[:-2])), parts[-2], parts[-1])


def constant(value: float, kind: Kind | Attribute) -> Element:
    """A number of the given type."""
    kind = kind if isinstance(kind, Kind) else kind_of(kind)
    if kind is INDEX:
        return Position(as_index(wrap(int(value), 64)))
    if isinstance(kind.type, builtin.AnyFloat):
        return from_bytes(kind.type.pack((kind.type.round(value),)), kind)
    return Constant(kind, wrap(int(value), kind.bits))


def from_bytes(data: bytes, kind: Kind) -> Element:
    bits = int.from_bytes(data, "little")
    return Constant(kind, wrap(bits, kind.bits)) if kind.is_float else constant(bits, kind)


def position(index: Index | int) -> Element:
    """An index as a value of type `index`; `convert` it to use it as data."""
    index = as_index(index)
    if any(not -(2**63) <= coefficient < 2**63 for _, coefficient in index.terms):
        index = from_terms((monomial, wrap(c, 64)) for monomial, c in index.terms)
    if isinstance(atom := index.atom, Wrapped):
        return position(atom.index)
    return atom.element if isinstance(atom, Symbol) else Position(index)


def index_of(element: Element) -> Index:
    """An integer element as an index, for a sum, a product, an address or a size."""
    element = resize(element, INDEX)
    return element.index if isinstance(element, Position) else as_index(Symbol(element))


def signed_index(element: Element, extents: Sequence[Index] = ()) -> Index:
    """An integer element as an index that may be divided or compared, wrap-around and all."""
    return as_signed(index_of(element), extents)


def may_trap(node: Node) -> bool:
    """Whether a node may divide by zero, so that it may run only where the program runs it."""
    if isinstance(node, Quotient):
        return node.divisor.constant is None
    return isinstance(node, Apply) and node.op.may_trap and not known(node.operands[1])


def lookup(element: Element, extent: Index | int) -> Index:
    """An index taken from data. One that is not in `range(extent)` becomes the last that is."""
    last = maximum(extent - 1, 0)
    return index_of(apply("arith.minui", resize(element, INDEX), position(last)))


def size(value: SSAValue, dim: int) -> Index:
    """The length of one dim of a tensor or memref. A negative `dim` counts from the end."""
    lengths = cast(builtin.ShapedType, value.type).get_shape()
    if lengths[dim] == builtin.DYNAMIC_INDEX:
        return as_index(Size(value, dim % len(lengths)))
    return as_index(lengths[dim])


def shape(value: SSAValue) -> tuple[Index, ...]:
    """The lengths of all dims of a tensor or memref."""
    if not isinstance(value.type, builtin.ShapedType):
        raise UnsupportedError(f"{value.type} has no rank")
    return tuple(size(value, dim) for dim in range(value.type.get_num_dims()))


def read(source: SSAValue, index: Sequence[Index | int]) -> Element:
    """The element of a tensor or memref at `index`, which must be in bounds."""
    if len(index) != (rank := len(shape(source))):
        raise UnsupportedError(f"its rule reads a value of rank {rank} with {len(index)} indices")
    return Read(kind_of(source.type), source, tuple(map(as_index, index)))


def where(test: Test, then: Element | float, otherwise: Element | float) -> Element:
    """Choose by position. Only the chosen side is read, so the other may be out of bounds."""
    if isinstance(cast(object, test), bool):
        raise TypeError("`where` needs a test on indices: write `i.equals(j)` for `i == j`")
    if isinstance(cast(object, test), Element):
        raise TypeError("`where` needs a test on indices: choose by an element with `select`")
    then, otherwise = _alike(then, otherwise)
    if any(margin.constant is not None and margin.offset < 0 for margin in test.margins):
        return otherwise
    margins = tuple(dict.fromkeys(m for m in test.margins if m.constant is None))
    return Where(then.kind, margins, then, otherwise) if margins and then is not otherwise else then


def select(condition: Element, then: Element | float, otherwise: Element | float) -> Element:
    """Choose by data. Both sides are read."""
    then, otherwise = _alike(then, otherwise)
    return apply("arith.select", condition, then, otherwise, to=then.kind)


def compare(predicate: str, a: Element, b: Element | float) -> Element:
    """`arith.cmpi` or `arith.cmpf` with that predicate."""
    name = "arith.cmpf" if a.kind.is_float else "arith.cmpi"
    return apply(name, a, b, to=I1, predicate=predicate)


def resize(value: Element, kind: Kind, signed: bool = True) -> Element:
    """An integer at another width."""
    if value.kind is kind:
        return value
    if INDEX in (value.kind, kind):
        if not signed and kind is INDEX:
            value = resize(value, I64, signed=False)
        return apply("arith.index_cast", value, to=kind)
    if kind.bits < value.kind.bits:
        return apply("arith.trunci", value, to=kind)
    return apply("arith.extsi" if signed else "arith.extui", value, to=kind)


def bitcast(value: Element, kind: Kind) -> Element:
    return apply("arith.bitcast", value, to=kind)


def without_sign(value: Element) -> Element:
    return bitcast(value, signless(value.kind)) if signless(value.kind) is not value.kind else value


def apply(
    name: str,
    first: Element,
    *rest: Element | float,
    to: Kind | Attribute | None = None,
    predicate: str = "",
) -> Element:
    """A scalar `arith` or `math` op. The result has the type `to`, or that of `first`."""
    kind = first.kind if to is None else to if isinstance(to, Kind) else kind_of(to)
    operands = (first, *map(first.like, rest))
    op = checked_op(name, [operand.kind for operand in operands], predicate)
    folded = _fold(op, operands, kind)
    return Apply(kind, name, predicate, operands) if folded is None else folded


def _alike(a: Element | float, b: Element | float) -> tuple[Element, Element]:
    model = a if isinstance(a, Element) else b
    if not isinstance(model, Element):
        raise TypeError("one side must have a type: make it with `constant(value, type)`")
    a, b = model.like(a), model.like(b)
    if a.kind is not b.kind:
        raise UnsupportedError(f"the two sides are {a.kind} and {b.kind}: use `convert`")
    return a, b


def known(element: Element) -> int | None:
    """The bits of an element that is a constant."""
    if isinstance(element, Position):
        return element.index.constant
    return element.bits if isinstance(element, Constant) else None


RING_OPS: dict[str, Callable[[Index, Index], Index]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
}
"""The ops that are the same on polynomials as on integers that wrap."""
_ON_INDICES: dict[str, Callable[[Index, Index], Index]] = {
    **RING_OPS,
    "arith.floordivsi": Index.__floordiv__,
    "arith.minsi": minimum,
    "arith.maxsi": maximum,
}
_DECIDED_BY = {"arith.andi": 0, "arith.ori": 1}
"""A boolean that fixes the result even if the other operand is undefined, as a mask does."""
_MAX_TERMS = 32
"""A longer polynomial stays an opaque value, so that repeated products cannot explode."""


def _fold(op: ScalarOp, operands: Sequence[Element], kind: Kind) -> Element | None:
    name, a = op.name, operands[0]
    if name == "arith.select":
        _, then, otherwise = operands
        if isinstance(a, Constant):
            return then if a.bits else otherwise
        if isinstance(otherwise, Undefined) or then is otherwise:
            return then
        return otherwise if isinstance(then, Undefined) else None
    if undefined := sum(isinstance(operand, Undefined) for operand in operands):
        if kind is I1 and name in _DECIDED_BY and undefined == 1:
            return constant(_DECIDED_BY[name], I1)
        return Undefined(kind)
    if isinstance(a, Constant) and a.kind.is_float and name in floats.OPS:
        number = floats.evaluated(name, list(map(known, operands)), a.kind, kind)
        return None if number is None else constant(number, kind)
    if len(operands) == 1:
        return _fold_cast(name, a, kind)
    b = operands[1]
    if kind is INDEX and name in _ON_INDICES:
        x, y = map(index_of if name in RING_OPS else signed_index, operands)
        small = len(x.terms) * len(y.terms) <= _MAX_TERMS and all(len(m) < 8 for m, _ in x.terms)
        if small and (y.terms or name != "arith.floordivsi"):
            return position(_ON_INDICES[name](x, y))
    if op.on_constants and (x := known(a)) is not None:
        if (y := known(b)) is not None:
            return constant(op.on_constants(x, y), kind)
        if op.is_associative:
            return apply(name, b, a)
    if op.right_unit is not None and known(b) == op.right_unit:
        return a
    return b if name in ("arith.muli", "arith.andi") and known(b) == 0 else None


def _fold_cast(name: str, a: Element, kind: Kind) -> Element | None:
    if name == "arith.bitcast":
        if a.kind is kind:
            return a
        if isinstance(a, Apply) and a.name == name:
            return bitcast(a.operands[0], kind)
        return Constant(kind, a.bits) if isinstance(a, Constant) else None
    if (value := known(a)) is None:
        return None
    if name in ("arith.extsi", "arith.trunci", "arith.index_cast"):
        return constant(value, kind)
    return constant(value % (1 << a.kind.bits), kind) if name == "arith.extui" else None
