"""Patterns for the `tt` ops that compute nothing."""

from xdsl.dialects import printf
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from hfusion_xdsl.dialects import annotation, hfusion, tt

from .build import Builder

_ESCAPES = str.maketrans({"{": "{{", "}": "}}"})


class ConvertPrint(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.PrintOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        for value in op.args:
            new.add(hfusion.PrintOp(value, op.prefix.data, bool(op.hex.value.data)))
        if not op.args:
            new.add(printf.PrintFormatOp(op.prefix.data.translate(_ESCAPES) + "\n"))
        new.finish([])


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
