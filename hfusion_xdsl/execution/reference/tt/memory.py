"""Loads and stores, through pointers, block pointers and descriptors."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step
from hfusion_xdsl.execution.engine.dtypes import BOOL, INDEX, Array, DType, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import ELEMENTS_PER_STEP, Tensor, defined, move
from hfusion_xdsl.execution.reference.base import TENSORS, Operands, builder_for, meaning_of
from hfusion_xdsl.execution.reference.tt.elementwise import add_pointer

ACCESS_STEPS = 32
"""What an access is charged besides its elements, so that a loop of small ones meets the limit."""


class Access(NamedTuple):
    """Where each lane is, and whether it takes part."""

    addresses: Array
    mask: Array | None = None
    """`None` if all do."""

    @staticmethod
    def of(pointers: Tensor, mask: Tensor | None) -> "Access":
        if mask is not None and mask.undefined is not None:
            raise Fault("an undefined value is used as a mask")
        is_whole = mask is None or np.count_nonzero(mask.data) == mask.data.size
        access = Access(pointers.data, None if mask is None or is_whole else mask.data)
        if pointers.undefined is not None and access.active(pointers.undefined).any():
            raise Fault("an undefined value is used as an address")
        return access

    def active(self, array: Array) -> Array:
        """The lanes that take part, in one row."""
        return array.reshape(-1) if self.mask is None else array[self.mask]

    def spread(self, row: Tensor, other: Tensor) -> Tensor:
        """`row` in the lanes that take part, and `other` in the rest."""
        if self.mask is None:
            return row.reshaped(self.addresses.shape)

        def merge(some: Array, rest: Array) -> Array:
            whole = np.empty(self.addresses.shape, some.dtype)
            whole[...], whole[self.mask] = rest, some
            return whole

        return move(merge, row, other)

    def load(self, given: Operands, other: Tensor) -> Tensor:
        given.engine.meter.spend(ACCESS_STEPS)
        row = given.engine.memory.read(self.active(self.addresses), other.data.dtype)
        return self.spread(row, other)

    def store(self, given: Operands, value: Tensor, op: Any) -> list[Tensor]:
        given.engine.meter.spend(ACCESS_STEPS + value.data.size // ELEMENTS_PER_STEP)
        given.engine.memory.write(self.active(self.addresses), value.rearranged(self.active), op)
        return []


def optional(given: Operands, value: SSAValue | None) -> Tensor | None:
    return None if value is None else given[value]


def filler(dtype: DType, padding: Any = None) -> Tensor:
    """What a lane that reads nothing gives."""
    is_nan = padding == tt.PaddingOption.attr("nan")
    return Tensor(np.full((), np.nan, dtype) if is_nan else np.zeros((), dtype))


class _Block(NamedTuple):
    """What a slot holds for a block pointer or a descriptor."""

    base: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In bytes."""
    offsets: tuple[int, ...]
    padding: Any = None

    def moved(self, steps: list[int]) -> "_Block":
        """Its offsets are i64, so no sum of i32 steps wraps."""
        return self._replace(offsets=tuple(a + b for a, b in zip(self.offsets, steps)))

    def access(self, given: Operands, sizes: tuple[int, ...], checked: Any) -> Access:
        given.make_room(sizes, INDEX)
        addresses, mask = np.array(self.base, INDEX), np.array(True)
        for dim, lanes in enumerate(np.indices(sizes, INDEX, sparse=True)):
            index = lanes + self.offsets[dim]
            addresses = addresses + index * self.strides[dim]
            if dim in checked:
                mask = mask & (index >= 0) & (index < self.shape[dim])
        return Access(addresses, None if mask.all() else np.broadcast_to(mask, sizes))


def _block(given: Operands, value: SSAValue) -> _Block:
    return defined(given.raw(value), "an address")


@TENSORS.register(tt.MakeTensorPtrOp, tt.MakeTensorDescOp)
def _make_block(op: tt.MakeTensorPtrOp | tt.MakeTensorDescOp, builder: Builder) -> Step:
    is_pointer, rank = isinstance(op, tt.MakeTensorPtrOp), len(op.shape)
    places, size = builder.slots(op.operands), dtype_of(tt.pointee_of(op.base.type)).itemsize

    def make(slots: Slots) -> _Block | None:
        base, *rest = (slots[place] for place in places)
        if base is None or None in rest:
            return None
        strides = (np.array(rest[rank : 2 * rank], INDEX) * size).tolist()
        offsets = rest[2 * rank :] if is_pointer else [0] * rank
        padding = op.properties.get("padding")
        return _Block(base, tuple(rest[:rank]), tuple(strides), tuple(offsets), padding)

    return builder.assign(op.result, make)


