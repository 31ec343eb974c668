"""Runs a call of a vector function, and its loops."""

from collections.abc import Iterator
from functools import cache, partial

from xdsl.dialects import affine, func, scf
from xdsl.ir import Block

from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.execution.a5.cost import bill_of, blocks_with_barriers, fill_cycles
from hfusion_xdsl.execution.a5.hazards import Footprint, Overwrite, check_stores, unordered_loads
from hfusion_xdsl.execution.a5.legality import (
    blocks_of,
    check_limits,
    in_vector_function,
    is_vector_function,
)
from hfusion_xdsl.execution.a5.machine import Machine, machine_of
from hfusion_xdsl.execution.a5.pipes import Race
from hfusion_xdsl.execution.a5.replay import Outcome, Repeats
from hfusion_xdsl.execution.a5.scalar_loops import build_kernel_loop
from hfusion_xdsl.execution.common import control
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.limits import Fault

FUNCTIONS = Table()


def _nests(function: func.FuncOp) -> Iterator[list[Block]]:
    """The function's own code, and the blocks of each outermost loop or branch."""
    for block in function.body.blocks:
        yield [block]
        yield from filter(None, map(blocks_of, block.ops))


@FUNCTIONS.register(scf.ForOp, affine.ForOp)
def _loop(op: scf.ForOp | affine.ForOp, builder: Builder) -> Step:
    most = machine_of(builder).target.max_trip_count

    def check(_: Slots, iterations: range) -> range:
        if (trips := control.trip_count(iterations)) > most:
            raise Fault(
                f"this loop runs {trips} times, but one in a vector function may run "
                f"{most} times at most"
            )
        return iterations

    if in_vector_function(op):
        return control.build_loop(op, builder, check)
    return build_kernel_loop(op, builder)


@FUNCTIONS.register(func.CallOp)
def _call(op: func.CallOp, builder: Builder) -> Step:
    machine, call = machine_of(builder), control.build_call(op, builder)
    callee = machine.symbols[op.callee.string_value()]
    if not isinstance(callee, func.FuncOp) or not is_vector_function(callee):
        return call
    check_limits(callee, machine.target)
    nests = [[machine.tally(block) for block in nest] for nest in _nests(callee)]
    tallies = [tally for nest in nests for tally in nest]
    waiting = list(map(machine.tally, blocks_with_barriers(callee)))
    fill = cache(partial(fill_cycles, callee, machine.target))
    places, repeats = builder.slots(op.operands), Repeats(machine, callee)
    execute = _run_in_order if machine.is_laid_out(callee) else _run_in_any_order

    def run(slots: Slots) -> None:
        for tally in tallies:
            tally.reset()
        call(slots)

    def step(slots: Slots) -> None:
        read, written, bill = repeats.run(
            [slots[place] for place in places],
            lambda: Outcome(*execute(machine, run, slots), bill_of(nests)),
        )
        for footprint, write in ((read, False), (written, True)):
            for place in footprint.places:
                try:
                    machine.access(hivm.Pipe.V, op, machine.ub, place, write=write)
                except Race as race:
                    raise machine.error(race, footprint.op_at(race.byte)) from None
        entered = tuple(tally.block for tally in waiting if bill.runs.get(tally))
        cycles = machine.target.call_cycles + fill(entered) + bill.cycles
        machine.occupy(hivm.Pipe.V, op, cycles, read.hulls, written.hulls)
        charged = machine.statistics.profile.instruction_cycles
        for instruction, cycles in bill.instruction_cycles.items():
            charged[instruction] += cycles
        for tally, runs in bill.runs.items():
            machine.count(tally, runs)

    return step


def _run_in_order(machine: Machine, run: Step, slots: Slots) -> tuple[Footprint, Footprint]:
    """Run a call as if it had every barrier that it needs."""
    machine.log.restart({})
    run(slots)
    return Footprint(machine.log.loads.copy()), Footprint(machine.log.stores.copy())


def _run_in_any_order(machine: Machine, run: Step, slots: Slots) -> tuple[Footprint, Footprint]:
    """Run a call so that whatever depends on the order of its accesses is undefined."""
    ub, log, trace = machine.ub, machine.log, machine.recording
    before = ub.bytes.copy(), ub.codes.copy()
    traced = len(trace.registers) if trace else 0
    read, written = _run_in_order(machine, run, slots)
    try:
        check_stores(log, written)
    except Overwrite as fault:
        raise machine.error(fault, fault.op) from None
    if unordered := unordered_loads(log, read, written):
        ub.bytes[:], ub.codes[:] = before
        if trace:
            del trace.registers[traced:]
        log.restart(unordered)
        run(slots)
    return read, written
