"""The ops that reach memory at offsets, by index or by stride. A skipped lane touches nothing."""

import math

import numpy as np
from xdsl.dialects.builtin import MemRefType, TensorType
from xdsl.ir import Operation, OpResult, SSAValue

from hfusion_xdsl.dialects import hfusion, indexed, triton, tt
from hfusion_xdsl.dialects.indexed import IndexedAccess, Window
from hfusion_xdsl.dialects.shapes import shape_of
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step
from hfusion_xdsl.execution.engine.dtypes import BOOL, INDEX, Array, dtype_of, signed
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import ELEMENTS_PER_STEP, Tensor, check_shape
from hfusion_xdsl.execution.reference.base import TENSORS, Operands, builder_for
from hfusion_xdsl.execution.reference.tt.memory import Access, filler


def _per_lane(given: Operands, value: SSAValue, shape: tuple[int, ...], role: str) -> Tensor:
    """An operand with an element for each lane. One of rank 0 is the same in all."""
    if (found := given[value]).shape:
        check_shape(found.shape, shape, role)
    return found.repeated(shape)


def _at_offsets(access: IndexedAccess, given: Operands, shape: tuple[int, ...]) -> Access:
    assert access.indices is not None
    offsets = _per_lane(given, access.indices, shape, "the indices")
    offsets = Tensor(signed(offsets.data).astype(INDEX), offsets.undefined)
    if access.mask is None:
        return Access.of(offsets, None)
    mask = _per_lane(given, access.mask, shape, "the mask")
    return Access.of(offsets, Tensor(np.asarray(mask.data != 0), mask.undefined))


def _in_window(
    window: Window, indices: SSAValue | None, given: Operands, shape: tuple[int, ...]
) -> Access:
    def number(value: SSAValue | None) -> int:
        return 0 if value is None else given.integers([value])[0]

    given.make_room(shape, INDEX)
    offsets, mask = np.full(shape, number(window.offset), INDEX), np.ones(shape, BOOL)
    coordinates = list(np.indices(shape, INDEX, sparse=True))
    for k, dim in enumerate(window.dims):
        coordinates[k] = coordinates[k] + number(dim.start)
        if dim.end is not None:
            mask &= coordinates[k] < number(dim.end)
    if indices is not None and window.picked is not None:
        picks, bound = given[indices], number(window.bound)
        check_shape(picks.shape, tuple(shape[k] for k in window.index_dims), "the indices")
        picks = picks.reshaped([n if k in window.index_dims else 1 for k, n in enumerate(shape)])
        if (picks.mask() & mask).any():
            raise Fault("an undefined value is used as an address")
        index = signed(picks.data).astype(INDEX)
        coordinates[window.picked] = index = np.where(index < 0, index + bound, index)
        mask &= (index >= 0) & (index < bound)
    for coordinate, dim in zip(coordinates, window.dims):
        if dim.stride is not None:
            offsets += coordinate * np.prod(given.integers(dim.stride), dtype=INDEX)
    return Access.of(Tensor(offsets), Tensor(mask))


def _places(memory: MemRef, lanes: Access, verb: str, is_pointer: bool) -> Array:
    """Where the active lanes are in the allocation. An offset counts in row-major order. A dump
    holds a pointer as a view of one element, so there an offset may leave the view."""
    offsets, count = lanes.active(lanes.addresses), math.prod(memory.shape)
    places = np.full(offsets.shape, memory.offset, INDEX)
    if is_pointer and len(memory.shape) == 1:
        places += offsets * memory.strides[0]
    elif (outside := offsets[(offsets < 0) | (offsets >= count)]).size:
        raise Fault(
            f"{verb} out of bounds: element {outside[0]} of {memory.allocation.name}, "
            f"which has {count} elements"
        )
    else:
        for size, stride in reversed(list(zip(memory.shape, memory.strides))):
            offsets, index = np.divmod(offsets, max(size, 1))
            places += index * stride
    for place in places[(places < 0) | (places >= len(memory.data))][:1]:
        memory.view(int(place), (), ()).locate((), verb)
    return places


def _run(access: IndexedAccess, op: Operation, given: Operands, is_pointer: bool) -> list[Tensor]:
    """Of several lanes that store at one offset, the last wins."""
    tile, dtype = access.tile, dtype_of(access.tile.type)
    shape = shape_of(tile.type) if tile.owner is op else given.shape(tile)
    if access.window is None:
        lanes = _at_offsets(access, given, shape)
    else:
        lanes = _in_window(access.window, access.indices, given, shape)
    other = _per_lane(given, access.other, shape, "`other`") if access.other else filler(dtype)
    if tt.is_pointer(access.memory.type):
        base = given.integers([access.memory])[0]
        lanes = lanes._replace(addresses=base + lanes.addresses * dtype.itemsize)
        return (
            lanes.store(given, given[tile], op) if access.is_store else [lanes.load(given, other)]
        )
    memory = given.raw(access.memory)
    if isinstance(access.memory.type, TensorType):
        memory = MemRef.allocate(memory.shape, dtype, "the tensor", given.engine.meter)
        memory.write(given[access.memory])
    places = _places(memory, lanes, "write" if access.is_store else "read", is_pointer)
    if not access.is_store:
        return [lanes.spread(memory.gather(places), other)]
    given.engine.meter.spend(math.prod(shape) // ELEMENTS_PER_STEP)
    last = len(places) - 1 - np.unique(places[::-1], return_index=True)[1]
    memory.scatter(places[last], given[tile].rearranged(lanes.active).at(last), op)
    return [memory.read() for _ in op.results]


def _described(op: Operation) -> IndexedAccess | None:
    if isinstance(op, hfusion.IndirectLoadOp | hfusion.IndirectStoreOp):
        other = op.operand("other")
        return IndexedAccess(op.memory, op.values, op.STORES, op.indices, op.mask, other, None)
    return indexed.access_of(op)


@TENSORS.register(hfusion.IndirectLoadOp, hfusion.IndirectStoreOp, *indexed.OPS)
def build_access(op: Operation, builder: Builder) -> Step | None:
    access = _described(op)
    assert access is not None
    is_view = isinstance(access.memory.type, MemRefType) and isinstance(access.memory, OpResult)
    is_pointer = is_view and triton.in_triton_kernel(op)
    if op.results:
        return builder_for(lambda op, given: _run(access, op, given, is_pointer))(op, builder)
    engine, operands = builder.engine, {value: builder.slot(value) for value in op.operands}

    def step(slots: Slots) -> None:
        given = Operands(engine, operands, slots)
        for loaded in _run(access, op, given, is_pointer):
            given.raw(access.tile).write(loaded.charged_to(engine.meter), op)

    return step
