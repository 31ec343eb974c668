"""Vector functions: what they may hold, how many registers they need, and a call of one."""

from collections.abc import Callable, Iterator
from itertools import accumulate

from xdsl.dialects import affine, func, memref, scf, vector
from xdsl.dialects.builtin import VectorType, i1
from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.hints import isa

from hfusion_xdsl import target
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import ave, hivm
from hfusion_xdsl.execution import control
from hfusion_xdsl.execution.a5.cost import fill_cycles, is_unaligned, nest_cycles
from hfusion_xdsl.execution.a5.hazards import Footprint, Overwrite, unordered_loads
from hfusion_xdsl.execution.a5.machine import Machine, machine_of
from hfusion_xdsl.execution.a5.pipes import Race
from hfusion_xdsl.execution.engine import Builder, Slots, Step, Table
from hfusion_xdsl.execution.limits import Fault

FUNCTIONS = Table()

_LOOPS = scf.ForOp | affine.ForOp
_KERNEL_ONLY = (
    func.CallOp
    | hivm.TransferOperation
    | hivm.FlagOperation
    | hivm.PipeBarrierOp
    | memref.AllocOp
    | memref.AllocaOp
    | memref.LoadOp
    | memref.StoreOp
    | affine.LoadOp
    | affine.StoreOp
    | scf.WhileOp
    | scf.ParallelOp
)


def _ancestors(op: Operation) -> Iterator[Operation]:
    parent = op.parent_op()
    while parent is not None:
        yield parent
        parent = parent.parent_op()


def is_vector_function(op: Operation) -> bool:
    return isinstance(op, func.FuncOp) and hivm.VECTOR_FUNCTION in op.attributes


def in_vector_function(op: Operation) -> bool:
    return any(map(is_vector_function, _ancestors(op)))


def check_placement(op: Operation) -> None:
    """Refuse an op that is in or out of a vector function wrongly, or has no instruction."""
    if op.dialect_name() == "ave":
        if not in_vector_function(op):
            raise Fault(f"'{op.name}' must be in a function marked {hivm.VECTOR_FUNCTION}")
    elif isinstance(op, _KERNEL_ONLY) and in_vector_function(op):
        raise Fault(f"'{op.name}' must stay outside vector functions")
    elif not (op.regions or isinstance(op, vector.BitcastOp)) and any(
        isinstance(result.type, VectorType) for result in op.results
    ):
        raise Fault(f"the vendor makes no vector instruction of '{op.name}'; use ave ops")


def _blocks(function: Operation) -> list[Block]:
    return [block for op in function.walk() for region in op.regions for block in region.blocks]


def _nests(function: func.FuncOp) -> Iterator[list[Block]]:
    """The function's own code, and the blocks of each outermost loop or branch."""
    for block in function.body.blocks:
        yield [block]
        yield from filter(None, map(_blocks, block.ops))


def _check_limits(function: func.FuncOp) -> None:
    signature = function.function_type
    if signature.outputs.data or any(isinstance(each, VectorType) for each in signature.inputs):
        raise CompileError(
            "a vector function takes memrefs and scalars, and returns nothing", function
        )
    for op in function.walk():
        depth = sum(isinstance(each, _LOOPS) for each in (op, *_ancestors(op)))
        if depth > target.MAX_LOOP_DEPTH:
            raise CompileError(
                f"loops are nested {depth} deep, but a vector function allows "
                f"{target.MAX_LOOP_DEPTH}",
                op,
            )
    for block in _blocks(function):
        if isinstance(block.parent_op(), _LOOPS):
            for kind, noun in ((ave.VLoadOp, "loads"), (ave.MaskedStoreOp, "stores")):
                marked = [op for op in block.ops if isinstance(op, kind) and is_unaligned(op)]
                if len(marked) > target.UNALIGNED_REGISTERS:
                    raise CompileError(
                        f"this loop body has {len(marked)} unaligned {noun}, but there are "
                        f"registers for {target.UNALIGNED_REGISTERS}",
                        marked[target.UNALIGNED_REGISTERS],
                    )
    _check_pressure(function)


