"""Matrix products. Floats are multiplied and summed in f64, and rounded once."""

import numpy as np
from xdsl.dialects import builtin
from xdsl.ir import Attribute, SSAValue

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.execution.common.rounding import F64, to_float
from hfusion_xdsl.execution.common.scalar_ops import with_marks
from hfusion_xdsl.execution.engine.dtypes import (
    INDEX,
    Array,
    bits,
    dtype_of,
    is_float,
    signed,
    wrap,
)
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import ELEMENTS_PER_STEP, Tensor
from hfusion_xdsl.execution.reference.base import Operands, meaning_of
from hfusion_xdsl.execution.reference.folds import shifter_for

_PRODUCTS_PER_STEP = 16 * ELEMENTS_PER_STEP
_E2M1 = np.array([sign * x for sign in (1.0, -1.0) for x in (0, 0.5, 1, 1.5, 2, 3, 4, 6)])
_FORMATS: dict[tt.ScaleDotElemType, Attribute] = {
    tt.ScaleDotElemType.E4M3: builtin.Float8E4M3FNType(),
    tt.ScaleDotElemType.E5M2: builtin.Float8E5M2Type(),
    tt.ScaleDotElemType.BF16: builtin.BFloat16Type(),
    tt.ScaleDotElemType.FP16: builtin.Float16Type(),
}
_WIDE_FORMATS = (tt.ScaleDotElemType.BF16, tt.ScaleDotElemType.FP16)


def _product(op: tt.DotOp | tt.DotScaledOp, given: Operands, a: Tensor, b: Tensor) -> Tensor:
    engine, c = given.engine, given[op.c]
    dtype, depth = c.data.dtype, a.shape[-1]
    engine.meter.spend(c.data.size * depth // _PRODUCTS_PER_STEP)
    rows, columns = a.mask().any(-1, keepdims=True), b.mask().any(-2, keepdims=True)
    marks = np.asarray(rows), np.asarray(columns), c.undefined
    if not is_float(dtype):
        # Products of 16 bits are exact in f64, for which NumPy has a fast routine.
        x, y = (each.data.astype(F64 if a.data.itemsize <= 2 else INDEX) for each in (a, b))
        return with_marks(wrap((x @ y).astype(INDEX) + c.data, dtype), *marks)
    x, y, z = (each.data.astype(F64) for each in (a, b, c))
    if (shifter := shifter_for(engine, op)) is not None:
        total = shifter.sum_of(x @ y + z, abs(x) @ abs(y) + abs(z), depth + 1, dtype)
    elif engine.in_order:
        total = c.data
        for k in range(depth):
            total = total + to_float(x[..., k, None] * y[..., None, k, :], dtype)
    else:
        total = to_float(x @ y + z, dtype)
    return with_marks(total, *marks)


@meaning_of(tt.DotOp)
def _dot(op: tt.DotOp, given: Operands) -> Tensor:
    return _product(op, given, given[op.a], given[op.b])


def _decoded(data: Array, format: tt.ScaleDotElemType) -> Array:
    if is_float(data.dtype):
        return data.astype(F64)
    if format not in _FORMATS or dtype_of(_FORMATS[format]).itemsize != data.itemsize:
        raise Fault(f"'{format.keyword}' held in {data.dtype} can be read but not run")
    return data.view(dtype_of(_FORMATS[format])).astype(F64)


def _unpacked(data: Array, dim: int) -> Array:
    shape = list(data.shape)
    shape[dim] *= 2
    return _E2M1[np.stack((bits(data) & 15, (bits(data) >> 4) & 15), dim).reshape(shape)]


def _factor(op: tt.DotScaledOp, given: Operands, side: int) -> Tensor:
    """Factor 0 or 1 in f64, with its scale applied."""
    data, marks = given[op.operands[side]]
    if (dim := op.packed_dim(side)) is None:
        data = _decoded(data, tt.ScaleDotElemType.of((op.lhs_type, op.rhs_type)[side]))
    else:
        data, marks = _unpacked(data, dim), None if marks is None else marks.repeat(2, dim)
    if (value := op.scale_pair[side]) is None:
        return Tensor(data, marks)
    scale, k = given[SSAValue.get(value)], (-1, -2)[side]
    scale = scale.rearranged(lambda x: x.repeat(data.shape[k] // x.shape[-1], -1).swapaxes(-1, k))
    if is_float(scale.data.dtype):
        factors = scale.data.astype(F64)
    elif tt.ScaleDotElemType.of(op.lhs_type) in _WIDE_FORMATS:
        factors = np.exp2(signed(scale.data).astype(F64))
    else:
        factors = np.where(bits(scale.data) == 255, np.nan, np.exp2(bits(scale.data) - 127.0))
    return with_marks(data * factors, marks, scale.undefined)


@meaning_of(tt.DotScaledOp)
def _dot_scaled(op: tt.DotScaledOp, given: Operands) -> Tensor:
    return _product(op, given, _factor(op, given, 0), _factor(op, given, 1))
