"""Allocations, and memrefs as strided views on them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from xdsl.ir import Operation

from hfusion_xdsl.execution.engine.dtypes import BOOL, UNSIGNED, Array, DType, is_float
from hfusion_xdsl.execution.engine.limits import Fault, Meter
from hfusion_xdsl.execution.engine.values import Tensor, check_shape

UNDEFINED_WORD = {size: int.from_bytes(b"\1" * size) for size in UNSIGNED}
"""The marks of an undefined element, read as one integer, by element size."""


class Place(NamedTuple):
    """Some elements of an allocation: those of a view, or those at a list of addresses."""

    view: "MemRef"
    at: Array | None = None

    def get(self, flat: Array) -> Array:
        """What an array with an entry for each element of the allocation has there."""
        if self.at is not None:
            return flat[self.at]
        return strided(flat, self.view.offset, self.view.shape, self.view.strides)

    def set(self, flat: Array, value: Any) -> None:
        if self.at is None:
            self.get(flat)[...] = value
        else:
            flat[self.at] = value


class Watcher(Protocol):
    def before_read(self, view: "MemRef", place: Place) -> None: ...

    def before_write(self, view: "MemRef", place: Place, value: Tensor, op: Any) -> None: ...


class Allocation:
    """Bytes, and for each whether it is undefined. All start undefined unless `defined`."""

    def __init__(self, size: int, name: str, meter: Meter | None = None, *, defined: bool = False):
        if meter is not None:
            meter.hold(self, size)
        self.name = name
        self.size = size
        self.bytes: Array = np.zeros(size, np.uint8)
        self.undefined: Array = np.zeros(size, BOOL) if defined else np.ones(size, BOOL)
        self.watcher: Watcher | None = None
        """Told of each access that a `MemRef` makes."""
        self._typed: dict[DType, tuple[Array, Array]] = {}

    def typed(self, dtype: DType) -> tuple[Array, Array]:
        """The bytes as elements, and an integer for each that is not 0 if it is undefined."""
        if (found := self._typed.get(dtype)) is None:
            end = self.size - self.size % dtype.itemsize
            marks = self.undefined[:end].view(UNSIGNED[dtype.itemsize])
            found = self._typed[dtype] = self.bytes[:end].view(dtype), marks
        return found


def row_major(shape: Sequence[int]) -> tuple[int, ...]:
    if len(shape) == 1:
        return (1,)
    return tuple(math.prod(shape[dim + 1 :]) for dim in range(len(shape)))


def strided(flat: Array, offset: int, shape: Sequence[int], strides: Sequence[int]) -> Array:
    """A window on a contiguous array, with offset and strides in elements."""
    if len(shape) == 1 and strides[0] == 1 and 0 <= offset <= len(flat) - shape[0]:
        return flat[offset : offset + shape[0]]
    size = flat.itemsize
    steps = [stride * size if extent > 1 else 0 for extent, stride in zip(shape, strides)]
    return np.ndarray(tuple(shape), flat.dtype, flat.view(np.uint8), offset * size, steps)


def _undefined(marks: Array) -> Array | None:
    return np.asarray(marks != 0) if np.count_nonzero(marks) else None


class MemRef:
    """Element `i` is at `offset + sum(i * strides)`, in elements from the allocation's start.

    `base` is where this view's own buffer starts, from which `reinterpret_cast` counts. It is not
    0 where buffers share an allocation, as in UB. A view may reach outside its allocation; an
    access may not.
    """

    __slots__ = ("allocation", "base", "data", "dtype", "marks", "offset", "shape", "strides")

    def __init__(
        self,
        allocation: Allocation,
        dtype: DType,
        offset: int,
        shape: Sequence[int],
        strides: Sequence[int] | None = None,
        base: int = 0,
    ):
        self.allocation = allocation
        self.dtype = dtype
        self.offset = offset
        self.shape = tuple(shape)
        self.strides = row_major(shape) if strides is None else tuple(strides)
        self.base = base
        self.data, self.marks = allocation.typed(dtype)

    @staticmethod
    def allocate(
        shape: Sequence[int],
        dtype: DType,
        name: str,
        meter: Meter | None = None,
        strides: Sequence[int] | None = None,
        offset: int = 0,
    ) -> "MemRef":
        """A view on a new, undefined allocation that just holds it."""
        strides = row_major(shape) if strides is None else strides
        last = offset + sum((size - 1) * max(stride, 0) for size, stride in zip(shape, strides))
        size = 0 if 0 in shape else max(last + 1, 0) * dtype.itemsize
        return MemRef(Allocation(size, name, meter), dtype, offset, shape, strides)

    @staticmethod
    def holding(array: Array, name: str, meter: Meter | None = None) -> "MemRef":
        """A new buffer with a copy of `array`."""
        allocation = Allocation(array.nbytes, name, meter, defined=True)
        view = MemRef(allocation, array.dtype, 0, array.shape)
        view.data.reshape(array.shape)[...] = array
        return view

    def view(self, offset: int, shape: Sequence[int], strides: Sequence[int]) -> "MemRef":
        """Another view on the same buffer."""
        return MemRef(self.allocation, self.dtype, offset, shape, strides, self.base)

    def span(self) -> tuple[int, int]:
        """The lowest and the highest element that a view of at least one element touches."""
        low = high = self.offset
        for size, stride in zip(self.shape, self.strides):
            if stride < 0:
                low += (size - 1) * stride
            else:
                high += (size - 1) * stride
        return low, high

    def windows(self, access: str) -> tuple[Array, Array]:
        """The elements and their marks, in place, after a bounds check."""
        if self.strides == (1,) and 0 <= self.offset <= len(self.data) - self.shape[0]:
            row = slice(self.offset, self.offset + self.shape[0])
            return self.data[row], self.marks[row]
        if 0 in self.shape:
            return self.data[:0].reshape(self.shape), self.marks[:0].reshape(self.shape)
        low, high = self.span()
        if low < 0 or high >= len(self.data):
            raise self._outside(access, low if low < 0 else high)
        layout = self.offset, self.shape, self.strides
        return strided(self.data, *layout), strided(self.marks, *layout)

    def read(self, *, copy: bool = True) -> Tensor:
        """All elements. Without `copy`, the result is good only until the next write."""
        data, marks = self.windows("read")
        if self.allocation.watcher is not None and data.size:
            self.allocation.watcher.before_read(self, Place(self))
        return Tensor(data.copy() if copy else data, _undefined(marks))

    def write(self, value: Tensor, op: Operation | None = None) -> None:
        """Write a tensor of this shape, or one of rank 0 to every element."""
        if value.shape:
            check_shape(value.shape, self.shape, "the source")
        data, marks = self.windows("write")
        if self.allocation.watcher is not None and data.size:
            self.allocation.watcher.before_write(self, Place(self), value, op)
        data[...] = value.data
        marks[...] = self._marks_of(value)

    def gather(self, at: Array) -> Tensor:
        """The elements at these places in the allocation, which the caller has checked."""
        if self.allocation.watcher is not None:
            self.allocation.watcher.before_read(self, Place(self, at))
        return Tensor(np.asarray(self.data[at]), _undefined(self.marks[at]))

    def scatter(self, at: Array, value: Tensor, op: Operation | None = None) -> None:
        if self.allocation.watcher is not None:
            self.allocation.watcher.before_write(self, Place(self, at), value, op)
        self.data[at] = value.data
        self.marks[at] = self._marks_of(value)

    def _marks_of(self, value: Tensor) -> Any:
        if value.undefined is None:
            return 0
        return value.undefined * self.marks.dtype.type(UNDEFINED_WORD[self.dtype.itemsize])

    def locate(self, indices: Sequence[int], access: str) -> int:
        """The place of one element in the allocation, after a bounds check."""
        at = self.offset
        for index, size, stride in zip(indices, self.shape, self.strides):
            if not 0 <= index < size:
                raise Fault(
                    f"{access} out of bounds: index {list(indices)} of a view of "
                    f"{self.allocation.name} with shape {list(self.shape)}"
                )
            at += index * stride
        if not 0 <= at < len(self.data):
            raise self._outside(access, at)
        return at

    def load(self, indices: Sequence[int]) -> Any:
        at = self.locate(indices, "read")
        if self.allocation.watcher is not None:
            self.allocation.watcher.before_read(self, Place(self, np.array(at)))
        if self.marks[at]:
            return None
        return self.data[at] if is_float(self.dtype) else int(self.data[at])

    def store(self, indices: Sequence[int], value: Any, op: Operation | None = None) -> None:
        at = self.locate(indices, "write")
        if value is None or self.allocation.watcher is not None:
            self.scatter(np.array(at), Tensor.of(value, self.dtype), op)
        else:
            self.data[at] = value
            self.marks[at] = 0

    def _outside(self, access: str, at: int) -> Fault:
        return Fault(
            f"{access} out of bounds: element {at} of {self.allocation.name}, "
            f"which has {len(self.data)} elements"
        )
