"""Matrix products. Floats are multiplied and summed in f64, and rounded once."""

import numpy as np
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation

from hfusion_xdsl.dialects.upstream.linalg import CONTRACTIONS, Product, subscripts_of
from hfusion_xdsl.execution.common.rounding import F64, to_float
from hfusion_xdsl.execution.common.scalar_ops import with_marks
from hfusion_xdsl.execution.engine.closures import Engine
from hfusion_xdsl.execution.engine.dtypes import BOOL, INDEX, Array, is_float, wrap
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import ELEMENTS_PER_STEP, Tensor, check_shape
from hfusion_xdsl.execution.reference.base import Operands, meaning_of
from hfusion_xdsl.execution.reference.elementwise import converted
from hfusion_xdsl.execution.reference.folds import shifter_for

_PRODUCTS_PER_STEP = 16 * ELEMENTS_PER_STEP


def multiply_add(op: Operation, engine: Engine, a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    """`a @ b + c`, in the type of `c`."""
    dtype, depth = c.data.dtype, a.shape[-1]
    engine.meter.spend(c.data.size * depth // _PRODUCTS_PER_STEP)
    rows, columns = a.mask().any(-1, keepdims=True), b.mask().any(-2, keepdims=True)
    marks = np.asarray(rows), np.asarray(columns), c.undefined
    if not is_float(dtype):
        # Products of 16 bits are exact in f64, for which NumPy has a fast routine.
        is_short = max(a.data.itemsize, b.data.itemsize) <= 2
        x, y = (each.data.astype(F64 if is_short else INDEX) for each in (a, b))
        total = (x @ y).astype(INDEX) + c.data.astype(INDEX)
        return with_marks(total != 0 if dtype == BOOL else wrap(total, dtype), *marks)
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


def _arranged(value: Tensor, have: str, want: str) -> Tensor:
    """With its dims in another order. One that it lacks has size 1."""

    def arrange(array: Array) -> Array:
        array = array.transpose([have.index(dim) for dim in want if dim in have])
        return np.expand_dims(array, [n for n, dim in enumerate(want) if dim not in have])

    return value.rearranged(arrange)


@meaning_of(*CONTRACTIONS, linalg.MatmulOp)
def _contraction(op: Product, given: Operands) -> Tensor:
    if (subscripts := subscripts_of(op)) is None:
        raise Fault("its indexing_maps are not those of a matrix product")
    a, b, c = operands = [given[value] for value in op.operands]
    sizes: dict[str, int] = {}
    for number, (dims, value) in enumerate(zip(subscripts, operands)):
        needed = tuple(sizes.setdefault(dim, size) for dim, size in zip(dims, value.shape))
        check_shape(value.shape, needed, f"operand {number}")
    factors = [converted(op, each, c.data.dtype) for each in (a, b)]
    batched = map(_arranged, [*factors, c], subscripts, ("bmk", "bkn", "bmn"))
    return multiply_add(op, given.engine, *batched).reshaped(c.shape)
