"""Whether two accesses may touch the same element. "No" is always proved."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import combinations

from xdsl.ir import SSAValue

from hfusion_xdsl.algebra.elements import Read
from hfusion_xdsl.algebra.index import ONE, Index, axis, from_terms, maximum

from .bounds import Domain
from .nest import Nest, reads_in, substitution
from .simplify import simplify
from .views import View, address_of, source_of


def may_overlap(a: Read, a_nest: Nest, b: Read, b_nest: Nest) -> bool:
    """Whether an access at some point of one nest may touch what another does in its own."""
    if source_of(a).root is not source_of(b).root:
        return False
    if any(Domain().holds(-g - h - 1) for g in a_nest.guards for h in b_nest.guards):
        return False
    if a_nest is not b_nest and reads_in([address_of(a)]) and reads_in([address_of(b)]):
        return True  # What the addresses are loaded from may change between the nests.
    points = _TwoPoints(a_nest, b_nest)
    return not points.differ(address_of(a), address_of(b)) and not points.differ_in_a_dim(a, b)


def writes_overlap(a: Nest, b: Nest) -> bool:
    """Whether two nests may write the same element."""
    return any(may_overlap(x.target, a, y.target, b) for x in a.stores for y in b.stores)


def has_aliases(nest: Nest) -> bool:
    """Whether a store may touch, in any iteration, an element that is used by another address."""
    points = _TwoPoints(nest, nest)
    stored = {(store.root, store.address) for store in nest.stores}
    by_root: dict[SSAValue, list[Read]] = {root: [] for root in nest.written_roots}
    for access in nest.accesses:
        by_root.get(source_of(access).root, []).append(access)
    for root, accesses in by_root.items():
        for part in _by_constant_dims(accesses, nest):
            families = _families(part)
            for family, members in families.items():
                written = [k for k in members if (root, family + k) in stored]
                for other, others in families.items() if written else ():
                    is_apart = points.test(family, other)
                    for k in written:
                        for near in (m for m in others if not is_apart(k - m)):
                            is_itself = other is family and near == k
                            if not (is_itself or points.differ_in_a_dim(members[k], others[near])):
                                return True
    return False


def _families(accesses: Iterable[Read]) -> dict[Index, dict[int, Read]]:
    """Accesses by the variable part of their address, and then by its constant term."""
    found: dict[Index, dict[int, Read]] = {}
    for access in accesses:
        address = address_of(access)
        found.setdefault(address - address.offset, {})[address.offset] = access
    return found


def _by_constant_dims(accesses: Sequence[Read], nest: Nest) -> Iterable[Sequence[Read]]:
    """Sets that cannot touch each other, since they differ in a constant index of one view."""
    view, *others = dict.fromkeys(map(source_of, accesses))
    if others or not has_distinct_dims(view, nest.trusts_views):
        return [accesses]
    fixed = [d for d in range(len(view.sizes)) if all(not a.index[d].children for a in accesses)]
    parts: dict[tuple[Index, ...], list[Read]] = {}
    for access in accesses:
        parts.setdefault(tuple(access.index[d] for d in fixed), []).append(access)
    return parts.values()


class _TwoPoints:
    """Any point of one nest, and any point of another."""

    def __init__(self, first: Nest, second: Nest):
        self.first, shift = first, len(first.extents)
        self.rename = substitution([axis(shift + k) for k in range(len(second.extents))])
        self.domain = Domain(first.extents + second.extents, first.guards + second.guards)
        self._nonzero = cache(self._nonzero_test)

    def test(self, a: Index, b: Index) -> Callable[[int], bool]:
        """For a constant `k`: whether `a + k` at the first point is never `b` at the second."""
        return self._nonzero(a - self.rename(b))

    def differ(self, a: Index, b: Index) -> bool:
        return self.test(a - a.offset, b - b.offset)(a.offset - b.offset)

    def differ_in_a_dim(self, a: Read, b: Read) -> bool:
        one, other = source_of(a), source_of(b)
        alike = (one.offset, one.sizes, one.strides) == (other.offset, other.sizes, other.strides)
        return (
            alike
            and has_distinct_dims(one, self.first.trusts_views)
            and any(map(self.differ, a.index, b.index))
        )

    def _nonzero_test(self, difference: Index) -> Callable[[int], bool]:
        """The bounds test, and the GCD test modulo each coefficient."""
        domain = self.domain
        low, high = domain.lower(difference), domain.upper(difference)
        residues: list[tuple[int, int, int]] = []
        for modulus in {abs(c) for _, c in difference.terms} - {1}:
            rest = from_terms((m, c) for m, c in difference.terms if c % modulus)
            if domain.upper(rest) - domain.lower(rest) < modulus:
                residues.append((modulus, int(domain.lower(rest)), int(domain.upper(rest))))

        @cache
        def is_nonzero(k: int) -> bool:
            return (
                not low + k <= 0 <= high + k
                or any((a + k - 1) // m == (b + k) // m for m, a, b in residues)
                or domain.holds(difference + (k - 1))
                or domain.holds(-difference - (k + 1))
            )

        return is_nonzero


def has_distinct_dims(view: View, trusted: bool) -> bool:
    """Whether different indices of a view are different elements. `trusted` takes the word of
    the caller for what only the run can tell."""
    margins = separation(view)
    return not margins or (trusted and all(m.constant is None for m in margins))


def separation(view: View) -> tuple[Index, ...]:
    """The margins that must not be negative for a view to have distinct dims, if not proved."""
    return () if view.is_dense else _separation(view.sizes, view.strides)


@lru_cache(maxsize=256)
def _separation(sizes: tuple[Index, ...], strides: tuple[Index, ...]) -> tuple[Index, ...]:
    domain = Domain((), [size - 1 for size in sizes if size.constant is None])
    margins = (simplify(margin, domain) for margin in _nesting(sizes, strides))
    return tuple(dict.fromkeys(margin for margin in margins if not domain.holds(margin)))


def _nesting(sizes: Sequence[Index], strides: Sequence[Index]) -> Iterator[Index]:
    """No stride is 0, and of any two dims, one steps over the whole of the other."""
    dims = [(n, maximum(stride, -stride)) for n, stride in zip(sizes, strides) if n is not ONE]
    for _, step in dims:
        yield step - 1
    for (m, a), (n, b) in combinations(dims, 2):
        # With only two dims, the last step of the inner one need not be whole.
        slack_a, slack_b = (b - 1, a - 1) if len(dims) == 2 else (0, 0)
        yield maximum(a - b * n + slack_a, b - a * m + slack_b)
