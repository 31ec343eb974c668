"""Triton's atomics, on addresses."""

import numpy as np

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.dialects.atomics import TRITON_KINDS
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.base import Operands, meaning_of
from hfusion_xdsl.execution.reference.folds import updated_atomically
from hfusion_xdsl.execution.reference.tt.memory import ACCESS_STEPS, Access, filler, optional


@meaning_of(tt.AtomicRMWOp, tt.AtomicCASOp)
def _atomic(op: tt.AtomicRMWOp | tt.AtomicCASOp, given: Operands) -> Tensor:
    engine, dtype = given.engine, given[op.val].data.dtype
    if isinstance(op, tt.AtomicCASOp):
        kind, mask, operands = "cas", None, (op.cmp, op.val)
    else:
        kind, mask, operands = op.kind.keyword, optional(given, op.mask), (op.val,)
    access = Access.of(given[op.ptr], mask)
    engine.meter.spend(ACCESS_STEPS)
    values = [given[value].rearranged(access.active) for value in operands]
    addresses, cells = np.unique(access.active(access.addresses), return_inverse=True)
    before = engine.memory.read(addresses, dtype, "atomic access")
    after, found = updated_atomically(
        engine, op, TRITON_KINDS[kind], addresses, before, cells, values
    )
    if after.undefined is not None or after.data.tobytes() != before.data.tobytes():
        Access(addresses).store(given, after, op)
    return access.spread(found, filler(dtype))
