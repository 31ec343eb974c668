"""Triton's pointers are byte addresses, in a space where each argument lies far from the others."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from hfusion_xdsl.execution.engine.dtypes import UNSIGNED, Array, DType
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import Allocation, MemRef
from hfusion_xdsl.execution.engine.values import Tensor

_SPACING = 2**48 + 7919 * 2**20
"""Between arguments. It is no power of two, so that a wild offset does not land in another."""
_BYTE = UNSIGNED[1]


class _Part(NamedTuple):
    """The lanes of an access that are in one allocation."""

    lanes: Any
    view: MemRef
    at: Array
    """For each lane, its element or, where some lane is not aligned, a row with its bytes."""


class AddressSpace:
    """Accesses take one address for each lane that is not masked off, and check them all."""

    def __init__(self) -> None:
        self._allocations: list[Allocation] = []
        self._views: dict[tuple[int, DType], MemRef] = {}
        self._origins: list[tuple[int, int, int]] = []
        self.writes = 0

    def map(self, allocation: Allocation, origin: Array) -> int:
        """Give an address to an allocation that is a copy of `origin`.

        The address of `origin` itself leads there too, for kernels that are given it as a number.
        """
        self._allocations.append(allocation)
        address = len(self._allocations) * _SPACING
        if origin.flags.c_contiguous:
            self._origins.append((origin.ctypes.data, origin.nbytes, address))
        return address

    def read(self, addresses: Array, dtype: DType, access: str = "read") -> Tensor:
        if (row := self._row(addresses, dtype)) is not None:
            return row.read()
        data, undefined = np.empty(addresses.shape, dtype), None
        for lanes, view, at in self._parts(addresses, dtype, access):
            found, marks = view.gather(at)
            if at.ndim > 1:
                found = found.view(dtype)[:, 0]
                marks = None if marks is None else marks.any(axis=1)
            data[lanes] = found
            if marks is not None:
                undefined = np.zeros(addresses.shape, np.bool_) if undefined is None else undefined
                undefined[lanes] = marks
        return Tensor(data, undefined)

    def write(self, addresses: Array, value: Tensor, op: Any) -> None:
        """Of lanes with one address, the last wins."""
        self.writes += 1
        if (row := self._row(addresses, value.data.dtype)) is not None:
            return row.write(value, op)
        for lanes, view, at in self._parts(addresses, value.data.dtype, "write"):
            part = value.at(lanes)
            if at.ndim > 1:
                data = np.ascontiguousarray(part.data).view(_BYTE).reshape(at.shape)
                part = Tensor(data, None if part.undefined is None else part.undefined[:, None])
            view.scatter(at, part, op)

    def _row(self, addresses: Array, dtype: DType) -> MemRef | None:
        """The usual access, as a view: to neighbouring elements that are aligned and in bounds."""
        if not (count := len(addresses)):
            return None
        first, size = int(addresses[0]), dtype.itemsize
        owner, offset = divmod(first, _SPACING)
        if int(addresses[-1]) - first != (count - 1) * size or offset % size:
            return None
        if not 0 < owner <= len(self._allocations):
            return None
        if offset + count * size > (allocation := self._allocations[owner - 1]).size:
            return None
        if count > 2 and np.count_nonzero(addresses[1:] - addresses[:-1] != size):
            return None
        return MemRef(allocation, dtype, offset // size, (count,))

    def _parts(self, addresses: Array, dtype: DType, access: str) -> Iterator[_Part]:
        if not addresses.size:
            return
        low, high = int(addresses.min()), int(addresses.max())
        if _owner(low) <= 0:
            for start, size, address in self._origins:
                inside = (addresses >= start) & (addresses < start + size)
                addresses = np.where(inside, addresses + (address - start), addresses)
            low, high = int(addresses.min()), int(addresses.max())
        if _owner(low) == _owner(high):
            yield _Part(slice(None), *self._locate(addresses, low, high, dtype, access))
            return
        owners = _owner(addresses)
        for lanes in (owners == owner for owner in np.unique(owners)):
            some = addresses[lanes]
            yield _Part(lanes, *self._locate(some, int(some.min()), int(some.max()), dtype, access))

    def _locate(
        self, addresses: Array, low: int, high: int, dtype: DType, access: str
    ) -> tuple[MemRef, Array]:
        owner, size = int(_owner(low)), dtype.itemsize
        if not 0 < owner <= len(self._allocations):
            raise Fault(f"{access} out of bounds: address {low % 2**64:#x} is in no argument")
        allocation, start = self._allocations[owner - 1], owner * _SPACING
        offsets = addresses - start
        if low < start or high - start + size > allocation.size:
            first = offsets[(offsets < 0) | (offsets + size > allocation.size)][0]
            raise Fault(
                f"{access} out of bounds: element {first // size} of {allocation.name}, "
                f"which has {allocation.size // size} elements"
            )
        if int(np.bitwise_or.reduce(offsets)) % size:
            return self._view(owner, _BYTE), offsets[:, None] + np.arange(size)
        return self._view(owner, dtype), offsets >> (size.bit_length() - 1)

    def _view(self, owner: int, dtype: DType) -> MemRef:
        if (owner, dtype) not in self._views:
            whole = self._allocations[owner - 1]
            self._views[owner, dtype] = MemRef(whole, dtype, 0, [whole.size // dtype.itemsize])
        return self._views[owner, dtype]


def _owner(address: Any) -> Any:
    """The number, from 1, of the allocation that is nearest."""
    return (address + _SPACING // 2) // _SPACING
