"""The unified buffer, views on it, and the reasons why its bytes are undefined."""

from collections.abc import Sequence

import numpy as np
from xdsl.ir import Operation

from hfusion_xdsl.execution.engine.dtypes import Array, DType
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import Allocation, MemRef
from hfusion_xdsl.locations import position_of

_NEVER_WRITTEN = 1
_UNKNOWN = 255


def describe(op: Operation) -> str:
    """An op and its place, for a message that is located at another op."""
    position = position_of(op.location)
    return f"'{op.name}'" + (" at {}:{}:{}".format(*position) if position else "")


class UnifiedBuffer(Allocation):
    """One core's UB. The mark of an undefined byte, here and in registers, is a code for why."""

    def __init__(self, size: int):
        super().__init__(size, "UB")
        self.codes: Array = self.undefined.view(np.uint8)
        self._codes: dict[tuple[Operation, str], int] = {}

    def clear(self) -> None:
        self.codes.fill(_NEVER_WRITTEN)

    def code(self, op: Operation, reason: str) -> int:
        """The mark for bytes that `op` leaves undefined. `reason` has `{}` for the op."""
        return self._codes.setdefault((op, reason), min(len(self._codes) + 2, _UNKNOWN))

    def explain(self, codes: Array) -> str:
        """Where the first undefined byte among these comes from."""
        code = int(codes[codes != 0][0])
        if code == _NEVER_WRITTEN:
            return "it comes from bytes of UB that were never written"
        if code == _UNKNOWN:
            return "its origin is not known"
        op, reason = next(cause for cause, number in self._codes.items() if number == code)
        return f"it comes from {reason.format(describe(op))}"


class Unplaced(Allocation):
    """A buffer in UB that has no address yet. It has bytes of its own, marked as UB's are."""


def is_in_ub(view: MemRef) -> bool:
    return isinstance(view.allocation, UnifiedBuffer | Unplaced)


class BufferView(MemRef):
    """A view on UB that remembers the bytes of the buffer that it is cut from."""

    __slots__ = ("buffer",)

    def __init__(
        self,
        ub: Allocation,
        dtype: DType,
        offset: int,
        shape: Sequence[int],
        strides: Sequence[int],
        buffer: range,
    ):
        super().__init__(ub, dtype, offset, shape, strides, buffer.start // dtype.itemsize)
        self.buffer = buffer

    def view(self, offset: int, shape: Sequence[int], strides: Sequence[int]) -> MemRef:
        return BufferView(self.allocation, self.dtype, offset, shape, strides, self.buffer)


def extent(view: MemRef) -> range:
    """The bytes from a view's first to its last."""
    size = view.dtype.itemsize
    if 0 in view.shape:
        return range(view.offset * size, view.offset * size)
    low, high = view.span()
    return range(low * size, (high + 1) * size)


def buffer_of(view: MemRef) -> range:
    """The bytes of the buffer that a view on UB is cut from."""
    if not is_in_ub(view):
        raise Fault(f"this op needs a buffer in UB, but has {view.allocation.name}, in GM")
    return view.buffer if isinstance(view, BufferView) else extent(view)


def check_inside(touched: range, allowed: range, access: str) -> None:
    if touched and (touched.start < allowed.start or touched.stop > allowed.stop):
        raise Fault(f"{access} out of bounds: it touches {show(touched)} of UB, {_but(allowed)}")


def _but(allowed: range) -> str:
    return f"but its memref has {show(allowed)}" if allowed else "but its memref is empty"


def show(span: range) -> str:
    return f"bytes {span.start} to {span.stop - 1}"
