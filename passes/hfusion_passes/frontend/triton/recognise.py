"""From Triton-Ascend's `.ttadapter` level to the HFusion level."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker, RewritePattern
from xdsl.rewriter import Rewriter

from hfusion_passes.frontend.triton import calls, casts, elementwise, movement, reductions
from hfusion_passes.frontend.tt.conversion import convert_ttir
from hfusion_passes.support.replacement import Replacement, Rule, replace_ops
from hfusion_xdsl.dialects import tt


def _return(op: tt.ReturnOp, new: Replacement) -> list[SSAValue]:
    new.add(func.ReturnOp(*op.operands))
    return []


_RULES: dict[str, Rule] = {
    **calls.RULES,
    **movement.RULES,
    tt.ReturnOp.name: _return,
}


def _as_func(op: tt.FuncOp) -> Operation:
    function = func.FuncOp.create(
        properties=op.properties, attributes=op.attributes, regions=[op.detach_region(0)]
    )
    function.location = op.location
    return function


@dataclass(frozen=True)
class ConvertTritonToHFusion(ModulePass):
    """Recognises the ops that Triton spells with calls, strided slices, generics and `arith`.

    It also makes explicit what Triton leaves implicit: how a cast overflows, and what a reduction
    starts from. An op that has no exact equivalent stays as it is.
    """

    name = "convert-triton-to-hfusion"

    name_ops: bool = True
    """Whether `arith` and `math` on tensors become named ops. The lowering takes either form."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        convert_ttir(op)
        patterns: list[RewritePattern] = [
            casts.SaturateMarkedCast(),
            casts.WrapNarrowCast(),
            casts.WarnOfLostCast(),
            reductions.SplitArgReduction(),
            reductions.StartFromFirstElement(),
        ]
        applier = GreedyRewritePatternApplier(patterns, dce_enabled=False)
        PatternRewriteWalker(applier, apply_recursively=False).rewrite_module(op)
        replace_ops(op, _RULES | elementwise.RULES if self.name_ops else _RULES)
        for function in list(op.ops):
            if isinstance(function, tt.FuncOp):
                Rewriter.replace_op(function, _as_func(function))
        calls.erase_unused_declarations(op)
