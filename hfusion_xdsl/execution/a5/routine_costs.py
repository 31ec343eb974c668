"""The least that each of the vendor's library routines must run, priced like any other code.

The counts are from its library, `meta_op.aiv.c310.bc` in ascendnpu-ir 1.2.0. docs/simulator.md has
the symbols. An instruction with no timing in the model gets the cheapest reading.
"""

import math
from typing import NamedTuple

from xdsl.ir import Operation

from hfusion_xdsl.algebra.elements import F32, I32, I64
from hfusion_xdsl.dialects import ave, hivm
from hfusion_xdsl.execution.a5.entries import lane_kind, takes_pairs, timing_of
from hfusion_xdsl.target import Target
from hfusion_xdsl.target.cost import load_timing, store_timing
from hfusion_xdsl.target.instructions import Timing

_CLASSES = (
    *("simple", "integer add", "integer multiply"),
    *("interleave", "float multiply", "f32 function"),
)
_DIVISIONS = {
    ("signed", 16): ((9, 4, 3, 2, 0, 0), (7, 3, 2, 2, 0, 0)),
    ("signed", 32): ((8, 4, 2, 0, 0, 0), (6, 3, 2, 0, 0, 0)),
    ("signed", 64): ((26, 0, 7, 0, 0, 0), (16, 0, 4, 0, 0, 0)),
    ("unsigned", 16): ((3, 3, 3, 1, 0, 0), (3, 3, 2, 1, 0, 0)),
    ("unsigned", 32): ((3, 3, 2, 0, 0, 0), (3, 3, 2, 0, 0, 0)),
    ("unsigned", 64): ((26, 0, 3, 0, 0, 0), (13, 0, 3, 0, 0, 0)),
    ("float", 32): ((13, 2, 0, 0, 3, 1), (6, 1, 0, 0, 1, 1)),
}
"""By class, the instructions that depend on both operands, and those on their longest chain. The
rest might be hoisted out of a loop. Each count is the smaller of the quotient's and the
remainder's."""


class Expansion(NamedTuple):
    """The instructions that an op in a vector function stands for, and their joint latency."""

    timings: tuple[Timing, ...] = ()
    latency: int = 0


def division_of(op: Operation) -> tuple[str, int] | None:
    """The key of an op in `_DIVISIONS`, if it has one."""
    if not isinstance(op, ave.VDivOp | ave.VModOp | ave.VModUIOp | ave.VDivFHPOp):
        return None
    if (kind := lane_kind(op)) is None or kind.is_float:
        return ("float", 32) if kind is F32 and isinstance(op, ave.VDivFHPOp) else None
    is_unsigned = isinstance(op, ave.VModUIOp) or (
        isinstance(op, ave.VDivOp) and op.cast.data is hivm.Cast.UNSIGNED
    )
    key = ("unsigned" if is_unsigned else "signed", kind.bits)
    return key if key in _DIVISIONS else None


def _renames_low_half(op: Operation) -> bool:
    """A pair holds the low halves of its lanes in one register, and the other may go unused."""
    if isinstance(op, ave.VTruncIOp):
        return lane_kind(op) is I32 and not op.sat.value.data
    return isinstance(op, ave.VExtSIOp | ave.VExtUIOp) and lane_kind(op) is I64


def expansion_of(op: Operation, target: Target) -> Expansion:
    """An op that is no routine stands for itself, or for nothing if it has no timing."""
    if key := division_of(op):
        every, chain = (
            [target.timings[name] for name, n in zip(_CLASSES, counts) for _ in range(n)]
            for counts in _DIVISIONS[key]
        )
        return Expansion(tuple(every), sum(timing.latency for timing in chain))
    if (timing := timing_of(op, target)) is None:
        return Expansion()
    if takes_pairs(op):
        if _renames_low_half(op):
            return Expansion()
        if isinstance(op, ave.VLoadOp) and op.pattern.data is ave.LoadDist.NORM:
            timing = target.timings["double load"]
        elif isinstance(op, ave.MaskedStoreOp):
            timing = target.timings["double store"]
    return Expansion((timing,), timing.latency)


def routine_cycles(op: Operation, target: Target, shape: tuple[int, ...], itemsize: int) -> float:
    """The cycles of a routine on whole buffers, from the shape of its result."""
    load, store = load_timing(target, ave.LoadDist.NORM, False), store_timing(target, False)
    call, count = target.call_cycles + load.latency + store.latency, math.prod(shape)

    def registers(elements: int) -> int:
        return math.ceil(elements * itemsize / target.register_bytes)

    match op:
        case hivm.VFlipOp():
            return 2 * count * target.scalar_access_cycles
        case hivm.VSortOp() if (length := shape[op.axes()[0]]) > 1:
            return count // length * call + count
        case hivm.CopyOp() | hivm.VSortOp():
            return registers(count)
        case hivm.VCumsumOp() | hivm.VCumprodOp() if (
            len(shape) == 2 and op.axes() == (1,) and min(shape) > 1
        ):
            return call + shape[1] * registers(shape[0]) * target.gather_min_cycles
        case _:
            return call + registers(count)
