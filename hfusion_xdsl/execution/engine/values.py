"""What a slot holds.

An integer or index is a Python `int`, signed, and an i1 is 0 or 1. A float is a NumPy scalar. An
undefined scalar is `None`. A tensor is a `Tensor`, and a memref a `memory.MemRef`.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hfusion_xdsl.execution.engine.dtypes import Array, DType, is_float
from hfusion_xdsl.execution.engine.limits import Fault, Meter

ELEMENTS_PER_STEP = 64
_SMALL = 4096


class Tensor(NamedTuple):
    """Elements, and which of them are undefined. Neither array is ever written to."""

    data: Array
    undefined: Array | None = None
    """Booleans of the same shape; `None` when every element is defined."""

    @staticmethod
    def empty(shape: Iterable[int], dtype: DType) -> "Tensor":
        shape = tuple(shape)
        return Tensor(np.broadcast_to(np.zeros((), dtype), shape), np.broadcast_to(True, shape))

    @staticmethod
    def of(value: Any, dtype: DType) -> "Tensor":
        """A tensor as it is, or a scalar as a tensor of rank 0."""
        if isinstance(value, Tensor):
            return value
        return Tensor.empty((), dtype) if value is None else Tensor(np.asarray(value, dtype))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    def mask(self) -> Array:
        """`undefined`, as an array in every case."""
        return np.broadcast_to(False, self.shape) if self.undefined is None else self.undefined

    def scalar(self) -> Any:
        """The one element of a tensor of rank 0, as a slot holds it."""
        if self.undefined is not None and self.undefined:
            return None
        return self.data[()] if is_float(self.data.dtype) else int(self.data)

    def rearranged(self, function: Callable[[Array], Array]) -> "Tensor":
        """`move`, for one tensor."""
        if self.undefined is None:
            return Tensor(np.asarray(function(self.data)))
        return move(function, self)

    def at(self, key: Any) -> "Tensor":
        """The elements that a NumPy key picks."""
        return self.rearranged(lambda array: array[key])

    def reshaped(self, shape: Sequence[int]) -> "Tensor":
        return self.rearranged(lambda array: array.reshape(shape))

    def repeated(self, shape: Sequence[int]) -> "Tensor":
        if self.shape == tuple(shape):
            return self
        if self.undefined is None:
            return Tensor(_broadcast(self.data, shape))
        return self.rearranged(lambda array: _broadcast(array, shape))

    def charged_to(self, meter: Meter) -> "Tensor":
        """Count the work of making this tensor, and its bytes for as long as they live."""
        data = self.data
        meter.spend(data.size // ELEMENTS_PER_STEP)
        if data.nbytes >= _SMALL and data.base is None:
            meter.hold(data, data.nbytes)
        return self


def _broadcast(array: Array, shape: Sequence[int]) -> Array:
    """`np.broadcast_to`, which is slow to start, with a shortcut for a splat."""
    if array.ndim:
        return np.broadcast_to(array, shape)
    return np.ndarray(shape, array.dtype, array.tobytes(), 0, (0,) * len(shape))


def move(function: Callable[..., Array], *tensors: Tensor) -> Tensor:
    """Apply a function that only rearranges elements, to the data and to the undefined marks."""
    data = np.asarray(function(*(tensor.data for tensor in tensors)))
    if all(tensor.undefined is None for tensor in tensors):
        return Tensor(data)
    undefined = np.asarray(function(*(tensor.mask() for tensor in tensors)))
    return Tensor(data, undefined if undefined.any() else None)


def defined(value: Any, role: str = "an address or size") -> Any:
    """A scalar that must be known."""
    if value is None:
        raise Fault(f"an undefined value is used as {role}")
    return value


def first_index(mask: Array) -> tuple[int, ...]:
    """Where the first true element is."""
    return tuple(int(i) for i in np.unravel_index(int(np.argmax(mask)), mask.shape))


def show_shape(shape: Iterable[int]) -> str:
    return "x".join("?" if size < 0 else str(size) for size in shape) or "rank 0"


def check_shape(got: tuple[int, ...], want: tuple[int, ...], what: str) -> None:
    """Check sizes against a shape, in which a negative size stands for `?`."""
    if got != want and (len(got) != len(want) or any(0 <= w != g for g, w in zip(got, want))):
        raise Fault(f"{what} has shape {show_shape(got)}, but {show_shape(want)} is needed")


def check_slice(
    shape: Iterable[int], offsets: list[int], sizes: list[int], strides: list[int]
) -> None:
    """Check that a slice lies inside a shape. An empty slice touches nothing, so it always does."""
    check_sizes(sizes)
    if 0 in sizes:
        return
    for dim, (extent, first, size, stride) in enumerate(zip(shape, offsets, sizes, strides)):
        last = first + (size - 1) * stride
        if not (0 <= first < extent and 0 <= last < extent):
            raise Fault(
                f"slice is out of bounds: it takes indices {first} to {last} "
                f"of dim {dim}, whose size is {extent}"
            )


def check_sizes(sizes: list[int]) -> None:
    if sizes and min(sizes) < 0:
        raise Fault(f"a size is negative: {sizes}")
