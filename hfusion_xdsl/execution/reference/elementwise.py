"""The elementwise ops of `hfusion` and `linalg`, in terms of the table of scalar meanings."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import numpy as np
from xdsl.dialects.linalg import ops as linalg

from hfusion_xdsl.algebra.functions import (
    COMPARE_FUNCTIONS,
    FIXED,
    FLOAT_TESTS,
    FUNCTIONS,
    Named,
    function_name,
)
from hfusion_xdsl.algebra.ops import float_predicate
from hfusion_xdsl.dialects import hfusion
from hfusion_xdsl.dialects.upstream import shaped
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.common.rounding import F64, to_float
from hfusion_xdsl.execution.engine.dtypes import BOOL, Array, DType, bits, dtype_of, is_float
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import Tensor, check_shape
from hfusion_xdsl.execution.reference.base import Operands, meaning_of
from hfusion_xdsl.execution.reference.casts import convert


def _on_data(function: Callable[[Array], Array], x: Tensor) -> Tensor:
    return Tensor(np.asarray(function(x.data)), x.undefined)


def _exponent(x: Array) -> Array:
    wide = abs(x.astype(F64))
    ordinary = np.isfinite(wide) & (wide != 0)
    return np.where(ordinary, np.frexp(wide)[1] - 1, np.log2(wide)).astype(x.dtype)


def _scaled(x: Tensor, exponent: Tensor) -> Tensor:
    power = exponent.data.astype(F64)
    if x.data.dtype != F64:  # Beyond this the result is settled, and the factor must stay finite.
        power = np.where(np.isfinite(power), np.clip(power, -500, 500), power)
    wide = x.data.astype(F64) * np.exp2(power)
    data = np.asarray(to_float(np.asarray(wide), x.data.dtype))
    return scalar_ops.with_marks(data, x.undefined, exponent.undefined)


_COMPOSITE: dict[str, Callable[..., Tensor]] = {
    "ilogb": partial(_on_data, _exponent),
    "ldexp": _scaled,
}


def _number(value: int, dtype: DType) -> Tensor:
    return Tensor(np.array(value).astype(dtype))


def evaluate(name: str, *operands: Tensor) -> Tensor:
    """A function by its name in `hfusion` or `linalg`."""
    dtype = operands[-1].data.dtype
    if name == "select":
        return scalar_ops.apply("arith.select", operands, dtype)
    function = FUNCTIONS[name]
    if function.form == "composite":
        return _COMPOSITE[name](*operands)
    if function.form == "bits" and is_float(dtype):
        result = evaluate(name, *(_on_data(bits, x) for x in operands))
        return _on_data(lambda array: array.view(dtype), result)
    if name == "fma" and not is_float(dtype):
        return evaluate("add", evaluate("mul", *operands[:2]), operands[2])
    if name == "negf" and not is_float(dtype):
        return evaluate("sub", _number(0, dtype), operands[0])
    if (op := function.op_for(is_float=is_float(dtype), is_boolean=dtype == BOOL)) is None:
        raise Fault(f"'{name}' is not defined on {dtype}")
    spelt = [operands[0] if x == "x" else _number(x, dtype) for x in function.operands]
    return scalar_ops.apply(op.name, spelt or operands, dtype)


def converted(op: Any, value: Tensor, dtype: DType) -> Tensor:
    """linalg's implicit conversion of an input to the output's element type."""
    source, how = value.data.dtype, getattr(op, "type_fn", "cast_signed")
    if source == dtype:
        return value
    if how == "bitcast":
        return _bitcast_to(value, dtype)
    signed, unsigned = _CONVERSIONS[is_float(source), is_float(dtype)]
    return scalar_ops.apply(unsigned if how == "cast_unsigned" else signed, [value], dtype)


_CONVERSIONS = {
    (True, True): ("arith.truncf", "arith.truncf"),
    (True, False): ("arith.fptosi", "arith.fptoui"),
    (False, True): ("arith.sitofp", "arith.uitofp"),
    (False, False): ("arith.extsi", "arith.extui"),
}
"""By whether the source and the result are floats. Each kernel both widens and narrows."""


def _bitcast_to(value: Tensor, dtype: DType) -> Tensor:
    if value.data.itemsize != dtype.itemsize:
        raise Fault(f"cannot read the bits of {value.data.dtype} as {dtype}")
    return scalar_ops.apply("arith.bitcast", [value], dtype)


def _inputs(op: Any, given: Operands) -> tuple[list[Tensor], tuple[int, ...], DType]:
    """The inputs, and the shape and element type of the output."""
    inputs, shape = [given[value] for value in op.inputs], given.shape(op.outputs[0])
    for number, value in enumerate(inputs):
        if value.shape:
            check_shape(value.shape, shape, f"input {number}")
    given.make_room(shape, dtype := dtype_of(op.outputs[0].type))
    return inputs, shape, dtype


@meaning_of(*get_args(Named), *FIXED)
def _function(op: Any, given: Operands) -> Tensor:
    inputs, shape, dtype = _inputs(op, given)
    function = function_name(op)
    assert function is not None
    dtypes = [BOOL if function == "select" else dtype, dtype, dtype]
    operands = [converted(op, value, to) for value, to in zip(inputs, dtypes)]
    return evaluate(function, *operands).repeated(shape)


@meaning_of(linalg.FillOp, linalg.CopyOp, hfusion.LoadOp, hfusion.StoreOp)
def _copy(op: Any, given: Operands) -> Tensor:
    (value,), shape, dtype = _inputs(op, given)
    return converted(op, value, dtype).repeated(shape)


@meaning_of(hfusion.CompareOp)
def _compare(op: hfusion.CompareOp, given: Operands) -> Tensor:
    inputs, shape, _ = _inputs(op, given)
    comparison = COMPARE_FUNCTIONS[op.function]
    if is_float(inputs[0].data.dtype):
        name, predicate = "arith.cmpf", float_predicate(comparison.relation)
    else:
        name, predicate = "arith.cmpi", comparison.predicate
    return scalar_ops.apply(name, inputs, BOOL, predicate).repeated(shape)


@meaning_of(hfusion.BitcastOp)
def _bitcast(op: hfusion.BitcastOp, given: Operands) -> Tensor:
    (value,), shape, dtype = _inputs(op, given)
    return _bitcast_to(value, dtype).repeated(shape)


@meaning_of(shaped.BitcastOp)
def _tensor_bitcast(op: shaped.BitcastOp, given: Operands) -> Tensor:
    return _bitcast_to(given[op.operands[0]], dtype_of(op.results[0].type))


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


@meaning_of(*FLOAT_TESTS)
def _classify(op: Any, given: Operands) -> Tensor:
    return scalar_ops.apply(scalar_ops.NAMES[FLOAT_TESTS[type(op)]], [given[op.input]], BOOL)
