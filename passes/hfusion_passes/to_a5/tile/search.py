"""The choice of a tile's shape, by modelled cycles."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, inf, prod

from hfusion_xdsl import target
from hfusion_xdsl.algebra.index import Axis, Index
from hfusion_xdsl.algebra.nodes import Node

from ...nests.bounds import as_lookup, upper_bound
from ...nests.nest import Nest
from .footprints import Footprint, Layout, Tile

_ASSUMED_EXTENT = 2**10
"""What a dim is taken to be, for its cost, when only the run will tell."""
_ASSUMED_TOTAL = 2**20
_TILE_CYCLES = 32
"""Charged for each tile, for its scalar code and flags, which the cost model takes to be free."""
_TIE = 1.01
_CYCLES_PER_PIECE_REGISTER = 14
_LANES = target.REGISTER_BYTES // 4


@dataclass(frozen=True)
class Choice:
    tile: Tile
    uniform: frozenset[Node]
    """Lookups that do not change within a tile, and so only move its transfers."""
    cycles: float
    outer: frozenset[Node] = frozenset()
    """Counters whose tiles get a loop of their own, in which a gather's source is loaded once."""


@dataclass
class _Cost:
    """Of one tile: its UB, its vector and DMA cycles, and the DMA cycles before the first."""

    bytes: float
    vector: float
    moved: float = 0
    once: float = 0


