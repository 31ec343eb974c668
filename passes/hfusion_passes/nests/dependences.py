"""Whether the iterations of a nest may run in any order."""

from __future__ import annotations

from collections import Counter

from hfusion_xdsl.rules.index import ZERO, Index

from .bounds import Domain, is_linear
from .nest import Nest, Store
from .overlap import has_aliases, has_distinct_dims
from .views import address_of, source_of

ALIASED = "one iteration may use an element that another writes"


def dependence(nest: Nest) -> str | None:
    """Why the iterations must keep their order, or None. Accumulations may be reordered.

    Accesses are compared by address, never by the view that they go through.
    """
    if not all(is_linear(store.address) for store in nest.stores):
        return "the address of a store is not linear, and the machine has no scatter"
    if len({(store.root, store.address) for store in nest.stores}) < len(nest.stores):
        return "two stores write one element"
    if totals := [store for store in nest.stores if nest.reduces(store)]:
        readers = Counter(
            (source_of(read).root, address_of(read))
            for store in nest.stores
            for read in Nest((), (store,)).reads
        )
        if any(not s.accumulation() or readers[s.root, s.address] > 1 for s in totals):
            return "several iterations write one element"
    if not all(_is_injective(store, nest) for store in nest.stores):
        return "several iterations may write one element"
    return ALIASED if has_aliases(nest) else None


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
