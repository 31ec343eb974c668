"""The numbers that were chosen by measurement. None of them decides whether code is right.

`python benchmarks/run.py tuning` varies each of them, and gives the total modelled cycles of the
programs in `benchmarks/tuning.py`. A docstring ends with the programs there that the number moves
most; docs/performance.md has the figures.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """A pass that uses these has the class attribute `tuning`, which a subclass may replace."""

    resident_share: float = 7 / 8
    """The part of UB that whole buffers may take. The rest is left for tiles, and a buffer that
    would take more becomes a workspace in GM. Moves: the temporaries."""

    assumed_extent: int = 2**10
    """The trip count at which a loop is priced if only the run will tell. Moves: the dynamic
    flips."""
    assumed_total: int = 2**20
    """The same for a nest of one loop, which often stands for all dims of a tensor. Moves: the
    dynamic flips of rank 1."""
    tile_overhead_cycles: int = 32
    """Charged for each tile. The cost model takes a tile's scalar code and flags to be free, and
    would alone favour tiles that are too small for a device. Moves: flips of 8 and 16 bits."""
    growth_tolerance: float = 1.002
    """A tile is doubled even if that multiplies its nest's cycles by up to this much, which lets
    the search cross a plateau. Moves: `flip 500x250xf16`."""
    inner_preference: float = 1.001
    """The innermost loop is doubled unless another is cheaper by more than this factor. Moves:
    `transpose 513x400xf16`."""
    simpler_preference: float = 1.01
    """Of the ways to tile a nest, a simpler one wins unless another is cheaper by this factor. It
    only breaks ties, and moves none."""
    prefetch_preference: float = 1.03
    """A loop over tiles prefetches if that is cheaper by this factor. Its loads are then written
    twice. Moves: the flips of 8 bits."""

    whole_preference: float = 1.07
    """A nest that fits in UB is one tile, unless several are cheaper by this factor. Each repeats
    the instructions before its loop. Moves: the flips of 64 rows."""
    split_preference: float = 1.03
    """It is then cut further only where that is cheaper by this factor. Moves: the same."""

    row_padding: float = 17 / 16
    """Contiguous rows are moved one by one, so that each is aligned in UB, if their partly used
    DMA bursts make the transfer at most this many times as long. Moves: `flip 700x301xi8`."""
    row_padding_of_one_tile: float = 4 / 3
    """The same for a nest that is a single tile. There no DMA hides the vector cycles that
    alignment saves. Moves: the broadcast to 125."""
    max_backward_step: int = 4
    """Where lanes walk a buffer backwards, at most this many elements apart, room is left in front
    of it. The gather then moves its base, and keeps its indices. Moves: the instructions of
    `flip 64x100xf32`."""

    copy_preference: float = 1.1
    """Short rows waste much of each burst, and can be moved as dense tiles that vector code
    repacks. A copy is DMA alone unless that is cheaper by this factor. Moves: the columns."""

    cycle_weight: float = 1 / 8
    """The vectorizer takes the plan of least `instructions + cycle_weight * cycles`. Vector cycles
    weigh little, since they mostly hide behind DMA. Moves: the columns."""
    latency_weight: float = 1 / 2
    """Added to that price for each cycle of the longest chain of instructions. A call waits for it
    once, so it decides only among the plans of a small nest. Moves: none."""
    loop_weight: float = 1 / 4
    """Added to that price for each iteration of a loop, which the cost model takes to be free.
    Moves: the columns."""
    assumed_trips: int = 16
    """The trip count at which a vector loop is priced if it has no known bound. Moves: none."""
    max_unrolled_fold: int = 8
    """The most registers that one iteration of a reduction combines before it adds them to its
    total. Moves: the sums of long rows."""
    min_unrolled_trips: int = 4
    """It takes fewer if its loop could then not run this often, since what is left over is taken
    one register at a time. Moves: the sums of short rows."""
    max_shuffled_stride: int = 4
    """A load of a wider stride is a gather. Its rounds of `vdintlv` would be more instructions,
    and would read past the four registers that are left free at the top of UB. Moves: none."""
    max_shuffled_slots: int = 16
    """A short loop is unrolled into at most this many stores, which rounds of `vintlv` merge.
    Moves: none."""
