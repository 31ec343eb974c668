"""What each op of a simulated run cost. The costs of all ops add up to the run's."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.execution.a5 import Statistics
from hfusion_xdsl.execution.engine.signature import functions_of
from hfusion_xdsl.html.markup import plural


class Cost(NamedTuple):
    """Summed over all cores. The last three are the modelled cycles for which a unit is busy."""

    instructions: int = 0
    bytes: int = 0
    vector: float = 0
    dma: float = 0
    scalar: float = 0

    def parts(self) -> list[str]:
        """In words, for each figure that is not zero."""
        busy = {"vector": self.vector, "DMA": self.dma, "scalar": self.scalar}
        cycles = " + ".join(f"{n:,.0f} {unit}" for unit, n in busy.items() if n)
        parts = (
            self.instructions and plural(self.instructions, "instruction"),
            self.bytes and plural(self.bytes, "byte"),
            cycles and f"{cycles} cycles",
        )
        return [part for part in parts if part]


def total(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(sum, zip(*costs)))


def costs_of(module: ModuleOp, statistics: Statistics) -> dict[Operation, Cost]:
    """A call has only the cycles that are left when its instructions have had their shares."""
    profile, shares = statistics.profile, statistics.profile.instruction_cycles
    parts = defaultdict[Operation, list[Cost]](list)
    for block, runs in profile.runs.items():
        for op in block.ops:
            counted = runs if statistics.is_counted(op) else 0
            parts[op].append(Cost(counted, profile.bytes_moved[op], shares.get(op, 0)))
    calls = defaultdict[str, dict[Operation, float]](dict)
    for (op, pipe), cycles in profile.cycles.items():
        if isinstance(op, func.CallOp):
            calls[op.callee.string_value()][op] = cycles
        else:
            by_pipe = {Pipe.V: Cost(vector=cycles), Pipe.S: Cost(scalar=cycles)}
            parts[op].append(by_pipe.get(pipe, Cost(dma=cycles)))
    functions = functions_of(module)
    for name, callers in calls.items():
        shared = sum(shares.get(op, 0) for op in functions[name].walk())
        left = 1 - shared / (sum(callers.values()) or 1)
        for op, cycles in callers.items():
            parts[op].append(Cost(vector=cycles * left))
    return {op: total(costs) for op, costs in parts.items()}
