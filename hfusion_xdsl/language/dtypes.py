"""Types under Triton's names, and its rules for mixing them."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from math import inf, prod
from typing import Any, ClassVar

import numpy as np
from xdsl.dialects import builtin
from xdsl.ir import Attribute

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.execution.engine import dtypes as engine_dtypes

from .constants import plain
from .tracing import fail, on_whole_tensors

Number = bool | int | float

_FLOATS: dict[str, tuple[int, int, int, Attribute | None, str]] = {
    # Bits, bits of the mantissa, bias of the exponent, the IR's type and NumPy's name.
    "fp8e4nv": (8, 3, 7, builtin.Float8E4M3FNType(), "float8_e4m3fn"),
    "fp8e5": (8, 2, 15, builtin.Float8E5M2Type(), "float8_e5m2"),
    "fp8e4b8": (8, 3, 8, None, ""),
    "fp8e4b15": (8, 3, 15, None, ""),
    "fp8e5b16": (8, 2, 16, None, ""),
    "fp16": (16, 10, 15, builtin.f16, "float16"),
    "bf16": (16, 7, 127, builtin.bf16, "bfloat16"),
    "fp32": (32, 23, 127, builtin.f32, "float32"),
    "fp64": (64, 52, 1023, builtin.f64, "float64"),
}
_SIGNED = {f"int{bits}": bits for bits in (8, 16, 32, 64)}
_UNSIGNED = {"int1": 1} | {f"u{name}": bits for name, bits in _SIGNED.items()}


def _is(name: str) -> Any:
    def predicate(self: dtype) -> bool:
        return self.name == name

    return predicate


class dtype:
    """An element type. Integers are signless in the IR, so their sign is kept here."""

    SINT_TYPES: ClassVar = list(_SIGNED)
    UINT_TYPES: ClassVar = list(_UNSIGNED)
    FP_TYPES: ClassVar = list(_FLOATS)
    STANDARD_FP_TYPES: ClassVar = [name for name, facts in _FLOATS.items() if facts[0] > 8]

    class SIGNEDNESS(Enum):
        SIGNED = 0
        UNSIGNED = 1

    class KIND(Enum):
        BOOLEAN = 0
        INTEGRAL = 1
        FLOATING = 2

    _ir: Attribute | None = None
    numpy_name = ""
    primitive_bitwidth: int

    def __init__(self, name: str):
        self.name = name
        if self.is_floating():
            bits, self.fp_mantissa_width, self.exponent_bias = _FLOATS[name][:3]
            self._ir, self.numpy_name = _FLOATS[name][3:]
        elif self.is_int():
            bits = self.int_bitwidth = (_SIGNED | _UNSIGNED)[name]
            self.int_signedness = dtype.SIGNEDNESS(int(self.is_int_unsigned()))
            self._ir, self.numpy_name = builtin.IntegerType(bits), "bool" if bits == 1 else name
        elif name == "void":
            bits = 0
        else:
            fail(f"there is no element type called {name!r}")
        self.primitive_bitwidth, self.itemsize = bits, bits // 8

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other := plain(other), dtype) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def ir(self) -> Attribute:
        return self._ir or fail(f"the A5 has no type {self}")

    @property
    def numpy(self) -> np.dtype[Any]:
        return np.dtype(self.numpy_name) if self.is_int() else engine_dtypes.dtype_of(self.ir)

    @property
    def scalar(self) -> dtype:
        return self

    def with_element_ty(self, element_ty: dtype) -> dtype:
        return element_ty

    is_fp8e4nv, is_fp8e5 = _is("fp8e4nv"), _is("fp8e5")
    is_fp8e4b8, is_fp8e4b15, is_fp8e5b16 = _is("fp8e4b8"), _is("fp8e4b15"), _is("fp8e5b16")
    is_fp16, is_bf16, is_fp32, is_fp64 = _is("fp16"), _is("bf16"), _is("fp32"), _is("fp64")
    is_int8, is_int16, is_int32, is_int64 = map(_is, _SIGNED)
    is_int1, is_uint8, is_uint16, is_uint32, is_uint64 = map(_is, _UNSIGNED)
    is_void = _is("void")

    def is_bool(self) -> bool:
        return self.name == "int1"

    def is_floating(self) -> bool:
        return self.name in _FLOATS

    def is_standard_floating(self) -> bool:
        return self.name in self.STANDARD_FP_TYPES

    def is_fp8(self) -> bool:
        return self.is_floating() and not self.is_standard_floating()

    def is_int_signed(self) -> bool:
        return self.name in _SIGNED

    def is_int_unsigned(self) -> bool:
        return self.name in _UNSIGNED

    def is_int(self) -> bool:
        return self.name in _SIGNED or self.name in _UNSIGNED

    def is_ptr(self) -> bool:
        return isinstance(self, pointer_type)

    def is_block(self) -> bool:
        return isinstance(self, block_type)

    def is_const(self) -> bool:
        return isinstance(self, pointer_type) and self.const

    def kind(self) -> dtype.KIND:
        return dtype.KIND(2 if self.is_floating() else 0 if self.is_bool() else 1)

    def get_int_min_value(self) -> int:
        return value_range(self)[0]

    def get_int_max_value(self) -> int:
        return value_range(self)[-1]


class pointer_type(dtype):
    """A pointer into global memory. That of a block pointer points to a `block_type`."""

    def __init__(self, element_ty: dtype, address_space: int = 1, const: bool = False):
        self.element_ty, self.address_space, self.const = as_dtype(element_ty), address_space, const
        self.name = f"{'const_' * const}pointer<{self.element_ty}>"
        self._ir = tt.PointerType(self.element_ty.ir, builtin.IntAttr(address_space))


class block_type(dtype):
    """The type of a tensor that has at least one dim."""

    def __init__(self, element_ty: dtype, shape: Iterable[int]):
        self.element_ty, self.shape = as_dtype(element_ty), tuple(map(int, shape))
        self.numel = prod(self.shape)
        self.name = f"<{list(self.shape)}, {self.element_ty}>"
        self._ir = builtin.TensorType(self.element_ty.ir, self.shape)

    @property
    def scalar(self) -> dtype:
        return self.element_ty

    @property
    def nbytes(self) -> int:
        return self.numel * self.element_ty.itemsize

    def get_block_shapes(self) -> tuple[int, ...]:
        return self.shape

    def with_element_ty(self, element_ty: dtype) -> dtype:
        return block_type(element_ty, self.shape)


class const:
    """Marks a pointer parameter that the kernel does not store through."""


def as_dtype(value: object) -> dtype:
    if not isinstance(value := plain(value), dtype):
        fail(f"expected an element type such as tl.float32, not {value!r}")
    return value


void = dtype("void")
int8, int16, int32, int64 = map(dtype, _SIGNED)
int1, uint8, uint16, uint32, uint64 = map(dtype, _UNSIGNED)
float8e4nv, float8e5 = dtype("fp8e4nv"), dtype("fp8e5")
float8e4b8, float8e4b15, float8e5b16 = dtype("fp8e4b8"), dtype("fp8e4b15"), dtype("fp8e5b16")
float16, bfloat16, float32, float64 = dtype("fp16"), dtype("bf16"), dtype("fp32"), dtype("fp64")
pi32_t = pointer_type(int32)

ALL = (
    *(int1, int8, int16, int32, int64, uint8, uint16, uint32, uint64),
    *(float8e4nv, float8e5, float16, bfloat16, float32, float64),
)
"""The types that an array may have."""


def get_int_dtype(bitwidth: int, signed: bool) -> dtype:
    for type in ALL:
        has_sign = type.is_bool() or type.is_int_signed() == bool(signed)
        if type.is_int() and type.int_bitwidth == bitwidth and has_sign:
            return type
    fail(f"there is no integer type of {bitwidth} bits")


def value_range(type: dtype) -> range:
    """The values of an integer type."""
    bits = type.primitive_bitwidth
    return range(-(1 << bits - 1), 1 << bits - 1) if type.is_int_signed() else range(1 << bits)


_NORMAL_FLOAT32 = float(np.finfo(np.float32).tiny), float(np.finfo(np.float32).max)


def dtype_of(number: Number) -> dtype:
    """The type that a Python number has on its own."""
    if isinstance(number, bool):
        return int1
    if isinstance(number, float):
        least, most = _NORMAL_FLOAT32
        is_outside = 0 < abs(number) < least or most < abs(number) < inf
        return float64 if is_outside and not on_whole_tensors() else float32
    for type in (int32, uint32, int64, uint64):
        if number in value_range(type):
            return type
    fail(f"{number} does not fit in 64 bits")


def promote(a: dtype | Number, b: dtype | Number, dividing: bool = False) -> dtype:
    """The type in which two operands are combined.

    A Python number takes the other's type, unless it is of a higher kind (bool < int < float).
    """
    x, y = (side if isinstance(side, dtype) else dtype_of(side) for side in (a, b))
    if x.is_ptr() or y.is_ptr():
        fail(f"this cannot be done with pointers, and the operands are {x} and {y}")
    if isinstance(a, dtype) != isinstance(b, dtype):
        strong, weak = (x, y) if isinstance(a, dtype) else (y, x)
        if weak.kind().value <= strong.kind().value:
            x = y = strong
    if x.is_int() and y.is_int():
        if dividing and x.is_int_signed() != y.is_int_signed():
            fail(f"cannot divide {x} by {y}, since only one is signed: cast one with .to()")
        return max(x, y, key=lambda type: (type.primitive_bitwidth, type.is_int_unsigned()))
    if float64 in (x, y):
        return float64
    if dividing or float32 in (x, y):
        return float32
    if x == y:
        return x
    if float16 in (x, y):
        return float16
    if bfloat16 in (x, y):
        return float32
    if x.is_int() or y.is_int():
        fail(f"cannot combine {x} and {y}: cast one with .to()")
    return float16
