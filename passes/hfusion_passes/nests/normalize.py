"""The order and number of loops that suit the machine."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

from xdsl.utils.disjoint_set import DisjointSet

from hfusion_xdsl.algebra.elements import Read
from hfusion_xdsl.algebra.index import ZERO, Axis, Index, axis, maximum
from hfusion_xdsl.algebra.nodes import Rewrite

from .bounds import Domain, is_linear, varying
from .dependences import likely_magnitude, stride_order
from .nest import Nest, Store, reads_in
from .simplify import simplify
from .views import address_of, flatten, source_of


def flat(nest: Nest) -> Nest:
    """The nest with each access as one address in its allocation."""
    return nest.map(Rewrite(lambda node: flatten(node) if isinstance(node, Read) else node))


def normalize(nest: Nest, merge: bool = True) -> Nest:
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
        if merge and _walk_as_one(nest, number) and Domain().holds(inner):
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
    """Loop distribution of a parallel nest. Stores stay together if they share one of their `keys`,
    or if one reads what the other writes."""
    written = {(store.root, store.address): store for store in nest.stores}
    sets = DisjointSet(nest.stores)
    owners: dict[Hashable, Store] = {}
    for store in nest.stores:
        others = [owners.setdefault(key, store) for key in keys(store)]
        for read in reads_in([store.value]):
            root, address = source_of(read).root, address_of(read)
            if (root, address) in written:
                others.append(written[root, address])
            elif not is_linear(address):  # A clamped read may be a stored element in disguise.
                others += (other for other in nest.stores if other.root is root)
        for other in others:
            sets.union(store, other)
    groups: dict[Store, list[Store]] = {}
    for store in nest.stores:
        leader = sets.find(store)
        groups[leader] = [*groups.pop(leader, ()), store]
    return [replace(nest, stores=tuple(members)) for members in groups.values()]