class Search:
    def __init__(
        self, nest: Nest, footprints: Sequence[Footprint], temporary: int, budget: int, cores: int
    ):
        """`temporary` is the bytes that each point needs in UB apart from its footprints."""
        self.footprints, self.temporary, self.budget, self.cores = (
            footprints,
            temporary,
            budget,
            cores,
        )
        self.counters: list[Node] = [Axis(number) for number in range(len(nest.extents))]
        self.extents: dict[Node, Index] = dict(zip(self.counters, nest.extents))
        for run in (run for footprint in footprints for run in footprint.runs):
            if run.key is not None and (found := as_lookup(run.key)):
                self.extents[run.key] = found[1] + 1
        self.lookups = [key for key in self.extents if key not in self.counters]
        self.limits = {key: upper_bound(extent) for key, extent in self.extents.items()}
        guess = _ASSUMED_TOTAL if len(self.counters) == 1 else _ASSUMED_EXTENT
        self.lengths = {key: max(limit or guess, 1) for key, limit in self.limits.items()}
        self.lanes = Axis(max(nest.stores[0].address.axes, default=0))
        self.work = 2 + len(nest.reads)

    def best(self) -> Choice:
        bounded = None not in self.limits.values()
        if bounded and self.cores == 1 and (whole := self._price(self.lengths, ())).cycles < inf:
            return whole
        ones = dict.fromkeys(self.extents, 1)
        whole_lookups = {key: self.lengths[key] for key in self.lookups}
        choices = [
            self._whole_rows(ones | whole_lookups),
            self._grow(ones | whole_lookups, self.counters, ()),
        ]
        if self.lookups:
            choices.append(self._grow(ones | whole_lookups, self.counters, (), nested=True))
            choices.append(self._grow(ones, list(self.extents), ()))
            rows = [key for key in self.lookups if self.lanes.number not in key.axes]
            free = [
                k for k in self.extents if k not in rows and not any(k.axes <= r.axes for r in rows)
            ]
            if rows:
                choices.append(self._grow(ones, free, rows))
        cheapest = min(choice.cycles for choice in choices)
        return next(choice for choice in choices if choice.cycles <= cheapest * _TIE)

    def _whole_rows(self, sizes: dict[Node, int]) -> Choice:
        """Take inner loops whole while they fit, and part of the next: contiguous transfers."""
        for key in reversed(self.counters[1:]):
            whole = sizes | {key: self.lengths[key]}
            if self._price(whole, ()).cycles == inf:
                break
            sizes = whole
        return self._grow(sizes, self.counters, ())

    def _grow(
        self,
        sizes: dict[Node, int],
        keys: Sequence[Node],
        uniform: Collection[Node],
        nested: bool = False,
    ) -> Choice:
        """Double whichever size helps most, the innermost on a tie, while that costs nothing."""
        best = self._price(sizes, uniform, nested)
        while True:
            larger = [
                self._price(sizes | {key: min(2 * sizes[key], self.lengths[key])}, uniform, nested)
                for key in reversed(keys)
                if sizes[key] < self.lengths[key]
            ]
            cheapest = min((choice.cycles for choice in larger), default=inf)
            if cheapest == inf or cheapest > best.cycles * 1.002:
                return best
            best = next(choice for choice in larger if choice.cycles <= cheapest * 1.001)
            sizes = dict(best.tile.sizes)

    def is_cut(self, key: Node, tile: Tile) -> bool:
        """Whether one tile may not cover all values of a counter or a lookup."""
        return (limit := self.limits[key]) is None or tile.sizes[key] < limit

    def _price(
        self, sizes: Mapping[Node, int], uniform: Collection[Node], nested: bool = False
    ) -> Choice:
        """The modelled cycles of the whole nest in such tiles: infinite if they cannot be used."""
        cut = {k for k, size in sizes.items() if self.limits[k] is None or size < self.lengths[k]}
        exact = {k for k, n in self.extents.items() if n.constant and n.offset % sizes[k] == 0}
        tile = Tile(sizes, frozenset(sizes.keys() - exact), self.lanes, is_only=not cut)
        tiled = cut.intersection(self.counters)
        sources = [fp for fp in self.footprints if any(r.key in self.lookups for r in fp.runs)]
        outer = frozenset(tiled & {r.key for fp in sources for r in fp.runs} if nested else ())
        cost = self._tile_cost(tile, tiled - outer, cut.difference(tiled, uniform), uniform)
        passes, rounds = self._trips(outer, sizes), self._trips(tiled - outer, sizes)
        if outer:
            passes = ceil(passes / self.cores)
        else:
            rounds = ceil(rounds / self.cores)
        hidden, steady = sorted((cost.moved, cost.vector))
        cycles = passes * (cost.once + rounds * (steady + _TILE_CYCLES) + hidden)
        fits = cost.bytes <= self.budget or all(size == 1 for size in sizes.values())
        return Choice(tile, frozenset(uniform), cycles if fits else inf, outer)

    def _trips(self, keys: Iterable[Node], sizes: Mapping[Node, int]) -> int:
        return prod(ceil(self.lengths[key] / sizes[key]) for key in keys)

    def _tile_cost(
        self, tile: Tile, tiled: set[Node], in_pieces: set[Node], uniform: Collection[Node]
    ) -> _Cost:
        sizes, copies = tile.sizes, 2 if tiled else 1
        points, row = prod(sizes[key] for key in self.counters), sizes.get(self.lanes, 1)
        registers = points / row * ceil(row / _LANES) if 2 * row > _LANES else points / _LANES
        cost = _Cost(copies * self.temporary * points, target.CALL_CYCLES + registers * self.work)
        for footprint in self.footprints:
            if not (layout := Layout(footprint, tile)).is_legal:
                return _Cost(inf, inf)
            keys = [run.key for run in footprint.runs if run.key and run.key not in uniform]
            fullness = prod(self.lengths[k] / (sizes[k] * self._trips([k], sizes)) for k in keys)
            cycles = max(layout.cycles() * fullness, target.DMA_MIN_CYCLES)
            size = layout.elements * layout.size
            if pieces := in_pieces.intersection(keys):
                count = self._trips(pieces, sizes)
                cost.bytes += 2 * size + copies * points * layout.size * len(footprint.members)
                cost.moved += count * cycles
                cost.vector += count * (target.CALL_CYCLES + registers * _CYCLES_PER_PIECE_REGISTER)
            elif is_invariant(footprint, tiled, uniform):
                cost.bytes += size
                cost.once += cycles
            else:
                cost.bytes += copies * size
                cost.moved += cycles * (footprint.loaded + footprint.stored)
        return cost


def is_invariant(footprint: Footprint, tiled: Collection[Node], uniform: Collection[Node]) -> bool:
    """Whether every tile reads the same box, so that one load before the loop serves all."""
    return not footprint.stored and not any(
        r.key in tiled or r.key in uniform for r in footprint.runs
    )
