"""What a vector function may hold, and how many registers it may need."""

from collections.abc import Iterator
from itertools import accumulate

from xdsl.dialects import affine, func, memref, scf, vector
from xdsl.dialects.builtin import VectorType, i1
from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.hints import isa

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import ave, hivm
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.execution.a5.entries import is_instruction, is_unaligned
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.target import Target

_AVE_OPS = frozenset(ave.Ave.operations)
_LAYOUT_MARK = "element_alignment_bit_width"
_LOOPS = scf.ForOp | affine.ForOp
_KERNEL_ONLY = (
    func.CallOp
    | hivm.TransferOperation
    | hivm.RoutineOperation
    | hivm.FlagOperation
    | hivm.PipeBarrierOp
    | hivm.LockOperation
    | hivm.DebugOp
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


def is_laid_out(function: Operation) -> bool:
    """Whether the vendor's layout passes have run on a vector function: they mark each `ave` op.

    They fix the places of a short vector's lanes, and leave it to the vendor's code generator to
    add barriers and to spill registers. Our compiler relies on none of that, and leaves no marks.
    """
    ops = [op for op in function.walk() if type(op) in _AVE_OPS and op.name != ave.MembarOp.name]
    return bool(ops) and all(_LAYOUT_MARK in op.attributes for op in ops)


def moves_a_mask(op: Operation) -> bool:
    return isinstance(op, ave.VLoadOp | ave.MaskedStoreOp) and element_of(op.base.type) == i1


def check_placement(op: Operation, target: Target) -> None:
    """Refuse an op that is in or out of a vector function wrongly, or has no instruction."""
    if is_instruction(op, target):
        if not in_vector_function(op):
            raise Fault(f"'{op.name}' must be in a function marked {hivm.VECTOR_FUNCTION}")
    elif type(op) in _AVE_OPS:
        raise Fault(f"the target has no instruction '{op.name}'")
    elif isinstance(op, _KERNEL_ONLY) and in_vector_function(op):
        raise Fault(f"'{op.name}' must stay outside vector functions")
    elif not (op.regions or isinstance(op, vector.BitcastOp)) and any(
        isinstance(result.type, VectorType) for result in op.results
    ):
        raise Fault(
            f"'{op.name}' makes a vector, but the target has no such instruction: "
            "use ave ops, or add it with `Target.with_instructions`"
        )


def blocks_of(function: Operation) -> list[Block]:
    return [block for op in function.walk() for region in op.regions for block in region.blocks]


def check_limits(function: func.FuncOp, target: Target) -> None:
    signature = function.function_type
    if signature.outputs.data or any(isinstance(each, VectorType) for each in signature.inputs):
        raise CompileError(
            "a vector function takes memrefs and scalars, and returns nothing", function
        )
    for op in function.walk():
        depth = sum(isinstance(each, _LOOPS) for each in (op, *_ancestors(op)))
        if depth > target.max_loop_depth:
            raise CompileError(
                f"loops are nested {depth} deep, but a vector function allows "
                f"{target.max_loop_depth}",
                op,
            )
    if not is_laid_out(function):
        _check_unaligned(function, target)
        _check_pressure(function, target)


def _check_unaligned(function: Operation, target: Target) -> None:
    for block in blocks_of(function):
        if isinstance(block.parent_op(), _LOOPS):
            for kind, noun in ((ave.VLoadOp, "loads"), (ave.MaskedStoreOp, "stores")):
                marked = [op for op in block.ops if isinstance(op, kind) and is_unaligned(op)]
                if len(marked) > target.unaligned_registers:
                    raise CompileError(
                        f"this loop body has {len(marked)} unaligned {noun}, but there are "
                        f"registers for {target.unaligned_registers}",
                        marked[target.unaligned_registers],
                    )


def _check_pressure(function: Operation, target: Target) -> None:
    """A live range ends at the last use, or with the outermost loop that it enters to get there."""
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
        (False, "vectors", target.vector_registers),
        (True, "masks", target.mask_registers),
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
