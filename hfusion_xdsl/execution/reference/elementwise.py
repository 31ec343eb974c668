"""The elementwise ops of `hfusion` and `linalg`, in terms of the table of scalar meanings."""

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.dialects.linalg import ops as linalg

from hfusion_xdsl.dialects import hfusion, upstream
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.engine.dtypes import BOOL, Array, DType, bits, dtype_of, is_float
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import Tensor, check_shape
from hfusion_xdsl.execution.reference.base import Operands, meaning_of
from hfusion_xdsl.execution.reference.casts import convert

_SPELLINGS: dict[str, tuple[str, str]] = {
    "add": ("addf", "addi"),
    "sub": ("subf", "subi"),
    "mul": ("mulf", "muli"),
    "div": ("divf", "divsi"),
    "div_unsigned": ("divf", "divui"),
    "divfhp": ("divf", "divsi"),
    "mod": ("remf", "remsi"),
    "modui": ("remf", "remui"),
    "abs": ("absf", "absi"),
    "powi": ("powf", "ipowi"),
    **dict.fromkeys(("max", "maxf", "max_signed"), ("maximumf", "maxsi")),
    **dict.fromkeys(("min", "minf", "min_signed"), ("minimumf", "minsi")),
    "max_unsigned": ("maximumf", "maxui"),
    "min_unsigned": ("minimumf", "minui"),
    "veq": ("cmpf oeq", "cmpi eq"),
    "vne": ("cmpf une", "cmpi ne"),
    **{f"v{name}": (f"cmpf o{name}", f"cmpi s{name}") for name in ("lt", "le", "gt", "ge")},
    **{f"vu{name}": (f"cmpf o{name}", f"cmpi u{name}") for name in ("lt", "le", "gt", "ge")},
}
"""A function's name in the table, for floats and for integers. Others have their own name there."""
_ON_BOOLEANS = {"add": "ori", "mul": "andi"}


def _like(x: Tensor, number: int) -> Tensor:
    return Tensor(np.array(number).astype(x.data.dtype))


def _on_data(function: Callable[[Array], Array], x: Tensor) -> Tensor:
    return Tensor(np.asarray(function(x.data)), x.undefined)


def _bitwise(name: str, a: Tensor, b: Tensor) -> Tensor:
    result = evaluate(name, _on_data(bits, a), _on_data(bits, b))
    return _on_data(lambda array: array.view(a.data.dtype), result)


def _exponent(x: Array) -> Array:
    wide = abs(x.astype(np.float64))
    ordinary = np.isfinite(wide) & (wide != 0)
    return np.where(ordinary, np.frexp(wide)[1] - 1, np.log2(wide)).astype(x.dtype)


def _multiply_add(a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    if is_float(a.data.dtype):
        return scalar_ops.apply("fma", (a, b, c), a.data.dtype)
    return evaluate("add", evaluate("mul", a, b), c)


_UNARY: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": lambda x: evaluate("max", _like(x, 0), x),
    "rec": lambda x: evaluate("div", _like(x, 1), x),
    "reciprocal": lambda x: evaluate("div", _like(x, 1), x),
    "square": lambda x: evaluate("mul", x, x),
    "vnot": lambda x: _on_data(lambda a: ~a if a.dtype == BOOL else (~bits(a)).view(a.dtype), x),
    "ilogb": lambda x: _on_data(_exponent, x),
}
_BINARY: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "vand": lambda a, b: _bitwise("andi", a, b),
    "vor": lambda a, b: _bitwise("ori", a, b),
    "vxor": lambda a, b: _bitwise("xori", a, b),
    "ldexp": lambda a, b: evaluate("mul", a, evaluate("exp2", b)),
}
_COMPOSED: dict[str, Callable[..., Tensor]] = {**_UNARY, **_BINARY, "fma": _multiply_add}

INEXACT = scalar_ops.INEXACT | {"div", "divfhp", "rec", "reciprocal", "ldexp", "ilogb"}
"""The functions that, on floats, a machine may work out in another way."""


def evaluate(function: str, *operands: Tensor) -> Tensor:
    """A function by its name in `hfusion` or `linalg`."""
    if function in _COMPOSED:
        return _COMPOSED[function](*operands)
    dtype = operands[-1].data.dtype
    if dtype == BOOL and function in _ON_BOOLEANS:
        function = _ON_BOOLEANS[function]
    elif function in _SPELLINGS:
        function = _SPELLINGS[function][not is_float(dtype)]
    elif function == "negf" and not is_float(dtype):
        return evaluate("sub", _like(operands[0], 0), *operands)
    return scalar_ops.apply(function, operands, dtype)


