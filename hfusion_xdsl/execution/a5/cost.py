"""The modelled cycles of a vector function, and each instruction's share of them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from xdsl.dialects import affine, func, memref, scf
from xdsl.ir import Block, Operation, SSAValue
from xdsl.transforms.canonicalization_patterns.utils import const_evaluate_operand

from hfusion_xdsl.dialects import ave, hivm
from hfusion_xdsl.execution.a5.entries import is_instruction
from hfusion_xdsl.execution.a5.hazards import Order
from hfusion_xdsl.execution.a5.routine_costs import division_of, expansion_of
from hfusion_xdsl.target import Target
from hfusion_xdsl.target.cost import PortCycles, port_cycles, store_timing
from hfusion_xdsl.target.instructions import Timing

_KERNEL_OPS = frozenset(
    [*hivm.Hivm.operations, memref.LoadOp, memref.StoreOp, affine.LoadOp, affine.StoreOp]
)
"""What is counted beside the vector instructions."""
_LOAD_PORTS = PortCycles._fields.index("load")


def barrier_cycles(target: Target, is_store_load: bool) -> int:
    """A `membar` waits for the stores before it to land, and then for a time of its own."""
    own = target.membar_store_load_cycles if is_store_load else target.membar_cycles
    return own + store_timing(target, False).latency


def _latency(op: Operation, target: Target) -> int:
    return expansion_of(op, target).latency


def _timings(block: Block, target: Target) -> dict[Operation, tuple[Timing, ...]]:
    """The instructions that each op adds to a run of its block."""
    timings: dict[Operation, tuple[Timing, ...]] = {}
    dividends: set[SSAValue] = set()
    for op in block.ops:
        # A `pge` has no operands, so a code generator makes it once, outside all loops.
        if isinstance(op, ave.PgeOp) or not (own := expansion_of(op, target).timings):
            continue
        if division_of(op):
            # Once they are inlined, a quotient and its remainder may share their instructions.
            # Divisors are not compared, which can only make the lower bound lower.
            own = () if op.operands[0] in dividends else own
            dividends.add(op.operands[0])
        timings[op] = own
    return timings


def _propagate(ops: Iterable[Operation], ready: dict[SSAValue, int], target: Target) -> int:
    """Add to `ready` the cycle of each value that depends on one in it. Gives the last cycle."""
    last = 0
    for op in ops:
        if times := [ready[operand] for operand in op.operands if operand in ready]:
            last = max(last, done := max(times) + _latency(op, target))
            ready.update(dict.fromkeys(op.results, done))
    return last


def _holds_loads(op: Operation) -> bool:
    if not isinstance(op, ave.MembarOp):
        return False
    return const_evaluate_operand(op.kind) in (Order.ALL, Order.STORE_LOAD)


def blocks_with_barriers(function: func.FuncOp) -> list[Block]:
    """The bodies of outermost loops, such as guards, in which a barrier makes loads wait."""
    loops = (op for op in function.body.ops if isinstance(op, scf.ForOp))
    return [loop.body.block for loop in loops if any(map(_holds_loads, loop.body.ops))]


def fill_cycles(function: func.FuncOp, target: Target, entered: Collection[Block]) -> int:
    """The latency of the critical path, which a call pays to fill the pipeline.

    It pays again after each barrier between nests that makes loads wait for stores, and at each
    of `blocks_with_barriers` that the call has `entered`.
    """
    stages: list[list[Operation]] = [[]]
    for op in function.body.ops:
        is_entered = isinstance(op, scf.ForOp) and op.body.block in entered
        stages += [[]] if is_entered or _holds_loads(op) else []
        stages[-1] += op.walk()
    *drained, last = (
        _propagate(ops, {operand: 0 for op in ops for operand in op.operands}, target)
        for ops in stages
    )
    paid_by_barrier = store_timing(target, False).latency
    return last + sum(max(0, path - paid_by_barrier) for path in drained)


def _recurrence(block: Block, target: Target) -> dict[Operation, int]:
    """The ops, with their latencies, on the longest path from a loop-carried value to its next."""
    if not isinstance(block.parent_op(), scf.ForOp) or block.last_op is None:
        return {}
    paths: list[dict[Operation, int]] = [{}]
    for argument, value in zip(block.args[1:], block.last_op.operands):
        ready: dict[SSAValue, int] = {argument: 0}
        _propagate(block.ops, ready, target)
        paths.append({})
        while value in ready and isinstance(op := value.owner, Operation):
            paths[-1][op] = _latency(op, target)
            value = max(op.operands, key=lambda operand: ready.get(operand, -1))
    return max(paths, key=lambda path: sum(path.values()))


class Tally:
    """How often a block has run since it was last counted, and what that asks of the machine.

    The limits on a block's pace are numbered: each field of `PortCycles`, then its recurrence.
    """

    def __init__(self, block: Block, target: Target):
        self.block = block
        self.names = Counter(
            op.name for op in block.ops if type(op) in _KERNEL_OPS or is_instruction(op, target)
        )
        self.runs = 0
        self.gathering: Counter[Operation] = Counter()
        """The cycles for which each gather has held the load ports. They depend on addresses."""
        self.waiting: Counter[Operation] = Counter()
        """The cycles that each barrier has waited."""
        timings, path = _timings(block, target), _recurrence(block, target)
        every = [timing for own in timings.values() for timing in own]
        self._per_run = (*port_cycles(target, every), sum(path.values()))
        self._shares = {
            op: (*port_cycles(target, own), path.get(op, 0)) for op, own in timings.items()
        }

    def reset(self) -> None:
        self.runs = 0
        self.gathering.clear()
        self.waiting.clear()

    def demands(self) -> list[float]:
        """By limit, the cycles that the runs need."""
        demands = [self.runs * cycles for cycles in self._per_run]
        demands[_LOAD_PORTS] += self.gathering.total()
        return demands

    def charge(self, limit: int, charged: defaultdict[Operation, float]) -> None:
        """Charge each op its part of the demand on the limit that set the pace."""
        gathers = self.gathering and limit == _LOAD_PORTS
        for op, share in self._shares.items():
            charged[op] += self.runs * share[limit] + (self.gathering[op] if gathers else 0)
        for op, cycles in self.waiting.items():
            charged[op] += cycles


def _tightest(demands: list[float]) -> int:
    return demands.index(max(demands))


def _charge_nest(nest: Sequence[Tally], charged: defaultdict[Operation, float]) -> float:
    """The cycles of a loop nest, which are also charged to its instructions.

    Its blocks overlap freely, so one limit sets the pace of all. With a barrier, each has its own.
    """
    if not (tallies := [tally for tally in nest if tally.runs]):
        return 0
    demands = [tally.demands() for tally in tallies]
    if waiting := sum(tally.waiting.total() for tally in tallies):
        limits = list(map(_tightest, demands))
    else:
        limits = [_tightest(list(map(sum, zip(*demands))))] * len(tallies)
    for tally, limit in zip(tallies, limits):
        tally.charge(limit, charged)
    return waiting + sum(each[limit] for each, limit in zip(demands, limits))


class Bill(NamedTuple):
    """What the loop nests of one call add to the statistics."""

    cycles: float
    instruction_cycles: dict[Operation, float]
    runs: dict[Tally, int]


def bill_of(nests: Sequence[Sequence[Tally]]) -> Bill:
    charged: defaultdict[Operation, float] = defaultdict(float)
    cycles = sum(_charge_nest(nest, charged) for nest in nests)
    runs = {tally: tally.runs for nest in nests for tally in nest if tally.runs}
    return Bill(cycles, charged, runs)
