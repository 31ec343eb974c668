"""What tiling, placement and synchronisation agree on about a loop that is double buffered."""

from xdsl.dialects import scf

from hfusion_xdsl.algebra.from_ir import Scalars
from hfusion_xdsl.algebra.index import Index

from ..nests.emit import opaque

SLOTS = 2
"""The copies of a double buffer. One is filled or emptied by DMA while the other is in use."""

INDEPENDENT = "hivm.parallel_loop"
"""On a loop: no iteration's transfers touch GM, or one buffer's bytes, that another's write."""


def slot_of(loop: scf.ForOp) -> Index:
    """The slot of the current iteration: 0 and 1 in turn."""
    index = Scalars().index
    trip = opaque("arith.divui", index(loop.body.block.args[0]) - index(loop.lb), index(loop.step))
    return opaque("arith.remui", trip, SLOTS)
