"""The order and number of loops that suit the machine."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

from hfusion_xdsl.rules.elements import Read
from hfusion_xdsl.rules.index import ZERO, Axis, Index, axis, maximum
from hfusion_xdsl.rules.nodes import Rewrite

from .bounds import Domain, varying
from .dependences import likely_magnitude, stride_order
from .nest import Nest, Store, reads_in
from .simplify import simplify
from .views import flatten, source_of


def flat(nest: Nest) -> Nest:
    """The nest with each access as one address in its allocation."""
    return nest.map(Rewrite(lambda node: flatten(node) if isinstance(node, Read) else node))


def normalize(nest: Nest) -> Nest:
    """Walk the first store's addresses upwards, and merge loops that walk memory as one.

    The nest is flat, and its iterations are independent. Reducing loops go last.
    """
    address = nest.stores[0].address
    for number, extent in enumerate(nest.extents):
        stride = address.stride(number)
        if likely_magnitude(stride, Domain((), [*nest.forward_strides])) is not stride:
            nest = nest.subdivide(number, [extent], extent - 1 - axis(number))
    address = nest.stores[0].address
    numbers = range(len(nest.extents))
    order = sorted(numbers, key=lambda k: stride_order(address.stride(k)), reverse=True)
    if order != list(numbers):
        nest = nest.permute(order)
    for number in reversed(range(1, len(nest.extents))):
        outer, inner = nest.extents[number - 1 : number + 1]
        if _walk_as_one(nest, number) and Domain().holds(inner):
            nest = nest.subdivide(number - 1, (), ZERO)
            nest = nest.subdivide(number - 1, [outer * inner], axis(number - 1))
    return nest


def _walk_as_one(nest: Nest, inner: int) -> bool:
    pair = {Axis(inner - 1), Axis(inner)}
    for node in nest.nodes:
        if isinstance(node, Index) and not pair.isdisjoint(varying(node)):
            step = node.stride(inner)
            if step.axes or node.stride(inner - 1) is not step * nest.extents[inner]:
                return False
    return True


def natural(extent: Index) -> Index:
    """An extent as a count, which is never negative."""
    return simplify(maximum(extent, 0))


def distribute(nest: Nest, keys: Callable[[Store], Iterable[Hashable]]) -> list[Nest]:
    """A nest for each group of stores that `keys` link, or memory that is read and written."""
    changing = nest.read_roots & nest.written_roots
    groups: list[tuple[set[Hashable], list[Store]]] = []
    for store in nest.stores:
        touched = {store.root, *(source_of(read).root for read in reads_in([store.value]))}
        links, members = {*keys(store), *(changing & touched)}, [store]
        for group in [group for group in groups if group[0] & links]:
            groups.remove(group)
            links, members = links | group[0], group[1] + members
        groups.append((links, members))
    return [replace(nest, stores=tuple(members)) for _, members in groups]
