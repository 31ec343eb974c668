"""The choice of a tile's shape, by modelled cycles."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, inf, prod

from hfusion_xdsl.algebra.elements import I64
from hfusion_xdsl.algebra.index import Axis, Index, minimum, product
from hfusion_xdsl.algebra.nodes import Node
from hfusion_xdsl.target.description import Target

from ...nests.bounds import as_lookup, upper_bound
from ...nests.nest import Nest
from ..tuning import Tuning
from .footprints import Footprint
from .layout import Layout, Tile
from .surroundings import Setting
from .work import Work, lane_counter

_MAX_SMALL_SOURCE_BYTES = 2**15
"""A gather's source of at most this size is always brought into UB, so that the gather is vector
code. Of a larger one, single elements are fetched if that is cheaper."""

_OVERESTIMATE = 5 / 4
"""By how much vector cycles may be too high: they are estimated, and for a full tile."""


@dataclass(frozen=True)
class Resources:
    """What the tiles of one nest may use."""

    target: Target
    tuning: Tuning
    bytes: int
    slots: int
    """The copies of each buffer in a loop over tiles. With one, DMA and vector code take turns."""
    cores: int = 1


@dataclass(frozen=True)
class Choice:
    tile: Tile
    uniform: frozenset[Node]
    """Lookups that do not change within a tile, and so only move its transfers."""
    outer: frozenset[Node]
    """Counters whose tiles get a loop of their own, in which a gather's source is loaded once."""
    bytes: float
    """Of UB. Infinite if a layout is not legal."""
    cycles: float
    """Of the whole nest. Infinite if the tile cannot be used."""
    fetches: bool = False
    """Whether a source that is cut gives each element by a transfer, rather than being walked."""
    prefetches: bool = False
    """Whether `cycles` needs each tile's loads to be issued before the stores of the last."""


@dataclass
class _Cost:
    """Of one tile: its UB, its vector and DMA cycles, and the DMA cycles before the first."""

    bytes: float
    vector: float
    moved: float = 0
    once: float = 0
    stored: float = 0
    """The part of `moved` that comes after the vector code."""

    def overlapped(self, tiles: int) -> tuple[float, float]:
        """The cycles of a loop with two slots, fill and drain included: as it is, and prefetching.

        The busier pipe sets the pace. But a store interrupts the load that is issued after it, and
        vector code that outlasts a load then waits for both. With prefetching it does not, and even
        the first tile's vector code hides behind a load, and that of the last behind a store.
        """
        loaded, vector = self.moved - self.stored, self.vector
        by_vector = self.moved + tiles * vector
        may_wait = 0 < loaded < vector < self.moved * _OVERESTIMATE
        pace = self.stored + vector if may_wait else self.moved
        exposed = max(vector - loaded, 0) + max(vector - self.stored, 0)
        return max(by_vector, tiles * pace + vector), max(by_vector, tiles * self.moved + exposed)


