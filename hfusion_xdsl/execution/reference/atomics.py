"""Atomics on memrefs, however they are spelled."""

from typing import Any

import numpy as np
from xdsl.ir import Operation

from hfusion_xdsl.diagnostics import remark
from hfusion_xdsl.dialects import hfusion
from hfusion_xdsl.dialects.atomics import ALWAYS_ATOMIC, FORM, Atomic, atomic_of, swaps_input
from hfusion_xdsl.execution.common.atomics import places_of
from hfusion_xdsl.execution.engine import adapter
from hfusion_xdsl.execution.engine.closures import Builder, Step
from hfusion_xdsl.execution.engine.dtypes import INDEX, Array, dtype_of, signed
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import ELEMENTS_PER_STEP, Tensor, check_shape
from hfusion_xdsl.execution.reference.base import TENSORS, Operands, builder_for
from hfusion_xdsl.execution.reference.folds import updated_atomically
from hfusion_xdsl.execution.reference.tt.memory import Access, filler


@TENSORS.register(*ALWAYS_ATOMIC)
def build_atomic(op: Operation, builder: Builder) -> Step | None:
    if (atomic := atomic_of(op)) is None:
        raise Fault(FORM)
    if copy := adapter.read_after_swap(op):
        remark(adapter.LATE_READ, copy, "warning")
    return builder_for(lambda op, given: _run(op, atomic, given)[: len(op.results)])(op, builder)


def _at_offsets(
    op: hfusion.IndirectAtomicOp, memory: MemRef, given: Operands
) -> tuple[Access, Array]:
    """The lanes, and where the active ones are in the allocation."""
    offsets, mask = given[op.indices], given[op.mask]
    check_shape(mask.shape, offsets.shape, "the mask")
    access = Access.of(offsets, Tensor(np.asarray(mask.data != 0), mask.undefined))
    active = signed(access.active(access.addresses)).astype(INDEX)
    for extreme in (active.min(), active.max()) if active.size else ():
        memory.locate([int(extreme)], "atomic access")
    return access, memory.offset + active * memory.strides[0]


def _run(op: Any, atomic: Atomic, given: Operands) -> list[Tensor]:
    memory: MemRef = given.raw(atomic.memory)
    if isinstance(op, hfusion.IndirectAtomicOp):
        access, places = _at_offsets(op, memory, given)
    else:
        access = Access((places := places_of(memory)).reshape(memory.shape))
    for value in atomic.inputs:
        check_shape(given.shape(value), access.addresses.shape, "the source")
    given.engine.meter.spend(access.addresses.size // ELEMENTS_PER_STEP)
    dtype = dtype_of(atomic.inputs[-1].type)
    memory = MemRef(memory.allocation, dtype, 0, ())
    values = [given[value].rearranged(access.active) for value in atomic.inputs]
    places, cells = np.unique(places, return_inverse=True)
    after, found = updated_atomically(
        given.engine, op, atomic.kind, places, memory.gather(places), cells, values
    )
    memory.scatter(places, after, op)
    found = access.spread(found, filler(dtype))
    if swaps_input(op):
        given.raw(op.operands[0]).write(found, op)
    return [found]
