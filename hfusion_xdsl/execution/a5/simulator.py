"""The simulator: launches of a kernel, and the ops that synchronise its pipes."""

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp, VectorType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl import target
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.execution.a5.access import ACCESS
from hfusion_xdsl.execution.a5.arithmetic import ARITHMETIC
from hfusion_xdsl.execution.a5.calls import FUNCTIONS
from hfusion_xdsl.execution.a5.cost import Schedule
from hfusion_xdsl.execution.a5.dma import DMA
from hfusion_xdsl.execution.a5.legality import (
    check_placement,
    in_vector_function,
    is_vector_function,
)
from hfusion_xdsl.execution.a5.machine import Machine, machine_of
from hfusion_xdsl.execution.a5.pipes import PIPES, Flag
from hfusion_xdsl.execution.a5.registers import as_tensor
from hfusion_xdsl.execution.a5.shuffles import LANES
from hfusion_xdsl.execution.a5.statistics import Cycles, Snapshot, Trace
from hfusion_xdsl.execution.a5.ub import describe
from hfusion_xdsl.execution.common.table import CORE
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.limits import Fault, Meter
from hfusion_xdsl.execution.engine.values import Tensor, defined

A5 = Table(ACCESS, ARITHMETIC, DMA, FUNCTIONS, LANES, CORE)


class Simulator(Machine):
    """Runs a module at the `a5` level, one launch for each core or program."""

    def __init__(self, module: ModuleOp, meter: Meter | None = None, trace: bool | Trace = False):
        super().__init__(module, A5, meter)
        self.trace = Trace() if trace is True else trace or None
        self.recording = self.trace

    def launch(self, function: Operation, arguments: Sequence[Any]) -> list[Any]:
        if is_vector_function(function):
            raise self.error("a vector function runs only when a kernel calls it", function)
        self.ub.clear()
        self.pipes.barrier(Pipe.ALL)
        self.schedule = Schedule()
        self.casts_heed_sat = False
        results = super().launch(function, arguments)
        for flag, (op, _) in self.pipes.raised.items():
            raise self.error(f"{flag} is left up when the kernel ends", op)
        self.recording = None
        self.count(self.tallies.values())
        core = self.statistics.cores.setdefault(self.block_index % target.VECTOR_CORES, Cycles())
        core.vector += self.schedule.busy.vector
        core.dma += self.schedule.busy.dma
        core.scalar += self.schedule.busy.scalar
        core.total += self.schedule.end
        return results

    def error(self, fault: Fault | str, op: Operation | None) -> CompileError:
        # A store is blamed without a `Fault` only after the run, for an undefined output.
        if isinstance(fault, str) and op is not None and op in self.undefined_stores:
            fault += f" ({self.undefined_stores[op]})"
        return super().error(fault, op)

    def build(self, op: Operation, builder: Builder) -> Step | None:
        check_placement(op)
        # In a vector function a subview is only a base for accesses, which are checked.
        self.check_subviews = not in_vector_function(op)
        step = super().build(op, builder)
        if step is not None and self.trace is not None and op.dialect_name() == "ave":
            step = self._traced(op, step, builder)
        return self._counted(op, step) if op.prev_op is None else step

    def _counted(self, first: Operation, step: Step | None) -> Step:
        """Count the runs of a block at its first op."""
        tally = self.tally(first.parent)

        def counted(slots: Slots) -> None:
            tally.runs += 1
            if step is not None:
                step(slots)

        return counted

    def _traced(self, op: Operation, step: Step, builder: Builder) -> Step:
        def reader(values: Sequence[SSAValue]) -> Callable[[Slots], tuple[Tensor, ...]]:
            vectors = [(builder.slot(v), v) for v in values if isinstance(v.type, VectorType)]
            return lambda slots: tuple(as_tensor(slots[place], value) for place, value in vectors)

        operands, results = reader(op.operands), reader(op.results)

        def traced(slots: Slots) -> None:
            step(slots)
            if (trace := self.recording) is None:
                return
            if len(trace.registers) < trace.max_snapshots:
                trace.registers.append(Snapshot(op, operands(slots), results(slots)))
            else:
                trace.registers_are_cut = True

        return traced


def _pipe(attribute: hivm.PipeAttr) -> Pipe:
    if attribute.data not in (*PIPES, Pipe.ALL):
        raise Fault(f"a vector core has no {attribute.data}")
    return attribute.data


@A5.register(hivm.FlagOperation)
def _flag(op: hivm.FlagOperation, builder: Builder) -> Step:
    machine, source, to = machine_of(builder), _pipe(op.set_pipe), _pipe(op.wait_pipe)
    event = builder.literal(op.event) if isinstance(op.event, int) else builder.slot(op.event)

    def step(slots: Slots) -> None:
        flag = Flag(source, to, defined(slots[event], "an event id"))
        if not 0 <= flag.event < target.EVENT_IDS:
            raise Fault(f"the event id is {flag.event}, but 0 to {target.EVENT_IDS - 1} are free")
        if isinstance(op, hivm.SetFlagOp):
            machine.pipes.set(flag, op)
            machine.schedule.set(source, flag)
            # Only a warning, since the vendor's own code does this.
            if source is not to and (wait := machine.pipes.late_wait(flag)):
                machine.warn(
                    f"{flag} may be set twice: nothing holds {source} until "
                    f"{describe(wait)} has cleared it",
                    op,
                )
        else:
            machine.pipes.wait(flag, op)
            machine.schedule.wait(to, flag)

    return step


@A5.register(hivm.PipeBarrierOp)
def _barrier(op: hivm.PipeBarrierOp, builder: Builder) -> Step:
    machine, pipe = machine_of(builder), _pipe(op.pipe)

    def step(_: Slots) -> None:
        machine.pipes.barrier(pipe)
        if pipe is Pipe.ALL:
            machine.schedule.drain()

    return step


@A5.register(hivm.SetCtrlOp)
def _set_ctrl(op: hivm.SetCtrlOp, builder: Builder) -> Step | None:
    machine = machine_of(builder)

    def step(_: Slots) -> None:
        machine.casts_heed_sat = not op.enable.value.data

    return step if op.idx.value.data == target.SATURATION_CTRL_BIT else None


@A5.register(hivm.SetMaskNormOp, hivm.SetFftsBaseAddrOp)
def _no_effect(op: Operation, builder: Builder) -> None:
    """These set registers that nothing here reads."""
