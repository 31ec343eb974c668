"""`arith` and `math` on whole tensors, as the named ops that mean exactly the same."""

from collections.abc import Callable, Sequence
from functools import partial

from xdsl.dialects import arith, math, tensor
from xdsl.dialects.builtin import IndexType, TensorType, i1
from xdsl.ir import Operation, SSAValue
from xdsl.utils.hints import isa

from hfusion_passes.support.replacement import Replacement, Rule
from hfusion_xdsl.algebra.functions import COMPARE_FUNCTIONS, FUNCTIONS
from hfusion_xdsl.algebra.ops import float_predicate, predicate_of
from hfusion_xdsl.dialects import hfusion, upstream

_Build = Callable[[Sequence[SSAValue], SSAValue], Operation]
"""Makes a named op from its inputs and its destination."""

_HOLDERS = (
    (hfusion.UnaryFn, hfusion.ElemwiseUnaryOp),
    (hfusion.BinaryFn, hfusion.ElemwiseBinaryOp),
    (upstream.UnaryFn, upstream.ElemwiseUnaryOp),
    (upstream.BinaryFn, upstream.ElemwiseBinaryOp),
)
"""Each enum of functions, and its op. A function that both dialects have goes to `hfusion`."""

_NOT_NAMED = (upstream.RemFOp, math.RoundOp, math.IPowIOp, math.FmaOp)

_CASTS: dict[type[Operation], tuple[str, str]] = {
    arith.ExtFOp: ("rint", "cast_signed"),
    arith.TruncFOp: ("rint", "cast_signed"),
    arith.ExtSIOp: ("rint", "cast_signed"),
    arith.ExtUIOp: ("rint", "cast_unsigned"),
    arith.TruncIOp: ("rint", "cast_signed"),
    arith.SIToFPOp: ("rint", "cast_signed"),
    arith.UIToFPOp: ("rint", "cast_unsigned"),
    arith.FPToSIOp: ("trunc", "cast_signed"),
    arith.FPToUIOp: ("trunc", "cast_unsigned"),
}

_SAME_ON_I1 = (arith.AndIOp, arith.OrIOp, arith.XOrIOp, arith.ExtUIOp, arith.UIToFPOp)
"""Other ops keep their `arith` form on i1. To them true is -1, where `hfusion.cast` takes it as 1,
and they add by `xor`, where `linalg` adds by `or`."""

_BY_PREDICATE = {
    arith.CmpiOp: {test.predicate: name for name, test in COMPARE_FUNCTIONS.items()},
    arith.CmpfOp: {
        float_predicate(test.relation): name
        for name, test in COMPARE_FUNCTIONS.items()
        if not test.is_unsigned
    },
}


def named_op(function: str, inputs: Sequence[SSAValue], init: SSAValue) -> Operation:
    """The op that applies a unary or binary function of `FUNCTIONS`."""
    holder = next(op for names, op in _HOLDERS if function in list(names))
    return holder(function, inputs, init)


def _has_i1(values: Sequence[SSAValue]) -> bool:
    return any(isa(v.type, TensorType) and v.type.element_type == i1 for v in values)


def _named(build: _Build, op: Operation, new: Replacement) -> list[SSAValue] | None:
    for value in (*op.operands, *op.results):
        if not isa(value.type, TensorType) or not value.type.has_static_shape():
            return None
        if isinstance(value.type.element_type, IndexType):
            return None
    init = new.value(tensor.EmptyOp((), op.results[0].type))
    return [new.value(build(op.operands, init))]


def _arithmetic(build: _Build, op: Operation, new: Replacement) -> list[SSAValue] | None:
    if not isinstance(op, _SAME_ON_I1) and _has_i1([*op.operands, *op.results]):
        return None
    if "roundingmode" in op.properties or "roundingmode" in op.attributes:
        return None
    return _named(build, op, new)


def _compare(op: arith.CmpiOp | arith.CmpfOp, new: Replacement) -> list[SSAValue] | None:
    function = _BY_PREDICATE[type(op)].get(predicate_of(op))
    if function is None or _has_i1(op.operands):
        return None
    return _named(partial(hfusion.CompareOp, function), op, new)


def _cast(mode: str, type_fn: str, inputs: Sequence[SSAValue], init: SSAValue) -> Operation:
    return hfusion.CastOp(inputs[0], init, mode, type_fn)


def _select(inputs: Sequence[SSAValue], init: SSAValue) -> Operation:
    condition, if_true, if_false = inputs
    return hfusion.SelectOp(condition, if_true, if_false, init)


def _bitcast(inputs: Sequence[SSAValue], init: SSAValue) -> Operation:
    return hfusion.BitcastOp(inputs[0], init)


RULES: dict[str, Rule] = {
    **{
        op.name: partial(_arithmetic, partial(named_op, name))
        for name, function in reversed(FUNCTIONS.items())
        for op in (function.on_floats, function.on_integers)
        if op is not None and function.is_one_op and op not in _NOT_NAMED
    },
    **{op.name: partial(_arithmetic, partial(_cast, *how)) for op, how in _CASTS.items()},
    arith.BitcastOp.name: partial(_arithmetic, _bitcast),
    arith.SelectOp.name: partial(_named, _select),
    arith.CmpiOp.name: _compare,
    arith.CmpfOp.name: _compare,
}
