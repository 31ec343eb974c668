"""What the atoms of an offset or a mask say about its lanes: which are data, and which choose."""

from collections.abc import Sequence

from .elements import INDEX, Element, Read, Symbol, Where, index_of, may_trap
from .index import Atom, Extreme, Index, interval_of, maximum, minimum
from .nodes import Node, walk

_FAR = 2**61
"""What moves with the lanes is taken to stay below this, so differences fit in 64 bits."""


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


def comparable(index: Index) -> Index:
    """An index that compares as this one does with any that moves with the lanes, and whose
    difference from that does not overflow."""
    return minimum(maximum(index, -_FAR), _FAR) if _is_far(index) else index


def may_choose_far(index: Index) -> bool:
    """Whether some lanes may get any i64, as from `where(mask, i, INT64_MAX)`. No clamp of the
    whole index would keep it linear, so it cannot be compared as an index."""
    for atom in (atom for atom in atoms_of([index]) if atom.axes):
        choice = as_choice(atom)
        sides = (atom.a, atom.b) if isinstance(atom, Extreme) else ()
        if any(map(_is_far, sides if choice is None else map(index_of, _sides(choice)))):
            return True
    return False


def _is_far(index: Index) -> bool:
    return not free_axes(index) and interval_of(index).magnitude > _FAR


def _sides(node: Node) -> Sequence[Element]:
    return (node.then, node.otherwise) if isinstance(node, Where) else ()
