"""Patterns for the `tt` ops that compute nothing."""

from xdsl.dialects import arith, cf, printf
from xdsl.dialects.builtin import TensorType
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.utils.hints import isa

from hfusion_xdsl.algebra.ops import BY_CLASS
from hfusion_xdsl.dialects import annotation, hfusion, tt, upstream
from hfusion_xdsl.dialects.shapes import shape_of

from .build import Builder
from .computation import fold

_ESCAPES = str.maketrans({"{": "{{", "}": "}}"})


class ConvertPrint(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.PrintOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        for value in op.args:
            new.add(hfusion.PrintOp(value, op.prefix.data, bool(op.hex.value.data)))
        if not op.args:
            # xDSL takes `{}` for a field even where its braces are escaped.
            text = op.prefix.data.replace("{}", "{ }").translate(_ESCAPES)
            new.add(printf.PrintFormatOp(text + "\n"))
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
    """A tensor is reduced to one condition, by a maximum, since true is -1."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.AssertOp, rewriter: PatternRewriter) -> None:
        new, holds = Builder(op, rewriter), op.condition
        if isa(holds.type, TensorType):
            dims = range(len(shape_of(holds.type)))
            holds = new.only_element(fold(new, holds, dims, BY_CLASS[arith.MaxSIOp]))
        new.add(cf.AssertOp(holds, op.message))
        new.finish([])


class AnnotationAsMark(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.AnnotationOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        new.add(annotation.MarkOp(op.src, op.attributes))
        new.finish([])


PATTERNS = (ConvertPrint(), ConvertAssert(), AnnotationAsMark())
