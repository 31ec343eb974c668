"""Tensor descriptors: arrays in global memory that are moved in blocks."""

from abc import ABC
from collections.abc import Sequence
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerType, Signedness, TensorType, i32, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    SameVariadicOperandSize,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect, Pure
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.dialects.structured import Value
from hfusion_xdsl.dialects.tt._access import (
    DEFAULTS,
    expect_per_dim,
    hints,
    parse_list,
    print_array,
)
from hfusion_xdsl.dialects.tt._syntax import (
    Int32,
    TritonOperation,
    expect_kind,
    expect_type,
    parse_bare,
    type_of,
)
from hfusion_xdsl.dialects.tt.enums import CacheModifier, EvictionPolicy, PaddingOption
from hfusion_xdsl.dialects.tt.types import PointerType, TensorDescType, pointee_of


def _moved_by(descriptor: Attribute) -> TensorType:
    """A descriptor's block. Its integers have a sign in the type, but not once they are loaded."""
    assert isinstance(descriptor, TensorDescType)
    element = element_of(descriptor.block)
    element = IntegerType(element.bitwidth) if isa(element, IntegerType) else element
    return TensorType(element, shape_of(descriptor.block))


@irdl_op_definition
class MakeTensorDescOp(TritonOperation):
    """Describes an array by its shape and strides, to be read and written in blocks.

    Syntax: `%r = tt.make_tensor_descriptor %p, [%n], [%stride] : <f32>, <tensor<8xf32>>`
    """

    name = "tt.make_tensor_descriptor"
    ENUMS: ClassVar = ("padding",)

    base = operand_def(PointerType)
    shape = var_operand_def(i32)
    strides = var_operand_def(i64)
    result = result_def(TensorDescType)
    padding = opt_prop_def(Int32)

    traits = traits_def(Pure())
    irdl_options = (SameVariadicOperandSize(),)

    def __init__(
        self,
        base: Value,
        shape: Sequence[Value],
        strides: Sequence[Value],
        block_shape: Sequence[int],
        *,
        is_signed: bool = True,
        padding: PaddingOption | str | None = None,
    ):
        element = pointee_of(type_of(base))
        if isa(element, IntegerType):
            sign = Signedness.SIGNED if is_signed else Signedness.UNSIGNED
            element = IntegerType(element.bitwidth, sign)
        super().__init__(
            operands=[base, shape, strides],
            result_types=[TensorDescType(TensorType(element, block_shape))],
            properties={"padding": None if padding is None else PaddingOption.attr(padding)},
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_unresolved_operand()
        shape, strides = parse_list(parser, i32), parse_list(parser, i64)
        entries = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        start = parser.resolve_operand(name, parse_bare(parser, PointerType))
        parser.parse_punctuation(",")
        type = parse_bare(parser, TensorDescType)
        shapes.expect_count("strides", len(strides), len(shape))
        return structured.assemble(cls, [start, shape, strides], [type], entries)

    def print(self, printer: Printer) -> None:
        print_array(printer, self, self.shape, self.strides)
        types: list[Any] = [self.base.type, self.result.type]
        printer.print_list(types, lambda type: type.print_parameters(printer))

    def check(self) -> None:
        block = _moved_by(self.result.type)
        expect_type("the base's pointee", pointee_of(self.base.type), element_of(block))
        expect_per_dim(block, shape=self.shape)
        if self.padding == PaddingOption.attr("nan"):
            expect_kind("a block that is padded with NaN", block, "floats")


def _expect_block(descriptor: SSAValue, indices: Sequence[SSAValue], values: Attribute) -> None:
    expect_per_dim(block := _moved_by(descriptor.type), index=indices)
    shapes.expect_reshape(block, values)


@irdl_op_definition
class DescriptorLoadOp(TritonOperation):
    """Reads the block at an offset. What lies outside the array is 0, or the descriptor's padding.

    Syntax: `%r = tt.descriptor_load %d[%i] : !tt.tensordesc<tensor<8xf32>> -> tensor<8xf32>`
    """

    name = "tt.descriptor_load"
    ENUMS: ClassVar = ("cache", "evict")

    desc = operand_def(TensorDescType)
    indices = var_operand_def(i32)
    result = result_def(TensorType)
    cache = prop_def(Int32, DEFAULTS["cache"])
    evict = prop_def(Int32, DEFAULTS["evict"])

    traits = traits_def(MemoryReadEffect())
    assembly_format = (
        "$desc `[` $indices `]` (`cacheModifier` `=` custom<Keyword>($cache)^)?"
        " (`evictionPolicy` `=` custom<Keyword>($evict)^)?"
        " attr-dict `:` type($desc) `->` type($result)"
    )

    def __init__(
        self,
        desc: Value,
        indices: Sequence[Value],
        cache: CacheModifier | str = "none",
        evict: EvictionPolicy | str = "evict_normal",
    ):
        super().__init__(
            operands=[desc, indices],
            result_types=[_moved_by(type_of(desc))],
            properties=hints(cache, evict),
        )

    def check(self) -> None:
        _expect_block(self.desc, self.indices, self.result.type)


@irdl_op_definition
class DescriptorStoreOp(TritonOperation):
    """Writes the block at an offset, but for what lies outside the array.

    Syntax: `tt.descriptor_store %d[%i], %x : !tt.tensordesc<tensor<8xf32>>, tensor<8xf32>`
    """

    name = "tt.descriptor_store"

    desc = operand_def(TensorDescType)
    src = operand_def(TensorType)
    indices = var_operand_def(i32)

    traits = traits_def(MemoryWriteEffect())
    assembly_format = "$desc `[` $indices `]` `,` $src attr-dict `:` type($desc) `,` type($src)"

    def __init__(self, desc: Value, src: Value, indices: Sequence[Value]):
        super().__init__(operands=[desc, src, indices])

    def check(self) -> None:
        _expect_block(self.desc, self.indices, self.src.type)


@irdl_op_definition
class DescriptorReduceOp(TritonOperation):
    """Combines a block into the array atomically. Release 3.2.0 lacks this op.

    Syntax: `tt.descriptor_reduce add, %d[%i], %x : !tt.tensordesc<tensor<8xf32>>, tensor<8xf32>`
    """

    name = "tt.descriptor_reduce"
    ENUMS: ClassVar = ("kind",)

    desc = operand_def(TensorDescType)
    src = operand_def(TensorType)
    indices = var_operand_def(i32)
    kind = prop_def(Int32)

    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())
    assembly_format = (
        "custom<Keyword>($kind) `,` $desc `[` $indices `]` `,` $src"
        " attr-dict `:` type($desc) `,` type($src)"
    )

    def check(self) -> None:
        _expect_block(self.desc, self.indices, self.src.type)


