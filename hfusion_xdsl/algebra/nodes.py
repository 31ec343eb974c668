"""The graph under indices and elements: immutable nodes, one object for each distinct value."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from itertools import count
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar, cast
from weakref import WeakValueDictionary

from .intervals import Interval, of_width

_alive: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()
_serials = count()


class _Interned(type):
    if not TYPE_CHECKING:

        def __call__(cls, *fields):
            key = (cls, *fields)
            if (node := _alive.get(key)) is None:
                node = _alive[key] = super().__call__(*fields)
            return node


class Node(metaclass=_Interned):
    """Equal nodes are the same object, so `is` compares whole graphs at once."""

    children: tuple[Node, ...]
    axes: frozenset[int]
    """The loop counters that the node depends on."""
    serial: int
    """Greater than that of each child."""

    def __post_init__(self) -> None:
        self.children = self.parts()
        self.axes = frozenset[int]().union(*(child.axes for child in self.children))
        self.serial = next(_serials)

    def parts(self) -> tuple[Node, ...]:
        return ()

    def rebuild(self, parts: Sequence[Any]) -> Node:
        """The same operation on other children, simplified."""
        return self

    def interval(self, parts: Sequence[Interval]) -> Interval:
        """The values that an integer node can have, given those of its children."""
        return of_width(64)


N = TypeVar("N", bound=Node)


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
            stack.extend((child, False) for child in reversed(children(node)))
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
        for node in walk([root], done):
            parts = tuple(done[child] for child in node.children)
            new = node if parts == node.children else node.rebuild(parts)
            done[node] = self.step(new) if self.step else new
        return cast(N, done[root])
