"""The boxes of GM that a tile reads and writes, and how each is laid out in UB."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import prod

from xdsl.ir import SSAValue

from hfusion_xdsl import target
from hfusion_xdsl.algebra.elements import Kind, Read, Symbol, kind_of
from hfusion_xdsl.algebra.index import ONE, ZERO, Axis, Index, as_index
from hfusion_xdsl.algebra.nodes import Node

from ...nests.bounds import varying
from ...nests.dependences import stride_order
from ...nests.nest import Nest
from ...nests.views import on_chip, source_of
from ...support.liveness import round_up

_WIDE_ROW = target.DMA_BURST_BYTES
"""A row this long is worth a DMA row of its own."""


@dataclass(frozen=True)
class Run:
    """One direction in which an address moves.

    `key` is a loop counter or a lookup. With no key, the run is the `count` constant offsets at
    which sibling accesses differ, such as the two of a pair.
    """

    key: Node | None
    stride: Index
    backwards: bool = False
    count: int = 0
    twin: Index | None = None
    """For a plain copy, the stride on the other side."""


@dataclass(eq=False)
class Footprint:
    root: SSAValue
    base: Index
    runs: list[Run]
    """By rising stride."""
    members: dict[Read, dict[Run, int]]
    """Each access, and its position on each run that has no key."""
    loaded: bool
    stored: bool
    may_span_gaps: bool
    """Whether DMA may also read what lies between the elements that the tile needs."""

    @property
    def kind(self) -> Kind:
        return kind_of(self.root.type)


def footprints(nest: Nest) -> list[Footprint]:
    """The footprints in GM of a flat nest, those that it reads first."""
    sums = {store.target for store in nest.stores if store.accumulation}
    reads = [read for read in nest.reads if read not in sums]
    found: list[Footprint] = []
    for accesses, stored in ((reads, False), ([store.target for store in nest.stores], True)):
        siblings: dict[tuple[SSAValue, Index, bool], dict[int, Read]] = {}
        for access in accesses:
            root, (address,) = source_of(access).root, access.index
            if not on_chip(root):
                key = root, address - address.offset, access in sums
                siblings.setdefault(key, {})[address.offset] = access
        for (root, address, summed), by_offset in siblings.items():
            strides = [(atom, address.split(atom)[0]) for atom in varying(address)]
            moves = [
                Run(atom, -stride, True) if nest.is_backward(stride) else Run(atom, stride)
                for atom, stride in strides
            ]
            gaps = not stored and root not in nest.written_roots
            for start, digits, offsets in _boxes(sorted(by_offset), kind_of(root.type).bytes):
                runs = sorted([*moves, *digits], key=lambda run: stride_order(run.stride))
                members = {by_offset[offset]: at for offset, at in offsets.items()}
                base = address.fixed + start
                found.append(
                    Footprint(root, base, runs, members, summed or not stored, stored, gaps)
                )
    return found


def _boxes(
    offsets: list[int], size: int
) -> Iterator[tuple[int, list[Run], dict[int, dict[Run, int]]]]:
    """Cover offsets exactly by boxes: for each its start, its runs and its members."""
    left = set(offsets)
    while left:
        start = min(left)
        box: dict[int, dict[Run, int]] = {start: {}}
        runs: list[Run] = []
        left.remove(start)
        while left and (step := min(left) - start) > 0:
            if step * size == _WIDE_ROW:
                break  # Half a register each: apart, two rows fill one, and DMA loses nothing.
            count = 1
            while all(offset + count * step in left for offset in box):
                left -= {offset + count * step for offset in box}
                count += 1
            if count == 1:
                break
            runs.append(run := Run(None, as_index(step), count=count))
            box = {o + k * step: at | {run: k} for o, at in box.items() for k in range(count)}
        yield start, runs, box


@dataclass(frozen=True)
class Tile:
    """How many values each counter and lookup takes in one tile."""

    sizes: Mapping[Node, int]
    ragged: frozenset[Node]
    """Those that may take fewer."""
    lanes: Node | None
    """The innermost counter of the stores, which the vector lanes will follow."""
    is_only: bool

    def count(self, run: Run) -> int:
        return run.count if run.key is None else self.sizes[run.key]


@dataclass(eq=False)
class Dim:
    """One dim of a transfer, and the runs that it holds, each with its step in that dim."""

    stride: Index
    twin: Index | None
    pitch: int
    count: int = 1
    is_exact: bool = True
    parts: list[tuple[Run, int]] = field(default_factory=lambda: [])


class Layout:
    """The dims of a footprint's transfer, innermost first. Contiguous runs share a dim."""

    def __init__(self, footprint: Footprint, tile: Tile):
        self.size = size = footprint.kind.bytes
        self.dims: list[Dim] = []
        self.front = 0
        """Elements left free at the start, into which a backward gather can move its base."""
        row, block = Dim(ONE, ONE, 1), target.BLOCK_BYTES // size
        for run in footprint.runs:
            if (count := tile.count(run)) <= 1:
                continue
            dim = self.dims[-1] if self.dims else row
            step = self._step(dim, run, footprint, tile)
            if step is None:
                pitch = round_up(dim.pitch * dim.count, block)
                if run.key is tile.lanes and not footprint.stored and pitch // block % 2 == 0:
                    pitch += block  # An odd number of blocks spreads a gather over the banks.
                if not self.dims and not isinstance(run.stride.atom, Symbol):
                    self.dims.append(row)  # Rows of one element keep to DMA's fast path.
                dim, step = Dim(run.stride, run.twin, pitch if self.dims else 1), 1
            if dim not in self.dims[-1:]:
                self.dims.append(dim)
            dim.is_exact &= step == dim.count and run.key not in tile.ragged
            dim.count += step * (count - 1)
            dim.parts.append((run, step))
            if run.backwards and run.key is tile.lanes and step * dim.pitch <= 4:
                self.front = target.REGISTER_BYTES // size * step * dim.pitch
        self.dims = self.dims or [row]

    def _step(self, dim: Dim, run: Run, footprint: Footprint, tile: Tile) -> int | None:
        """The step of `run` within `dim`, if it should join that dim."""
        step = _ratio(run.stride, dim.stride)
        if step is None or (run.twin and dim.twin and _ratio(run.twin, dim.twin) != step):
            return None
        is_row = dim.pitch == 1 and dim.stride is ONE
        length, pitch = dim.count * self.size, step * self.size
        if is_row and length >= _WIDE_ROW and step >= dim.count and run.twin is None:
            if run.key is tile.lanes and pitch % (2 * target.BLOCK_BYTES) == 0:
                return None
            waste = round_up(length, target.DMA_BURST_BYTES) / length
            aligning = isinstance(run.key, Axis | None) and run.key is not tile.lanes
            if (
                aligning
                and pitch % target.BLOCK_BYTES
                and waste <= (4 / 3 if tile.is_only else 17 / 16)
            ):
                return None
        if step == dim.count and dim.is_exact:
            return step
        near = step <= dim.count or (
            is_row and pitch <= max(_WIDE_ROW, length + target.BLOCK_BYTES)
        )
        return step if near and footprint.may_span_gaps and run.twin is None else None

    @property
    def elements(self) -> int:
        last = self.dims[-1]
        return self.front + round_up(last.pitch * last.count, target.BLOCK_BYTES // self.size)

    @property
    def is_strided(self) -> bool:
        """Whether DMA has to move one element at a time."""
        return self.dims[0].stride is not ONE or self.dims[0].twin not in (None, ONE)

    @property
    def rows(self) -> int:
        return prod(dim.count for dim in self.dims[1 : target.DMA_MAX_RANK])

    @property
    def is_legal(self) -> bool:
        """Whether one transfer moves it, and a gather could reach all of it."""
        within_reach = self.size >= 4 or self.elements <= target.NARROW_GATHER_REACH
        return self.rows <= target.DMA_MAX_ROWS and within_reach

    def cycles(self) -> float:
        row = self.dims[0].count
        bursts, length = (row, self.size) if self.is_strided else (1, row * self.size)
        transfers = prod(dim.count for dim in self.dims[target.DMA_MAX_RANK :])
        return transfers * target.transfer_cycles(self.rows * bursts, length)

    def steps(self) -> Sequence[tuple[Run, int]]:
        """Each run that moves within the tile, and its stride in UB."""
        return [(run, step * dim.pitch) for dim in self.dims for run, step in dim.parts]


@lru_cache(maxsize=256)
def _ratio(a: Index, b: Index) -> int | None:
    whole = a // b
    return whole.constant if a - whole * b is ZERO else None
