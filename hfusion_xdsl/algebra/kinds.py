"""The types of scalars."""

from dataclasses import dataclass
from functools import cache
from typing import cast

from xdsl.dialects import builtin
from xdsl.ir import Attribute


@dataclass(frozen=True, eq=False)
class Kind:
    """A scalar type, in a form that is quick to compare."""

    type: Attribute
    bits: int
    is_float: bool

    @property
    def bytes(self) -> int:
        return (self.bits + 7) // 8

    def __str__(self) -> str:
        return str(self.type)


class UnsupportedError(Exception):
    """A rule cannot describe this op. The message says why."""


@cache
def kind_of(type: Attribute) -> Kind:
    """The kind of a scalar type, or of the elements of a shaped one."""
    if isinstance(type, builtin.ContainerType):
        return kind_of(cast(builtin.ContainerType[Attribute], type).get_element_type())
    if isinstance(type, builtin.IndexType):
        return Kind(type, 64, False)
    if isinstance(type, builtin.AnyFloat):
        return Kind(type, type.bitwidth, True)
    if isinstance(type, builtin.IntegerType):
        whole = cast(builtin.IntegerType, type)
        return Kind(whole, whole.bitwidth, False)
    raise UnsupportedError(f"the element type {type} is neither an integer nor a float")


def integer(bits: int) -> Kind:
    return kind_of(builtin.IntegerType(bits))


@cache
def signless(kind: Kind) -> Kind:
    """The kind on which `arith` computes: `i8` for `ui8` and `si8`."""
    return kind if kind.is_float or kind is INDEX else integer(kind.bits)


I1, I8, I16, I32, I64 = map(integer, (1, 8, 16, 32, 64))
INDEX = kind_of(builtin.IndexType())
F16, BF16, F32, F64 = map(kind_of, (builtin.f16, builtin.bf16, builtin.f32, builtin.f64))
