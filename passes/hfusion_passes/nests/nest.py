"""A rectangular loop nest and the stores in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from xdsl.ir import SSAValue

from hfusion_xdsl.rules.elements import Apply, Element, Read, Where, apply
from hfusion_xdsl.rules.index import Axis, Index, axis
from hfusion_xdsl.rules.nodes import Node, Rewrite, walk

from .bounds import Domain
from .views import address_of, source_of

COMBINERS = frozenset(
    f"arith.{name}"
    for names in ("addf mulf maximumf minimumf maxnumf minnumf", "addi muli andi ori xori")
    for name in (*names.split(), "maxsi", "minsi", "maxui", "minui")
)
"""Ops by which a reduction may take its elements in any order."""


@dataclass(frozen=True)
class Store:
    target: Read
    """Where the value goes, written as the read that would fetch it."""
    value: Element

    @property
    def root(self) -> SSAValue:
        return source_of(self.target).root

    @cached_property
    def address(self) -> Index:
        return address_of(self.target)

    def accumulation(self) -> tuple[str, Element] | None:
        """`(op, x)` if this is `target = op(target, x)` for an op that may be reordered."""
        value = self.value
        if isinstance(value, Apply) and value.name in COMBINERS and self.target in value.operands:
            addend = value.operands[value.operands[0] is self.target]
            if all(source_of(read).root is not self.root for read in reads_in([addend])):
                return value.name, addend
        return None

    def accumulating(self, name: str, addend: Element) -> Store:
        return Store(self.target, apply(name, self.target, addend))


@dataclass(frozen=True)
class Nest:
    """For each point of a box, if no guard is negative: do all reads, then all stores.

    An extent may be negative at run time, which makes the box empty. Guards are tested in order.
    """

    extents: tuple[Index, ...]
    stores: tuple[Store, ...]
    guards: tuple[Index, ...] = ()
    trusts_views: bool = False
    """Whether the dims of each view that it stores to are taken to be apart, with no proof."""
    forward_strides: frozenset[Index] = frozenset()
    """Run-time strides that are known not to be negative."""

    @cached_property
    def domain(self) -> Domain:
        return Domain(self.extents, self.guards)

    @cached_property
    def nodes(self) -> list[Node]:
        """All that the stores compute with, children first."""
        return walk(n for store in self.stores for n in (store.value, *store.target.index))

    @cached_property
    def reads(self) -> list[Read]:
        return [node for node in self.nodes if isinstance(node, Read)]

    @cached_property
    def conditional(self) -> set[Node]:
        """The nodes that are evaluated only on one side of a `where`."""
        always: set[Node] = {n for store in self.stores for n in (store.value, *store.target.index)}
        for node in reversed(self.nodes):
            if node in always:
                always.update(node.margins if isinstance(node, Where) else node.children)
        return set(self.nodes) - always

    @property
    def accesses(self) -> list[Read]:
        return [*self.reads, *(store.target for store in self.stores)]

    @property
    def read_roots(self) -> set[SSAValue]:
        return {source_of(read).root for read in self.reads}

    @property
    def written_roots(self) -> set[SSAValue]:
        return {store.root for store in self.stores}

    def reduces(self, store: Store) -> bool:
        """Whether some loop leaves the address of a store as it is."""
        return len(store.address.axes) < len(self.extents)

    def is_backward(self, stride: Index) -> bool:
        """Whether a stride is negative. A run-time one must be in `forward_strides`, either way."""
        if stride.constant is not None:
            return stride.offset < 0
        assert not self.forward_strides.isdisjoint((stride, -stride))
        return stride not in self.forward_strides

    def map(self, rewrite: Callable[[Element], Element]) -> Nest:
        stores = (Store(cast(Read, rewrite(s.target)), rewrite(s.value)) for s in self.stores)
        return replace(self, stores=tuple(stores))

    def reindex(self, extents: Iterable[Index], counters: Sequence[Index]) -> Nest:
        """The nest over a new box. `counters` gives each old counter in terms of the new ones."""
        return replace(self.map(substitution(counters)), extents=tuple(extents))

    def subdivide(self, number: int, extents: Sequence[Index], counter: Index) -> Nest:
        """Replace one loop by any number of loops, whose counters start at `axis(number)`."""
        later = [axis(k + len(extents) - 1) for k in range(number + 1, len(self.extents))]
        return self.reindex(
            [*self.extents[:number], *extents, *self.extents[number + 1 :]],
            [*map(axis, range(number)), counter, *later],
        )

    def permute(self, order: Sequence[int]) -> Nest:
        """Reorder the loops: `order` lists the old ones from the outside in."""
        counters = [axis(order.index(number)) for number in range(len(order))]
        return self.reindex((self.extents[number] for number in order), counters)


def substitution(counters: Sequence[Index]) -> Rewrite:
    return Rewrite(given={Axis(number): counter for number, counter in enumerate(counters)})


def reads_in(roots: Iterable[Node]) -> list[Read]:
    return [node for node in walk(roots) if isinstance(node, Read)]
