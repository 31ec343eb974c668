"""Gives a kernel that takes pointers the form of a `.ttadapter` kernel."""

from typing import cast

from xdsl.dialects import func, memref, scf
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    IntegerAttr,
    MemRefType,
    StringAttr,
    TensorType,
    i1,
    i8,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, BlockArgument, SSAValue
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriter, PatternRewriteWalker
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_passes.frontend.expand.control import InlineScope
from hfusion_passes.support.func import argument_attributes, set_signature
from hfusion_xdsl import convention
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import buffer, hfusion, tt, upstream

from . import addressing, simplify
from .device import DropAssumption, DropOverflowCheck
from .induction import carry_coefficients, compute_from_counter
from .pointers import PointerSplitter
from .provenance import is_address
from .slots import slots_of

_ADDED = len(convention.RUNTIME_PLACES)
_MARKS = {
    **{name: IntegerAttr(n, i64) for n, name in enumerate(convention.RUNTIME_PLACES.values())},
    convention.GLOBAL_KERNEL: StringAttr("local"),
    "mix_mode": StringAttr("aiv"),
    "parallel_mode": StringAttr("simd"),
    convention.ADDED: IntegerAttr(_ADDED, i64),
}
_TENSOR_KINDS = {(True, False): 0, (False, True): 1, (True, True): 2}
"""The vendor's `tt.tensor_kind`, by whether an argument is read and whether it is written."""


def as_launched_kernel(function: func.FuncOp) -> None:
    body, marks = function.body.block, argument_attributes(function)
    own = list(body.args)
    roots: dict[int, SSAValue] = {
        argument.index: body.insert_arg(_root_type(argument, function), len(body.args))
        for argument in own
        if is_address(argument.type)
    }
    appended = _answer_grid_queries(body)
    for scope in [op for op in body.walk() if isinstance(op, scf.ExecuteRegionOp)]:
        InlineScope().match_and_rewrite(scope, PatternRewriter(scope))
    first = GreedyRewritePatternApplier(
        [*addressing.PATTERNS, DropOverflowCheck(), DropAssumption()], dce_enabled=False
    )
    PatternRewriteWalker(first, apply_recursively=False).rewrite_region(function.body)
    _lower_pointers(body, roots)
    _fill_buffers_at_loads(body)
    for position, root in roots.items():
        if own[position].type == tt.PointerType(i1):
            marks[position][convention.ELEMENT_TYPE] = i1
        marks[position] |= _tensor_kind(root)
        placed = Rewriter.replace_value_with_new_type(own[position], root.type)
        root.replace_all_uses_with(placed)
        body.erase_arg(cast(BlockArgument, root))
    for position in range(_ADDED):
        body.insert_arg(MemRefType(i8, [DYNAMIC_INDEX]), position)
    function.attributes.pop("noinline", None)
    function.attributes |= _MARKS
    set_signature(function, [*[{}] * _ADDED, *marks, *[{}] * appended])


def _root_type(argument: SSAValue, function: func.FuncOp) -> MemRefType:
    """Booleans are held as bytes, which is how Triton reads and writes them."""
    type = argument.type
    if not isinstance(type, tt.PointerType) or isinstance(
        type.pointee, TensorType | tt.PointerType
    ):
        raise CompileError(f"cannot lower a kernel that takes a {type}", function)
    return MemRefType(i8 if type.pointee == i1 else type.pointee, [DYNAMIC_INDEX])


def _tensor_kind(root: SSAValue) -> dict[str, Attribute]:
    users = {type(use.operation) for use in root.uses}
    if hfusion.IndirectAtomicOp in users:
        users |= {hfusion.IndirectLoadOp, hfusion.IndirectStoreOp}
    is_read = not users.isdisjoint((hfusion.IndirectLoadOp, memref.LoadOp))
    kind = _TENSOR_KINDS.get((is_read, hfusion.IndirectStoreOp in users))
    return {} if kind is None else {"tt.tensor_kind": IntegerAttr(kind, i32)}


def _answer_grid_queries(body: Block) -> int:
    """Append arguments for the number of programs on each axis, and then for this program's
    position. Gives how many."""
    answers = {
        query: [body.insert_arg(i32, len(body.args)) for _ in tt.ProgramDim]
        for query in (tt.GetNumProgramsOp, tt.GetProgramIdOp)
    }
    for op in list(body.walk()):
        if isinstance(op, tt.GetNumProgramsOp | tt.GetProgramIdOp):
            Rewriter.replace_op(op, (), [answers[type(op)][op.axis.value.data]])
    return sum(map(len, answers.values()))


def _fill_buffers_at_loads(body: Block) -> None:
    """A load moves nothing until its value is needed. If that is to be a new buffer, it is made
    at once, so that the DMA overlaps the work that the author wrote in between."""
    for op in list(body.walk()):
        if isinstance(op, upstream.ToMemrefOp | buffer.ToBufferOp) and len(op.operands) == 1:
            load = op.operands[0].owner
            if isinstance(load, hfusion.IndirectLoadOp) and load.parent is op.parent:
                op.detach()
                Rewriter.insert_op(op, InsertPoint.after(load))


def _lower_pointers(body: Block, roots: dict[int, SSAValue]) -> None:
    simplify.erase_dead(body)
    simplify.Simplifier(body)
    simplify.selects_as_branches(body)
    PointerSplitter(body, roots)
    simplify.erase_dead(body)
    if any(map(slots_of, body.walk())):
        _keep_formulas(body)
    simplify.Simplifier(body)
    simplify.erase_dead(body)


def _keep_formulas(body: Block) -> None:
    _settle(body)
    simplify.branches_as_selects(body)
    formulas = simplify.Simplifier(body).formulas
    for op in list(body.walk(region_first=True)):
        carry_coefficients(op, formulas)
    simplify.erase_dead(body)
    _settle(body)
    simplify.branches_as_selects(body)
    simplify.Simplifier(body)
    for op in list(body.walk()):
        if isinstance(op, scf.ForOp):
            compute_from_counter(op)


def _settle(body: Block) -> None:
    """Sharing shows which slots never change, and without those more can be hoisted."""
    simplify.Simplifier(body)
    simplify.forward_unchanged(body)
    simplify.Simplifier(body)
