"""Converts between the values of xDSL's interpreter and those that the reference holds in slots."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, MemRefType, ShapedType
from xdsl.interpreters.builtin import scalar_attr, xtype_for_el_type
from xdsl.interpreters.shaped_array import ShapedArray
from xdsl.interpreters.utils.ptr import RawPtr, TypedPtr
from xdsl.ir import Attribute

from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.execution.engine.dtypes import BOOL, constant_array, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import Allocation, MemRef, row_major
from hfusion_xdsl.execution.engine.values import Tensor, check_shape

INDEX_BITS = 64


@dataclass
class _ViewPointer(TypedPtr[Any]):
    """The elements of a view, numbered in row-major order.

    A `ShapedArray` has no strides. With this as its data, xDSL's own loads and stores reach the
    view's source.
    """

    view: MemRef

    def _place(self, number: int) -> int:
        return self.view.locate([*map(int, np.unravel_index(number, self.view.shape))], "access")

    def __getitem__(self, index: int) -> Any:
        return super().__getitem__(self._place(index))

    def __setitem__(self, index: int, value: Any) -> None:
        super().__setitem__(self._place(index), value)

    def get_iter(self) -> Iterator[Any]:
        return self.copy().get_iter()

    def copy(self) -> Self:
        dense = RawPtr(bytearray(self.view.read().data.tobytes()))
        return cast(Self, TypedPtr[Any](dense, xtype=self.xtype))


class Exchange:
    """The values of one op. Memrefs are shared, not copied, so that writes and views work."""

    def __init__(self) -> None:
        self._memories: dict[Allocation, bytearray] = {}

    def to_slot(self, value: object, type: Attribute) -> Any:
        dtype = dtype_of(type)
        if not isinstance(type, ShapedType):
            if not isinstance(value, IntegerAttr | FloatAttr):
                raise Fault(f"a value of type {type} must be an IntegerAttr or a FloatAttr")
            return Tensor(constant_array(cast(Attribute, value)).astype(dtype)).scalar()
        array = cast(ShapedArray[Any], value)
        if not isinstance(value, ShapedArray) or array.element_type != _stored_as(type):
            raise Fault(f"a value of type {type} must be a ShapedArray of {_stored_as(type)}")
        check_shape(tuple(array.shape), type.get_shape(), f"the value for {type}")
        raw = array.data_ptr.raw
        if isinstance(array.data_ptr, _ViewPointer):
            old = array.data_ptr.view
            layout = old.offset, old.shape, old.strides, old.base
        else:
            start = raw.offset // dtype.itemsize
            layout = start, array.shape, None, start
        is_memref = isinstance(type, MemRefType)
        allocation = self._allocation(raw.memory if is_memref else bytearray(raw.memory))
        if dtype == BOOL:  # xDSL stores true as -1, and NumPy as 1. xDSL reads either.
            allocation.bytes[:] = allocation.bytes != 0
        view = MemRef(allocation, dtype, *layout)
        return view if is_memref else view.read(copy=False)

    def from_slot(self, value: Any, type: Attribute) -> Any:
        if value is None:
            raise Fault("the result is undefined")
        if isinstance(value, Tensor):
            raw = RawPtr(bytearray(value.data.tobytes()))
            return ShapedArray(TypedPtr[Any](raw, xtype=_stored_as(type)), list(value.shape))
        if not isinstance(value, MemRef):
            return scalar_attr(value, type, INDEX_BITS)
        if (memory := self._memories.get(value.allocation)) is None:
            memory = bytearray(value.allocation.bytes.tobytes())
        view = MemRef(
            self._allocation(memory),
            value.dtype,
            value.offset,
            value.shape,
            value.strides,
            value.base,
        )
        is_whole = (view.offset, view.base, view.strides) == (0, 0, row_major(view.shape))
        raw, xtype = RawPtr(memory), _stored_as(type)
        pointer = (
            TypedPtr[Any](raw, xtype=xtype) if is_whole else _ViewPointer(raw, view, xtype=xtype)
        )
        return ShapedArray(pointer, list(view.shape))

    def _allocation(self, memory: bytearray) -> Allocation:
        """One for each buffer, so that the reference sees which operands share memory."""
        for allocation, known in self._memories.items():
            if known is memory:
                return allocation
        allocation = Allocation(len(memory), "the buffer", defined=True)
        allocation.bytes = np.frombuffer(memory, np.uint8)
        self._memories[allocation] = memory
        return allocation


def _stored_as(type: Attribute) -> Any:
    return xtype_for_el_type(element_of(type), INDEX_BITS)
