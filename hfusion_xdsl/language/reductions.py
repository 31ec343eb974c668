"""Sums, maxima and minima along an axis, or over everything if that is `None`."""

from math import inf

from xdsl.dialects.linalg.ops import YieldOp
from xdsl.dialects.tensor import ExtractOp
from xdsl.ir import Block, Region

from hfusion_xdsl.dialects import upstream

from . import dtypes
from .casts import cast
from .elementwise import MAXIMUM, MINIMUM, PropagateNan, exp, without_bfloat16
from .movement import arange
from .operators import Binary, add, where
from .shapes import filled, ravel, reshape
from .tracing import value_of
from .values import Operand, as_axis, as_tensor, constant, method, tensor


def _reduce(
    x: tensor, axis: int | None, keep_dims: bool, combine: Binary, identity: dtypes.Number
) -> tensor:
    if axis is None:
        total = _reduce(ravel(x), 0, False, combine, identity)
        return reshape(total, [1] * len(x.shape)) if keep_dims else total
    axis, element = as_axis(axis, len(x.shape)), x.dtype.ir
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    body = Block(arg_types=[element, element])
    step = combine.op_for(x.dtype).create(operands=body.args, result_types=[element])
    body.add_ops([step, YieldOp(step)])
    init = filled(constant(identity, x.dtype), before + after)
    result = value_of(upstream.ReduceOp([x.handle], [init], [axis], Region(body)))
    if len(x.shape) == 1:
        result = value_of(ExtractOp(result, [], element))
    return reshape(tensor(result, x.dtype), (*before, *[1] * keep_dims, *after))


@method()
def sum(
    input: Operand,
    axis: int | None = None,
    keep_dims: bool = False,
    dtype: dtypes.dtype | None = None,
) -> tensor:
    """The sum, in `dtype` if that is given. Narrow integers add up in 32 bits."""
    x = without_bfloat16(input) if dtype is None else cast(input, dtype)
    if dtype is None and x.dtype.is_int() and x.dtype.primitive_bitwidth < 32:
        signed = x.dtype.is_int_signed() or x.dtype.is_bool()
        x = cast(x, dtypes.int32 if signed else dtypes.uint32)
    return _reduce(x, axis, keep_dims, add, 0)


def _extreme(input: Operand, axis: int | None, keep_dims: bool, largest: bool) -> tensor:
    x = as_tensor(input)
    if x.dtype.primitive_bitwidth < 32:
        x = cast(x, dtypes.int32 if x.dtype.is_int() else dtypes.float32)
    values = dtypes.value_range(x.dtype) if x.dtype.is_int() else (-inf, inf)
    combine = (MAXIMUM if largest else MINIMUM)[PropagateNan.NONE]
    return _reduce(x, axis, keep_dims, combine, values[0 if largest else -1])


def _position(
    input: Operand, axis: int | None, keep_dims: bool, largest: bool, left: bool
) -> tensor:
    x = as_tensor(input)
    if axis is None:
        flat = _position(ravel(x), 0, False, largest, left)
        return reshape(flat, [1] * len(x.shape)) if keep_dims else flat
    axis = as_axis(axis, len(x.shape))
    length = x.shape[axis]
    positions = reshape(arange(0, length), length, *[1] * (len(x.shape) - axis - 1))
    found = where(x == _extreme(x, axis, True, largest), positions, length - 1 if left else 0)
    return _extreme(found, axis, keep_dims, not left)


@method()
def max(
    input: Operand,
    axis: int | None = None,
    return_indices: bool = False,
    return_indices_tie_break_left: bool = True,
    keep_dims: bool = False,
) -> tensor | tuple[tensor, tensor]:
    """The largest element, in at least 32 bits, and with `return_indices` its position too."""
    best = _extreme(input, axis, keep_dims, largest=True)
    if not return_indices:
        return best
    return best, argmax(input, axis, return_indices_tie_break_left, keep_dims)


@method()
def min(
    input: Operand,
    axis: int | None = None,
    return_indices: bool = False,
    return_indices_tie_break_left: bool = True,
    keep_dims: bool = False,
) -> tensor | tuple[tensor, tensor]:
    """The smallest element, in at least 32 bits, and with `return_indices` its position too."""
    best = _extreme(input, axis, keep_dims, largest=False)
    if not return_indices:
        return best
    return best, argmin(input, axis, return_indices_tie_break_left, keep_dims)


@method()
def argmax(
    input: Operand, axis: int | None, tie_break_left: bool = True, keep_dims: bool = False
) -> tensor:
    """The position of the largest element."""
    return _position(input, axis, keep_dims, largest=True, left=tie_break_left)


@method()
def argmin(
    input: Operand, axis: int | None, tie_break_left: bool = True, keep_dims: bool = False
) -> tensor:
    """The position of the smallest element."""
    return _position(input, axis, keep_dims, largest=False, left=tie_break_left)


@method()
def softmax(x: Operand, dim: int | None = None) -> tensor:
    """`exp(x)`, scaled to add up to 1 along `dim`. As in Triton, that is 0 unless it is given."""
    dim = 0 if dim is None else dim
    weights = exp(as_tensor(x) - _extreme(x, dim, True, largest=True))
    return weights / sum(weights, dim, keep_dims=True)
