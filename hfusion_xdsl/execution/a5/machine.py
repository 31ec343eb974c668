"""The state of a simulated core, which the closures of all A5 ops share."""

from collections.abc import Iterable

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation

from hfusion_xdsl.diagnostics import remark
from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.execution.a5.cost import Tally
from hfusion_xdsl.execution.a5.hazards import AccessLog
from hfusion_xdsl.execution.a5.legality import (
    in_vector_function,
    is_laid_out,
    is_vector_function,
    moves_a_mask,
)
from hfusion_xdsl.execution.a5.pipes import Pipes, Place
from hfusion_xdsl.execution.a5.schedule import Schedule
from hfusion_xdsl.execution.a5.statistics import Activity, Statistics, Trace
from hfusion_xdsl.execution.a5.ub import UnifiedBuffer
from hfusion_xdsl.execution.engine.closures import Builder, Engine, Table
from hfusion_xdsl.execution.engine.limits import Meter
from hfusion_xdsl.execution.engine.memory import Allocation
from hfusion_xdsl.target import Target, target_of


class Machine(Engine):
    """An engine with a UB and pipes."""

    replays = True
    """Whether repeated calls of vector functions, and scalar loops, run in batches."""

    def __init__(self, module: ModuleOp, table: Table, meter: Meter | None):
        super().__init__(module, table, meter)
        self.set_target(target_of(module))
        self.pipes = Pipes()
        self.log = AccessLog()
        self.schedule = Schedule()
        self.recording: Trace | None = None
        """The trace of the running launch, if it is traced."""
        self.trace: Trace | None = None
        self.is_partly_lowered = False
        """Whether passes have yet to run on the kernel. It then runs in program order."""
        self.stores_by_dma = False
        """Whether the kernel says that it writes GM in no other way."""
        self.casts_heed_sat = False
        self.undefined_stores: dict[Operation, str] = {}
        """For each DMA store that has written undefined bytes to GM, where the first came from."""
        self.held_locks: dict[tuple[Allocation, int], Operation] = {}
        """By its place, the op that took each lock that the running program holds."""
        self.release_times: dict[tuple[Allocation, int], float] = {}
        """When each lock was last released, in cycles from the start of the whole grid."""
        self.kernel_tallies: list[Tally] = []
        """The tallies of blocks outside vector functions. A call's `Bill` counts the others."""
        self._tallies: dict[Block, Tally] = {}
        self._warned: set[Operation] = set()
        self._laid_out = {op for op in module.walk() if is_vector_function(op) and is_laid_out(op)}
        self.packs_booleans = any(moves_a_mask(op) for f in self._laid_out for op in f.walk())
        """Whether a buffer of i1 in UB has a bit for each element, rather than a byte."""

    def set_target(self, target: Target) -> None:
        """Only before anything has run."""
        self.target = target
        self.ub = UnifiedBuffer(target.ub_bytes)
        self.statistics = Statistics(target=target)

    @property
    def takes_snapshots(self) -> bool:
        """Whether the trace still wants to hear of each vector op that runs."""
        trace = self.trace
        return trace is not None and self.recording is trace and not trace.registers_are_cut

    def is_laid_out(self, node: Operation | Block) -> bool:
        """Whether this is, or is in, a vector function that the vendor has laid out."""
        at = node if self._laid_out else None
        while at is not None and at not in self._laid_out:
            at = at.parent_op()
        return at is not None

    def tally(self, block: Block | None) -> Tally:
        assert block is not None
        if block not in self._tallies:
            self._tallies[block] = Tally(block, self.target)
            if block.first_op is not None and not in_vector_function(block.first_op):
                self.kernel_tallies.append(self._tallies[block])
        return self._tallies[block]

    def count(self, tally: Tally, runs: int) -> None:
        """Add some runs of a block to the statistics."""
        self.statistics.profile.runs[tally.block] += runs
        instructions = self.statistics.instructions
        for name, each in tally.names.items():
            instructions[name] += each * runs

    def access(
        self, pipe: Pipe, op: Operation, memory: Allocation, place: Place, *, write: bool
    ) -> None:
        """Check an access for races. In program order there are none."""
        if not self.is_partly_lowered:
            self.pipes.access(pipe, op, memory, place, write=write)

    def warn(self, message: str, op: Operation) -> None:
        """Give a warning, once for each op."""
        if op not in self._warned:
            self._warned.add(op)
            remark(message, op, "warning")

    def occupy(
        self,
        pipe: Pipe,
        op: Operation,
        cycles: float,
        reads: Iterable[range] = (),
        writes: Iterable[range] = (),
    ) -> None:
        """Put work on a pipe's schedule, and in the trace. Adjacent scalar accesses merge."""
        start, end = self.schedule.run(pipe, cycles)
        self.statistics.profile.cycles[op, pipe] += cycles
        if (trace := self.recording) is None:
            return
        new = Activity(pipe, op, start, end, tuple(reads), tuple(writes))
        last = trace.timeline[-1] if trace.timeline else None
        if last and last.pipe is pipe is Pipe.S and last.end == start:
            trace.timeline[-1] = last._replace(
                end=end,
                reads=_hull(*last.reads, *new.reads),
                writes=_hull(*last.writes, *new.writes),
            )
        elif len(trace.timeline) < trace.max_activities:
            trace.timeline.append(new)
        else:
            trace.timeline_is_cut = True


def _hull(*spans: range) -> tuple[range, ...]:
    if not spans:
        return ()
    return (range(min(span.start for span in spans), max(span.stop for span in spans)),)


def machine_of(builder: Builder) -> Machine:
    assert isinstance(builder.engine, Machine)
    return builder.engine
