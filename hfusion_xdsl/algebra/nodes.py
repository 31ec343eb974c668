"""The graph under indices and elements: immutable nodes, one object for each distinct value."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import fields, is_dataclass
from functools import partial
from itertools import count
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar, cast
from weakref import WeakKeyDictionary, ref

from xdsl.ir import Attribute, SSAValue

from .intervals import Interval, of_width

_alive: dict[tuple[Any, ...], ref[Node]] = {}
"""An entry goes when its node does. Most nodes are short-lived, and a `WeakValueDictionary` would
cost more than making them."""
_numbers: WeakKeyDictionary[SSAValue, int] = WeakKeyDictionary()
_next_number = count(1)
_NO_AXES = frozenset[int]()


class _Interned(type):
    if not TYPE_CHECKING:

        def __call__(cls, *fields):
            key = (cls, *fields)
            if (found := _alive.get(key)) is None or (node := found()) is None:
                node = super().__call__(*fields)
                _alive[key] = ref(node, partial(_alive.pop, key))
            return node


class Node(metaclass=_Interned):
    """Equal nodes are the same object, so `is` compares whole graphs at once."""

    children: tuple[Node, ...]
    axes: frozenset[int]
    """The loop counters that the node depends on."""
    rank: tuple[int, int]
    """The number of the newest SSA value under the node, then its height. So it is greater than
    that of each child. Loop counters come before all else, from the outside in."""

    def __post_init__(self) -> None:
        self.children = self.parts()
        axes, newest, height = _NO_AXES, 0, 0
        for child in self.children:
            if child.axes:
                axes = axes | child.axes
            number, level = child.rank
            newest = number if number > newest else newest
            height = level + 1 if level >= height else height
        self.axes, self.rank = axes, (newest, height)

    def parts(self) -> tuple[Node, ...]:
        return ()

    def rebuild(self, parts: Sequence[Any]) -> Node:
        """The same operation on other children, simplified."""
        return self

    def interval(self, parts: Sequence[Interval]) -> Interval:
        """The values that an integer node can have, given those of its children."""
        return of_width(64)


N = TypeVar("N", bound=Node)


def number_of(value: SSAValue) -> int:
    """SSA values are numbered as they are first met, and keep their number while they live."""
    if value not in _numbers:
        _numbers[value] = next(_next_number)
    return _numbers[value]


def precedes(a: Any, b: Any) -> bool:
    """A total order on nodes: by rank, then by the first field that differs.

    It depends on the program alone. An order by address or by age would also depend on which nodes
    are left over from earlier work, and so would the output.
    """
    while a is not b:
        if (x := _head(a)) != (y := _head(b)):
            return x < y
        xs, ys = _fields(a), _fields(b)
        a, b = next(((x, y) for x, y in zip(xs, ys) if x != y), (None, None))
    return False


def _head(value: object) -> tuple[Any, ...]:
    """What is compared before the fields. Values of one class give tuples of one form."""
    name = type(value).__name__
    if isinstance(value, Node):
        return "node", value.rank, name
    if isinstance(value, SSAValue):
        return "value", number_of(cast(SSAValue, value))
    if isinstance(value, Attribute):
        return "attribute", str(value)
    if isinstance(value, tuple):
        return name, len(cast(tuple[Any, ...], value))
    return (name,) if is_dataclass(value) else (name, value)


def _fields(value: Any) -> Sequence[Any]:
    if isinstance(value, tuple):
        return cast(tuple[Any, ...], value)
    return [getattr(value, field.name) for field in fields(value)] if is_dataclass(value) else ()


class Instances:
    """All nodes of some classes, as something for `walk` to skip."""

    def __init__(self, *classes: type[Node]):
        self.classes = classes

    def __contains__(self, node: object) -> bool:
        return isinstance(node, self.classes)


def walk(
    roots: Iterable[Node],
    skip: Container[Node] = (),
    children: Callable[[Node], Sequence[Node]] = attrgetter("children"),
) -> list[Node]:
    """Each node under `roots` once, children first. Nodes in `skip` are not entered."""
    done: dict[Node, None] = {}
    stack = [(root, False) for root in roots][::-1]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            done[node] = None
        elif node not in done and node not in skip:
            stack.append((node, True))
            for child in reversed(children(node)):
                stack.append((child, False))
    return list(done)


class Rewrite:
    """A bottom-up rewrite that visits a shared node once.

    `given` maps nodes to their replacements outright; `step` sees each other node once its
    children are rewritten. An atom of an index may be replaced by a whole index.
    """

    def __init__(
        self, step: Callable[[Node], Node] | None = None, given: dict[Node, Node] | None = None
    ):
        self.step = step
        self.done: dict[Node, Node] = dict(given or {})

    def __call__(self, root: N) -> N:
        done = self.done
        for node in () if root in done else walk([root], done):
            parts = tuple(map(done.__getitem__, node.children))
            new = node if parts == node.children else node.rebuild(parts)
            done[node] = self.step(new) if self.step else new
        return cast(N, done[root])
