"""MLIR element types as NumPy dtypes, and constants as arrays."""

import math
from importlib import import_module
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects import builtin
from xdsl.ir import Attribute

from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.dialects.tt import PointerType
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.text import float_bits

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]

BOOL: DType = np.dtype(np.bool_)
INDEX: DType = np.dtype(np.int64)

_FLOATS: dict[type[Attribute], DType] = {
    builtin.Float64Type: np.dtype(np.float64),
    builtin.Float32Type: np.dtype(np.float32),
    builtin.Float16Type: np.dtype(np.float16),
}
_FLOAT_DTYPES = frozenset(_FLOATS.values())
_SMALL_FLOATS: dict[type[Attribute], str] = {
    builtin.BFloat16Type: "bfloat16",
    builtin.Float8E4M3FNType: "float8_e4m3fn",
    builtin.Float8E5M2Type: "float8_e5m2",
}
"""By name in `ml_dtypes`, which takes a second to import, and so waits until one is needed."""
SIGNED: dict[int, DType] = {size: np.dtype(f"i{size}") for size in (1, 2, 4, 8)}
"""By size in bytes."""
UNSIGNED: dict[int, DType] = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
_recent: dict[int, tuple[Attribute, DType]] = {}
"""By identity, since a type is slow to hash. An entry keeps its type alive."""


def dtype_of(of: Attribute) -> DType:
    """The dtype of a scalar type, or of a shaped type's elements. Signless integers are signed."""
    if (found := _recent.get(id(of))) is None:
        if len(_recent) >= 4096:
            _recent.clear()
        found = _recent[id(of)] = of, _dtype_of(of)
    return found[1]


def _dtype_of(of: Attribute) -> DType:
    element = element_of(of)
    if isinstance(element, builtin.IndexType | PointerType):
        return INDEX
    if isinstance(element, builtin.IntegerType):
        element = cast(builtin.IntegerType, element)
        if element.bitwidth == 1:
            return BOOL
        if element.bitwidth in (8, 16, 32, 64):
            is_unsigned = element.signedness.data == builtin.Signedness.UNSIGNED
            return (UNSIGNED if is_unsigned else SIGNED)[element.bitwidth // 8]
    if type(element) in _FLOATS:
        return _FLOATS[type(element)]
    if name := _SMALL_FLOATS.get(type(element)):
        return np.dtype(getattr(import_module("ml_dtypes"), name))
    raise Fault(f"values of type {of} can be read but not run")


def is_float(dtype: DType) -> bool:
    return dtype in _FLOAT_DTYPES or dtype.type.__name__ in _SMALL_FLOATS.values()


def finfo(dtype: DType) -> Any:
    return (np if dtype in _FLOAT_DTYPES else import_module("ml_dtypes")).finfo(dtype)


def bits(array: Array) -> Array:
    """The same bytes as unsigned integers."""
    return array.view(UNSIGNED[array.dtype.itemsize])


def signed(array: Array) -> Array:
    """Integers read as signed; a true i1 is -1."""
    if array.dtype.kind == "i":
        return array
    if array.dtype == BOOL:
        return np.negative(array.astype(np.int8))
    return array.view(SIGNED[array.dtype.itemsize])


def wrap(array: Array, dtype: DType) -> Array:
    """The low bits of integers, as `dtype`."""
    if array.dtype is dtype:
        return array
    if dtype == BOOL and array.dtype != BOOL:
        array = array & 1
    return array.astype(dtype, copy=False)


def constant_array(attribute: Attribute) -> Array:
    """A scalar or dense constant. Do not write to it."""
    if isinstance(attribute, builtin.IntegerAttr):
        integer = cast(builtin.IntegerAttr, attribute)
        return wrap(np.array(integer.value.data % 2**64, np.uint64), dtype_of(integer.type))
    if isinstance(attribute, builtin.FloatAttr):
        number = cast(builtin.FloatAttr, attribute)
        dtype = dtype_of(number.type)
        return np.array(float_bits(number), UNSIGNED[dtype.itemsize]).view(dtype)
    if not isinstance(attribute, builtin.DenseIntOrFPElementsAttr):
        raise Fault(f"a constant of kind '{attribute.name}' can be read but not run")
    dense = cast(builtin.DenseIntOrFPElementsAttr, attribute)
    dtype, shape = dtype_of(dense.type), dense.type.get_shape()
    flat = np.frombuffer(dense.data.data, np.uint8 if dtype == BOOL else dtype)
    if dtype == BOOL:
        flat = flat != 0
    if flat.size == math.prod(shape):
        return flat.reshape(shape)
    return np.broadcast_to(flat[:1].reshape(()), shape)
