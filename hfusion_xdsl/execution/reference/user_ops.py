"""Ops that have no built-in reference. One runs by its NumPy reference, or else by its rule."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.execution.common.scalar_ops import with_marks
from hfusion_xdsl.execution.engine.dtypes import dtype_of, is_float
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference import by_rule
from hfusion_xdsl.execution.reference.base import Operands
from hfusion_xdsl.execution.reference.folds import shifter_for
from hfusion_xdsl.rules.blame import blaming
from hfusion_xdsl.rules.registry import destinations, has_rule, reference_for


def evaluate(op: Operation, given: Operands) -> list[Tensor]:
    shifter = shifter_for(given.engine, op)
    if (reference := reference_for(type(op))) is None:
        return by_rule.evaluate(op, given, shifter)
    operands, targets = [given[value] for value in op.operands], op.results or destinations(op)
    with blaming(reference, "NumPy reference", op):
        found: Any = reference(op, *(operand.data.copy() for operand in operands))
        arrays = list(cast(Sequence[Any], found)) if len(targets) > 1 else [found]
        if len(arrays) != len(targets):
            raise ValueError(f"it gives {len(arrays)} results, not {len(targets)}")
        results = list(map(_as_result, arrays, targets))
    if has_rule(op) and (shifter or any(each.undefined is not None for each in operands)):
        # Only the rule knows where undefined elements go, and what another order could change.
        plain = by_rule.evaluate(op, given)
        moved = by_rule.evaluate(op, given, shifter) if shifter else plain
        results = list(map(_moved_alike, results, plain, moved))
    return results


def _as_result(found: Any, target: SSAValue) -> Tensor:
    """NumPy widens as it computes, so the width may differ from the result's."""
    array, dtype = np.asarray(found), dtype_of(target.type)
    if array.dtype.kind not in "biu" and not (is_float(array.dtype) and is_float(dtype)):
        raise TypeError(f"it gives elements of {array.dtype} for a result of {target.type}")
    return Tensor(array.astype(dtype))


def _moved_alike(result: Tensor, plain: Tensor, moved: Tensor) -> Tensor:
    if result.shape != plain.shape:
        return result
    data = result.data
    if is_float(data.dtype) and moved is not plain:
        mine, before, after = (each.data.astype(np.float64) for each in (result, plain, moved))
        shifted = np.where(mine == before, after, mine + (after - before)).astype(data.dtype)
        data = np.where(after == before, data, shifted)
    return with_marks(data, plain.undefined)
