"""Finds the memory under NumPy arrays and torch tensors, without importing torch."""

import ctypes
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, cast
from weakref import WeakSet

import numpy as np
from numpy.lib.array_utils import byte_bounds

from hfusion_xdsl.execution.engine.dtypes import Array

from .. import dtypes
from ..tracing import fail

_BY_NAME = {prefix + type.numpy_name: type for type in dtypes.ALL for prefix in ("", "torch.")}


def element_type(type: object) -> dtypes.dtype | None:
    """Triton's name for a type of NumPy's, of torch's or of its own."""
    return type if isinstance(type, dtypes.dtype) else _BY_NAME.get(str(type))


class TensorWrapper:
    """An array whose bytes a kernel reads as another type."""

    def __init__(self, base: Any, dtype: Any):
        self.base, self.dtype = base, dtype

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "base"), name)

    def __repr__(self) -> str:
        return f"reinterpret({self.base!r}, {self.dtype})"


def reinterpret(tensor: Any, dtype: Any) -> TensorWrapper:
    """`tensor` as a pointer to `dtype`, with no copy."""
    if not is_array(tensor):
        raise TypeError(f"only an array can be reinterpreted, not a {type(tensor).__name__}")
    return TensorWrapper(tensor.base if isinstance(tensor, TensorWrapper) else tensor, dtype)


class MockTensor:
    """A pointer with a type and no memory, which is enough for `warmup`."""

    def __init__(self, dtype: Any, shape: Sequence[int] = (1,)):
        self.dtype, self.shape = dtype, shape


@dataclass
class TensorDescriptor:
    """An array and its layout, which a kernel gets as a `tl.tensor_descriptor`."""

    base: Any
    shape: Sequence[int]
    strides: Sequence[int]
    block_shape: Sequence[int]
    padding: str = "zero"

    @staticmethod
    def from_tensor(
        tensor: Any, block_shape: Sequence[int], padding: str = "zero"
    ) -> "TensorDescriptor":
        is_numpy = hasattr(tensor, "strides")
        strides = [n // tensor.itemsize for n in tensor.strides] if is_numpy else tensor.stride()
        return TensorDescriptor(tensor, tensor.shape, strides, block_shape, padding)


def _is_torch(value: object) -> bool:
    return hasattr(type(value), "untyped_storage")


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray | TensorWrapper | MockTensor) or _is_torch(value)


@dataclass(frozen=True, eq=False)
class HostPointer:
    """Where an array's first element is, and which addresses its allocation has."""

    name: str
    element: dtypes.dtype
    address: int
    extent: range
    is_writable: bool
    array: object
    """Keeps the memory alive."""

    @property
    def width(self) -> int:
        return self.element.numpy.itemsize


def _extent(array: Any) -> range:
    """The addresses of the allocation that an array is a view of."""
    if _is_torch(array):
        storage = array.untyped_storage()
        return range(storage.data_ptr(), storage.data_ptr() + storage.nbytes())
    extents: list[range] = []
    while array is not None:
        if _is_torch(array):
            extents.append(_extent(array))
        elif isinstance(array, np.ndarray) and array.size:
            extents.append(range(*byte_bounds(cast(Array, array))))
        array = getattr(cast(Any, array), "base", None)
    return max(reversed(extents), key=len, default=range(0))


def host_pointer(name: str, value: Any, element: dtypes.dtype | None = None) -> HostPointer:
    """The pointer that an array stands for: to `element`s, or else to its own type."""
    if (element := element or element_type(value.dtype)) is None:
        fail(f"argument '{name}' holds {value.dtype}, for which Triton has no type")
    array: Any = value.base if isinstance(value, TensorWrapper) else value
    if isinstance(array, MockTensor):
        return HostPointer(name, element, 0, range(0), False, array)
    if not _is_torch(array):
        address, is_read_only = array.__array_interface__["data"]
        return HostPointer(name, element, address, _extent(array), not is_read_only, array)
    if array.device.type != "cpu" or str(array.layout) != "torch.strided":
        fail(f"argument '{name}' must be a dense tensor in the CPU's memory")
    extent = _extent(array)
    address = extent.start + array.storage_offset() * array.element_size()
    return HostPointer(name, element, address, extent, True, array)


