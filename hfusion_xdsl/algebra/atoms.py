"""What the atoms of an offset or a mask say about its lanes: which are data, and which choose."""

from collections.abc import Sequence

from .elements import INDEX, Element, Read, Symbol, Where, index_of, may_trap
from .index import ZERO, Atom, Extreme, Index, from_terms, interval_of, maximum, minimum
from .nodes import Node, walk

FAR = 2**60
"""An index that is not proved to stay below this magnitude may overflow in a difference."""
_REACH = 2**61
"""Bases that are further apart than this decide a comparison in all lanes."""


def atoms_of(indices: Sequence[Index]) -> list[Node]:
    """The atoms of some indices, children first: in quotients and choices, but not in values."""

    def parts(node: Node) -> Sequence[Node]:
        if (choice := as_choice(node)) is not None:
            return *choice.margins, index_of(choice.then), index_of(choice.otherwise)
        return () if isinstance(node, Symbol) else node.children

    return [node for node in walk(indices, children=parts) if isinstance(node, Atom)]


def opaque_atoms(indices: Sequence[Index]) -> list[Symbol]:
    """The values in some indices that are not read as arithmetic on the counters."""
    return [a for a in atoms_of(indices) if isinstance(a, Symbol) and as_choice(a) is None]


def as_choice(atom: Node) -> Where | None:
    """The `where` of an atom that chooses between indices, both of which are safe to compute."""
    choice = atom.element if isinstance(atom, Symbol) else None
    if isinstance(choice, Where) and choice.kind is INDEX and not may_fault(choice):
        return choice
    return None


def may_fault(*nodes: Node) -> bool:
    """Whether some values read memory or may divide by zero."""
    return any(isinstance(node, Read) or may_trap(node) for node in walk(nodes))


def margins_of(mask: Element) -> list[Index]:
    """All that a mask from `Linear.mask` tests."""
    tree = walk([mask], children=_sides)
    return [margin for node in tree if isinstance(node, Where) for margin in node.margins]


def free_axes(*indices: Index) -> frozenset[int]:
    """The counters along which some indices move by a known law."""
    moving = frozenset[int]().union(*(index.axes for index in indices))
    return moving.difference(*(atom.axes for atom in opaque_atoms(indices)))


def comparable(a: Index, b: Index) -> tuple[Index, Index]:
    """Two indices that compare as these do, and whose difference does not overflow. A base that may
    be any i64 is clamped to within reach of the other's. Apart from such a base, each must be
    below `FAR` in magnitude."""
    x, y = _far_base(a), _far_base(b)
    if y is ZERO and x is not ZERO:
        b, a = comparable(b, a)
    elif y is not ZERO:
        low, high = maximum(x, _REACH - 2**63) - _REACH, minimum(x, 2**63 - 1 - _REACH) + _REACH
        b += minimum(maximum(y, low), high) - y
    return a, b


def stays_near_base(index: Index, extents: Sequence[Index]) -> bool:
    """Whether an index is proved to be below `FAR`, apart from a base that may be any i64."""
    return interval_of(index - _far_base(index), extents).magnitude < FAR


def _far_base(index: Index) -> Index:
    """The terms that stay as the lanes move, if they may be far and the others are not. Else 0."""
    free = free_axes(index)
    base = from_terms((m, c) for m, c in index.terms if all(free.isdisjoint(a.axes) for a in m))
    return base if _is_far(base) and not _is_far(index - base) else ZERO


def may_choose_far(index: Index) -> bool:
    """Whether some lanes may get any i64, as from `where(mask, i, INT64_MAX)`. No clamp of the
    whole index would keep it linear, so it cannot be compared as an index."""
    for atom in (atom for atom in atoms_of([index]) if atom.axes):
        sides = (atom.a, atom.b) if isinstance(atom, Extreme) else ()
        if (choice := as_choice(atom)) is not None:
            sides = index_of(choice.then), index_of(choice.otherwise)
        if any(_far_base(side) is not ZERO for side in sides):
            return True
    return False


def _is_far(index: Index) -> bool:
    return interval_of(index).magnitude >= FAR


def _sides(node: Node) -> Sequence[Element]:
    return (node.then, node.otherwise) if isinstance(node, Where) else ()
