"""A rectangular loop nest and the stores in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

from xdsl.ir import SSAValue

from hfusion_xdsl.algebra.elements import Apply, Element, Read, Where, known
from hfusion_xdsl.algebra.index import Axis, Index, axis
from hfusion_xdsl.algebra.nodes import Node, Rewrite, walk
from hfusion_xdsl.algebra.ops import ScalarOp

from .bounds import Domain
from .views import address_of, source_of


class NeedsScalarUnit(Exception):
    """A loop is valid, but DMA and vector code cannot run it. The message says why."""


class Accumulation(NamedTuple):
    """`total = op(total, addend)`, by an op that may be reordered."""

    op: ScalarOp
    addend: Element


@dataclass(frozen=True)
class Store:
    target: Read
    """Where the value goes, written as the read that would fetch it."""
    value: Element
    mask: Element | None = None
    """An i1. Where it is false, neither the value nor the address is evaluated."""

    @property
    def root(self) -> SSAValue:
        return source_of(self.target).root

    @cached_property
    def address(self) -> Index:
        return address_of(self.target)

    @property
    def operands(self) -> tuple[Node, ...]:
        return self.value, *self.target.index, *(() if self.mask is None else [self.mask])

    @cached_property
    def accumulation(self) -> Accumulation | None:
        value = self.value
        if self.mask is None and isinstance(value, Apply) and value.op.is_associative:
            addend = value.operands[value.operands[0] is self.target]
            if self.target in value.operands and not reads_from(self.root, [addend]):
                return Accumulation(value.op, addend)
        return None

    def map(self, rewrite: Callable[[Element], Element]) -> Store:
        mask = None if self.mask is None else rewrite(self.mask)
        if mask is not None and known(mask):
            mask = None
        return Store(cast(Read, rewrite(self.target)), rewrite(self.value), mask)


@dataclass(frozen=True)
class Fold:
    """Some stores stay in place while `loops` run. Each must accumulate; then any order will do."""

    loops: frozenset[int]
    stores: tuple[Store, ...]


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
        return walk(node for store in self.stores for node in store.operands)

    @cached_property
    def reads(self) -> list[Read]:
        return [node for node in self.nodes if isinstance(node, Read)]

    @cached_property
    def conditional(self) -> set[Node]:
        """The nodes that are evaluated only under a mask, or on one side of a `where`."""
        always = {n for s in self.stores for n in (s.operands if s.mask is None else [s.mask])}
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

    @cached_property
    def fold(self) -> Fold | None:
        stores = tuple(filter(self.reduces, self.stores))
        loops = (set(range(len(self.extents))) - store.address.axes for store in stores)
        return Fold(frozenset[int]().union(*loops), stores) if stores else None

    def is_backward(self, stride: Index) -> bool:
        """Whether a stride is negative. A run-time one must be in `forward_strides`, either way."""
        if stride.constant is not None:
            return stride.offset < 0
        assert not self.forward_strides.isdisjoint((stride, -stride))
        return stride not in self.forward_strides

    def map(self, rewrite: Callable[[Element], Element]) -> Nest:
        return replace(self, stores=tuple(store.map(rewrite) for store in self.stores))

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


def reads_from(root: SSAValue, nodes: Iterable[Node]) -> bool:
    return any(source_of(read).root is root for read in reads_in(nodes))


def slow_arguments(nodes: Iterable[Node]) -> list[Element]:
    """The arguments of slow ops. Two ops on the same one may share work, as sin and cos do."""
    calls = (node for node in nodes if isinstance(node, Apply) and node.op.is_slow)
    return [call.operands[0] for call in calls if call.operands[0].axes]
