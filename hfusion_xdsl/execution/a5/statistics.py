"""What a simulated run reports: counts, modelled cycles and, if asked for, a trace."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.ir import Block, Operation

from hfusion_xdsl import target
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.execution.engine.values import Tensor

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


@dataclass
class Statistics:
    """Counts, summed over all cores, and the cycles of each."""

    instructions: Counter[str] = field(default_factory=Counter[str])
    """How often each `ave` and `hivm` op, and each scalar load and store, ran, by name."""
    dma_loads: int = 0
    dma_stores: int = 0
    bytes_loaded: int = 0
    bytes_stored: int = 0
    peak_ub: int = 0
    """The end of the highest buffer, in bytes."""
    cores: dict[int, Cycles] = field(default_factory=dict[int, Cycles])
    """By core. The programs of a grid are dealt to the cores in turn."""
    profile: Profile = field(default_factory=Profile, compare=False, repr=False)

    @property
    def vector_instructions(self) -> int:
        """The `ave` ops that ran, but for those that make a mask from a count."""
        return sum(n for name, n in self._vector_ops() if name not in _MASK_MAKERS)

    @property
    def cycles(self) -> Cycles:
        """Those of the slowest core."""
        return max(self.cores.values(), key=lambda core: core.total, default=Cycles())

    def lines(self) -> list[tuple[str, str]]:
        """A label and a text for each line of a report."""
        ops = ", ".join(
            f"{n} {name.removeprefix('ave.hir.')}"
            for name, n in self._vector_ops()
            if name not in _MASK_MAKERS
        )
        cycles = self.cycles
        busy = f"vector {cycles.vector:.0f}, DMA {cycles.dma:.0f}"
        if cycles.scalar:
            busy += f", scalar {cycles.scalar:.0f}"
        slowest = f" on the slowest of {len(self.cores)} cores" if len(self.cores) > 1 else ""
        return [
            ("vector instructions", f"{self.vector_instructions}" + (f" ({ops})" if ops else "")),
            (
                "DMA",
                f"{self.bytes_loaded} bytes in {_count(self.dma_loads, 'load')}, "
                f"{self.bytes_stored} bytes in {_count(self.dma_stores, 'store')}",
            ),
            ("peak UB", f"{self.peak_ub} of {target.UB_BYTES} bytes"),
            ("modelled cycles", f"{cycles.total:.0f}{slowest} ({busy}); {cycles.bound}-bound"),
        ]

    def _vector_ops(self) -> list[tuple[str, int]]:
        return [item for item in self.instructions.most_common() if item[0].startswith("ave.")]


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
    """The start of what the first core did."""

    max_activities: int = 4096
    max_snapshots: int = 256
    timeline: list[Activity] = field(default_factory=list[Activity])
    registers: list[Snapshot] = field(default_factory=list[Snapshot])
    timeline_is_cut: bool = False
    registers_are_cut: bool = False
