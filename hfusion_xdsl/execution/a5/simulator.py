"""The simulator: launches of a kernel, and the ops that synchronise its pipes."""

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp, StringAttr, UnrealizedConversionCastOp, VectorType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl import convention
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.execution.a5.access import ACCESS
from hfusion_xdsl.execution.a5.added import build_added
from hfusion_xdsl.execution.a5.arithmetic import ARITHMETIC
from hfusion_xdsl.execution.a5.calls import FUNCTIONS
from hfusion_xdsl.execution.a5.dma import DMA
from hfusion_xdsl.execution.a5.entries import entry_of, is_instruction
from hfusion_xdsl.execution.a5.legality import (
    check_placement,
    in_vector_function,
    is_vector_function,
)
from hfusion_xdsl.execution.a5.locks import LOCKS
from hfusion_xdsl.execution.a5.machine import Machine, machine_of
from hfusion_xdsl.execution.a5.pipes import PIPES, Flag
from hfusion_xdsl.execution.a5.registers import as_tensor
from hfusion_xdsl.execution.a5.routines import ROUTINES
from hfusion_xdsl.execution.a5.schedule import Schedule
from hfusion_xdsl.execution.a5.shuffles import SHUFFLES
from hfusion_xdsl.execution.a5.statistics import Cycles, Snapshot, Trace
from hfusion_xdsl.execution.a5.ub import describe
from hfusion_xdsl.execution.a5.vendor_forms import vendor_form
from hfusion_xdsl.execution.common.printing import build_debugging
from hfusion_xdsl.execution.common.table import CORE
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.limits import Fault, Meter
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import Tensor, defined
from hfusion_xdsl.target import target_of

SIMULATOR = Table(ACCESS, ARITHMETIC, DMA, FUNCTIONS, LOCKS, ROUTINES, SHUFFLES, CORE)


class Simulator(Machine):
    """Runs a module at the `a5` level, one launch for each core or program."""

    def __init__(self, module: ModuleOp, meter: Meter | None = None, trace: bool | Trace = False):
        super().__init__(module, SIMULATOR, meter)
        self.trace = Trace() if trace is True else trace or None

    def launch(self, function: Operation, arguments: Sequence[Any]) -> list[Any]:
        if is_vector_function(function):
            raise self.error("a vector function runs only when a kernel calls it", function)
        if (target := target_of(function)) is not self.target:  # A nested module has its own.
            self.set_target(target)
        core = self.block_index % self.target.vector_cores
        self._reset(function, core)
        results = super().launch(function, arguments)
        for flag, (op, _) in self.pipes.raised.items():
            raise self.error(f"{flag} is left up when the kernel ends", op)
        for op in self.held_locks.values():
            raise self.error("this lock is still held when the kernel ends", op)
        self._account(core)
        return results

    def _reset(self, kernel: Operation, core: int) -> None:
        if (due := kernel.attributes.get(convention.NEXT_PASS)) is not None:
            self.is_partly_lowered = True
            self.statistics.next_pass = due.data if isinstance(due, StringAttr) else str(due)
        self.stores_by_dma = convention.DMA_STORES in kernel.attributes
        self.ub.clear()
        self.pipes.barrier(Pipe.ALL)
        self.schedule = Schedule(in_program_order=self.is_partly_lowered)
        self.casts_heed_sat = False
        self.recording = self.trace
        if self.trace is not None and self.statistics.cores:
            # A later launch records only its timeline, as far as its core has room.
            room = self.trace.max_activities - len(self.trace.cores.get(core, ()))
            self.recording = Trace(max_activities=room)

    def _account(self, core: int) -> None:
        """Add the launch that has just ended to what its core did before."""
        for tally in self.kernel_tallies:
            if tally.runs:
                self.count(tally, tally.runs)
                tally.reset()
        cycles = self.statistics.cores.setdefault(core, Cycles())
        if self.trace is not None and self.recording is not None:
            self.trace.cores.setdefault(core, []).extend(
                each._replace(start=cycles.total + each.start, end=cycles.total + each.end)
                for each in self.recording.timeline
            )
            if self.recording.timeline_is_cut:
                self.trace.cut_cores.add(core)
        cycles.vector += self.schedule.busy.vector
        cycles.dma += self.schedule.busy.dma
        cycles.scalar += self.schedule.busy.scalar
        cycles.total += self.schedule.end

    def error(self, fault: Fault | str, op: Operation | None) -> CompileError:
        # A store is blamed without a `Fault` only after the run, for an undefined output.
        if isinstance(fault, str) and op is not None and op in self.undefined_stores:
            fault += f" ({self.undefined_stores[op]})"
        return super().error(fault, op)

    def build(self, op: Operation, builder: Builder) -> Step | None:
        is_laid_out = self.is_laid_out(op)
        if not (is_laid_out and isinstance(op, UnrealizedConversionCastOp)):
            check_placement(op, self.target)
        # In a vector function a subview is only a base for accesses, which are checked.
        self.check_subviews = not in_vector_function(op)
        entry = entry_of(op, self.target) if self.target.added else None
        if entry and entry in self.target.added and self.table.lookup(type(op)) is None:
            step = build_added(op, entry, builder)
        elif is_laid_out and (build := vendor_form(op)):
            step = build(op, builder)
        else:
            step = super().build(op, builder)
        if step is not None and self.trace is not None and is_instruction(op, self.target):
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
            return lambda slots: tuple(as_tensor(slots[at], v, builder) for at, v in vectors)

        operands, results = reader(op.operands), reader(op.results)

        def traced(slots: Slots) -> None:
            step(slots)
            if (trace := self.recording) is None or trace is not self.trace:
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


