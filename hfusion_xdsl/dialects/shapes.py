"""Shape and type checks that verifiers share. Every message gives the values."""

import math
from collections.abc import Sequence
from typing import cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ContainerType,
    FixedBitwidthType,
    IndexType,
    IntegerType,
    ShapedType,
    Signedness,
    TensorType,
    VectorType,
)
from xdsl.ir import Attribute
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

Shape = Sequence[int]


def shape_of(type: Attribute) -> tuple[int, ...]:
    """The dims of a shaped type; none for a scalar."""
    return type.get_shape() if isinstance(type, ShapedType) else ()


def element_of(type: Attribute) -> Attribute:
    """The element type of a shaped type; a scalar type itself."""
    if isinstance(type, ContainerType):
        return cast(ContainerType[Attribute], type).get_element_type()
    return type


def with_element(type: Attribute, element: Attribute) -> Attribute:
    """A tensor or vector like `type` but of another element; for a scalar, that element."""
    if not isinstance(type, ShapedType):
        return element
    return (VectorType if type.name == VectorType.name else TensorType)(element, shape_of(type))


def is_signless(type: Attribute) -> bool:
    return isa(type, IntegerType) and type.signedness.data == Signedness.SIGNLESS


def show(shape: Shape) -> str:
    return "[" + ", ".join("?" if dim == DYNAMIC_INDEX else str(dim) for dim in shape) + "]"


def product(sizes: Shape) -> int:
    return DYNAMIC_INDEX if DYNAMIC_INDEX in sizes else math.prod(sizes)


def compatible(first: Shape, second: Shape) -> bool:
    """Whether two shapes can be equal at run time."""
    return len(first) == len(second) and all(
        a == b or DYNAMIC_INDEX in (a, b) for a, b in zip(first, second)
    )


def expect_shape(what: str, type: Attribute, shape: Shape, why: str) -> None:
    if not compatible(shape_of(type), shape):
        raise VerifyException(
            f"{what} must have shape {show(shape)} ({why}), but has {show(shape_of(type))}"
        )


def expect_element(what: str, type: Attribute, other: str, like: Attribute) -> None:
    if element_of(type) != element_of(like):
        raise VerifyException(
            f"{what} must have the element type of {other}, {element_of(like)}, "
            f"but has {element_of(type)}"
        )


def expect_alike(what: str, type: Attribute, other: str, like: Attribute) -> None:
    """Check for the same shape and element type."""
    expect_shape(what, type, shape_of(like), f"that of {other}")
    expect_element(what, type, other, like)


def expect_integers(what: str, type: Attribute) -> None:
    if not isinstance(element := element_of(type), IntegerType | IndexType):
        raise VerifyException(f"{what} must be integers, but are {element}")


def expect_axis(what: str, axis: int, rank: int, *, from_end: bool = False) -> None:
    least = -rank if from_end else 0
    if not least <= axis < rank:
        allowed = f"from {least} to {rank - 1}" if rank else "none"
        raise VerifyException(f"{what} {axis} names no dim of rank {rank} (allowed: {allowed})")


def expect_axes(what: str, axes: Sequence[int], rank: int) -> None:
    for axis in axes:
        expect_axis(what, axis, rank)
    if len(set(axes)) != len(axes):
        raise VerifyException(f"{what}s {list(axes)} name a dim twice")


def expect_count(what: str, found: int, *allowed: int) -> None:
    if found not in allowed:
        raise VerifyException(f"needs {' or '.join(map(str, allowed))} {what}, but has {found}")


def expect_types(what: str, found: Sequence[Attribute], expected: Sequence[Attribute]) -> None:
    if list(found) != list(expected):
        wanted, has = (", ".join(map(str, types)) for types in (expected, found))
        raise VerifyException(f"{what} must be ({wanted}), but are ({has})")


def expect_same_width(source: Attribute, result: Attribute) -> None:
    first, second = element_of(source), element_of(result)
    if not (
        isinstance(first, FixedBitwidthType)
        and isinstance(second, FixedBitwidthType)
        and first.bitwidth == second.bitwidth
    ):
        raise VerifyException(f"needs types of one width, but has {first} and {second}")


def expect_reshape(source: Attribute, result: Attribute, sizes: Attribute | None = None) -> None:
    """Check for the same elements in another shape. `sizes` is the type that holds that shape."""
    before, after = shape_of(source), shape_of(result)
    expect_element("the result", result, "the source", source)
    if sizes is not None:
        expect_shape("the shape operand", sizes, [len(after)], "the result's rank")
    if not compatible([product(before)], [product(after)]):
        raise VerifyException(f"shapes {show(before)} and {show(after)} differ in element count")
