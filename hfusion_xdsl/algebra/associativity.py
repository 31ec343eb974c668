"""Proofs that a combiner is associative, so that any grouping gives the same bits."""

from collections.abc import Sequence

from .elements import RING_OPS, Apply, Element
from .index import Axis, Index, axis
from .nodes import Node, Rewrite, walk

_MAX_DEGREE = 2
"""Enough for a product of matrices. A limit keeps the polynomials small."""


def is_associative(
    earlier: Sequence[Element], later: Sequence[Element], results: Sequence[Element]
) -> bool:
    """Either each result is an associative op of its own two operands, or all are polynomials, and
    both groupings of three terms give the same ones."""
    if all(map(_is_plain, results, earlier, later)):
        return True
    polynomials = _polynomials([*earlier, *later], results)
    if polynomials is None:
        return False
    count = len(results)
    unused = 1 + max(k for each in polynomials for k in each.axes | {2 * count})
    a, b, c = ([axis(unused + k + count * n) for k in range(count)] for n in range(3))

    def combine(x: Sequence[Index], y: Sequence[Index]) -> list[Index]:
        given: dict[Node, Node] = {Axis(k): each for k, each in enumerate((*x, *y))}
        return list(map(Rewrite(given=given), polynomials))

    return combine(combine(a, b), c) == combine(a, combine(b, c))


def _is_plain(result: Element, a: Element, b: Element) -> bool:
    if not isinstance(result, Apply) or result.op.order_matters:
        return False
    return result.op.is_associative and {*result.operands} == {a, b}


def _polynomials(operands: Sequence[Element], results: Sequence[Element]) -> list[Index] | None:
    """In the axes from 0 on: one for each operand, and then one for each other leaf."""
    found: dict[Node, Index] = {each: axis(k) for k, each in enumerate(operands)}
    for node in walk(results, set(operands)):
        if not node.children:
            found[node] = axis(len(found))
        elif isinstance(node, Apply) and node.name in RING_OPS:
            found[node] = RING_OPS[node.name](*(found[each] for each in node.operands))
        else:
            return None
        if any(len(monomial) > _MAX_DEGREE for monomial, _ in found[node].terms):
            return None
    return [found[each] for each in results]
