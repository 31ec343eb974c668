"""Reductions along an axis, or over everything if that is `None`."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf
from typing import Any

from xdsl.ir import Block

from hfusion_xdsl.dialects import tt

from . import dtypes
from .carrying import leaves
from .casts import cast, coerce
from .elementwise import PropagateNan, exp, maximum, minimum, without_bfloat16
from .movement import arange, full
from .operators import add, or_, where, xor
from .shapes import broadcast_to, expand_dims, ravel, reshape
from .tracing import emit, fail, nested, on_whole_tensors
from .values import Operand, as_axis, as_operand, as_tensor, method, tensor

Combiner = Callable[..., object]


def as_operands(input: object, user: str) -> list[tensor]:
    """A tensor, or a tuple of tensors that have one shape."""
    operands = [as_tensor(each) for each in leaves(input)]
    if len({each.shape for each in operands}) != 1:
        fail(f"{user} needs tensors of one shape, not {operands}")
    return operands


def combiner(
    operands: Sequence[tensor],
    combine_fn: Combiner,
    terminator: type[tt.ReduceReturnOp | tt.ScanReturnOp],
) -> Block:
    """Trace `combine_fn`. It takes what is combined so far for each operand, then the next."""
    types = [each.dtype for each in operands]
    block = Block(arg_types=[type.ir for type in types] * 2)
    arguments = map(tensor, block.args, types * 2)
    with nested(block):
        returned = [as_operand(each) for each in leaves(combine_fn(*arguments))]
        if len(returned) != len(types) or any(
            isinstance(each, tensor) and each.type != type for each, type in zip(returned, types)
        ):
            fail(f"the combining function must return {types}, but returns {returned}")
        emit(terminator(*(coerce(each, type).handle for each, type in zip(returned, types))))
    return block


@method()
def reduce(input: object, axis: int | None, combine_fn: Combiner, keep_dims: bool = False) -> Any:
    """Combine the elements of a tensor, or of a tuple of them, by an associative function."""
    operands = as_operands(input, "a reduction")
    if axis is None:
        dims, operands, axis = list(range(len(operands[0].shape))), list(map(ravel, operands)), 0
    else:
        dims = [axis := as_axis(axis, len(operands[0].shape))]
    body = combiner(operands, combine_fn, tt.ReduceReturnOp)
    op = emit(tt.ReduceOp([each.handle for each in operands], axis, body))
    results = [tensor(result, each.dtype) for result, each in zip(op.results, operands)]
    if keep_dims:
        results = [expand_dims(each, dims) for each in results]
    return tuple(results) if isinstance(input, tuple | list) else results[0]


def _fold(
    x: tensor, axis: int | None, keep_dims: bool, combine: Combiner, identity: dtypes.Number
) -> tensor:
    """`reduce`, which gives `identity` if there is nothing to combine."""
    if not x.numel:
        dims = range(len(x.shape)) if axis is None else [as_axis(axis, len(x.shape))]
        x = full(
            [1 if dim in dims else size for dim, size in enumerate(x.shape)], identity, x.dtype
        )
    return reduce(x, axis, combine, keep_dims)


def _widened(input: Operand) -> tensor:
    """In at least 32 bits."""
    if (x := as_tensor(input)).dtype.primitive_bitwidth >= 32:
        return x
    return cast(x, dtypes.int32 if x.dtype.is_int() else dtypes.float32)


def summand(input: Operand, dtype: dtypes.dtype | None) -> tensor:
    """`input` in the type that it is added up in."""
    if dtype is not None:
        return cast(input, dtype)
    x = without_bfloat16(input)
    if x.dtype in (dtypes.uint8, dtypes.uint16):
        return cast(x, dtypes.uint32)
    return _widened(x) if x.dtype.is_int() else x


@method()
def sum(
    input: Operand,
    axis: int | None = None,
    keep_dims: bool = False,
    dtype: dtypes.dtype | None = None,
) -> tensor:
    """The sum, in `dtype` if that is given. Narrow integers add up in 32 bits."""
    return _fold(summand(input, dtype), axis, keep_dims, add, 0)


@method()
def xor_sum(input: Operand, axis: int | None = None, keep_dims: bool = False) -> tensor:
    """The exclusive or of integers."""
    return reduce(input, axis, xor, keep_dims)


@method()
def reduce_or(input: Operand, axis: int | None, keep_dims: bool = False) -> tensor:
    """The bitwise or of integers."""
    return reduce(input, axis, or_, keep_dims)


def _extreme(
    input: Operand, axis: int | None, keep_dims: bool, largest: bool, propagate_nan: object = False
) -> tensor:
    x = as_tensor(input)
    x = _widened(x) if x.dtype.is_floating() or on_whole_tensors() else x
    keeps_nan = propagate_nan and propagate_nan is not PropagateNan.NONE
    nan = PropagateNan.ALL if keeps_nan else PropagateNan.NONE
    combine = partial(maximum if largest else minimum, propagate_nan=nan)
    values = dtypes.value_range(x.dtype) if x.dtype.is_int() else (-inf, inf)
    return _fold(x, axis, keep_dims, combine, values[0 if largest else -1])


def _with_position(
    input: Operand, axis: int | None, keep_dims: bool, largest: bool, left: bool
) -> tuple[tensor, tensor]:
    x = without_bfloat16(input)
    if axis is None:
        best, at = _with_position(ravel(x), 0, False, largest, left)
        shape = [1] * len(x.shape) if keep_dims else []
        return reshape(best, shape), reshape(at, shape)
    axis = as_axis(axis, len(x.shape))
    length, others = x.shape[axis], [dim for dim in range(len(x.shape)) if dim != axis]
    positions = expand_dims(arange(0, length), others)
    if on_whole_tensors():  # Two plain reductions, in which a NaN never wins.
        best = _extreme(x, axis, True, largest)
        found = where(x == best, positions, length - 1 if left else 0)
        at = _extreme(found, axis, keep_dims, not left)
        return reshape(best, at.shape), at

    def better(a: tensor, i: tensor, b: tensor, j: tensor) -> tuple[tensor, tensor]:
        # The vendor's adapter recognises an argmax by exactly these ops.
        tie = (a == b) & (i < j if left else i > j)
        wins = (a > b if largest else a < b) | tie
        return where(wins, a, b), where(wins, i, j)

    return reduce((x, broadcast_to(positions, x.shape)), axis, better, keep_dims)


@method()
def max(
    input: Operand,
    axis: int | None = None,
    return_indices: bool = False,
    return_indices_tie_break_left: bool = True,
    keep_dims: bool = False,
    propagate_nan: bool = False,
) -> tensor | tuple[tensor, tensor]:
    """The largest element, and with `return_indices` its position too."""
    if return_indices:
        return _with_position(input, axis, keep_dims, True, return_indices_tie_break_left)
    return _extreme(input, axis, keep_dims, True, propagate_nan)


@method()
def min(
    input: Operand,
    axis: int | None = None,
    return_indices: bool = False,
    return_indices_tie_break_left: bool = True,
    keep_dims: bool = False,
    propagate_nan: bool = False,
) -> tensor | tuple[tensor, tensor]:
    """The smallest element, and with `return_indices` its position too."""
    if return_indices:
        return _with_position(input, axis, keep_dims, False, return_indices_tie_break_left)
    return _extreme(input, axis, keep_dims, False, propagate_nan)


@method()
def argmax(
    input: Operand, axis: int | None, tie_break_left: bool = True, keep_dims: bool = False
) -> tensor:
    """The position of the largest element."""
    return _with_position(input, axis, keep_dims, largest=True, left=tie_break_left)[1]


@method()
def argmin(
    input: Operand, axis: int | None, tie_break_left: bool = True, keep_dims: bool = False
) -> tensor:
    """The position of the smallest element."""
    return _with_position(input, axis, keep_dims, largest=False, left=tie_break_left)[1]


@method()
def softmax(
    x: Operand, dim: int | None = None, keep_dims: bool = False, ieee_rounding: bool = False
) -> tensor:
    """`exp(x)`, scaled to add up to 1 along `dim`. As in Triton, that is 0 unless it is given."""
    dim = 0 if dim is None else dim
    weights = exp(as_tensor(x) - _extreme(x, dim, True, largest=True))
    return weights / sum(weights, dim, keep_dims=True)
