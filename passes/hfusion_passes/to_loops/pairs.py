"""Stores that interleave, as those at `2j` and `2j + 1` do. In one nest they leave by one DMA.
Apart, each would need a burst for each element."""

from dataclasses import replace

from hfusion_xdsl.algebra.atoms import may_fault
from hfusion_xdsl.algebra.index import as_index, axes

from ..nests.bounds import fails, is_linear
from ..nests.nest import Nest, Store
from ..nests.normalize import natural
from ..nests.overlap import separation
from ..nests.views import View


def has_gaps(nest: Nest) -> bool:
    """Whether a nest has too few stores to fill a constant step of its last loop."""
    step = nest.stores[0].address.stride(len(nest.extents) - 1).constant if nest.extents else None
    return abs(step or 0) > len(nest.stores)


def interleave(a: Nest, b: Nest) -> bool:
    """Whether the stores of two nests all lie within one step of their last loop."""
    if a.extents != b.extents or not a.extents or a.written_roots != b.written_roots:
        return False
    first = a.stores[0].address
    step = first.stride(len(a.extents) - 1).constant or 0
    distances = ((store.address - first).constant for store in (*a.stores, *b.stores))
    return all(distance is not None and abs(distance) < abs(step) for distance in distances)


def paired_if_apart(a: Nest, b: Nest) -> list[Nest]:
    """Guarded nests that do `a` and then `b`: as one if their run-time strides keep all elements
    apart, and else in turn. Empty if they cannot be paired."""
    if not interleave(a, b) or a.guards != b.guards or len(a.stores) + len(b.stores) != 2:
        return []
    stores = (*a.stores, *b.stores)
    root, first = stores[0].root, stores[0].address
    if root in a.read_roots | b.read_roots or not is_linear(first) or may_fault(first):
        return []
    index = axes(len(a.extents))
    strides = (*map(first.stride, range(len(index))), stores[1].address - first)
    view = View(root, first.fixed, (*map(natural, a.extents), as_index(2)), strides)
    margins = separation(view)
    if not margins or any(margin.constant is not None for margin in margins):
        return []
    both = (Store(view.read([*index, as_index(k)]), s.value, s.mask) for k, s in enumerate(stores))
    in_turn = (replace(nest, guards=(*nest.guards, fails(margins))) for nest in (a, b))
    return [replace(a, stores=tuple(both), guards=(*a.guards, *margins)), *in_turn]
