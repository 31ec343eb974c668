"""From Triton-Ascend's TTIR and `.ttadapter` levels to the HFusion level."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker, RewritePattern

from hfusion_passes.frontend.triton import calls, casts, elementwise, lanes, movement, reductions
from hfusion_passes.frontend.tt.conversion import convert_ttir
from hfusion_passes.support.replacement import Rule, replace_ops

_RULES: dict[str, Rule] = {**calls.RULES, **lanes.RULES, **movement.RULES}


@dataclass(frozen=True)
class ConvertTritonToHFusion(ModulePass):
    """Converts TTIR, and recognises what a dump spells with calls, slices, generics and `arith`.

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
        calls.erase_unused_declarations(op)
