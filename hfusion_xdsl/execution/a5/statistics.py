"""What a simulated run reports: counts, modelled cycles and, if asked for, a trace."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from xdsl.dialects import func
from xdsl.ir import Block, Operation

from hfusion_xdsl.dialects import ave
from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.execution.a5.entries import is_instruction, routine_of
from hfusion_xdsl.execution.a5.pipes import PIPES
from hfusion_xdsl.execution.a5.ub import show
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.locations import position_of
from hfusion_xdsl.target import Target

_MASK_MAKERS = (ave.PgeOp.name, ave.PltOp.name, ave.PltmOp.name)


@dataclass
class Cycles:
    """The modelled cycles of one core: for how long each unit is busy, and from start to end."""

    vector: float = 0
    dma: float = 0
    scalar: float = 0
    total: float = 0

    @property
    def bound(self) -> str:
        """The busiest unit: `DMA`, `vector` or `scalar`."""
        busy = {"DMA": self.dma, "vector": self.vector, "scalar": self.scalar}
        return max(busy, key=busy.__getitem__)


@dataclass
class Profile:
    """Where the work was done. Each figure is summed over all cores."""

    runs: Counter[Block] = field(default_factory=Counter[Block])
    bytes_moved: Counter[Operation] = field(default_factory=Counter[Operation])
    """Between GM and UB, by each transfer."""
    cycles: defaultdict[tuple[Operation, Pipe], float] = field(
        default_factory=lambda: defaultdict(float)
    )
    """For how long each transfer, call of a vector function and scalar access held its pipe."""
    instruction_cycles: defaultdict[Operation, float] = field(
        default_factory=lambda: defaultdict(float)
    )
    """Each vector instruction's share of the cycles of its calls: its use of the busiest port of
    its loop nest. The rest of a call's cycles go to starting it and to filling the pipeline."""


@dataclass
class Statistics:
    """Counts, summed over all cores, and the cycles of each."""

    instructions: Counter[str] = field(default_factory=Counter[str])
    """How often each vector instruction, `hivm` op, and scalar load and store ran, by name."""
    dma_loads: int = 0
    dma_stores: int = 0
    bytes_loaded: int = 0
    bytes_stored: int = 0
    peak_ub: int = 0
    """The end of the highest buffer, in bytes."""
    cores: dict[int, Cycles] = field(default_factory=dict[int, Cycles])
    """By core. The programs of a grid are dealt to the cores in turn."""
    profile: Profile = field(default_factory=Profile, compare=False, repr=False)
    target: Target = field(default_factory=Target, repr=False)
    next_pass: str | None = None
    """If the kernel was partly lowered, and so ran in program order, the pass that was due."""

    @property
    def vector_instructions(self) -> int:
        """The vector instructions that ran, but for those that make a mask from a count."""
        return sum(n for _, n in self._vector_ops())

    @property
    def cycles(self) -> Cycles:
        """Those of the slowest core."""
        return max(self.cores.values(), key=lambda core: core.total, default=Cycles())

    @property
    def routines(self) -> list[str]:
        """The vendor's library routines that ran, whose cycles are a lower bound."""
        ran = (op for block in self.profile.runs for op in block.ops)
        return sorted({name for op in ran if (name := routine_of(op))})

    def lines(self) -> list[tuple[str, str]]:
        """A label and a text for each line of a report."""
        ops = ", ".join(f"{n} {name.removeprefix('ave.hir.')}" for name, n in self._vector_ops())
        cycles = self.cycles
        busy = f"vector {cycles.vector:.0f}, DMA {cycles.dma:.0f}"
        if cycles.scalar:
            busy += f", scalar {cycles.scalar:.0f}"
        slowest = f" on the slowest of {len(self.cores)} cores" if len(self.cores) > 1 else ""
        peak = f"{self.peak_ub} of {self.target.ub_bytes} bytes"
        is_unplaced = self.next_pass is not None and not self.peak_ub
        order = f"{self.next_pass} is next, so it ran in program order, with no check for races"
        routines = f"{', '.join(self.routines)}; their cycles are a lower bound"
        return [
            *([("partly lowered", order)] if self.next_pass is not None else []),
            ("vector instructions", f"{self.vector_instructions}" + (f" ({ops})" if ops else "")),
            *([("library routines", routines)] if self.routines else []),
            (
                "DMA",
                f"{self.bytes_loaded} bytes in {_count(self.dma_loads, 'load')}, "
                f"{self.bytes_stored} bytes in {_count(self.dma_stores, 'store')}",
            ),
            ("peak UB", "no buffer has an address yet" if is_unplaced else peak),
            ("modelled cycles", f"{cycles.total:.0f}{slowest} ({busy}); {cycles.bound}-bound"),
        ]

    def is_counted(self, op: Operation) -> bool:
        """Whether the runs of an op are among the `vector_instructions`."""
        return is_instruction(op, self.target) and op.name not in _MASK_MAKERS

    def _vector_ops(self) -> list[tuple[str, int]]:
        ran = (op for block in self.profile.runs for op in block.ops)
        names = {op.name for op in ran if self.is_counted(op)}
        return [(name, n) for name, n in self.instructions.most_common() if name in names]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


