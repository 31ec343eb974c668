"""Element types under Triton's names, and its rules for mixing them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from xdsl.dialects import builtin
from xdsl.ir import Attribute

from hfusion_xdsl.execution.engine import dtypes

from .tracing import fail


class constexpr:
    """Marks a parameter whose value is fixed at compile time. The kernel sees the plain value."""

    def __new__(cls, value: Any) -> Any:
        return value


@dataclass(frozen=True, repr=False)
class dtype:
    """An element type. Integers are signless in the IR, so their sign is kept here."""

    name: str
    primitive_bitwidth: int = field(compare=False)
    ir: Attribute = field(compare=False)
    numpy_name: str = field(compare=False)

    @property
    def numpy(self) -> np.dtype[Any]:
        return np.dtype(self.numpy_name) if self.is_int() else dtypes.dtype_of(self.ir)

    def __repr__(self) -> str:
        return self.name

    def is_floating(self) -> bool:
        return not self.is_int()

    def is_int(self) -> bool:
        return isinstance(self.ir, builtin.IntegerType)

    def is_bool(self) -> bool:
        return self.primitive_bitwidth == 1

    def is_int_signed(self) -> bool:
        return self.numpy_name.startswith("int")

    def is_int_unsigned(self) -> bool:
        return self.is_int() and not self.is_int_signed()


def _integer(name: str, bits: int) -> dtype:
    return dtype(name, bits, builtin.IntegerType(bits), "bool" if bits == 1 else name)


int1 = _integer("int1", 1)
int8, int16, int32, int64 = (_integer(f"int{bits}", bits) for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (_integer(f"uint{bits}", bits) for bits in (8, 16, 32, 64))
float8e4nv = dtype("fp8e4nv", 8, builtin.Float8E4M3FNType(), "float8_e4m3fn")
float8e5 = dtype("fp8e5", 8, builtin.Float8E5M2Type(), "float8_e5m2")
float16 = dtype("fp16", 16, builtin.f16, "float16")
bfloat16 = dtype("bf16", 16, builtin.bf16, "bfloat16")
float32 = dtype("fp32", 32, builtin.f32, "float32")

ALL = (
    *(int1, int8, int16, int32, int64, uint8, uint16, uint32, uint64),
    *(float8e4nv, float8e5, float16, bfloat16, float32),
)

Number = bool | int | float


def as_dtype(value: object) -> dtype:
    if not isinstance(value, dtype):
        fail(f"expected an element type such as tl.float32, not {value!r}")
    return value


def value_range(type: dtype) -> range:
    """The values of an integer type."""
    bits = type.primitive_bitwidth
    return range(-(1 << bits - 1), 1 << bits - 1) if type.is_int_signed() else range(1 << bits)


def dtype_of(number: Number) -> dtype:
    """The type that a Python number has on its own."""
    if isinstance(number, bool):
        return int1
    if isinstance(number, float):
        return float32
    for type in (int32, uint32, int64, uint64):
        if number in value_range(type):
            return type
    fail(f"{number} does not fit in 64 bits")


def _kind(type: dtype) -> int:
    return 2 if type.is_floating() else 0 if type.is_bool() else 1


def promote(a: dtype | Number, b: dtype | Number, dividing: bool = False) -> dtype:
    """The type in which two operands are combined.

    A Python number takes the other's type, unless it is of a higher kind (bool < int < float).
    """
    x, y = (side if isinstance(side, dtype) else dtype_of(side) for side in (a, b))
    if isinstance(a, dtype) != isinstance(b, dtype):
        strong, weak = (x, y) if isinstance(a, dtype) else (y, x)
        if _kind(weak) <= _kind(strong):
            x = y = strong
    if x.is_int() and y.is_int():
        if dividing and x.is_int_signed() != y.is_int_signed():
            fail(f"cannot divide {x} by {y}, since only one is signed: cast one with .to()")
        return max(x, y, key=lambda type: (type.primitive_bitwidth, type.is_int_unsigned()))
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
