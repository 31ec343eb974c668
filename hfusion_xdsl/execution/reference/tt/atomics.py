"""Triton's atomics, on addresses."""

import numpy as np
from xdsl.ir import Operation

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.dialects.atomics import REDUCE_KINDS, TRITON_KINDS, kind_of_reduce
from hfusion_xdsl.dialects.hfusion import AtomicKind
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.base import Operands, meaning_of
from hfusion_xdsl.execution.reference.folds import updated_atomically
from hfusion_xdsl.execution.reference.tt.memory import (
    ACCESS_STEPS,
    Access,
    described,
    filler,
    optional,
)


@meaning_of(tt.AtomicRMWOp, tt.AtomicCASOp)
def _atomic(op: tt.AtomicRMWOp | tt.AtomicCASOp, given: Operands) -> Tensor:
    if isinstance(op, tt.AtomicCASOp):
        kind, mask, operands = "cas", None, (op.cmp, op.val)
    else:
        kind, mask, operands = op.kind.keyword, optional(given, op.mask), (op.val,)
    access, values = Access.of(given[op.ptr], mask), [given[value] for value in operands]
    return _update(op, given, TRITON_KINDS[kind], access, values)


@meaning_of(tt.DescriptorReduceOp)
def _descriptor_reduce(op: tt.DescriptorReduceOp, given: Operands) -> list[Tensor]:
    if (kind := kind_of_reduce(op)) is None:
        raise Fault(REDUCE_KINDS)
    access = described(op, given)
    _update(op, given, kind, access, [given[op.src].reshaped(access.addresses.shape)])
    return []


def _update(
    op: Operation, given: Operands, kind: AtomicKind, access: Access, values: list[Tensor]
) -> Tensor:
    engine, dtype = given.engine, values[-1].data.dtype
    engine.meter.spend(ACCESS_STEPS)
    values = [value.rearranged(access.active) for value in values]
    addresses, cells = np.unique(access.active(access.addresses), return_inverse=True)
    before = engine.memory.read(addresses, dtype, "atomic access")
    after, found = updated_atomically(engine, op, kind, addresses, before, cells, values)
    if after.undefined is not None or after.data.tobytes() != before.data.tobytes():
        Access(addresses).store(given, after, op)
    return access.spread(found, filler(dtype))