EXPOSED: WeakSet[Any] = WeakSet()
"""Torch storages whose address has been taken, and which a kernel may so reach by a number."""


def exposed_pointers(known: Iterable["Allocation"]) -> list[HostPointer]:
    """One for each exposed storage that is not in these allocations."""
    covered = [each.extent for each in known]
    extents = ((range(it.data_ptr(), it.data_ptr() + it.nbytes()), it) for it in list(EXPOSED))
    return [
        HostPointer("data_ptr()", dtypes.uint8, extent.start, extent, True, storage)
        for extent, storage in extents
        if extent and not any(extent.start in other for other in covered)
    ]


@dataclass(eq=False)
class Allocation:
    """Host memory, and all the arguments of a launch that point into it."""

    extent: range
    pointers: list[HostPointer] = field(default_factory=list[HostPointer])

    @property
    def element(self) -> dtypes.dtype:
        """The type that it is passed as. The narrowest leaves no byte out."""
        return min(self.pointers, key=lambda pointer: pointer.width).element

    def offset_of(self, pointer: HostPointer) -> int:
        """In the pointer's own elements."""
        offset, rest = divmod(pointer.address - self._start, pointer.width)
        if self.extent and (rest or offset < 0):
            names = ", ".join(f"'{each.name}'" for each in self.pointers)
            fail(f"the arguments {names} share memory, and are not aligned with each other")
        return offset if self.extent else 0

    @property
    def _start(self) -> int:
        widest = max(self.pointers, key=lambda pointer: pointer.width)
        return self.extent.start + (widest.address - self.extent.start) % widest.width

    def bytes(self) -> Array:
        """The memory itself, as far as it holds whole elements."""
        size = max(self.extent.stop - self._start, 0)
        size -= size % self.element.numpy.itemsize
        if not size:
            return np.empty(0, np.uint8)
        return np.frombuffer(memoryview((ctypes.c_char * size).from_address(self._start)), np.uint8)

    def contents(self) -> Array:
        return self.bytes().view(self.element.numpy)

    def notes(self) -> list[str]:
        """For a message that counts elements of the whole, under the name of its first pointer."""
        first, width = self.pointers[0], self.element.numpy.itemsize
        return [
            f"note: '{each.name}' points to element {offset} of the allocation of '{first.name}'"
            for each in self.pointers
            if (offset := self.offset_of(each) * each.width // width) or each is not first
        ]


def allocations_of(pointers: Iterable[HostPointer]) -> dict[HostPointer, Allocation]:
    """Pointers whose allocations overlap get the same one."""
    found: dict[HostPointer, Allocation] = {}
    last, pointers = Allocation(range(0)), list(pointers)
    for pointer in sorted(pointers, key=lambda each: each.extent.start):
        if not pointer.extent:
            found[pointer] = Allocation(range(0))
            continue
        if pointer.extent.start in last.extent:
            last.extent = range(last.extent.start, max(last.extent.stop, pointer.extent.stop))
        else:
            last = Allocation(pointer.extent)
        found[pointer] = last
    for pointer in pointers:
        found[pointer].pointers.append(pointer)
    return found


def write_back(contents: Iterable[tuple[Allocation, Array]]) -> None:
    """Give allocations new contents: all of them or none. Equal bytes are not written."""
    changes: list[tuple[Array, Array, Array]] = []
    for allocation, array in contents:
        old, new = allocation.bytes(), array.reshape(-1).view(np.uint8)
        if (differs := old != new).any():
            if not any(pointer.is_writable for pointer in allocation.pointers):
                fail(f"the kernel writes to '{allocation.pointers[0].name}', a read-only array")
            changes.append((old, new, differs))
    for old, new, differs in changes:
        np.copyto(old, new, where=differs)
