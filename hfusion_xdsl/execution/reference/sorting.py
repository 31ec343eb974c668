"""Sorts and histograms, of HFusion, of TTIR and of dumps."""

import numpy as np
from xdsl.ir import Operation

from hfusion_xdsl.dialects import hfusion, tt
from hfusion_xdsl.dialects.shapes import shape_of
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
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.base import Operands, meaning_of


def _keys(data: Array) -> list[Array]:
    """The last key counts most. A NaN is greater than any number, and -0 is less than +0.
    Among NaNs, those with the sign bit are the greater."""
    if not is_float(data.dtype):
        return [data]
    code, is_nan = signed(bits(data)), np.isnan(data)
    return [np.where(code < 0, code ^ np.iinfo(code.dtype).max, code), is_nan & (code < 0), is_nan]


def _sorted(source: Tensor, axis: int, descending: bool) -> list[Tensor]:
    """The elements in order, and where each was. Equal ones keep their order."""
    data, undefined = source
    if not -data.ndim <= axis < data.ndim:
        raise Fault(f"a tensor of rank {data.ndim} has no axis {axis}")
    order = np.lexsort([~key if descending else key for key in _keys(data)], axis)
    marks = None if undefined is None else np.asarray(undefined.any(axis, keepdims=True))
    return [with_marks(each, marks) for each in (np.take_along_axis(data, order, axis), order)]


@meaning_of(hfusion.SortOp)
def _sort(op: hfusion.SortOp, given: Operands) -> list[Tensor]:
    values, order = _sorted(
        given[op.input], op.sort_axis.value.data, bool(op.descending.value.data)
    )
    types = map(dtype_of, op.result_types[1:])
    return [values, *(Tensor(wrap(order.data, dtype), order.undefined) for dtype in types)]


@meaning_of(tt.SortOp)
def _triton_sort(op: tt.SortOp, given: Operands) -> Tensor:
    return _sorted(given[op.src], op.dim.value.data, bool(op.descending.value.data))[0]


def sort_call(op: Operation, given: Operands) -> Tensor:
    """A call of `triton_sort`."""
    axis, descending = given.integers(op.operands[1:])
    return _sorted(given[op.operands[0]], axis, bool(descending))[0]


@meaning_of(hfusion.HistogramOp, tt.HistogramOp)
def _histogram(op: hfusion.HistogramOp | tt.HistogramOp, given: Operands) -> Tensor:
    """HFusion reads the values as unsigned, and TTIR as signed."""
    source, is_triton = given[op.operands[0]], isinstance(op, tt.HistogramOp)
    bins = shape_of(op.result.type)[0] if isinstance(op, tt.HistogramOp) else op.num_bins.value.data
    mask = Tensor(np.array(True)) if op.mask is None else given[op.mask]
    if op.mask is not None and mask.shape != source.shape:
        raise Fault(f"the mask has shape {list(mask.shape)}, but {list(source.shape)} is needed")
    given.make_room([bins], INDEX)
    values = (source.data if is_triton else bits(source.data)).astype(INDEX)
    counts = np.bincount(values[mask.data & (values >= 0) & (values < bins)], minlength=bins)
    is_unknown = np.asarray((mask.mask() | (mask.data & source.mask())).any())
    return with_marks(wrap(counts, dtype_of(op.result.type)), is_unknown)
