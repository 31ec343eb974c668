"""`arith` and `math` on whole tensors, as the named ops that mean exactly the same."""

from collections.abc import Callable, Sequence
from functools import partial

from xdsl.dialects import arith, tensor
from xdsl.dialects.builtin import IndexType, TensorType, i1
from xdsl.ir import Operation, SSAValue
from xdsl.utils.hints import isa

from hfusion_passes.support.replacement import Replacement, Rule
from hfusion_xdsl.dialects import hfusion, upstream

_Build = Callable[[Sequence[SSAValue], SSAValue], Operation]
"""Makes a named op from its inputs and its destination."""

_FUNCTIONS: dict[Callable[[str, Sequence[SSAValue], SSAValue], Operation], dict[str, str]] = {
    upstream.ElemwiseUnaryOp: {
        "arith.negf": "negf",
        "math.absf": "abs",
        **{f"math.{name}": name for name in ("exp", "log", "ceil", "floor")},
    },
    upstream.ElemwiseBinaryOp: {
        **{f"arith.{name}{kind}": name for name in ("add", "sub", "mul") for kind in "fi"},
        "arith.divf": "div",
        "arith.divsi": "div",
        "arith.divui": "div_unsigned",
        "arith.maxsi": "max_signed",
        "arith.minsi": "min_signed",
        "arith.maxui": "max_unsigned",
        "arith.minui": "min_unsigned",
    },
    hfusion.ElemwiseUnaryOp: {
        **{f"math.{name}": name for name in ("sqrt", "rsqrt", "absi", "erf", "exp2", "expm1")},
        **{f"math.{name}": name for name in ("sin", "cos", "tan", "atan", "tanh")},
        **{f"math.{name}": name for name in ("log2", "log10", "log1p")},
    },
    hfusion.ElemwiseBinaryOp: {
        **{f"arith.{name}": name for name in ("shli", "shrsi", "shrui", "maxnumf", "minnumf")},
        **{f"arith.{name}": name for name in ("ceildivsi", "ceildivui", "floordivsi")},
        "arith.andi": "vand",
        "arith.ori": "vor",
        "arith.xori": "vxor",
        "arith.maximumf": "maxf",
        "arith.minimumf": "minf",
        "arith.remsi": "mod",
        "arith.remui": "modui",
        "math.powf": "powf",
    },
}

_CASTS: dict[str, tuple[str, str]] = {
    "arith.extf": ("rint", "cast_signed"),
    "arith.truncf": ("rint", "cast_signed"),
    "arith.extsi": ("rint", "cast_signed"),
    "arith.extui": ("rint", "cast_unsigned"),
    "arith.trunci": ("rint", "cast_signed"),
    "arith.sitofp": ("rint", "cast_signed"),
    "arith.uitofp": ("rint", "cast_unsigned"),
    "arith.fptosi": ("trunc", "cast_signed"),
    "arith.fptoui": ("trunc", "cast_unsigned"),
}

_SAME_ON_I1 = {"arith.andi", "arith.ori", "arith.xori", "arith.extui", "arith.uitofp"}
"""Elsewhere the two differ: a true i1 is -1 to `arith` and 1 to a cast, and linalg adds by `or`."""

_ORDERS = ("eq", "lt", "le", "gt", "ge")
_INTEGER_COMPARISONS = {
    "eq": "veq",
    "ne": "vne",
    **{f"s{order}": f"v{order}" for order in _ORDERS[1:]},
    **{f"u{order}": f"vu{order}" for order in _ORDERS[1:]},
}
_FLOAT_COMPARISONS = {"une": "vne", **{f"o{order}": f"v{order}" for order in _ORDERS}}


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
    if op.name not in _SAME_ON_I1 and _has_i1([*op.operands, *op.results]):
        return None
    if "roundingmode" in op.properties or "roundingmode" in op.attributes:
        return None
    return _named(build, op, new)


def _compare(op: arith.CmpiOp | arith.CmpfOp, new: Replacement) -> list[SSAValue] | None:
    predicate = op.predicate.value.data
    if isinstance(op, arith.CmpiOp):
        function = _INTEGER_COMPARISONS.get(arith.CMPI_COMPARISON_OPERATIONS[predicate])
    else:
        function = _FLOAT_COMPARISONS.get(arith.CMPF_COMPARISON_OPERATIONS[predicate])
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
        name: partial(_arithmetic, partial(op_class, function))
        for op_class, functions in _FUNCTIONS.items()
        for name, function in functions.items()
    },
    **{name: partial(_arithmetic, partial(_cast, *how)) for name, how in _CASTS.items()},
    "arith.bitcast": partial(_arithmetic, _bitcast),
    "arith.select": partial(_named, _select),
    "arith.cmpi": _compare,
    "arith.cmpf": _compare,
}
