"""Pointers and tensor descriptors."""

from collections.abc import Sequence

from xdsl.dialects.builtin import IntAttr, TensorType
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects.shapes import element_of, with_element

_GLOBAL = 1


@irdl_attr_definition
class PointerType(ParametrizedAttribute, TypeAttribute):
    """`!tt.ptr<f32>`, with an address space after a comma unless it is global memory.

    A pointer to a tensor, such as `!tt.ptr<tensor<8x16xf32>>`, is a block pointer.
    """

    name = "tt.ptr"

    pointee: Attribute
    space: IntAttr

    def __init__(self, pointee: Attribute, space: IntAttr | int = _GLOBAL):
        super().__init__(pointee, IntAttr(space) if isinstance(space, int) else space)

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            pointee = parser.parse_type()
            space = parser.parse_integer() if parser.parse_optional_punctuation(",") else _GLOBAL
        return pointee, IntAttr(space)

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_attribute(self.pointee)
            if self.space.data != _GLOBAL:
                printer.print_string(f", {self.space.data}")


@irdl_attr_definition
class TensorDescType(ParametrizedAttribute, TypeAttribute):
    """`!tt.tensordesc<tensor<8x16xf32>>`: an array in global memory, moved in such blocks."""

    name = "tt.tensordesc"

    block: TensorType


def is_pointer(type: Attribute) -> bool:
    """Whether this is a pointer, a tensor of pointers or a block pointer."""
    return isinstance(element_of(type), PointerType)


def is_block_pointer(type: Attribute) -> bool:
    return isinstance(type, PointerType) and isinstance(type.pointee, TensorType)


def pointee_of(type: Attribute) -> Attribute:
    """What a load gives: `tensor<4xf32>` for `tensor<4x!tt.ptr<f32>>` and for its block pointer."""
    if not isinstance(pointer := element_of(type), PointerType):
        raise VerifyException(f"needs pointers, but has {type}")
    return with_element(type, pointer.pointee)