def _check_pressure(function: Operation) -> None:
    """A value lives to its last use, and through each later loop that uses it."""
    ops = list(function.walk())
    first = {op: at for at, op in enumerate(ops)}
    last = dict(first)
    for op in reversed(ops[1:]):
        parent = next(_ancestors(op))
        last[parent] = max(last[parent], last[op])
    lives: dict[SSAValue, range] = {}
    for op in ops:
        for value in op.operands:
            while isinstance(value.owner, vector.BitcastOp):
                value = value.owner.source
            if not isinstance(value.type, VectorType):
                continue
            owner = value.owner
            maker = owner.parent_op() if isinstance(owner, Block) else owner
            assert maker is not None
            born = first[maker] if isinstance(owner, Block) else last[maker]
            loops = [each for each in _ancestors(op) if isinstance(each, _LOOPS)]
            dies = max([first[op], *(last[loop] for loop in loops if first[loop] > born)])
            lives[value] = range(born, max(dies, lives.get(value, range(0)).stop))
    for masks, noun, most in (
        (False, "vectors", target.VECTOR_REGISTERS),
        (True, "masks", target.MASK_REGISTERS),
    ):
        changes = [0] * (len(ops) + 1)
        for value, life in lives.items():
            if isa(value.type, VectorType) and (value.type.element_type == i1) == masks:
                changes[life.start] += 1
                changes[life.stop] -= 1
        live = list(accumulate(changes))
        if (peak := max(live)) > most:
            message = f"{peak} {noun} are live here, but there are registers for {most}"
            raise CompileError(message, ops[live.index(peak)])


@FUNCTIONS.register(scf.ForOp, affine.ForOp)
def _loop(op: scf.ForOp | affine.ForOp, builder: Builder) -> Step:
    def check(_: Slots, iterations: range) -> range:
        if (trips := control.trip_count(iterations)) > target.MAX_TRIP_COUNT:
            raise Fault(
                f"this loop runs {trips} times, but one in a vector function may run "
                f"{target.MAX_TRIP_COUNT} times at most"
            )
        return iterations

    return control.build_loop(op, builder, check if in_vector_function(op) else None)


@FUNCTIONS.register(func.CallOp)
def _call(op: func.CallOp, builder: Builder) -> Step:
    machine, call = machine_of(builder), control.build_call(op, builder)
    callee = machine.symbols[op.callee.string_value()]
    if not isinstance(callee, func.FuncOp) or not is_vector_function(callee):
        return call
    _check_limits(callee)
    nests = [[machine.tally(block) for block in nest] for nest in _nests(callee)]
    tallies = [tally for nest in nests for tally in nest]
    overhead = target.CALL_CYCLES + fill_cycles(callee)

    def run(slots: Slots) -> None:
        for tally in tallies:
            tally.reset()
        call(slots)

    def step(slots: Slots) -> None:
        read, written = _run_in_any_order(machine, lambda: run(slots))
        for footprint, write in ((read, False), (written, True)):
            for place in footprint.places():
                try:
                    machine.pipes.access(hivm.Pipe.V, op, machine.ub, place, write=write)
                except Race as race:
                    raise machine.error(race, footprint.op_at(race.byte)) from None
        cycles = overhead + sum(map(nest_cycles, nests))
        machine.occupy(hivm.Pipe.V, op, cycles, read.hulls, written.hulls)
        machine.count(tallies)

    return step


def _run_in_any_order(machine: Machine, run: Callable[[], None]) -> tuple[Footprint, Footprint]:
    """Run a call so that whatever depends on the order of its accesses is undefined."""
    ub, log, trace = machine.ub, machine.log, machine.recording
    before = ub.bytes.copy(), ub.codes.copy()
    traced = len(trace.registers) if trace else 0
    log.restart({})
    run()
    read, written = Footprint(log.loads.copy()), Footprint(log.stores.copy())
    try:
        unordered = unordered_loads(log, read, written)
    except Overwrite as fault:
        raise machine.error(fault, fault.op) from None
    if unordered:
        ub.bytes[:], ub.codes[:] = before
        if trace:
            del trace.registers[traced:]
        log.restart(unordered)
        run()
    return read, written
