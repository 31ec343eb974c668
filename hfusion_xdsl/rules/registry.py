"""The tables of element rules, and of the NumPy references that users give their ops."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from xdsl.dialects.builtin import ContainerType, ShapedType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.algebra.elements import Element, UnsupportedError, kind_of, shape
from hfusion_xdsl.algebra.index import Index, as_index, axes
from hfusion_xdsl.algebra.scope import RuleScope, entering

from .blame import blaming

Op = TypeVar("Op", bound=Operation)
Elements = Element | Sequence[Element]
ElementFunction = Callable[[Op, tuple[Index, ...]], Elements]
ShapeFunction = Callable[[Op], Sequence[Index | int]]
Reference = TypeVar("Reference", bound=Callable[..., Any])


@dataclass(frozen=True)
class Definition:
    """A tensor: its shape, and its element at the index `axes(rank)`."""

    shape: tuple[Index, ...]
    element: Element


@dataclass(frozen=True)
class Rule:
    element: ElementFunction[Any]
    shape: ShapeFunction[Any] | None

    def elements(self, op: Operation, index: tuple[Index, ...]) -> list[Element]:
        """The element of each result at `index`."""
        with blaming(self.element, "rule", op), entering(_scope(op, len(index))):
            found = self.element(op, index)
        elements = list(found) if isinstance(found, Sequence) else [found]
        if not all(isinstance(cast(object, element), Element) for element in elements):
            raise UnsupportedError(f"its rule gives {found!r}, not an element such as `read` makes")
        return elements

    def define(self, op: Operation) -> list[Definition]:
        """A definition for each of `destinations(op)`, in terms of the op's operands."""
        targets = destinations(op)
        lengths = self._lengths(op, targets[0])
        elements = self.elements(op, axes(len(lengths)))
        alike = {cast(ShapedType, target.type).get_shape() for target in targets}
        if len(elements) != len(targets) or len(alike) > 1:
            raise UnsupportedError("a rule gives one element for each result, all of one shape")
        for element, target in zip(elements, targets):
            if element.kind is not (kind := kind_of(target.type)):
                raise UnsupportedError(f"its rule gives {element.kind} for a result of {kind}")
        return [Definition(lengths, element) for element in elements]

    def _lengths(self, op: Operation, target: SSAValue) -> tuple[Index, ...]:
        declared = shape(target)
        if all(length.constant is not None for length in declared) or not op.results:
            return declared
        if self.shape is None:
            raise UnsupportedError("its result has a `?` dim, and its rule has no `shape=`")
        with blaming(self.shape, "rule", op), entering(_scope(op, 0)):
            computed = list(map(as_index, self.shape(op)))
            if len(computed) != len(declared):
                raise UnsupportedError(f"`shape=` gives {len(computed)} dims, not {len(declared)}")
        return tuple(c if d.constant is None else d for d, c in zip(declared, computed))


def _scope(op: Operation, rank: int) -> RuleScope:
    return RuleScope(rank, (op.results or destinations(op))[0].type)


_rules: dict[type[Operation], Rule] = {}
_references: dict[type[Operation], Callable[..., Any]] = {}


def element_rule(
    *op_classes: type[Op], shape: ShapeFunction[Op] | None = None
) -> Callable[[ElementFunction[Op]], ElementFunction[Op]]:
    """Register `rule(op, index)`, which gives the element of the op's result at `index`.

    An op with several results, all of one shape, gives one element for each. `shape(op)` gives the
    result's dims, and is needed only if its type has a `?`. Subclasses inherit a rule.
    """

    def register(rule: ElementFunction[Op]) -> ElementFunction[Op]:
        _rules.update(dict.fromkeys(op_classes, Rule(rule, shape)))
        return rule

    return register


def numpy_reference(*op_classes: type[Operation]) -> Callable[[Reference], Reference]:
    """Register `reference(op, *operands)`, which gives the op's result from NumPy arrays.

    An op with several results gives one array for each. The tensor level then runs this in place of
    the op's rule, so a run that compares levels checks the rule too. Subclasses inherit it.
    """

    def register(reference: Reference) -> Reference:
        _references.update(dict.fromkeys(op_classes, reference))
        return reference

    return register


def reference_for(op_class: type[Operation]) -> Callable[..., Any] | None:
    return next((_references[base] for base in op_class.__mro__ if base in _references), None)


def classes_with_rules() -> Iterator[type[Operation]]:
    """The ops that have a rule, their own or an inherited one."""
    work = list(_rules)
    for op_class in work:
        work += (each for each in op_class.__subclasses__() if each not in _rules)
        if hasattr(op_class, "name"):
            yield op_class


def rule_for(op_class: type[Operation]) -> Rule | None:
    return next((_rules[base] for base in op_class.__mro__ if base in _rules), None)


def has_rule(op: Operation | type[Operation]) -> bool:
    return rule_for(op if isinstance(op, type) else type(op)) is not None


def destinations(op: Operation) -> Sequence[SSAValue]:
    """What an op computes: its shaped results, or the memrefs in its `outs` if it has no result."""
    if op.results:
        return [result for result in op.results if isinstance(result.type, ContainerType)]
    return getattr(op, "outputs", None) or op.operands[-1:]
