"""What a cast in a Triton kernel does on overflow, spelt out in the cast itself."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerType, TensorType, i32
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.utils.hints import isa

from hfusion_passes.frontend.expand.control import before
from hfusion_passes.frontend.expand.indexed import empty_like
from hfusion_passes.support.replacement import Replacement
from hfusion_xdsl.algebra.convert import convert
from hfusion_xdsl.algebra.elements import I32, kind_of
from hfusion_xdsl.algebra.from_ir import scalar
from hfusion_xdsl.convention import OVERFLOW_MODE
from hfusion_xdsl.diagnostics import remark
from hfusion_xdsl.dialects import annotation, hfusion, triton
from hfusion_xdsl.dialects.shapes import element_of

_MODES = {
    triton.Saturation(from_unsigned=False, to_unsigned=False): hfusion.UnsignedMode.SI2SI,
    triton.Saturation(from_unsigned=False, to_unsigned=True): hfusion.UnsignedMode.SI2UI,
    triton.Saturation(from_unsigned=True, to_unsigned=False): hfusion.UnsignedMode.UI2SI,
    triton.Saturation(from_unsigned=True, to_unsigned=True): hfusion.UnsignedMode.UI2UI,
}


class WrapNarrowCast(RewritePattern):
    """A float becomes an i8 or i16 by way of i32, whose low bits are kept."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if not triton.wraps(op):
            return
        new, (source,), (result,) = Replacement(op, rewriter), op.operands, op.results
        if isinstance(result.type, TensorType):
            cast = hfusion.CastOp(source, _destination(op), "truncwithoverflow", "cast_signed")
            new.finish([new.value(cast)])
        elif isa(result.type, IntegerType):
            wide = new.value(arith.FPToSIOp(source, i32))
            new.finish([new.value(arith.TruncIOp(wide, result.type))])


class SaturateMarkedCast(RewritePattern):
    """A cast whose result is marked `overflow_mode = "saturate"` stops at the type's limits."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if (signs := triton.saturation_of(op)) is None:
            return
        new, result = Replacement(op, rewriter), op.results[0]
        for mark in list(triton.marks_on(result)):
            for key in (OVERFLOW_MODE, *triton.SIGN_MARKS):
                mark.attributes.pop(key, None)
            if not mark.attributes and not mark.values:
                rewriter.erase(mark)
        saturated = _on_tensor if isinstance(result.type, TensorType) else _on_scalar
        new.finish([saturated(op, signs, new)])


class WarnOfLostCast(RewritePattern):
    """Triton folds away a cast that changes only the sign, and leaves its marks behind."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: annotation.MarkOp, rewriter: PatternRewriter) -> None:
        if triton.SIGN_MARKS[0] in op.attributes:
            signs = {
                mark.attributes[key]
                for mark in triton.marks_on(op.src)
                for key in triton.SIGN_MARKS
                if key in mark.attributes
            }
            if len(signs) > 1:
                remark("no cast is left for this mark, so nothing saturates", op, "warning")
        op.attributes.pop(OVERFLOW_MODE, None)


def _destination(op: Operation) -> SSAValue:
    return empty_like(op.operands[0], element_of(op.results[0].type), before(op))


def _on_tensor(op: Operation, signs: triton.Saturation, new: Replacement) -> SSAValue:
    mode = str(op.mode) if isinstance(op, hfusion.CastOp) else "trunc"
    mode = "trunc" if mode == "truncwithoverflow" else mode
    is_named = isinstance(op, hfusion.CastOp | hfusion.BitcastOp)
    init = op.operands[1] if is_named else _destination(op)
    return new.value(hfusion.CastOp(op.operands[0], init, mode, signs=_MODES[signs], saturate=True))


def _on_scalar(op: Operation, signs: triton.Saturation, new: Replacement) -> SSAValue:
    value, kind = scalar(op.operands[0]), kind_of(op.results[0].type)
    from_unsigned, to_unsigned = signs
    if value.kind.is_float and kind.bits < 32:  # Only a cast to 32 bits or more saturates itself.
        value, from_unsigned = convert(value, I32), False
    saturated = convert(
        value, kind, from_unsigned=from_unsigned, to_unsigned=to_unsigned, saturate=True
    )
    return before(op).value(saturated)
