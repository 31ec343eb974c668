"""How names of ops, types and attributes are written in a listing."""

import json
import math
from typing import cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    ArrayAttr,
    DenseArrayBase,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    MemRefType,
    NoneAttr,
    UnitAttr,
    VectorType,
    i1,
)
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa
from xdsl.utils.str_enum import StrEnum

from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.text.writer import vendor_name

_LONGEST_ATTRIBUTE = 100
_DIGITS_OF_A_DOUBLE = 17


def mnemonic(op: Operation) -> str:
    """An op's name, less the prefix that all of the machine's own ops have."""
    name = vendor_name(op).removeprefix("ave.hir.").removeprefix("hivm.hir.")
    return name if name.isprintable() else json.dumps(name)


def symbol(name: str) -> str:
    return name if name.isidentifier() else json.dumps(name)


def show_type(type: Attribute) -> str:
    """A register is `64xf32`, and a memref `ub f32[16, ?]`."""
    if isa(type, VectorType):
        return "x".join(map(str, (*type.get_shape(), type.element_type)))
    if not isa(type, MemRefType):
        return str(type)
    sizes = ", ".join("?" if size == DYNAMIC_INDEX else str(size) for size in type.get_shape())
    parts = hivm.address_space(type) or type.memory_space, f"{type.element_type}[{sizes}]"
    return " ".join(str(part) for part in (*parts, type.layout) if part != NoneAttr())


def case_of(attribute: Attribute) -> str | None:
    """The case of an enumeration, such as a load's mode."""
    if not isinstance(attribute, EnumAttribute):
        return None
    return cast(EnumAttribute[StrEnum], attribute).data.value


def setting(name: str, attribute: Attribute) -> str:
    """`name=value`, or the name alone if the attribute is only a mark."""
    if isinstance(attribute, UnitAttr) or name == attribute.name == str(attribute)[1:]:
        return name
    return f"{name}={show_attribute(attribute)}"


def show_attribute(attribute: Attribute) -> str:
    if isa(attribute, IntegerAttr):
        number = attribute.value.data
        return ("true" if number else "false") if attribute.type == i1 else str(number)
    if isa(attribute, FloatAttr):
        return _shortest(attribute)
    if isa(attribute, ArrayAttr[Attribute]):
        text = f"[{', '.join(map(show_attribute, attribute))}]"
    elif isa(attribute, DenseArrayBase[IntegerType]):
        text = str(list(attribute.iter_values()))
    elif isinstance(attribute, AffineMapAttr):
        text = str(attribute.data)
    else:
        text = case_of(attribute) or str(attribute)
    return text if len(text) <= _LONGEST_ATTRIBUTE else f"{text[:_LONGEST_ATTRIBUTE]}…"


def _shortest(constant: FloatAttr) -> str:
    """The fewest digits that give this value in its type. Whole numbers are written in full."""
    value = constant.value.data
    if math.isfinite(value) and not (value.is_integer() and abs(value) < 1e9):
        for digits in range(1, _DIGITS_OF_A_DOUBLE):
            if constant.type.round(near := float(f"{value:.{digits}g}")) == value:
                return repr(near)
    return repr(value)
