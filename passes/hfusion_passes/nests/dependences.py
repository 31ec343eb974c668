"""Whether the iterations of a nest may run in any order."""

from __future__ import annotations

from collections.abc import Sequence

from hfusion_xdsl.rules.elements import Read
from hfusion_xdsl.rules.index import ZERO, Index, axis, from_terms

from .bounds import Domain, is_linear
from .nest import Nest, Store, substitution
from .views import address_of, source_of


def dependence(nest: Nest) -> str | None:
    """Why the iterations must keep their order, or None. Accumulations may be reordered."""
    accesses = [*nest.reads, *(store.target for store in nest.stores)]
    for store in nest.stores:
        if not is_linear(store.address):
            return "the address of a store is not linear, and the machine has no scatter"
        others = [a for a in accesses if source_of(a).root is store.root]
        if nest.reduces(store):
            users = [s for s in nest.stores if store.target in Nest((), (s,)).reads]
            if store.accumulation() is None or len(users) > 1:
                return "several iterations write one element"
        if not _is_injective(store, nest.domain):
            return "several iterations may write one element"
        for other in others:
            if address_of(other) is not store.address and may_overlap(
                store.target, nest, other, nest
            ):
                return "one iteration may use an element that another writes"
    return None


def may_overlap(a: Read, a_nest: Nest, b: Read, b_nest: Nest) -> bool:
    """Whether an access at some point of one nest may touch what another does in its own."""
    if source_of(a).root is not source_of(b).root:
        return False
    shift = len(a_nest.extents)
    rename = substitution([axis(shift + number) for number in range(len(b_nest.extents))])
    both = Domain(a_nest.extents + b_nest.extents, a_nest.guards + b_nest.guards)
    if any(Domain().holds(-g - h - 1) for g in a_nest.guards for h in b_nest.guards):
        return False
    pairs = [(address_of(a), address_of(b))]
    first, second = source_of(a), source_of(b)
    if (first.offset, first.strides) == (second.offset, second.strides) and not _is_fixed(a):
        pairs += zip(a.index, b.index)
    return not any(_never_zero(x - rename(y), both) for x, y in pairs)


def _is_fixed(access: Read) -> bool:
    """Whether the strides are constants, so that the address tells all. Where they are not, the
    dims of a view are taken not to overlap."""
    return all(stride.constant is not None for stride in source_of(access).strides)


def _never_zero(difference: Index, domain: Domain) -> bool:
    if domain.holds(difference - 1) or domain.holds(-difference - 1):
        return True
    for modulus in {abs(c) for m, c in difference.terms if m} - {1}:
        rest = from_terms((m, c) for m, c in difference.terms if c % modulus or not m)
        low, high = domain.lower(rest), domain.upper(rest)
        if high - low < modulus and low % modulus and low // modulus == high // modulus:
            return True
    return False


def _is_injective(store: Store, domain: Domain) -> bool:
    if _tells_apart(store.address, domain):
        return True
    if _is_fixed(store.target) or ZERO in source_of(store.target).strides:
        return False
    told: Sequence[frozenset[int]] = [i.axes for i in store.target.index if _tells_apart(i, domain)]
    return frozenset[int]().union(*told) == store.address.axes


def _tells_apart(index: Index, domain: Domain) -> bool:
    """Whether the counters in `index` are digits of a mixed-radix number."""
    steps = [(magnitude(index.stride(number)), number) for number in index.axes]
    reach = ZERO
    for step, number in sorted(steps, key=lambda pair: stride_order(pair[0])):
        if not domain.holds(step - 1 - reach):
            return False
        reach += step * (domain.extents[number] - 1)
    return True


def is_negative(stride: Index) -> bool:
    """The sign of a stride, taking run-time factors to be positive."""
    return bool(stride.terms) and max(stride.terms, key=lambda term: len(term[0]))[1] < 0


def magnitude(stride: Index) -> Index:
    return -stride if is_negative(stride) else stride


def stride_order(stride: Index) -> tuple[int, int]:
    """A key that sorts strides from small to large, taking run-time factors to be large."""
    return max(((len(m), abs(c)) for m, c in stride.terms), default=(0, 0))