@TENSORS.register(tt.AdvanceOp)
def _advance(op: tt.AdvanceOp, builder: Builder) -> Step:
    places = builder.slots(op.operands)

    def advance(slots: Slots) -> _Block | None:
        block, *steps = (slots[place] for place in places)
        return None if block is None or None in steps else block.moved(steps)

    return builder.assign(op.result, advance)


def accessor(op: tt.LoadOp | tt.StoreOp) -> Callable[[Operands], Access]:
    pointer, mask = op.ptr, op.mask
    if not tt.is_block_pointer(pointer.type):
        return lambda given: Access.of(given[pointer], optional(given, mask))
    sizes, checked = shape_of(tt.pointee_of(pointer.type)), op.boundary_check.get_values()
    return lambda given: _block(given, pointer).access(given, sizes, checked)


@TENSORS.register(tt.LoadOp)
def _load(op: tt.LoadOp, builder: Builder) -> Step | None:
    access, other, is_volatile = accessor(op), op.other, op.is_volatile.value.data
    dtype = dtype_of(op.result.type)
    padding = filler(dtype, op.padding)

    def meaning(_: Any, given: Operands) -> Tensor:
        if is_volatile:
            given.engine.ordering.acquire()
        loaded = access(given).load(given, optional(given, other) or padding)
        if dtype == BOOL:  # Any byte but 0 is true.
            return Tensor(loaded.data.view(np.uint8) != 0, loaded.undefined)
        return loaded

    return builder_for(meaning)(op, builder)


@TENSORS.register(tt.StoreOp)
def _store(op: tt.StoreOp, builder: Builder) -> Step | None:
    access, value = accessor(op), op.value
    return builder_for(lambda op, given: access(given).store(given, given[value], op))(op, builder)


def described(op: Any, given: Operands) -> Access:
    sizes = shape_of(op.desc.type.block)
    block = _block(given, op.desc).moved(given.integers(op.indices))
    return block.access(given, sizes, range(len(sizes)))


@meaning_of(tt.DescriptorLoadOp)
def _descriptor_load(op: tt.DescriptorLoadOp, given: Operands) -> Tensor:
    other = filler(dtype_of(element_of(op.result.type)), _block(given, op.desc).padding)
    return described(op, given).load(given, other).reshaped(shape_of(op.result.type))


@meaning_of(tt.DescriptorStoreOp)
def _descriptor_store(op: tt.DescriptorStoreOp, given: Operands) -> list[Tensor]:
    access = described(op, given)
    return access.store(given, given[op.src].reshaped(access.addresses.shape), op)


def _at_offsets(op: Any, given: Operands, offsets: Tensor, mask: Tensor | None) -> Access:
    return Access.of(add_pointer(op, given[op.ptr], offsets), mask)


@meaning_of(tt.IndirectLoadOp)
def _indirect_load(op: tt.IndirectLoadOp, given: Operands) -> Tensor:
    other = optional(given, op.other) or filler(dtype_of(op.result.type))
    return _at_offsets(op, given, given[op.index], optional(given, op.mask)).load(given, other)


@meaning_of(tt.IndirectStoreOp)
def _indirect_store(op: tt.IndirectStoreOp, given: Operands) -> list[Tensor]:
    access = _at_offsets(op, given, given[op.index], optional(given, op.mask))
    return access.store(given, given[op.value], op)


@meaning_of(tt.IndexSelectSimdOp)
def _index_select(op: tt.IndexSelectSimdOp, given: Operands) -> Tensor:
    sizes, extents = shape_of(op.result.type), given.integers(op.src_shape)
    if (picks := given[op.index]).undefined is not None:
        raise Fault("an undefined value is used as an address")
    given.make_room(sizes, INDEX)
    offsets, mask = np.zeros(sizes, INDEX), np.ones(sizes, BOOL)
    dims = zip(np.indices(sizes, INDEX, sparse=True), given.integers(op.src_offset), extents)
    for dim, (lanes, start, extent) in enumerate(dims):
        if dim == op.dim.value.data:
            offsets = offsets * extent + picks.data[lanes]
        else:
            offsets, mask = offsets * extent + lanes + start, mask & (lanes + start < extent)
    missed = Tensor.empty((), dtype_of(op.result.type))
    return _at_offsets(op, given, Tensor(offsets), Tensor(mask)).load(given, missed)
