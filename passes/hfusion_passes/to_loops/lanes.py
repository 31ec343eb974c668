"""The lanes of a load or a store at offsets, and how they are cut into boxes that DMA can move."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from xdsl.ir import SSAValue

from hfusion_xdsl.algebra.atoms import (
    as_choice,
    atoms_of,
    comparable,
    margins_of,
    may_fault,
    opaque_atoms,
)
from hfusion_xdsl.algebra.elements import Element, Read, Symbol, Where, index_of, known, where
from hfusion_xdsl.algebra.index import (
    ONE,
    ZERO,
    Axis,
    Extreme,
    Index,
    Test,
    axis,
    maximum,
    minimum,
)
from hfusion_xdsl.algebra.nodes import Node, Rewrite

from ..nests.bounds import Domain, is_linear, is_side, sign_change
from ..nests.dependences import Parallel, dependence
from ..nests.masks import masked
from ..nests.nest import Nest, Store, substitution
from ..nests.normalize import natural
from ..nests.overlap import separation, writes_overlap
from ..nests.refine import is_plain, refine
from ..nests.simplify import assuming, simplifier, simplify
from ..nests.views import View, flat_view, strided_read

_MAX_CHOICES = 3
"""Each `min`, `max` or `where` in an offset doubles the reads that it stands for."""


@dataclass(frozen=True)
class Lanes:
    """At each point of a box where no guard is negative and the mask holds, one element of memory
    is moved to or from `data`."""

    root: SSAValue
    extents: tuple[Index, ...]
    address: Index
    mask: Element
    """A tree of `where`s whose leaves are constants."""
    data: Element
    """The value of a store, or the place that a load fills."""
    guards: tuple[Index, ...] = ()

    @cached_property
    def atoms(self) -> list[Node]:
        """Of the address and the mask, children first."""
        return atoms_of([self.address, *margins_of(self.mask)])

    @cached_property
    def opaque(self) -> list[Symbol]:
        return opaque_atoms([self.address, *margins_of(self.mask)])

    @cached_property
    def scattering(self) -> list[Symbol]:
        """The opaque atoms that differ between neighbours, in the last dim that has any."""
        last = [k for k, extent in enumerate(self.extents) if extent is not ONE][-1:]
        return [atom for atom in self.opaque if not atom.axes.isdisjoint(last)]

    def map(self, rewrite: Rewrite) -> Lanes:
        address, mask, data = rewrite(self.address), rewrite(self.mask), rewrite(self.data)
        return replace(self, address=address, mask=mask, data=data)

    def given(self, atoms: dict[Node, Node]) -> Lanes:
        """With other values for some atoms of the address and the mask."""
        return replace(self.map(Rewrite(given=atoms)), data=self.data)

    def within(self, test: Test) -> Lanes:
        return replace(self, mask=where(test, self.mask, 0))

    def at(self, number: int, counter: Index) -> Lanes:
        """Those with one value of a counter."""
        after = map(axis, range(number, len(self.extents) - 1))
        counters = [*map(axis, range(number)), counter, *after]
        extents = (*self.extents[:number], *self.extents[number + 1 :])
        return replace(self.map(substitution(counters)), extents=extents)

    def _cut(self, margin: Index, number: int) -> Index:
        return simplify(sign_change(margin, number, self.extents[number]))

    def counted(self) -> Lanes:
        """With each side of the mask as a count of lanes. A store's box then ends at the very value
        that its loads test, which proves that they are active."""

        def as_count(margin: Index) -> Index:
            if not margin.axes or not is_side(margin):
                return margin
            (k,) = margin.axes
            beyond = axis(k) - self._cut(margin, k)
            return beyond if margin.stride(k).offset > 0 else -beyond - 1

        return replace(self, mask=_map_tests(self.mask, as_count))

    def trimmed(self) -> Lanes:
        """In the least box that the mask allows, and without the tests that then hold. An atom that
        loses a test may fault in an empty box, so the guards then exclude that."""
        needed = [m for m in _needed(self.mask) if is_side(m)]
        starts, ends = [ZERO] * len(self.extents), list(self.extents)
        for margin in needed:
            for k in margin.axes:
                if margin.stride(k).offset > 0:
                    starts[k] = maximum(starts[k], self._cut(margin, k))
                else:
                    ends[k] = minimum(ends[k], self._cut(margin, k))

        shift = substitution([axis(k) + simplify(start) for k, start in enumerate(starts)])
        extents = tuple(natural(end - start) for start, end in zip(starts, ends))
        assume, tidy = assuming(needed), simplifier(Domain(extents))
        guards = [*self.guards, *(margin for margin in needed if not margin.axes)]
        for atom in filter(may_fault, self.opaque):
            value = shift(assume(atom.element))
            relied_on = atom.axes if tidy(value) is value else range(len(extents))
            margins = (extents[k] - 1 for k in sorted(relied_on) if k not in tidy(value).axes)
            guards += (margin for margin in margins if not Domain().holds(margin))
        inside = self.map(assume).map(shift).map(tidy)
        return replace(inside, extents=extents, guards=tuple(dict.fromkeys(guards)))

    def place(self, address: Index | None = None) -> Read:
        """The element of memory, in a view with a dim for each counter if the address is linear."""
        address = self.address if address is None else address
        if not is_linear(address):
            return flat_view(self.root).read([address])
        return strided_read(self.root, address, self.extents)

    def loaded(self, other: Element) -> Element:
        return masked(self.mask, self._read(self.address, _MAX_CHOICES), other)

    def _read(self, address: Index, depth: int) -> Element:
        """A choice between addresses becomes a choice between reads."""
        choices = (found for atom in atoms_of([address])[::-1] if (found := _choice(atom)))
        if not depth or (found := next(choices, None)) is None:
            return self.place(address)
        atom, test, *sides = found
        reads = (self._read(Rewrite(given={atom: side})(address), depth - 1) for side in sides)
        return where(test, *reads)


def _map_tests(mask: Element, change: Callable[[Index], Index]) -> Element:
    if not isinstance(mask, Where):
        return mask
    sides = (_map_tests(side, change) for side in (mask.then, mask.otherwise))
    return where(Test(tuple(map(change, mask.margins))), *sides)


def _needed(mask: Element) -> list[Index]:
    """The margins that no active lane has negative."""
    if isinstance(mask, Where) and known(mask.otherwise) == 0:
        return [*mask.margins, *_needed(mask.then)]
    if isinstance(mask, Where) and known(mask.then) == 0:
        return _needed(mask.otherwise)
    return []


def _choice(atom: Node) -> tuple[Node, Test, Index, Index] | None:
    if not atom.axes:
        return None
    if isinstance(atom, Extreme):
        a, b = comparable(atom.a, atom.b)
        return atom, a >= b if atom.greater else a <= b, atom.a, atom.b
    if (choice := as_choice(atom)) is None:
        return None
    return atom, Test(choice.margins), index_of(choice.then), index_of(choice.otherwise)


def _plain_pieces(lanes: Lanes, store: Store, limit: int) -> list[Nest] | None:
    if any(atom.axes for atom in lanes.opaque):
        return None
    pieces = refine(Nest(lanes.extents, (store,), lanes.guards), limit)
    return pieces if pieces is not None and all(map(is_plain, pieces)) else None


def load_boxes(lanes: Lanes, limit: int) -> list[Nest] | None:
    """Nests with linear addresses that fill the active lanes, if at most `limit` will do."""
    assert isinstance(lanes.data, Read)
    return _plain_pieces(lanes, Store(lanes.data, lanes.loaded(lanes.data)), limit)


def store_boxes(lanes: Lanes, limit: int, trusts_strides: bool) -> list[Nest] | None:
    """The same for a store. They may run in any order where `apart(lanes)` holds."""
    place = lanes.place()
    pieces = _plain_pieces(lanes, Store(place, masked(lanes.mask, lanes.data, place)), limit)
    if pieces is None or apart(lanes, trusts_strides) is not None:
        return pieces
    # What the values read is the caller's concern. Here only the stores must not meet.
    blank = lanes.data.like(0)
    bare = [replace(p, stores=tuple(Store(s.target, blank) for s in p.stores)) for p in pieces]
    are_parallel = all(dependence(piece) == Parallel() for piece in bare)
    meet = any(writes_overlap(a, b) for a, b in combinations(bare, 2))
    return pieces if are_parallel and not meet else None


def apart(lanes: Lanes, trusts_strides: bool) -> Sequence[Index] | None:
    """The margins under which no two lanes have one address, or None if none are known."""
    still = (n for k, n in enumerate(lanes.extents) if k not in lanes.address.axes)
    if not is_linear(lanes.address) or not all(Domain().holds(1 - n) for n in still):
        return None
    view = lanes.place().source
    assert isinstance(view, View)
    margins = separation(view)
    if any(margin.constant is not None for margin in margins):
        return None
    is_trusted = trusts_strides and any(stride.constant is None for stride in view.strides)
    return () if is_trusted else margins


def first_obstacle(lanes: Lanes) -> int:
    """The outermost counter on which the address or the mask depends in a way that is no box."""
    odd = [atom.axes for atom in lanes.atoms if not isinstance(atom, Axis)]
    odd += [margin.axes for margin in margins_of(lanes.mask) if not is_side(margin)]
    return min(frozenset[int]().union(*odd), default=0)
