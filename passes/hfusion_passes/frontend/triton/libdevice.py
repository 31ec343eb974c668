"""Inlines the library functions that are written in the kernel language, by tracing them."""

from xdsl.dialects import func, scf
from xdsl.dialects.builtin import bf16, f16, f32, i1, i32
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker

from hfusion_passes.frontend.tt import elementwise
from hfusion_passes.support.replacement import Replacement
from hfusion_xdsl.algebra.functions import Composed

_DTYPES: dict[Attribute, str] = {f32: "fp32", f16: "fp16", bf16: "bf16", i1: "int1", i32: "int32"}


def inline_composed(op: func.CallOp, function: Composed, new: Replacement) -> list[SSAValue] | None:
    """A call on scalars, as `arith` and `math` ops. One with the wrong types is left."""
    if not _has_signature(op, function):
        return None
    body = _traced(op, function)
    for argument, value in zip(body.args, op.arguments):
        argument.replace_all_uses_with(value)
    *ops, end = body.ops
    for each in ops:
        new.add(body.detach_op(each))
    results = list(end.operands)
    body.erase_op(end)
    return results


def _has_signature(op: func.CallOp, function: Composed) -> bool:
    if (len(op.arguments), len(op.res), len(set(op.operand_types))) != (function.arity, 1, 1):
        return False
    operand, result = op.arguments[0].type, op.res[0].type
    if function.name == "float_as_int":
        return (operand, result) == (f32, i32)
    results = (i1, i32) if function.name == "signbit" else (operand,)
    return operand in (f32, f16, bf16) and result in results


def _traced(op: func.CallOp, function: Composed) -> Block:
    # Few programs need the language, which is slow to import.
    from hfusion_xdsl.language import casts, dtypes, libdevice, tracing, values

    body, definition = Block(arg_types=op.operand_types), libdevice.FUNCTIONS[function.name]

    def call() -> SSAValue:
        operands = (values.tensor(each, dtypes.dtype(_DTYPES[each.type])) for each in body.args)
        return casts.cast(definition(*operands), dtypes.dtype(_DTYPES[op.res[0].type])).handle

    trace = tracing.Trace([body], call.__code__, whole_tensors=False)
    body.add_op(scf.YieldOp(tracing.run_traced(trace, call)))
    patterns = GreedyRewritePatternApplier(list(elementwise.PATTERNS), dce_enabled=False)
    PatternRewriteWalker(patterns).rewrite_region(Region(body))
    return body
