"""Pointer arithmetic, and the making and moving of block pointers."""

from collections.abc import Sequence
from typing import Any, Self

from xdsl.dialects.builtin import TensorType, i32, i64
from xdsl.ir import Attribute
from xdsl.irdl import (
    AnyAttr,
    SameVariadicOperandSize,
    VarConstraint,
    base,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import element_of, with_element
from hfusion_xdsl.dialects.structured import Value
from hfusion_xdsl.dialects.tt._access import expect_per_dim, parse_list, print_array
from hfusion_xdsl.dialects.tt._syntax import (
    Dims,
    TritonOperation,
    dims,
    expect_kind,
    expect_type,
    parse_bare,
    type_of,
)
from hfusion_xdsl.dialects.tt.types import PointerType, is_block_pointer, pointee_of

_POINTERS = VarConstraint("P", AnyAttr())
_POINTER = VarConstraint("P", base(PointerType))


@irdl_op_definition
class AddPtrOp(TritonOperation):
    """Moves each pointer by a signed number of elements.

    Syntax: `%r = tt.addptr %p, %i : tensor<4x!tt.ptr<f32>>, tensor<4xi32>`
    """

    name = "tt.addptr"

    ptr = operand_def(_POINTERS)
    offset = operand_def()
    result = result_def(_POINTERS)

    traits = traits_def(Pure())
    assembly_format = "$ptr `,` $offset attr-dict `:` type($result) `,` type($offset)"

    def __init__(self, ptr: Value, offset: Value):
        super().__init__(operands=[ptr, offset], result_types=[type_of(ptr)])

    def check(self) -> None:
        expect_kind("the first operand", self.ptr.type, "pointers")
        expect_kind("the offset", self.offset.type, "integers")
        wanted = with_element(self.ptr.type, element_of(self.offset.type))
        expect_type("the offset", self.offset.type, wanted)


def _block_of(type: Attribute) -> Attribute:
    if not is_block_pointer(type):
        raise VerifyException(f"needs a pointer to a tensor, but has {type}")
    return pointee_of(type)


@irdl_op_definition
class MakeTensorPtrOp(TritonOperation):
    """A block pointer: a window at `offsets` into an array with a shape and strides.

    Syntax: `%r = tt.make_tensor_ptr %p, [%n], [%stride], [%offset] {order = array<i32: 0>}
    : <tensor<8xf32>>`
    """

    name = "tt.make_tensor_ptr"

    base = operand_def(PointerType)
    shape = var_operand_def(i64)
    strides = var_operand_def(i64)
    offsets = var_operand_def(i32)
    result = result_def(PointerType)
    order = prop_def(Dims)

    traits = traits_def(Pure())
    irdl_options = (SameVariadicOperandSize(),)

    def __init__(
        self,
        base: Value,
        shape: Sequence[Value],
        strides: Sequence[Value],
        offsets: Sequence[Value],
        block_shape: Sequence[int],
        order: Sequence[int],
    ):
        super().__init__(
            operands=[base, shape, strides, offsets],
            result_types=[PointerType(TensorType(pointee_of(type_of(base)), block_shape))],
            properties={"order": dims(order)},
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_unresolved_operand()
        lists = [parse_list(parser, type) for type in (i64, i64, i32)]
        entries = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        type: Any = parse_bare(parser, PointerType)
        block = _block_of(type)
        expect_per_dim(block, shape=lists[0], stride=lists[1], offset=lists[2])
        start = parser.resolve_operand(name, PointerType(element_of(block), type.space))
        return structured.assemble(cls, [start, *lists], [type], entries)

    def print(self, printer: Printer) -> None:
        print_array(printer, self, self.shape, self.strides, self.offsets)
        self.result.type.print_parameters(printer)

    def check(self) -> None:
        block = _block_of(self.result.type)
        expect_type("the base's pointee", pointee_of(self.base.type), element_of(block))
        expect_per_dim(block, shape=self.shape, order=self.order.get_values())
        shapes.expect_axes("ordered dim", self.order.get_values(), len(self.shape))


@irdl_op_definition
class AdvanceOp(TritonOperation):
    """Adds to a block pointer's offsets.

    Syntax: `%r = tt.advance %block, [%step] : <tensor<8xf32>>`
    """

    name = "tt.advance"

    ptr = operand_def(_POINTER)
    offsets = var_operand_def(i32)
    result = result_def(_POINTER)

    traits = traits_def(Pure())
    assembly_format = "$ptr `,` ` ` `[` $offsets `]` attr-dict `:` custom<Bare>(type($result))"

    def __init__(self, ptr: Value, offsets: Sequence[Value]):
        super().__init__(operands=[ptr, offsets], result_types=[type_of(ptr)])

    def check(self) -> None:
        expect_per_dim(_block_of(self.ptr.type), offset=self.offsets)
