"""Patterns for the `tt` ops that compute nothing."""

from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from hfusion_xdsl.dialects import annotation, hfusion, triton, tt, upstream

from .build import Builder


class ConvertPrint(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.PrintOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        for each in triton.prints(op.prefix.data, op.args, bool(op.hex.value.data)):
            new.add(each)
        new.finish([])


class DropOverflowCheck(RewritePattern):
    """Under `debug`, Triton asserts that no integer op overflows. Triton-Ascend leaves those
    asserts out of the code, and knows them by their text."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.AssertOp, rewriter: PatternRewriter) -> None:
        if "overflow detected for operation" in op.message.data:
            rewriter.erase(op)


class DropAssumption(RewritePattern):
    """No pass relies on one, and it may be about an address, which could not be computed."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: upstream.AssumeOp, rewriter: PatternRewriter) -> None:
        rewriter.erase(op)


class ConvertAssert(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.AssertOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        new.add(hfusion.AssertOp(op.condition, op.message.data))
        new.finish([])


class AnnotationAsMark(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.AnnotationOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        new.add(annotation.MarkOp(op.src, op.attributes))
        new.finish([])


PATTERNS = (ConvertPrint(), ConvertAssert(), AnnotationAsMark())