@SIMULATOR.register(hivm.FlagOperation)
def _flag(op: hivm.FlagOperation, builder: Builder) -> Step:
    machine, source, to = machine_of(builder), _pipe(op.set_pipe), _pipe(op.wait_pipe)
    event = builder.literal(op.event) if isinstance(op.event, int) else builder.slot(op.event)
    ids = machine.target.event_ids

    def step(slots: Slots) -> None:
        flag = Flag(source, to, defined(slots[event], "an event id"))
        if not 0 <= flag.event < ids:
            raise Fault(f"the event id is {flag.event}, but 0 to {ids - 1} are free")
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


@SIMULATOR.register(hivm.PipeBarrierOp)
def _barrier(op: hivm.PipeBarrierOp, builder: Builder) -> Step:
    machine, pipe = machine_of(builder), _pipe(op.pipe)

    def step(_: Slots) -> None:
        machine.pipes.barrier(pipe)
        if pipe is Pipe.ALL:
            machine.schedule.drain()

    return step


@SIMULATOR.register(hivm.SetCtrlOp)
def _set_ctrl(op: hivm.SetCtrlOp, builder: Builder) -> Step | None:
    machine = machine_of(builder)

    def step(_: Slots) -> None:
        machine.casts_heed_sat = not op.enable.value.data

    return step if op.idx.value.data == machine.target.saturation_control_bit else None


@SIMULATOR.register(hivm.DebugOp)
def _debug(op: hivm.DebugOp, builder: Builder) -> Step:
    """The scalar unit reads the buffer. The time that this takes is not modelled."""
    machine, place, run = machine_of(builder), builder.slot(op.value), build_debugging(op, builder)

    def step(slots: Slots) -> None:
        run(slots)
        if isinstance(view := slots[place], MemRef) and 0 not in view.shape:
            machine.access(Pipe.S, op, view.allocation, view, write=False)

    return step


@SIMULATOR.register(hivm.InitDebugOp, hivm.FinishDebugOp)
@SIMULATOR.register(hivm.SetMaskNormOp, hivm.SetFftsBaseAddrOp)
def _no_effect(op: Operation, builder: Builder) -> None:
    """These set registers and buffers that nothing here reads."""
