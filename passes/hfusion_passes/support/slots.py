"""What tiling, placement and synchronisation agree on about a loop that is double buffered."""

from collections.abc import Iterator

from xdsl.dialects import scf
from xdsl.ir import Operation

from hfusion_xdsl.algebra.from_ir import Scalars
from hfusion_xdsl.algebra.index import Index

from ..nests.emit import opaque

SLOTS = 2
"""The copies of a double buffer. One is filled or emptied by DMA while the other is in use."""

INDEPENDENT = "hivm.parallel_loop"
"""On a loop: no iteration's transfers touch GM, or one buffer's bytes, that another's write."""

PREFETCH = "hfusion.prefetch"
"""On a loop over tiles: its tiles were chosen for loads that are issued an iteration early."""


def slot_of(loop: scf.ForOp) -> Index:
    """The slot of the current iteration: 0 and 1 in turn."""
    return opaque("arith.remui", _turn(loop), SLOTS)


def loops_around(op: Operation) -> Iterator[scf.ForOp]:
    """From the innermost outwards."""
    around = op
    while around := around.parent_op():
        if isinstance(around, scf.ForOp):
            yield around


def _turn(loop: scf.ForOp) -> Index:
    """Counts the iterations. An inner loop goes on from where it stopped, if its trip count stays
    the same, so that a loop of one trip also takes turns. Only speed depends on that."""
    counter, first, end, step = map(Scalars().index, (loop.body.block.args[0], *loop.operands[:3]))
    turn = opaque("arith.divui", counter - first, step)
    outer, trips = next(loops_around(loop), None), (end - first + step - 1).constant
    if outer is None or (trips and step.constant and trips // step.constant % SLOTS == 0):
        return turn
    return turn + opaque("arith.divui", end - first + step - 1, step) * _turn(outer)
