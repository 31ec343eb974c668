"""Scans, sorting and histograms."""

from typing import Any

from hfusion_xdsl.dialects import tt

from . import dtypes
from .casts import cast
from .elementwise import without_bfloat16
from .memory import as_mask
from .operators import add, mul
from .reductions import Combiner, as_operands, combiner, summand
from .shapes import broadcast_to
from .tracing import checked, emit, fail
from .values import Operand, as_axis, as_block, as_int, method, tensor


@method()
def associative_scan(input: object, axis: int, combine_fn: Combiner, reverse: bool = False) -> Any:
    """Each element combined with all before it or, with `reverse`, all after it."""
    operands = as_operands(input, "a scan")
    axis = as_axis(axis, len(operands[0].shape))
    body = combiner(operands, combine_fn, tt.ScanReturnOp)
    op = emit(tt.ScanOp([each.handle for each in operands], axis, bool(reverse), body))
    results = [tensor(result, each.dtype) for result, each in zip(op.results, operands)]
    return tuple(results) if isinstance(input, tuple | list) else results[0]


@method()
def cumsum(
    input: Operand, axis: int = 0, reverse: bool = False, dtype: dtypes.dtype | None = None
) -> tensor:
    """The running sum, in the type that `sum` would use."""
    return associative_scan(summand(input, dtype), axis, add, reverse)


@method()
def cumprod(input: Operand, axis: int = 0, reverse: bool = False) -> tensor:
    """The running product."""
    return associative_scan(without_bfloat16(input), axis, mul, reverse)


@method()
def sort(x: Operand, dim: int | None = None, descending: bool = False) -> tensor:
    """`x` in order along its last dim."""
    x = as_block(x, "sorting")
    last = len(x.shape) - 1
    if dim is not None and as_axis(dim, len(x.shape)) != last:
        fail(f"only the last dim can be sorted, not dim {dim} of a {x}: transpose it first")
    if x.dtype.is_bool():
        return cast(sort(cast(x, dtypes.int8), dim, descending), x.dtype)

    def signed(keys: tensor) -> tensor:
        """`tt.sort` takes integers as signed. Flipping the top bit maps one order to the other."""
        return keys ^ (1 << x.dtype.int_bitwidth - 1) if x.dtype.is_int_unsigned() else keys

    op = checked(tt.SortOp(signed(x).handle, last, bool(descending)))
    return signed(tensor(op.results[0], x.dtype))


def bitonic_merge(x: Operand, dim: int | None = None, descending: bool = False) -> tensor:
    """Sort rows that rise and then fall, or the reverse."""
    return sort(x, dim, descending)


def topk(x: Operand, k: int, dim: int | None = None) -> tensor:
    """The `k` largest elements along the last dim, the largest first."""
    ordered = sort(x, dim, descending=True)
    if not 0 < (k := as_int(k, "k")) <= ordered.shape[-1]:
        fail(f"cannot take the top {k} of {ordered.shape[-1]} elements")
    return ordered[..., :k]


@method()
def histogram(input: Operand, num_bins: int, mask: Operand | None = None) -> tensor:
    """How often each of 0 to `num_bins - 1` occurs where `mask` is true."""
    x, bins = as_block(input, "tl.histogram"), as_int(num_bins, "num_bins")
    if len(x.shape) != 1 or not x.dtype.is_int():
        fail(f"tl.histogram needs integers in one dim, not a {x}")
    if bins < 1:
        fail(f"tl.histogram needs at least one bin, not {bins}")
    if x.dtype.is_int_unsigned() and x.dtype.int_bitwidth < 32:
        x = cast(x, dtypes.int32)
    counted = None if mask is None else broadcast_to(as_mask(mask), x.shape).handle
    return tensor(checked(tt.HistogramOp(x.handle, bins, counted)).results[0], dtypes.int32)
