"""`hfusion.cumsum` and its siblings."""

from typing import cast

import numpy as np
from xdsl.dialects import arith
from xdsl.ir import Operation

from hfusion_xdsl.algebra.folds import cumulative_step, step_of
from hfusion_xdsl.algebra.ops import ScalarOp
from hfusion_xdsl.dialects import hfusion, triton
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.common.rounding import F64, to_float
from hfusion_xdsl.execution.engine.closures import Engine
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.base import Operands, meaning_of
from hfusion_xdsl.execution.reference.folds import shifter_for
from hfusion_xdsl.execution.reference.groupings import doubling


@meaning_of(hfusion.CumsumOp, hfusion.CumprodOp, hfusion.CummaxOp, hfusion.CumminOp)
def _cumulative(op: hfusion.Cumulative, given: Operands) -> Tensor:
    (axis,) = op.cum_dims.get_values()
    return _scanned(op, step_of(op), given, axis, bool(op.reverse.value.data))


def scan_call(op: Operation, given: Operands) -> Tensor:
    """A call of `triton_cumsum` or of a sibling."""
    scan = triton.called_scan(op)
    assert scan is not None
    axis, reverse, *propagate_nan = given.integers(op.operands[1:])
    step = cumulative_step(scan, op.operands[0], all(propagate_nan))
    return _scanned(op, step, given, axis, bool(reverse))


def _scanned(op: Operation, step: ScalarOp, given: Operands, axis: int, reverse: bool) -> Tensor:
    """The prefixes of an op's first operand. A float sum or product is rounded once."""
    source, direction = given[op.operands[0]], slice(None, None, -1 if reverse else 1)
    if not -len(source.shape) <= axis < len(source.shape):
        raise Fault(f"a tensor of rank {len(source.shape)} has no axis {axis}")
    if 0 in source.shape:
        return source
    terms = source.rearranged(lambda x: np.moveaxis(x, axis, 0)[direction])
    found = _rounded(op, step, terms, given.engine) if step.order_matters else _exact(step, terms)
    return found.rearranged(lambda x: np.moveaxis(x[direction], 0, axis))


def _rounded(op: Operation, step: ScalarOp, terms: Tensor, engine: Engine) -> Tensor:
    data, marks = terms
    if (shifter := shifter_for(engine, op)) is not None:
        found = shifter.prefixes(data, step.op_class is arith.MulfOp)
    else:
        wide = data if engine.in_order else data.astype(F64)
        ufunc = cast(np.ufunc, scalar_ops.kernel_of(step.name))
        found = to_float(ufunc.accumulate(wide, dtype=wide.dtype).astype(F64), data.dtype)
    marks = None if marks is None else np.logical_or.accumulate(marks)
    return scalar_ops.with_marks(np.asarray(found), marks)


def _exact(step: ScalarOp, terms: Tensor) -> Tensor:
    """Any grouping gives these results, and this one takes few calls of NumPy."""
    dtype = terms.data.dtype
    return doubling(lambda sides: [scalar_ops.apply(step.name, sides, dtype)], [terms])[0]