def function_of(op: Any) -> str:
    """The name of the function that an elementwise op applies."""
    return str(getattr(op, "function", op.name.rpartition(".")[2]))


def _converted(op: Any, value: Tensor, dtype: DType) -> Tensor:
    """linalg's implicit conversion of an input to the output's element type."""
    source, how = value.data.dtype, getattr(op, "type_fn", "cast_signed")
    if source == dtype:
        return value
    if how == "bitcast":
        return _bitcast_to(value, dtype)
    sign = "u" if how == "cast_unsigned" else "s"
    if is_float(source):
        name = "truncf" if is_float(dtype) else f"fpto{sign}i"
    else:
        name = f"{sign}itofp" if is_float(dtype) else f"ext{sign}i"
    return scalar_ops.apply(name, [value], dtype)


def _bitcast_to(value: Tensor, dtype: DType) -> Tensor:
    if value.data.itemsize != dtype.itemsize:
        raise Fault(f"cannot read the bits of {value.data.dtype} as {dtype}")
    return scalar_ops.apply("bitcast", [value], dtype)


def _inputs(op: Any, given: Operands) -> tuple[list[Tensor], tuple[int, ...], DType]:
    """The inputs, and the shape and element type of the output."""
    inputs, shape = [given[value] for value in op.inputs], given.shape(op.outputs[0])
    for number, value in enumerate(inputs):
        if value.shape:
            check_shape(value.shape, shape, f"input {number}")
    given.make_room(shape, dtype := dtype_of(op.outputs[0].type))
    return inputs, shape, dtype


@meaning_of(hfusion.ElemwiseUnaryOp, hfusion.ElemwiseBinaryOp, hfusion.ElemwiseTernaryOp)
@meaning_of(hfusion.SelectOp, upstream.UnaryOperation, upstream.BinaryOperation)
@meaning_of(linalg.AddOp, linalg.SubOp, linalg.MulOp, linalg.MaxOp, linalg.MinOp)
@meaning_of(linalg.ExpOp, linalg.LogOp, linalg.SqrtOp, linalg.SelectOp)
def _function(op: Any, given: Operands) -> Tensor:
    inputs, shape, dtype = _inputs(op, given)
    function = function_of(op)
    dtypes = [BOOL if function == "select" else dtype, dtype, dtype]
    operands = [_converted(op, value, to) for value, to in zip(inputs, dtypes)]
    return evaluate(function, *operands).repeated(shape)


@meaning_of(linalg.FillOp, linalg.CopyOp, hfusion.LoadOp, hfusion.StoreOp)
def _copy(op: Any, given: Operands) -> Tensor:
    atomic = op.properties.get("atomic_kind")
    if atomic is not None and atomic.data != "none":
        raise Fault("an atomic 'hfusion.store' can be read but not run")
    (value,), shape, dtype = _inputs(op, given)
    return _converted(op, value, dtype).repeated(shape)


@meaning_of(hfusion.CompareOp)
def _compare(op: hfusion.CompareOp, given: Operands) -> Tensor:
    inputs, shape, _ = _inputs(op, given)
    return evaluate(op.function, *inputs).repeated(shape)


@meaning_of(hfusion.BitcastOp)
def _bitcast(op: hfusion.BitcastOp, given: Operands) -> Tensor:
    (value,), shape, dtype = _inputs(op, given)
    return _bitcast_to(value, dtype).repeated(shape)


@meaning_of(hfusion.CastOp)
def _cast(op: hfusion.CastOp, given: Operands) -> Tensor:
    (value,), shape, dtype = _inputs(op, given)
    if str(op.type_fn) == "bitcast":
        return _bitcast_to(value, dtype).repeated(shape)
    data = convert(
        value.data,
        dtype,
        str(op.mode),
        from_unsigned=op.source_unsigned,
        to_unsigned=op.result_unsigned,
        saturate=op.saturate,
    )
    return Tensor(np.asarray(data), value.undefined).repeated(shape)


@meaning_of(hfusion.IsNanOp, hfusion.IsInfOp, hfusion.IsFiniteOp)
def _classify(op: Any, given: Operands) -> Tensor:
    return evaluate(function_of(op), given[op.input])
