"""The pass that writes the rarer ops in terms of those that the other passes know."""

from dataclasses import dataclass
from typing import get_args

from xdsl.context import Context
from xdsl.dialects import affine, arith, builtin, gpu, memref, scf
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.elements import apply
from hfusion_xdsl.algebra.from_ir import scalar
from hfusion_xdsl.dialects import hfusion, indexed, tt, upstream
from hfusion_xdsl.dialects.atomics import combiner_of
from hfusion_xdsl.dialects.effects import Print
from hfusion_xdsl.dialects.upstream import shaped
from hfusion_xdsl.rules.registry import rule_for

from ...nests.views import is_memref, is_tensor
from ...support.func import bodies, check_nesting, lowering
from . import control as control
from . import views as views
from .combiners import Combining, ReduceAsLoops, ScanAsLoops, combines_in_loops
from .generic import GenericAsLoops, needs_loops
from .indexed import AsIndirect


class DropHint(RewritePattern):
    """No pass relies on an assumption, and the accesses of one program are always in order."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        rewriter.replace(op, (), op.operands[: len(op.results)])


class ScalarByRule(RewritePattern):
    """Expands a scalar `math` op that the vendor's MLIR lacks, by its element rule."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if (rule := rule_for(type(op))) is not None:
            (element,) = rule.elements(op, ())
            rewriter.replace(op, (), [control.before(op).value(element)])


class PrintFromMemory(RewritePattern):
    """A print or an assertion stays through all levels. A tensor that it takes is stored first."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        insert = control.before(op).insert
        op.operands = [
            insert(upstream.ToMemrefOp(v)).memref if is_tensor(v) else v for v in op.operands
        ]


class AtomicAsMarkedStore(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: memref.AtomicRMWOp, rewriter: PatternRewriter) -> None:
        emitter, name = control.before(op), combiner_of(op)
        old = emitter.insert(memref.LoadOp.get(op.memref, op.indices)).res
        new = emitter.value(apply(name, scalar(old), scalar(op.value))) if name else op.value
        store = emitter.insert(memref.StoreOp.get(new, op.memref, op.indices))
        store.attributes[convention.ATOMIC] = builtin.UnitAttr()
        rewriter.replace(op, (), [old])


_HINTS = (
    *(gpu.BarrierOp, hfusion.BarrierOp),
    *(upstream.AssumeOp, shaped.AssumeAlignmentOp, memref.AssumeAlignmentOp),
)
_NEWER_MATH = (upstream.ClassifyOperation, upstream.ClampFOp)
_PATTERNS: dict[tuple[type[Operation], ...], RewritePattern] = {
    _HINTS: DropHint(),
    _NEWER_MATH: ScalarByRule(),
    (*get_args(Print), hfusion.AssertOp): PrintFromMemory(),
    (scf.ParallelOp,): control.ParallelAsLoops(),
    (upstream.ForallOp,): control.ForallAsLoops(),
    (scf.IndexSwitchOp,): control.SwitchAsIfs(),
    (affine.IfOp,): control.AffineIfAsIf(),
    (scf.ExecuteRegionOp, memref.AllocaScopeOp): control.InlineScope(),
    (arith.ConstantOp,): views.ConstantAsGlobal(),
    (memref.AtomicRMWOp,): AtomicAsMarkedStore(),
    (memref.RankOp,): views.RankAsConstant(),
    (memref.ExtractStridedMetaDataOp,): views.MetadataAsIndices(),
    (upstream.TransposeOp,): views.TransposeAsStrides(),
    (memref.ViewOp,): views.ViewsAsBuffers(),
    (linalg.GenericOp,): GenericAsLoops(),
    tuple(op for op in indexed.OPS if op.dialect_name() == "hfusion"): AsIndirect(),
    (tt.ScanOp,): ScanAsLoops(),
    (upstream.ReduceOp, linalg.ReduceOp): ReduceAsLoops(),
}
EXPANDED = (
    *(op_class for classes in _PATTERNS for op_class in classes),
    scf.ReduceOp,
    scf.ReduceReturnOp,
    upstream.InParallelOp,
    upstream.ParallelInsertSliceOp,
    memref.AllocaScopeReturnOp,
)
"""The ops that have a pattern, and those that go with them."""


def is_expanded(op: Operation) -> bool:
    """Whether `hfusion-expand-ops` does away with this op."""
    if isinstance(op, linalg.GenericOp):
        return needs_loops(op)
    if isinstance(op, Combining):
        return combines_in_loops(op)
    if isinstance(op, arith.ConstantOp):
        return is_memref(op.result)
    if isinstance(op, _NEWER_MATH):
        return not is_tensor(op.results[0])
    if isinstance(op, Print | hfusion.AssertOp):
        return any(map(is_tensor, op.operands))
    return isinstance(op, EXPANDED)


class _Expand(RewritePattern):
    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        for classes, pattern in _PATTERNS.items():
            if isinstance(op, classes) and is_expanded(op):
                with lowering(op):
                    return pattern.match_and_rewrite(op, rewriter)


@dataclass(frozen=True)
class ExpandOps(ModulePass):
    """Write the rarer loops, branches and views as `scf.for`, `scf.if` and strided views."""

    name = "hfusion-expand-ops"

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        # Inner ops go first, so that the body of a `linalg.generic` is judged as it will be.
        walker = PatternRewriteWalker(_Expand(), walk_regions_first=True, apply_recursively=False)
        for function in bodies(op):
            if walker.rewrite_region(function.body):
                check_nesting(function)
