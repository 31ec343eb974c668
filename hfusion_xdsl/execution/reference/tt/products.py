"""Triton's matrix products."""

import numpy as np
from xdsl.ir import SSAValue

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.execution.common.rounding import F64
from hfusion_xdsl.execution.common.scalar_ops import with_marks
from hfusion_xdsl.execution.engine.dtypes import Array, bits, dtype_of, is_float, signed
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.base import Operands, meaning_of
from hfusion_xdsl.execution.reference.products import multiply_add

_E2M1 = np.array([sign * x for sign in (1.0, -1.0) for x in (0, 0.5, 1, 1.5, 2, 3, 4, 6)])


@meaning_of(tt.DotOp)
def _dot(op: tt.DotOp, given: Operands) -> Tensor:
    return multiply_add(op, given.engine, given[op.a], given[op.b], given[op.c])


def _decoded(data: Array, format: tt.ScaleDotElemType) -> Array:
    if is_float(data.dtype):
        return data.astype(F64)
    type = tt.DotScaledOp.FORMATS.get(format)
    if type is None or dtype_of(type).itemsize != data.itemsize:
        raise Fault(f"'{format.keyword}' held in {data.dtype} can be read but not run")
    return data.view(dtype_of(type)).astype(F64)


def _unpacked(data: Array, dim: int) -> Array:
    shape = list(data.shape)
    shape[dim] *= 2
    return _E2M1[np.stack((bits(data) & 15, (bits(data) >> 4) & 15), dim).reshape(shape)]


def _factor(op: tt.DotScaledOp, given: Operands, side: int) -> Tensor:
    """Factor 0 or 1 with its scale applied, which rounds it to f32."""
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
    elif op.has_signed_scales:
        factors = np.exp2(signed(scale.data).astype(F64))
    else:
        factors = np.where(bits(scale.data) == 255, np.nan, np.exp2(bits(scale.data) - 127.0))
    return with_marks((data * factors).astype(np.float32), marks, scale.undefined)


@meaning_of(tt.DotScaledOp)
def _dot_scaled(op: tt.DotScaledOp, given: Operands) -> Tensor:
    return multiply_add(op, given.engine, _factor(op, given, 0), _factor(op, given, 1), given[op.c])
