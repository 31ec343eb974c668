"""Atomics. Lanes with one address take their turns in order, and each sees what the last left."""

from collections.abc import Callable, Sequence

import numpy as np

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.execution.common.scalar_ops import KERNELS, with_marks
from hfusion_xdsl.execution.engine.dtypes import BOOL, Array, bits, is_float
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.base import Operands, meaning_of
from hfusion_xdsl.execution.reference.tt.memory import ACCESS_STEPS, Access, filler, optional

_Update = Callable[..., Array]
"""From what memory holds and the op's values, to what it holds next."""

_UPDATES: dict[tt.RMWOp, _Update] = {
    tt.RMWOp.AND: KERNELS["arith.andi"],
    tt.RMWOp.OR: KERNELS["arith.ori"],
    tt.RMWOp.XOR: KERNELS["arith.xori"],
    tt.RMWOp.ADD: KERNELS["arith.addi"],
    tt.RMWOp.FADD: KERNELS["arith.addf"],
    tt.RMWOp.MAX: KERNELS["arith.maxsi"],
    tt.RMWOp.MIN: KERNELS["arith.minsi"],
    tt.RMWOp.UMAX: KERNELS["arith.maxui"],
    tt.RMWOp.UMIN: KERNELS["arith.minui"],
    tt.RMWOp.EXCH: lambda old, new: new,  # type: ignore
}
_ON_FLOATS = {tt.RMWOp.MAX: KERNELS["arith.maxnumf"], tt.RMWOp.MIN: KERNELS["arith.minnumf"]}


def _compare_and_swap(old: Array, expected: Array, new: Array) -> Array:
    return np.where(bits(old) == bits(expected), new, old)


def _in_turns(update: _Update, held: Array, cells: Array, values: Sequence[Array]) -> Array:
    """Apply each lane to its cell of `held`, in place. Returns what each lane found there."""
    order, counts = np.argsort(cells, kind="stable"), np.bincount(cells)
    found, waiting = np.empty(cells.shape, held.dtype), np.arange(len(held))
    starts = np.cumsum(counts) - counts
    for turn in range(counts.max(initial=0)):
        waiting = waiting[counts[waiting] > turn]
        lanes = order[starts[waiting] + turn]
        found[lanes] = old = held[waiting]
        held[waiting] = update(old, *(value[lanes] for value in values))
    return found


@meaning_of(tt.AtomicRMWOp, tt.AtomicCASOp)
def _atomic(op: tt.AtomicRMWOp | tt.AtomicCASOp, given: Operands) -> Tensor:
    engine, dtype = given.engine, given[op.val].data.dtype
    if isinstance(op, tt.AtomicCASOp):
        update, mask, operands = _compare_and_swap, None, (op.cmp, op.val)
    else:
        update = (_UPDATES | _ON_FLOATS if is_float(dtype) else _UPDATES)[op.kind]
        mask, operands = optional(given, op.mask), (op.val,)
    access, is_used = Access.of(given[op.ptr], mask), op.result.first_use is not None
    engine.meter.spend(ACCESS_STEPS)
    engine.ordering.release()
    if is_used:
        engine.ordering.acquire()
    values = [given[value].rearranged(access.active) for value in operands]
    addresses, cells = np.unique(access.active(access.addresses), return_inverse=True)
    before = engine.memory.read(addresses, dtype, "atomic access")
    held, unknown = before.data.copy(), before.mask().copy()
    if not is_used and update in (_UPDATES[tt.RMWOp.ADD], np.add) and dtype != BOOL:
        np.add.at(held, cells, found := values[0].data)
    else:
        found = _in_turns(update, held, cells, [value.data for value in values])
    for value in values:
        unknown[cells[value.mask()]] = True
    if unknown.any() or held.tobytes() != before.data.tobytes():
        Access(addresses).store(given, with_marks(held, unknown), op)
    return access.spread(with_marks(found, unknown[cells]), filler(dtype))
