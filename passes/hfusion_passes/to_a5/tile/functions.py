"""A function of one float runs in one lane of the vector unit, as the scalar unit has none."""

from functools import cache

from xdsl.dialects import func, memref
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra.elements import kind_of
from hfusion_xdsl.algebra.from_ir import arithmetic
from hfusion_xdsl.algebra.index import ONE, ZERO
from hfusion_xdsl.algebra.ops import scalar_op
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.target.a5_instructions import FLOATS
from hfusion_xdsl.target.description import Target

from ...legal.scalars import is_function
from ...legal.support import check_supported, is_supported
from ...legal.values import Held
from ...nests.emit import Emitter
from ...nests.nest import NeedsScalarUnit
from ...nests.normalize import flat
from ...nests.parallel import Loop, parallel_pieces
from ...nests.raising import raise_nest
from ...nests.views import on_chip
from ...support.func import lowering


def move_functions_to_lanes(kernel: func.FuncOp, target: Target) -> None:
    """Give each function that is in no vector loop a loop of its own, and a cell of UB."""

    @cache
    def is_vectorized(op: Operation | None) -> bool:
        return op is not None and (_is_vector_loop(op, target) or is_vectorized(op.parent_op()))

    functions = [op for op in kernel.walk() if (entry := scalar_op(op)) and is_function(entry)]
    for op in [op for op in functions if not is_vectorized(op.parent_op())]:
        in_registers = [Held(kind_of(type), n) for n, type in enumerate(op.operand_types)]
        if (node := arithmetic(op, in_registers)).kind in FLOATS and is_supported(node, target):
            _through_cell(op, kernel)


def _is_vector_loop(op: Operation, target: Target) -> bool:
    if not isinstance(op, Loop):
        return False
    try:
        with lowering(op):
            pieces = [flat(piece) for piece in parallel_pieces(raise_nest(op))]
        for piece in pieces:
            check_supported(piece, target)
    except NeedsScalarUnit:
        return False
    return all(on_chip(root) for piece in pieces for root in piece.read_roots | piece.written_roots)


def _through_cell(op: Operation, kernel: func.FuncOp) -> None:
    """The cell is made beside other buffers: in an inner loop it would stop double buffering."""
    result, around = op.results[0], op
    while (parent := around.parent_op()) and parent is not kernel and not _has_buffers(parent):
        around = parent
    cell = Emitter(InsertPoint.before(around), op).alloc(kind_of(result.type), [ONE], hivm.UB)
    emitter = Emitter(InsertPoint.before(op), op)
    zero = [emitter.value(ZERO)]
    with emitter.loop(ONE):
        emitter.insert(memref.StoreOp.get(emitter.insert(op.clone()).results[0], cell, zero))
    Rewriter.replace_op(op, (), [emitter.insert(memref.LoadOp.get(cell, zero)).res])


def _has_buffers(op: Operation) -> bool:
    return any(isinstance(inner, memref.AllocOp) for inner in op.walk())
