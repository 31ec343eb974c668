"""The cost model: cycles of vector functions and of transfers, and how the pipes overlap."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from xdsl.dialects import scf
from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Block, Operation, SSAValue

from hfusion_xdsl import target
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.dialects.ave.types import bits, element_type
from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.execution.a5.pipes import PIPES
from hfusion_xdsl.execution.a5.statistics import Cycles
from hfusion_xdsl.target import TIMINGS, Timing

_CLASSES = {
    name: kind
    for kind, names in {
        "gather": "vgather",
        "double store": "store_with_stride",
        "interleave": "vintlv vdintlv",
        "pack": "vpack vunpack vector_broadcast",
        "reduction": "reduction",
        "add": "vadd vsub vadds vsadd vssub vabs_diff",
        "multiply": "vmul vmuls vmula vprelu vlrelus",
        "integer add": "vci",
        "mask logic": "preg.and preg.or preg.xor preg.not preg.cast",
        "function": "vexp vexpdif vln vsqrt vrsqrt vdiv vdivf vdivfhp vmod vmodui",
    }.items()
    for name in names.split()
}


def timing_of(op: Operation) -> Timing | None:
    """The timing of a vector instruction. Scalar ops, views and bitcasts are taken to be free."""
    if op.dialect_name() != "ave" or isinstance(op, ave.MembarOp):
        return None
    kind = _CLASSES.get(op.name.removeprefix("ave.hir."), "simple")
    if isinstance(op, ave.VLoadOp):
        double = op.pattern.data.startswith(("DINTLV", "DS"))
        kind = "unaligned load" if is_unaligned(op) else "double load" if double else "load"
    elif isinstance(op, ave.MaskedStoreOp):
        kind = "double store" if is_unaligned(op) else "store"
    elif isinstance(op, ave.CastOperation):
        kind = "integer cast" if "integers" in op.KINDS else "float cast"
    elif kind == "function":
        kind = "f32 function" if bits(op.results[0].type) >= 32 else "f16 function"
    elif kind in ("add", "multiply"):
        is_integer = isinstance(element_type(op.results[0]), IntegerType)
        kind = f"{'integer' if is_integer else 'float'} {kind}"
    return TIMINGS[kind]


def is_unaligned(op: Operation) -> bool:
    """Whether an op goes through an unaligned register. Only `NORM` accesses heed the mark."""
    if isinstance(op, ave.VLoadOp | ave.MaskedStoreOp):
        return op.unaligned and op.pattern.data.startswith("NORM")
    return False


def copy_cycles(rows: int, row_bytes: int) -> float:
    """Assumed: a copy inside UB is a vector function that moves one register a cycle."""
    registers = rows * math.ceil(row_bytes / target.REGISTER_BYTES)
    return target.CALL_CYCLES + TIMINGS["load"].latency + TIMINGS["store"].latency + registers


def _ready(ops: list[Operation], ready: dict[SSAValue, int]) -> int:
    """Fill in when each value that depends on those in `ready` is there; give the last time."""
    last = 0
    for op in ops:
        if times := [ready[operand] for operand in op.operands if operand in ready]:
            timing = timing_of(op)
            last = max(last, done := max(times) + (timing.latency if timing else 0))
            ready.update(dict.fromkeys(op.results, done))
    return last


def fill_cycles(function: Operation) -> int:
    """The latency of the longest chain of dependent instructions, which a call pays once."""
    ops = list(function.walk())
    return _ready(ops, {operand: 0 for op in ops for operand in op.operands})


def _recurrence(block: Block) -> int:
    """The latency from a value that a loop carries to that value in the next iteration."""
    if not isinstance(block.parent_op(), scf.ForOp) or block.last_op is None:
        return 0
    longest = 0
    for argument, result in zip(block.args[1:], block.last_op.operands):
        ready: dict[SSAValue, int] = {argument: 0}
        _ready(list(block.ops), ready)
        longest = max(longest, ready.get(result, 0))
    return longest


@dataclass
class Tally:
    """How often a block has run, and its costs that depend on run-time values."""

    block: Block
    runs: int = 0
    gather_cycles: int = 0
    barrier_cycles: int = 0

    def __post_init__(self) -> None:
        self.names = Counter(op.name for op in self.block.ops if _is_instruction(op))
        # A `pge` has no operands, so a code generator makes it once, outside all loops.
        ops = [op for op in self.block.ops if not isinstance(op, ave.PgeOp)]
        timings = [timing for op in ops if (timing := timing_of(op))]
        loads = sum(timing.load for timing in timings)
        stores = sum(timing.store for timing in timings)
        self._loading = loads / target.UB_PORTS
        self._others = (
            len(timings) / target.DECODE_WIDTH,
            sum(timing.compute for timing in timings) / target.COMPUTE_PORTS,
            sum(timing.shuffle for timing in timings),
            stores,
            (loads + stores) / target.UB_PORTS,
            _recurrence(self.block),
        )

    def reset(self) -> None:
        self.runs = self.gather_cycles = self.barrier_cycles = 0

    def demands(self) -> list[float]:
        """For how long the runs hold each port, and wait for carried values."""
        loading = self.runs * self._loading + self.gather_cycles
        return [loading, *(self.runs * cycles for cycles in self._others)]


def nest_cycles(tallies: Sequence[Tally]) -> float:
    """The blocks of a loop nest overlap freely, so the busiest port sets the pace.

    A barrier keeps them apart.
    """
    demands = [tally.demands() for tally in tallies]
    if barriers := sum(tally.barrier_cycles for tally in tallies):
        return barriers + sum(map(max, demands))
    return max(map(sum, zip(*demands)))


def _is_instruction(op: Operation) -> bool:
    return op.dialect_name() in ("ave", "hivm") or op.name.endswith((".load", ".store"))


class Schedule:
    """When the work of one launch happens. Loads and stores share one path to GM."""

    def __init__(self):
        self.busy = Cycles()
        self._free = dict.fromkeys(PIPES, 0.0)
        self._flags: dict[Hashable, float] = {}
        self._gm_idle: list[tuple[float, float]] = [(0.0, math.inf)]

    @property
    def end(self) -> float:
        return max(self._free.values())

    def run(self, pipe: Pipe, cycles: float) -> tuple[float, float]:
        """Queue work on a pipe, and say when it starts and ends."""
        start = self._next(pipe)
        end = start + cycles
        if pipe is Pipe.V:
            self.busy.vector += cycles
        elif pipe is Pipe.S:
            self.busy.scalar += cycles
        else:
            self.busy.dma += cycles
            start, end = self._use_gm(start, cycles)
        self._free[pipe] = end
        return start, end

    def set(self, pipe: Pipe, flag: Hashable) -> None:
        self._flags[flag] = self._next(pipe)

    def wait(self, pipe: Pipe, flag: Hashable) -> None:
        self._free[pipe] = max(self._free[pipe], self._flags[flag])

    def drain(self) -> None:
        self._free = dict.fromkeys(PIPES, self.end)

    def _next(self, pipe: Pipe) -> float:
        return max(self._free[pipe], self._free[Pipe.S])

    def _use_gm(self, ready: float, cycles: float) -> tuple[float, float]:
        """Take the first idle cycles from `ready` on, in pieces around earlier transfers."""
        idle = self._gm_idle
        first = last = bisect_right(idle, ready, key=lambda gap: gap[1])
        start = now = max(ready, idle[first][0])
        while now + cycles > idle[last][1]:
            cycles -= idle[last][1] - now
            last += 1
            now = idle[last][0]
        left = (idle[first][0], start), (now + cycles, idle[last][1])
        idle[first : last + 1] = [gap for gap in left if gap[0] < gap[1]]
        return start, now + cycles