class Search:
    """A tile has a size for each *key*: each loop counter, and each lookup, which is a clamped
    index that comes from data. A lookup that is cut makes the tile walk its source in pieces."""

    def __init__(
        self, nest: Nest, footprints: Sequence[Footprint], work: Work | None, resources: Resources
    ):
        """With no `work` the nest is a plain copy, whose two footprints share one buffer."""
        self.footprints, self.work, self.resources = footprints, work, resources
        self.target, self.tuning = resources.target, resources.tuning
        self.counters: list[Node] = [Axis(number) for number in range(len(nest.extents))]
        self.extents: dict[Node, Index] = dict(zip(self.counters, nest.extents))
        for run in (run for footprint in footprints for run in footprint.runs):
            if run.key is not None and (found := as_lookup(run.key)):
                self.extents[run.key] = found[1] + 1
        self.lookups = [key for key in self.extents if key not in self.counters]
        self.limits = {key: upper_bound(extent) for key, extent in self.extents.items()}
        guess = self.tuning.assumed_total if len(self.counters) == 1 else self.tuning.assumed_extent
        self.lengths = {key: max(limit or guess, 1) for key, limit in self.limits.items()}
        self.lanes = lane_counter(nest)
        self.sources = [fp for fp in footprints if any(r.key in self.lookups for r in fp.runs)]

    def best(self, setting: Setting) -> Choice:
        may_be_whole = None not in self.limits.values() and self.resources.cores == 1
        ones = dict.fromkeys(self.extents, 1)
        if may_be_whole and (whole := self._price(self.lengths)).cycles < inf:
            whole = self._split(whole, setting)
            if not (large := self._large_lookups()):
                return whole
            return self._cheapest([whole, *self._sparse(ones, self.counters, large)])
        return self._cheapest([self._whole_rows(ones), *self._choices(ones, list(self.extents))])

    def versions(self, walk: Choice) -> tuple[list[Index], Choice] | None:
        """If a choice walks a source whose length only the run will tell: the margins under which
        that is worth it, and the choice for the other runs."""
        unknown = [k for k in self.lookups if self.limits[k] is None and k not in walk.uniform]
        if not unknown or walk.fetches or not self.work:
            return None
        ones = dict.fromkeys(self.extents, 1)
        large = {*unknown, *self._large_lookups()}
        if (sparse := self._cheapest(self._sparse(ones, self.counters, large))).cycles == inf:
            return None
        per_point = sparse.cycles * self.resources.cores / self._trips(self.counters, ones)
        margins: list[Index] = []
        for source in self.sources:
            keys = [run.key for run in source.runs if run.key]
            sharing = (key for key in self.counters if key not in keys)
            served = product(minimum(self.extents[key], walk.tile.sizes[key]) for key in sharing)
            walked = product(self.extents[key] for key in keys if key in self.lookups)
            worth = ceil(per_point * self.target.dma_bytes_per_cycle / source.kind.bytes)
            if any(key in unknown for key in keys):
                margins.append(served * worth - walked)
        return margins, sparse

    def best_of_shape(self, shape: Sequence[int]) -> Choice:
        """With a given size for each counter, so that only the lookups are left to choose."""
        sizes = dict.fromkeys(self.extents, 1)
        for key, size in zip(self.counters, shape, strict=True):
            sizes[key] = size if self.limits[key] is None else min(size, self.lengths[key])
        return self._cheapest(self._choices(sizes, self.lookups))

    def is_at_full_rate(self, choice: Choice) -> bool:
        """Whether a copy wastes too little of its bursts for vector code to do better."""
        size = sum(fp.kind.bytes for fp in self.footprints) * prod(self.lengths.values())
        least = size / self.target.dma_bytes_per_cycle / self.resources.cores
        return choice.cycles <= least * self.tuning.copy_preference

    def layout(self, footprint: Footprint, tile: Tile) -> Layout:
        return Layout(footprint, tile, self.target, self.tuning)

    def is_cut(self, key: Node, tile: Tile) -> bool:
        """Whether one tile may not cover all values of a counter or a lookup."""
        return (limit := self.limits[key]) is None or tile.sizes[key] < limit

    def _split(self, whole: Choice, setting: Setting) -> Choice:
        """A nest that fits in UB is still cut along one loop, if DMA then hides enough work."""
        if setting.is_repeated and whole.bytes * self.resources.slots <= self.resources.bytes:
            return whole
        saved = sum(self.layout(footprint, whole.tile).cycles() for footprint in setting.shared)
        enough = (whole.cycles - saved) / self.tuning.whole_preference
        best, points = whole, prod(self.lengths[key] for key in self.counters)
        hidden = self.work.cycles(points, self.lengths.get(self.lanes, 1)) if self.work else 0
        for key in self.counters if whole.cycles - hidden < enough else ():
            size, last = self.lengths[key], inf
            while size > 1:
                size = 2 ** ((size - 1).bit_length() - 1)
                if (choice := self._price(self.lengths | {key: size})).cycles > last:
                    break
                last = choice.cycles * self.tuning.growth_tolerance
                if choice.cycles < enough:
                    best, enough = choice, choice.cycles / self.tuning.split_preference
        return best

    def _cheapest(self, choices: Sequence[Choice]) -> Choice:
        """Simpler choices come first. If none can be used, the one that is closest to fitting."""
        if (least := min(choice.cycles for choice in choices)) == inf:
            return min(choices, key=lambda choice: choice.bytes)
        return next(c for c in choices if c.cycles <= least * self.tuning.simpler_preference)

    def _choices(self, start: dict[Node, int], free: Sequence[Node]) -> list[Choice]:
        """For each way to bring in the sources of gathers, the tile that grows along `free`."""
        resident = self._with_whole_lookups(start)
        counters = [key for key in free if key not in self.lookups]
        choices = [self._grow(resident, counters)]
        if not self.lookups:
            return choices
        choices.append(self._grow(resident, counters, nested=True))
        choices.append(self._grow(start, free))  # In pieces.
        return choices + self._sparse(start, free, self._large_lookups())

    def _sparse(
        self, start: dict[Node, int], free: Sequence[Node], large: Collection[Node]
    ) -> list[Choice]:
        """The ways that move only what is asked for: rows, or the elements of `large` lookups."""
        choices: list[Choice] = []
        # A lookup that is the same in all lanes can move the transfer, if a tile has only one
        # value of it.
        rows = [key for key in self.lookups if self.lanes.number not in key.axes]
        pinned = [key for key in self.extents if any(key.axes <= row.axes for row in rows)]
        if rows and all(start[key] == 1 for key in pinned):
            choices.append(self._grow(start, [key for key in free if key not in pinned], rows))
        if large and self.work:
            sizes = self._with_whole_lookups(start) | dict.fromkeys(large, 1)
            choices.append(self._grow(sizes, [k for k in free if k in self.counters], fetches=True))
        return choices

    def _large_lookups(self) -> set[Node]:
        """Those into sources that are known to be large."""
        found: set[Node] = set()
        for source in self.sources:
            keys = [run.key for run in source.runs if run.key]
            size = prod(self.limits[key] or 1 for key in keys) * source.kind.bytes
            if size > _MAX_SMALL_SOURCE_BYTES:
                found.update(key for key in keys if key in self.lookups and self.limits[key])
        return found

    def _with_whole_lookups(self, sizes: dict[Node, int]) -> dict[Node, int]:
        return sizes | {key: self.lengths[key] for key in self.lookups}

    def _whole_rows(self, start: dict[Node, int]) -> Choice:
        """Take inner loops whole while they fit, and part of the next: contiguous transfers."""
        sizes = self._with_whole_lookups(start)
        for key in reversed(self.counters[1:]):
            whole = sizes | {key: self.lengths[key]}
            if self._price(whole).cycles == inf:
                break
            sizes = whole
        return self._grow(sizes, self.counters)

    def _grow(
        self,
        sizes: dict[Node, int],
        keys: Sequence[Node],
        uniform: Collection[Node] = (),
        nested: bool = False,
        fetches: bool = False,
    ) -> Choice:
        """Double whichever size helps most, the innermost on a tie, until that costs cycles."""
        price = partial(self._price, uniform=uniform, nested=nested, fetches=fetches)
        best = price(sizes)
        while True:
            larger = [
                price(sizes | {key: min(2 * sizes[key], self.lengths[key])})
                for key in reversed(keys)
                if sizes[key] < self.lengths[key]
            ]
            least = min((choice.cycles for choice in larger), default=inf)
            if least == inf or least > best.cycles * self.tuning.growth_tolerance:
                return best
            best = next(c for c in larger if c.cycles <= least * self.tuning.inner_preference)
            sizes = dict(best.tile.sizes)

    def _price(
        self,
        sizes: Mapping[Node, int],
        uniform: Collection[Node] = (),
        nested: bool = False,
        fetches: bool = False,
    ) -> Choice:
        """`nested` gives the counters that move a gather's source an outer loop."""
        cut = {k for k, size in sizes.items() if self.limits[k] is None or size < self.lengths[k]}
        exact = {k for k, n in self.extents.items() if n.constant and n.offset % sizes[k] == 0}
        tile = Tile(sizes, frozenset(sizes.keys() - exact), self.lanes, is_only=not cut)
        tiled = cut.intersection(self.counters)
        outer = frozenset(tiled & {r.key for fp in self.sources for r in fp.runs} if nested else ())
        cost = self._tile_cost(
            tile, tiled - outer, cut.difference(tiled, uniform), uniform, fetches
        )
        cycles, prefetches = self._nest_cycles(
            cost, self._trips(outer, sizes), self._trips(tiled - outer, sizes), bool(outer)
        )
        # The smallest tile is always tried. If it does not fit, placement lists what is live.
        fits = cost.bytes <= self.resources.bytes or all(size == 1 for size in sizes.values())
        cycles = cycles if fits else inf
        return Choice(tile, frozenset(uniform), outer, cost.bytes, cycles, fetches, prefetches)

    def _nest_cycles(
        self, cost: _Cost, outer: int, inner: int, is_nested: bool
    ) -> tuple[float, bool]:
        """From the trips of the two loops over tiles, and whether they need prefetching. The cores
        share the outermost loop."""
        if is_nested:
            outer = ceil(outer / self.resources.cores)
        else:
            inner = ceil(inner / self.resources.cores)
        fixed = cost.once + inner * self.tuning.tile_overhead_cycles
        if self.resources.slots == 1 or inner == 1:
            return outer * (fixed + inner * (cost.moved + cost.vector)), False
        plain, ahead = (fixed + cycles for cycles in cost.overlapped(inner))
        ahead *= self.tuning.prefetch_preference
        return outer * min(plain, ahead), ahead < plain

    def _trips(self, keys: Iterable[Node], sizes: Mapping[Node, int]) -> int:
        return prod(ceil(self.lengths[key] / sizes[key]) for key in keys)

    def _mean_cycles(
        self, layout: Layout, keys: Iterable[Node], sizes: Mapping[Node, int]
    ) -> float:
        """Of a transfer, over all tiles. The last tile along a key may be shorter, but a short row
        still takes a whole burst."""
        mean = full = layout.cycles()
        for key in keys:
            if missing := -self.lengths[key] % sizes[key]:
                mean *= 1 - (1 - layout.cycles(key, missing) / full) / self._trips([key], sizes)
        return mean

    def _tile_cost(
        self,
        tile: Tile,
        tiled: set[Node],
        in_pieces: set[Node],
        uniform: Collection[Node],
        fetches: bool,
    ) -> _Cost:
        sizes, work, slots = tile.sizes, self.work, self.resources.slots if tiled else 1
        points, row = prod(sizes[key] for key in self.counters), sizes.get(self.lanes, 1)
        cost = _Cost(slots * work.bytes * points, work.cycles(points, row)) if work else _Cost(0, 0)
        for footprint in self.footprints:
            keys = [run.key for run in footprint.runs if run.key and run.key not in uniform]
            if work and fetches and not in_pieces.isdisjoint(keys):
                # Each element takes a block, and no vector code runs beside its transfer.
                target, count = self.target, points * len(footprint.members)
                reach = target.narrow_gather_reach * footprint.kind.bytes
                if footprint.kind.bytes < 4 and points * target.block_bytes > reach:
                    return _Cost(inf, inf)
                cost.bytes += slots * (count * target.block_bytes + points * len(keys) * I64.bytes)
                cost.vector += count * target.transfer_cycles(1, footprint.kind.bytes)
                cost.vector += work.piece_cycles(points, row)
                continue
            if not (layout := self.layout(footprint, tile)).is_legal:
                return _Cost(inf, inf)
            cycles = self._mean_cycles(layout, keys, sizes)
            size = layout.elements * layout.size if work or footprint.loaded else 0
            if work and (pieces := in_pieces.intersection(keys)):
                count, gathered = self._trips(pieces, sizes), points * len(footprint.members)
                cost.bytes += self.resources.slots * size + slots * gathered * layout.size
                cost.moved += count * cycles
                cost.vector += count * work.piece_cycles(points, row)
            elif is_invariant(footprint, tiled, uniform):
                cost.bytes += size
                cost.once += cycles
            else:
                cost.bytes += slots * size
                cost.moved += cycles * (footprint.loaded + footprint.stored)
                cost.stored += cycles * footprint.stored
        return cost


def is_invariant(footprint: Footprint, tiled: Collection[Node], uniform: Collection[Node]) -> bool:
    """Whether every tile reads the same box, so that one load before the loop serves all."""
    return not footprint.stored and not any(
        r.key in tiled or r.key in uniform for r in footprint.runs
    )
