"""The pass that turns loops over UB into vector functions."""

from dataclasses import dataclass, replace
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects import builtin, func
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra.from_ir import arithmetic, scalar
from hfusion_xdsl.algebra.index import Index
from hfusion_xdsl.diagnostics import remark
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.target.description import Target
from hfusion_xdsl.target.record import target_of

from ...legal.scalars import is_scalar_math, without_math
from ...nests.bounds import Domain
from ...nests.emit import Emitter
from ...nests.nest import NeedsScalarUnit, Nest
from ...nests.normalize import flat
from ...nests.parallel import Loop, parallel_pieces
from ...nests.raising import raise_nest
from ...support.cleanup import clean
from ...support.func import kernels, lowering
from ..tuning import Tuning
from .graph import Gather, Load, Prefix
from .outline import outline
from .plans import plans
from .program import Program


@dataclass(frozen=True)
class VectorizeLoops(ModulePass):
    """Turn each parallel nest over placed UB buffers into a call of a vector function."""

    name = "a5-vectorize"
    tuning: ClassVar[Tuning] = Tuning()

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        for kernel in kernels(op):
            pattern = VectorizeNest(kernel, target_of(kernel), self.tuning)
            PatternRewriteWalker(pattern, apply_recursively=False).rewrite_region(kernel.body)
            if pattern.count:
                _set_controls(kernel)
            _expand_math(kernel)
            clean(kernel)


class VectorizeNest(RewritePattern):
    def __init__(self, kernel: func.FuncOp, target: Target, tuning: Tuning):
        self.kernel, self.target, self.tuning, self.count = kernel, target, tuning, 0
        self.refused: set[Operation] = set()

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if not isinstance(op, Loop) or op in self.refused:
            return
        try:
            with lowering(op):
                pieces = [flat(piece) for piece in parallel_pieces(raise_nest(op))]
        except NeedsScalarUnit:
            return  # A loop over tiles, or one of the program's own that `a5-tile` has remarked on.
        roots = {root for piece in pieces for root in piece.read_roots | piece.written_roots}
        if not all(isinstance(root.owner, hivm.PointerCastOp) for root in roots):
            return
        try:
            planned = [
                (piece, plan)
                for piece in pieces
                for plan in plans(replace(piece, guards=()), self.target, self.tuning)
            ]
        except NeedsScalarUnit as reason:
            remark(f"this loop runs on the scalar unit: {reason}", op)
            self.refused.update(op.walk())
            return
        if any(plan.uses_one_lane for _, plan in planned):
            remark("this loop uses one lane of each register: its stores are too far apart", op)
        emitter = Emitter(InsertPoint.before(op), op)
        for piece, plan in planned:
            with emitter.guard([*piece.guards, *_not_empty(piece, plan.program)]):
                outline(plan.program, emitter, self.kernel, op)
            self.count += 1
        rewriter.erase(op)


def _not_empty(nest: Nest, program: Program) -> list[Index]:
    """Margins that keep a program from running on an empty box, where its hoisted code would fault.
    One loop with nothing of that kind ahead of it needs none."""
    is_one_loop = len(program.loops) == len(nest.extents) == 1 and not program.accumulators
    hoists = any(isinstance(i, Load | Gather | Prefix) and not i.axes for i in program.instructions)
    if is_one_loop and not hoists:
        return []
    return [extent - 1 for extent in nest.extents if not Domain().holds(extent - 1)]


def _expand_math(kernel: func.FuncOp) -> None:
    """Write the `math` ops that are left to the scalar unit as `arith` ops."""
    for op in list(filter(is_scalar_math, kernel.walk())):
        value = without_math(arithmetic(op, [*map(scalar, op.operands)]))
        Rewriter.replace_op(op, (), [Emitter(InsertPoint.before(op), op).value(value)])


def _set_controls(kernel: func.FuncOp) -> None:
    """Let each cast's own `sat` decide whether it saturates, until the kernel ends."""
    block = kernel.body.block
    start = Emitter(InsertPoint.at_start(block), kernel)
    start.insert(hivm.SetCtrlOp(Target.saturation_control_bit, False))
    start.insert(hivm.SetCtrlOp(Target.no_saturation_control_bit, True))
    if block.last_op is not None:
        end = Emitter(InsertPoint.before(block.last_op), kernel)
        end.insert(hivm.SetCtrlOp(Target.saturation_control_bit, True))