class _DescriptorRows(TritonOperation, ABC):
    def check(self) -> None:
        descriptor, rows, *_, values = (*self.operand_types, *self.result_types)
        block = _moved_by(descriptor)
        shapes.expect_shape("the block", block, (1, DYNAMIC_INDEX), "one row")
        expect_type("the rows", rows, TensorType(i32, shape_of(values)[:1]))
        shape = (*shape_of(rows), shape_of(block)[1])
        expect_type("the values", values, TensorType(element_of(block), shape))


@irdl_op_definition
class DescriptorGatherOp(_DescriptorRows):
    """Reads a block from each of some rows. Release 3.2.0 lacks this op.

    Syntax: `%r = tt.descriptor_gather %d[%rows, %column] : (!tt.tensordesc<tensor<1x8xf32>>,
    tensor<4xi32>, i32) -> tensor<4x8xf32>`
    """

    name = "tt.descriptor_gather"

    desc = operand_def(TensorDescType)
    x_offsets = operand_def(TensorType)
    y_offset = operand_def(i32)
    result = result_def(TensorType)

    traits = traits_def(MemoryReadEffect())
    assembly_format = (
        "$desc `[` $x_offsets `,` $y_offset `]` attr-dict `:` functional-type(operands, results)"
    )


@irdl_op_definition
class DescriptorScatterOp(_DescriptorRows):
    """Writes a block to each of some rows. Release 3.2.0 lacks this op.

    Syntax: `tt.descriptor_scatter %d[%rows, %column], %x : !tt.tensordesc<tensor<1x8xf32>>,
    tensor<4xi32>, i32, tensor<4x8xf32>`
    """

    name = "tt.descriptor_scatter"

    desc = operand_def(TensorDescType)
    x_offsets = operand_def(TensorType)
    y_offset = operand_def(i32)
    src = operand_def(TensorType)

    traits = traits_def(MemoryWriteEffect())
    assembly_format = "$desc `[` $x_offsets `,` $y_offset `]` `,` $src attr-dict `:` type(operands)"
