"""Patterns for the `tt` ops that compute nothing."""

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from hfusion_xdsl.dialects import annotation, hfusion, triton, tt, upstream

from .build import Builder, bits_of, is_integer


class ConvertPrint(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.PrintOp, rewriter: PatternRewriter) -> None:
        new, in_hex = Builder(op, rewriter), bool(op.hex.value.data)
        values = [
            value if in_hex or is_signed else _as_natural(new, value)
            for value, is_signed in zip(op.args, op.is_signed.get_values())
        ]
        for each in triton.prints(op.prefix.data, values, in_hex):
            new.add(each)
        new.finish([])


def _as_natural(new: Builder, value: SSAValue) -> SSAValue:
    """`hfusion.print` reads an integer as signed, so an unsigned one is widened if it can be."""
    if not is_integer(value.type) or bits_of(value.type) not in (8, 16, 32):
        return value
    return new.resize(value, IntegerType(2 * bits_of(value.type)), signed=False)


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
