"""A formula as a tree of `where`s, with plain arithmetic at its leaves.

A masked load is `where(mask, x[i], other)`. What is computed from it has two cases, and in the
masked-off one all lanes of a row have one value, which needs neither memory nor a loop.
"""

from collections.abc import Callable, Sequence

from hfusion_xdsl.algebra.atoms import may_fault
from hfusion_xdsl.algebra.elements import Element, Where, where
from hfusion_xdsl.algebra.index import Index, Test
from hfusion_xdsl.algebra.nodes import Node, Rewrite, walk

from ..nests.bounds import Domain, is_side
from ..nests.simplify import assuming, simplify

_MAX_MARGINS = 3
"""Each may double the cases."""


def in_box(element: Element, extents: Sequence[Index]) -> Element:
    """Without the tests that hold all over a box."""
    domain = Domain(extents)

    def step(node: Node) -> Node:
        if not isinstance(node, Where):
            return node
        margins = (simplify(m, domain) for m in node.margins if not domain.holds(m))
        return where(Test(tuple(margins)), node.then, node.otherwise)

    return Rewrite(step)(element)


def sides_of(element: Element) -> list[Index] | None:
    """The margins that a formula tests, if they are few and each cuts its box along one dim."""
    choices = (node for node in walk([element]) if isinstance(node, Where))
    margins = list(dict.fromkeys(margin for node in choices for margin in node.margins))
    is_plain = (
        len(margins) <= _MAX_MARGINS and all(map(is_side, margins)) and not may_fault(*margins)
    )
    return margins if is_plain else None


def by_cases(element: Element) -> Element | None:
    """The same formula with its `where`s at the top, if `sides_of` has their margins."""
    if not (margins := sides_of(element)):
        return None if margins is None else element
    first = margins[0]
    then, otherwise = (by_cases(assuming([first], holds)(element)) for holds in (True, False))
    if then is None or otherwise is None:
        return None
    if isinstance(then, Where) and then.otherwise is otherwise:
        return where(Test((first, *then.margins)), then.then, otherwise)
    return where(Test((first,)), then, otherwise)


def leaves(tree: Element) -> list[Element]:
    return [*leaves(tree.then), *leaves(tree.otherwise)] if isinstance(tree, Where) else [tree]


def map_leaves(tree: Element, change: Callable[[Element], Element]) -> Element:
    if not isinstance(tree, Where):
        return change(tree)
    return where(Test(tree.margins), *(map_leaves(x, change) for x in (tree.then, tree.otherwise)))
