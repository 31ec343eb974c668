"""Whether the iterations of a nest may run in any order."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import ClassVar

from hfusion_xdsl.algebra.index import ZERO, Index

from .bounds import Domain, is_linear
from .nest import Fold, Nest, Store, reads_in
from .overlap import has_aliases, has_distinct_dims
from .views import address_of, source_of


@dataclass(frozen=True)
class Parallel:
    """The iterations share no element that one of them writes."""


@dataclass(frozen=True)
class Scatter:
    """The address of a store is not linear in the counters, so nothing is known of its order."""

    reason: ClassVar[str] = "the address of a store is not linear, and the machine has no scatter"


@dataclass(frozen=True)
class Serial:
    """The iterations must keep their order."""

    reason: str


Dependence = Parallel | Fold | Scatter | Serial

ALIASED = Serial("one iteration may use an element that another writes")


def dependence(nest: Nest) -> Dependence:
    """Accesses are compared by address, never by the view that they go through."""
    if not all(is_linear(store.address) for store in nest.stores):
        return Scatter()
    if len({(store.root, store.address) for store in nest.stores}) < len(nest.stores):
        return Serial("two stores write one element")
    if nest.fold and not _only_accumulates(nest, nest.fold):
        return Serial("several iterations write one element")
    if not all(_is_injective(store, nest) for store in nest.stores):
        return Serial("several iterations may write one element")
    return ALIASED if has_aliases(nest) else nest.fold or Parallel()


def _only_accumulates(nest: Nest, fold: Fold) -> bool:
    """Whether each total is read only by the op that adds to it."""
    readers = Counter(
        (source_of(read).root, address_of(read))
        for store in nest.stores
        for read in reads_in(store.operands)
    )
    return all(s.accumulation and readers[s.root, s.address] == 1 for s in fold.stores)


def _is_injective(store: Store, nest: Nest) -> bool:
    """Whether the address determines each counter that it depends on."""
    if _is_mixed_radix(store.address, nest.domain):
        return True
    told = [i.axes for i in store.target.index if is_linear(i) and _is_mixed_radix(i, nest.domain)]
    return store.address.axes <= frozenset[int]().union(*told) and has_distinct_dims(
        source_of(store.target), nest.trusts_views
    )


def _is_mixed_radix(index: Index, domain: Domain) -> bool:
    """Whether each counter of a linear index steps over all that the smaller ones reach."""
    steps = [(likely_magnitude(index.stride(number), domain), number) for number in index.axes]
    reach = ZERO
    for step, number in sorted(steps, key=lambda pair: stride_order(pair[0])):
        if not domain.holds(step - 1 - reach):
            return False
        reach += step * (domain.extents[number] - 1)
    return True


def likely_magnitude(stride: Index, domain: Domain) -> Index:
    """A stride or its negation: the one that is proved not to be negative, or else the one that
    would be if run-time factors were large and positive. The caller must check that guess."""
    if stride.constant is not None:
        return -stride if stride.offset < 0 else stride
    guess = -stride if max(stride.terms, key=lambda term: len(term[0]))[1] < 0 else stride
    return -guess if not domain.holds(guess) and domain.holds(-guess) else guess


def stride_order(stride: Index) -> tuple[int, int]:
    """A key that sorts strides from small to large, taking run-time factors to be large."""
    return max(((len(m), abs(c)) for m, c in stride.terms), default=(0, 0))
