"""How one tile of a footprint is laid out in UB, which is also the shape of its transfer.

The footprint in `footprints.py` has runs of stride 1 (a pair), 2 (`j`) and 100 (`r`). Take f32, and
a tile of 4 values of `r` by 25 of `j`.

- The pair starts a `Dim` of 2 elements.
- `j` steps by 2, so it continues that dim with no gap: 50 elements.
- `r` steps by 100. In the same dim, DMA would load 50 needless elements for each row. So it starts
  a new dim, whose `pitch` in UB is 50 rounded up to whole blocks of 8: 56.

The transfer has 4 rows of 200 bytes, the buffer 4 * 56 = 224 elements, and `x[r, 2j + 1]` is at
`56r + 2j + 1` in it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import prod

from hfusion_xdsl.algebra.elements import Symbol
from hfusion_xdsl.algebra.index import ONE, ZERO, Axis, Index
from hfusion_xdsl.algebra.nodes import Node
from hfusion_xdsl.target.description import Target

from ...support.liveness import round_up
from ..tuning import Tuning
from .footprints import Footprint, Run
from .transfers import are_pitches_legal


@dataclass(frozen=True)
class Tile:
    """How many values each counter and lookup takes in one tile."""

    sizes: Mapping[Node, int]
    ragged: frozenset[Node]
    """Those that may take fewer."""
    lanes: Node | None
    """The innermost counter of the stores, which the vector lanes will follow."""
    is_only: bool
    """Whether it covers the whole nest."""

    def count(self, run: Run) -> int:
        return run.count if run.key is None else self.sizes[run.key]


@dataclass(eq=False)
class Dim:
    """One dim of a transfer: `count` elements, `stride` apart in GM and `pitch` apart in UB."""

    stride: Index
    twin: Index | None
    """For a plain copy, the stride on the other side."""
    pitch: int
    count: int = 1
    is_dense: bool = True
    """Whether every tile uses each of the `count` elements exactly once."""
    parts: list[tuple[Run, int]] = field(default_factory=lambda: [])
    """The runs that it holds, each with its step in elements of this dim."""

    @property
    def is_row(self) -> bool:
        """Whether its elements are adjacent, in GM and in UB."""
        return self.pitch == 1 and self.stride is ONE

    def is_continued_by(self, step: int) -> bool:
        """Whether a run with this step adds copies of the dim end to end."""
        return self.is_dense and step == self.count


class Layout:
    """The dims of a footprint's transfer, innermost first.

    Runs are taken by rising stride. Each joins the outermost dim so far, if that is both legal and
    profitable, and else starts a new one.
    """

    def __init__(self, footprint: Footprint, tile: Tile, target: Target, tuning: Tuning):
        self._footprint, self._tile, self._target, self._tuning = footprint, tile, target, tuning
        self.size = footprint.kind.bytes
        self._block = target.block_bytes // self.size
        self.dims = [Dim(ONE, ONE, pitch=1)]
        self.front = 0
        """Elements left free at the start, into which a backward gather can move its base."""
        self.has_gaps = False
        """Whether the transfer may also move elements that lie between those of the footprint."""
        for run in footprint.runs:
            if tile.count(run) > 1:
                self._add(run)

    def _add(self, run: Run) -> None:
        step = self._legal_step(run)
        if step is None or not self._is_worth_joining(run, step):
            self._start_dim(run)
            step = 1
        dim = self.dims[-1]
        self.has_gaps |= not dim.is_continued_by(step)
        dim.is_dense = dim.is_continued_by(step) and run.key not in self._tile.ragged
        dim.count += step * (self._tile.count(run) - 1)
        dim.parts.append((run, step))
        in_ub = step * dim.pitch
        if (
            run.backwards
            and run.key is self._tile.lanes
            and in_ub <= self._tuning.max_backward_step
        ):
            self.front = self._target.register_bytes // self.size * in_ub

    def _legal_step(self, run: Run) -> int | None:
        """The step of a run in elements of the outermost dim, if it may join that dim."""
        dim = self.dims[-1]
        if (step := _ratio(run.stride, dim.stride)) is None:
            return None
        if run.twin and dim.twin and _ratio(run.twin, dim.twin) != step:
            return None  # The two sides of a copy share one buffer, so they need one layout.
        may_move_more = self._footprint.may_span_gaps and run.twin is None
        return step if dim.is_continued_by(step) or may_move_more else None

    def _is_worth_joining(self, run: Run, step: int) -> bool:
        dim, target = self.dims[-1], self._target
        if not dim.is_row:
            return step <= dim.count
        length, distance = dim.count * self.size, step * self.size
        if distance > max(target.dma_burst_bytes, length + target.block_bytes):
            return False  # To load the gap would cost more than to start a row.
        could_be_rows = distance >= length >= target.dma_burst_bytes and run.twin is None
        return not (could_be_rows and self._is_worth_padding(run, length, distance))

    def _is_worth_padding(self, run: Run, length: int, distance: int) -> bool:
        """Whether vector code gains if rows of `length` bytes do not stay `distance` apart."""
        target, tuning = self._target, self._tuning
        if run.key is self._tile.lanes:
            # The lanes of a gather would collide in the banks. See `_start_dim`.
            return distance % (2 * target.block_bytes) == 0
        if not isinstance(run.key, Axis | None) or distance % target.block_bytes == 0:
            return False  # A lookup needs no alignment, or the rows have it already.
        allowed = tuning.row_padding_of_one_tile if self._tile.is_only else tuning.row_padding
        return round_up(length, target.dma_burst_bytes) / length <= allowed

    def _start_dim(self, run: Run) -> None:
        last = self.dims[-1]
        if not last.parts and isinstance(run.stride.atom, Symbol) and run.twin is None:
            # A run-time stride is often 1, and DMA then moves the innermost dim as one row. A copy
            # cannot use that, since its other side needs the same layout.
            self.dims = [Dim(run.stride, None, pitch=1)]
            return
        blocks = -(-last.pitch * last.count // self._block)
        if run.key is self._tile.lanes and not self._footprint.stored and blocks % 2 == 0:
            blocks += 1  # An odd number of blocks between lanes spreads a gather over the banks.
        self.dims.append(Dim(run.stride, run.twin, blocks * self._block))

    @property
    def elements(self) -> int:
        last = self.dims[-1]
        return self.front + round_up(last.pitch * last.count, self._block)

    @property
    def is_strided(self) -> bool:
        """Whether DMA has to move one element at a time."""
        return self.dims[0].stride is not ONE

    @property
    def rows(self) -> int:
        return prod(dim.count for dim in self.dims[1 : self._target.dma_max_rank])

    @property
    def is_legal(self) -> bool:
        """Whether DMA can move it, and a gather could reach all of it."""
        target = self._target
        strides = (dim.stride for dim in self.dims[1 : target.dma_max_rank])
        return (
            self.rows <= target.dma_max_rows
            and are_pitches_legal(strides, self.size, target)
            and (self.size >= 4 or self.elements <= target.narrow_gather_reach)
        )

    def cycles(self, key: Node | None = None, missing: int = 0) -> float:
        """To move a full tile, or one at the edge that lacks `missing` values of a key."""
        row, *outer = (
            dim.count - missing * sum(step for run, step in dim.parts if run.key is key)
            for dim in self.dims
        )
        split = self._target.dma_max_rank - 1
        rows, transfers = prod(outer[:split]), prod(outer[split:])
        # A run-time stride is priced as 1. If it is not, all tiles are equally slow.
        return transfers * self._target.transfer_cycles(rows, row * self.size)

    def steps(self) -> Sequence[tuple[Run, int]]:
        """Each run that moves within the tile, and its stride in UB."""
        return [(run, step * dim.pitch) for dim in self.dims for run, step in dim.parts]


@lru_cache(maxsize=256)
def _ratio(a: Index, b: Index) -> int | None:
    whole = a // b
    return whole.constant if a - whole * b is ZERO else None
