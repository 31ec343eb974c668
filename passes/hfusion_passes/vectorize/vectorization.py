"""The pass that turns loops over UB into vector functions."""

from dataclasses import dataclass, replace

from xdsl.context import Context
from xdsl.dialects import builtin, func
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.diagnostics import remark
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.rules.elements import UnsupportedError

from ..functions import kernels
from ..nests.bounds import Domain
from ..nests.cleanup import clean
from ..nests.emit import Emitter
from ..nests.normalize import flat
from ..nests.parallel import Loop, parallel_pieces
from ..nests.raising import raise_nest
from .outline import outline
from .plans import programs

_SATURATION_FROM_REGISTER, _NO_SATURATION = 60, 48
"""Bits of the control register. With the first clear, each cast's own `sat` decides."""


@dataclass(frozen=True)
class VectorizeLoops(ModulePass):
    """Turn each parallel nest over placed UB buffers into a call of a vector function."""

    name = "a5-vectorize"

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        for kernel in kernels(op):
            pattern = VectorizeNest(kernel)
            PatternRewriteWalker(pattern, apply_recursively=False).rewrite_region(kernel.body)
            if pattern.count:
                _set_controls(kernel)
            clean(kernel)


class VectorizeNest(RewritePattern):
    def __init__(self, kernel: func.FuncOp):
        self.kernel, self.count = kernel, 0
        self.refused: set[Operation] = set()

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if not isinstance(op, Loop) or op in self.refused:
            return
        try:
            pieces = [flat(piece) for piece in parallel_pieces(raise_nest(op))]
        except UnsupportedError:
            return  # Tiling has said why, if this is a loop of the program's own.
        roots = {root for piece in pieces for root in piece.read_roots | piece.written_roots}
        if not all(isinstance(root.owner, hivm.PointerCastOp) for root in roots):
            return
        try:
            planned = [(piece, programs(replace(piece, guards=()))) for piece in pieces]
        except UnsupportedError as reason:
            remark(f"this loop runs on the scalar unit: {reason}", op)
            self.refused.update(op.walk())
            return
        if any(is_single for _, found in planned for _, is_single in found):
            remark("this loop uses one lane of each register: its stores are too far apart", op)
        emitter = Emitter(InsertPoint.before(op), op)
        for piece, found in planned:
            for program, _ in found:
                # Hoisted code would run even for an empty box, unless a lone loop is all there is.
                lone = len(program.loops) == len(piece.extents) == 1 and not program.accumulators
                hoisted = any(
                    i.name in ("vload", "vgather", "plt") and not i.axes
                    for i in program.instructions
                )
                risks = [n - 1 for n in piece.extents if not Domain().holds(n - 1)]
                with emitter.guard([*piece.guards, *(risks if hoisted or not lone else ())]):
                    outline(program, emitter, self.kernel, op)
                self.count += 1
        rewriter.erase(op)


def _set_controls(kernel: func.FuncOp) -> None:
    block = kernel.body.block
    start = Emitter(InsertPoint.at_start(block), kernel)
    start.insert(hivm.SetCtrlOp(_SATURATION_FROM_REGISTER, False))
    start.insert(hivm.SetCtrlOp(_NO_SATURATION, True))
    if block.last_op is not None:
        Emitter(InsertPoint.before(block.last_op), kernel).insert(
            hivm.SetCtrlOp(_SATURATION_FROM_REGISTER, True)
        )
