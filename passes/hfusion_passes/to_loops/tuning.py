"""The numbers that steer fusion. None of them decides whether code is right.

`python benchmarks/run.py fusion` varies each of them, on the programs of `benchmarks/fusion.py`.
Each docstring ends with the program that is most at stake.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """`LowerTensors` has these as its class attribute `tuning`, which a subclass may replace."""

    # When an op's operands are stored, and not fused into it.
    max_ops: int = 64
    """The most ops in one formula. This bounds the registers and the compile time that a nest
    needs, at a cost of an eighth in cycles against 256. See "chain of arithmetic"."""
    max_reads: int = 16
    """The most reads in one formula. Past that, its tiles crowd each other in UB. See "taps"."""
    max_pieces: int = 32
    """The most pieces into which a formula's box may have to be cut. See "sums of rolls"."""
    max_pieces_in_triton: int = 256
    """The same for a large tensor in a Triton kernel, which has no workspace to store it in. See
    "summed concats"."""
    large_share: float = 1 / 4
    """For that, a tensor is large if it takes more than this part of UB. See "summed concats"."""
    max_interleaved_stores: int = 4
    """The most stores of one piece that interleave in memory. See "butterflies"."""
    min_reuse: int = 4
    """A slow formula is stored if its user would evaluate each element this many times. See "copies
    of 12 roots"."""
    shared_share: float = 1 / 6
    """A tensor that a reduction and another op both need is computed once, into UB, if it takes at
    most this part of UB. See "exp and its row sums"."""
    max_repeated_ops: int = 5
    """Of such a tensor, only the loads are kept if it has at most this many reads and quick ops,
    which each user then repeats. See "absf and its row sums"."""

    max_pieces_of_one_op: int = 1024
    """A nest that would be cut into more pieces is written whole, with branches. See "concat of 40
    parts"."""

    max_doubled_scan: int = 1024
    """A scan of more elements is first halved, which takes more nests and less work. So is one
    whose rows have over a quarter as many. Less than this loses a quarter on rows of one register.
    See "running sum"."""

    # When nests that read the same memory share their loops.
    max_joined_stores: int = 8
    """In the joined nest. Each store needs a tile, and so makes all tiles smaller. This is
    cautious: 32 saves 7% on "powers"."""
    max_joined_nodes: int = 256
    """In the joined nest's formulas, which bounds its registers. See "powers"."""
    look_back: int = 16
    """How many earlier nests are tried, which keeps compile time linear. See "powers, 2 others
    between"."""

    # When the pieces of short rows are joined by selects. Waste is the bytes of the bursts that
    # DMA would need for the pieces, over the bytes of the row.
    max_row_parts: int = 8
    """In one joined row. Each is one more gather for each register. See "concat 3+5+2+6"."""
    min_waste: float = 1.4
    """The least waste at which rows are joined. See "concat 12+20"."""
    small_share: float = 1 / 2
    """A tensor below this part of UB has few tiles, so DMA hides little of its vector code. The
    next two numbers then apply in place of `min_waste`. See "concat 12+20"."""
    few_rows: int = 64
    """A small tensor of at most this many rows is not joined. See "concat 3+5"."""
    min_waste_if_small: float = 4
    """The least waste at which the rows of a small tensor are joined. See "concat 3+5"."""

    # When pieces that are not joined meet in a buffer.
    staged_share: float = 1 / 6
    """The most of UB that the buffer may take. See "concat 33+77+18"."""
    min_staging_gain: float = 1 / 4
    """The least cycles that it must save, over those of the one transfer that stores it. See
    "concat 33+77+18"."""
