"""The steps from TTIR to the HFusion level, in order."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
)

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.levels import modules_in

from . import computation, device, elementwise, movement, products
from .divisors import guard_divisors
from .functions import convert_functions

_NOT_LOWERED = (
    *(tt.ElementwiseInlineAsmOp, tt.CustomOp),
    *(tt.DescriptorGatherOp, tt.DescriptorScatterOp),
)


def is_converted(op_class: type[Operation]) -> bool:
    """Whether ops of this class become ones that the later passes lower."""
    return op_class.dialect_name() in ("tt", "ascend") and not issubclass(op_class, _NOT_LOWERED)


class _OnTritonOps(RewritePattern):
    """Tries the patterns only on ops of Triton's, and on none that has pointers."""

    def __init__(self, *patterns: RewritePattern):
        self.patterns = GreedyRewritePatternApplier(list(patterns), dce_enabled=False)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        types = (*op.operand_types, *op.result_types)
        if op.dialect_name() in ("tt", "ub") and not any(map(tt.is_pointer, types)):
            self.patterns.match_and_rewrite(op, rewriter)


def convert_ttir(module: ModuleOp) -> None:
    """Replace the `tt` ops of a module, but for those that `hfusion` has no way to say."""
    if not any(op.dialect_name() == "tt" for op in module.walk()):
        return
    for each in list(modules_in(module)):
        convert_functions(each)
    guard_divisors(module)
    # The first patterns look at the splats and ranges among their operands, and make more.
    for patterns in (
        _OnTritonOps(
            *computation.PATTERNS, *products.PATTERNS, *elementwise.PATTERNS, *device.PATTERNS
        ),
        _OnTritonOps(*movement.PATTERNS),
    ):
        walker = PatternRewriteWalker(patterns, walk_regions_first=True, apply_recursively=False)
        walker.rewrite_module(module)