class Activity(NamedTuple):
    """One piece of work on a pipe: a transfer, a vector function or a run of scalar accesses."""

    pipe: Pipe
    op: Operation
    start: float
    end: float
    reads: tuple[range, ...]
    """Bytes of UB. A strided access is given from its first byte to its last."""
    writes: tuple[range, ...]


class Snapshot(NamedTuple):
    """One run of a vector op, with the lanes of its registers and masks."""

    op: Operation
    operands: tuple[Tensor, ...]
    results: tuple[Tensor, ...]


@dataclass
class Trace:
    """The start of what each core did."""

    max_activities: int = 4096
    """For each core."""
    max_snapshots: int = 256
    timeline: list[Activity] = field(default_factory=list[Activity])
    """Of the first core, or the first program of a grid. So are the registers."""
    registers: list[Snapshot] = field(default_factory=list[Snapshot])
    timeline_is_cut: bool = False
    registers_are_cut: bool = False
    cores: dict[int, list[Activity]] = field(default_factory=dict[int, list[Activity]])
    """The timeline of each core, on which its programs follow each other."""
    cut_cores: set[int] = field(default_factory=set[int])
    """Those that did more than their timelines hold."""

    def to_perfetto(self) -> str:
        """The timelines as JSON in the Trace Event Format, which Perfetto and Chrome open.

        A core is a process and a pipe is a thread. A modelled cycle is shown as a microsecond.
        """
        events = [event for core in sorted(self.cores) for event in self._events(core)]
        return json.dumps({"traceEvents": events, "otherData": {"time unit": "modelled cycle"}})

    def _events(self, core: int) -> Iterator[dict[str, Any]]:
        timeline, process = self.cores[core], core + 1  # Viewers take id 0 for the idle task.
        cut = f" (cut after {len(timeline)} slices)" if core in self.cut_cores else ""
        name = {"name": f"core {core}{cut}"}
        yield {"ph": "M", "name": "process_name", "pid": process, "args": name}
        tracks = {
            pipe: {"pid": process, "tid": process * len(PIPES) + number}
            for number, pipe in enumerate(PIPES)
        }
        for pipe, track in tracks.items():
            yield {"ph": "M", "name": "thread_name", **track, "args": {"name": pipe.value}}
        for activity in timeline:
            yield _slice(activity) | tracks[activity.pipe]


def _slice(activity: Activity) -> dict[str, Any]:
    op = activity.op
    details = {
        "op": op.name,
        "location": str(position_of(op.location) or "unknown"),
        "cycles": round(activity.end - activity.start, 2),
        "reads UB": ", ".join(map(show, activity.reads)),
        "writes UB": ", ".join(map(show, activity.writes)),
    }
    # In whole cycles, or a viewer's own rounding could make neighbouring slices overlap.
    start, end = round(activity.start), round(activity.end)
    return {
        "ph": "X",
        "name": f"@{op.callee.string_value()}" if isinstance(op, func.CallOp) else op.name,
        "ts": start,
        "dur": end - start,
        "args": {key: value for key, value in details.items() if value != ""},
    }
