"""The `hfusion` ops that reach memory at offsets. A masked-off lane touches nothing."""

import math

import numpy as np
from xdsl.ir import SSAValue

from hfusion_xdsl.dialects import hfusion
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step
from hfusion_xdsl.execution.engine.dtypes import INDEX, Array, signed
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import ELEMENTS_PER_STEP, Tensor, check_shape
from hfusion_xdsl.execution.reference.base import TENSORS, Operands, meaning_of
from hfusion_xdsl.execution.reference.tt.memory import Access

_Indirect = hfusion.IndirectLoadOp | hfusion.IndirectStoreOp


def _per_lane(op: _Indirect, given: Operands, value: SSAValue, role: str) -> Tensor:
    """An operand with an element for each lane. One of rank 0 is the same in all."""
    found, shape = given[value], given.shape(op.values)
    if found.shape:
        check_shape(found.shape, shape, role)
    return found.repeated(shape)


def _access(op: _Indirect, given: Operands) -> Access:
    offsets = _per_lane(op, given, op.indices, "the indices")
    offsets = Tensor(signed(offsets.data).astype(INDEX), offsets.undefined)
    if op.mask is None:
        return Access.of(offsets, None)
    mask = _per_lane(op, given, op.mask, "the mask")
    return Access.of(offsets, Tensor(np.asarray(mask.data != 0), mask.undefined))


def _places(memory: MemRef, access: Access, verb: str) -> Array:
    """Where the active lanes are in the allocation. An offset counts in row-major order."""
    offsets, count = access.active(access.addresses), math.prod(memory.shape)
    if (outside := offsets[(offsets < 0) | (offsets >= count)]).size:
        raise Fault(
            f"{verb} out of bounds: element {outside[0]} of {memory.allocation.name}, "
            f"which has {count} elements"
        )
    places = np.full(offsets.shape, memory.offset, INDEX)
    for size, stride in reversed(list(zip(memory.shape, memory.strides))):
        offsets, index = np.divmod(offsets, max(size, 1))
        places += index * stride
    for place in places[(places < 0) | (places >= len(memory.data))][:1]:
        memory.view(int(place), (), ()).locate((), verb)
    return places


@meaning_of(hfusion.IndirectLoadOp)
def _load(op: hfusion.IndirectLoadOp, given: Operands) -> Tensor:
    memory, access = given.raw(op.memory), _access(op, given)
    row = memory.gather(_places(memory, access, "read"))
    return access.spread(row, _per_lane(op, given, op.other, "`other`"))


@TENSORS.register(hfusion.IndirectStoreOp)
def _store(op: hfusion.IndirectStoreOp, builder: Builder) -> Step:
    """Of several lanes with one offset, the last wins."""
    engine, operands = builder.engine, {value: builder.slot(value) for value in op.operands}

    def step(slots: Slots) -> None:
        given = Operands(engine, operands, slots)
        memory, access, values = given.raw(op.memory), _access(op, given), given[op.values]
        engine.meter.spend(values.data.size // ELEMENTS_PER_STEP)
        places = _places(memory, access, "write")
        _, first = np.unique(places[::-1], return_index=True)
        last = len(places) - 1 - first
        memory.scatter(places[last], values.rearranged(access.active).at(last), op)

    return step
