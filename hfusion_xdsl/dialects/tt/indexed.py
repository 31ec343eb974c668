"""Triton-Ascend's own ops that reach global memory by index."""

from abc import ABC
from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType, TensorType, i1, i32
from xdsl.ir import SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    SameVariadicOperandSize,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.shapes import shape_of, with_element
from hfusion_xdsl.dialects.structured import Value
from hfusion_xdsl.dialects.tt._syntax import (
    Dims,
    Int32,
    TritonOperation,
    dims,
    expect_kind,
    expect_type,
    type_of,
    typed_operands,
)
from hfusion_xdsl.dialects.tt.types import PointerType, pointee_of

_RESULT = " attr-dict `->` type($result)"


class IndexedOperation(TritonOperation, ABC):
    """Moves elements between the array at `ptr`, its first operand, and its result or `value`."""

    PER_DIM: ClassVar[tuple[str, ...]] = ()
    """The lists of operands that have an entry for each dim of those elements."""

    def check(self) -> None:
        pointer, index, values = self.operands[0], self.field("index"), self.field("value")
        shapes.expect_element("the values", values.type, "the array", pointee_of(pointer.type))
        expect_kind("the index", index.type, "integers")
        for name in self.PER_DIM:
            count = len(getattr(self, name))
            shapes.expect_count(f"entries in {name}", count, len(shape_of(values.type)))

    def field(self, name: str) -> SSAValue:
        """The operand of this name. A load's `value` is its result."""
        return getattr(self, name, None) or self.results[0]


class _Indirect(IndexedOperation, ABC):
    def check(self) -> None:
        super().check()
        values = self.field("value").type
        shapes.expect_shape(
            "the offsets", self.field("index").type, shape_of(values), "the values'"
        )
        for name, wanted in (("mask", with_element(values, i1)), ("other", values)):
            if (operand := getattr(self, name, None)) is not None:
                expect_type(f"`{name}`", operand.type, wanted)


@irdl_op_definition
class IndirectLoadOp(_Indirect):
    """`tt.load` at offsets from one pointer.

    Syntax: `%r = tt.indirect_load %p : <f32>, %i : tensor<4xi64>, %mask : tensor<4xi1>
    -> tensor<4xf32>`
    """

    name = "tt.indirect_load"

    ptr = operand_def(PointerType)
    index = operand_def(TensorType)
    mask = opt_operand_def()
    other = opt_operand_def()
    result = result_def(TensorType)

    traits = traits_def(MemoryReadEffect())
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = typed_operands("index ?mask ?other") + _RESULT

    def __init__(
        self, ptr: Value, index: Value, mask: Value | None = None, other: Value | None = None
    ):
        type = with_element(type_of(index), pointee_of(type_of(ptr)))
        super().__init__(operands=[ptr, index, mask, other], result_types=[type])


@irdl_op_definition
class IndirectStoreOp(_Indirect):
    """`tt.store` at offsets from one pointer.

    Syntax: `tt.indirect_store %p : <f32>, %i : tensor<4xi64>, %x : tensor<4xf32>`
    """

    name = "tt.indirect_store"

    ptr = operand_def(PointerType)
    index = operand_def(TensorType)
    value = operand_def(TensorType)
    mask = opt_operand_def()

    traits = traits_def(MemoryWriteEffect())
    assembly_format = typed_operands("index value ?mask") + " attr-dict"

    def __init__(self, ptr: Value, index: Value, value: Value, mask: Value | None = None):
        super().__init__(operands=[ptr, index, value, mask])


@irdl_op_definition
class IndexSelectSimdOp(IndexedOperation):
    """Reads a window of a row-major array, taking the positions in one dim from a list. What lies
    past the array in another dim is not read, and is undefined.

    Syntax: `%r = tt.index_select_simd %p, %i, 0, [%m, %n], [%o, %o], [-1, 8] : !tt.ptr<f32>,
    tensor<4xi32> -> tensor<4x8xf32>`
    """

    name = "tt.index_select_simd"
    PER_DIM: ClassVar = ("src_shape", "src_offset", "read_shape")

    ptr = operand_def()
    index = operand_def(TensorType)
    src_shape = var_operand_def(IndexType)
    src_offset = var_operand_def(IndexType)
    result = result_def(TensorType)
    dim = prop_def(Int32)
    read_shape = prop_def(Dims)

    traits = traits_def(MemoryReadEffect())
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = (
        "$ptr `,` $index `,` $dim `,` `[` $src_shape `]` `,` `[` $src_offset `]` `,` $read_shape"
        " attr-dict `:` type($ptr) `,` type($index) `->` type($result)"
    )

    def __init__(
        self,
        ptr: Value,
        index: Value,
        dim: int,
        src_shape: Sequence[Value],
        src_offset: Sequence[Value],
        read_shape: Sequence[int],
    ):
        shape = (*read_shape[:dim], *shape_of(type_of(index)), *read_shape[dim + 1 :])
        super().__init__(
            operands=[ptr, index, src_shape, src_offset],
            result_types=[TensorType(pointee_of(type_of(ptr)), shape)],
            properties={"dim": IntegerAttr(dim, i32), "read_shape": dims(read_shape)},
        )

    def check(self) -> None:
        super().check()
        sizes, dim = self.read_shape.get_values(), self.dim.value.data
        shapes.expect_axis("dim", dim, len(sizes))
        shapes.expect_shape("the pointer", self.ptr.type, (), "a scalar")
        shape = (*sizes[:dim], *shape_of(self.index.type), *sizes[dim + 1 :])
        shapes.expect_count("dim in its index", len(shape_of(self.index.type)), 1)
        shapes.expect_shape("the result", self.result.type, shape, "read_shape, with the index's")


@irdl_op_definition
class EmbeddingGatherOp(IndexedOperation):
    """Reads a row of a table for each index below `bound`, on the SIMT unit.

    Syntax: `%r = tt.embedding_gather %p : <f32>, %i : tensor<4xi32>, %bound : i32, %size : i32,
    [%o, %o : i32, i32], [%n, %n : i32, i32] -> tensor<4x8xf32>`
    """

    name = "tt.embedding_gather"
    PER_DIM: ClassVar = ("offsets",)

    ptr = operand_def(PointerType)
    index = operand_def(TensorType)
    bound = operand_def(IntegerType)
    block_size = operand_def(IntegerType)
    offsets = var_operand_def(IntegerType)
    numels = var_operand_def(IntegerType)
    result = result_def(TensorType)

    traits = traits_def(MemoryReadEffect())
    irdl_options = (SameVariadicOperandSize(),)
    assembly_format = typed_operands("index bound block_size [offsets] [numels]") + _RESULT


@irdl_op_definition
class GatherOutToUbOp(IndexedOperation):
    """Gathers along a dim of an array, on the SIMT unit.

    Syntax: `%r = tt.gather_out_to_ub %p : <f32>, %i : tensor<4xi32>, %bound : i64, %dim : i32,
    [%stride : i64], [%n : i32], [%o : i32] -> tensor<4xf32>`
    """

    name = "tt.gather_out_to_ub"
    PER_DIM: ClassVar = ("strides", "index_shape", "offsets")

    ptr = operand_def(PointerType)
    index = operand_def(TensorType)
    bound = operand_def(IntegerType)
    dim = operand_def(IntegerType)
    strides = var_operand_def(IntegerType)
    index_shape = var_operand_def(IntegerType)
    offsets = var_operand_def(IntegerType)
    other = opt_operand_def()
    result = result_def(TensorType)

    traits = traits_def(MemoryReadEffect())
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = (
        typed_operands("index bound dim [strides] [index_shape] [offsets] ?other") + _RESULT
    )


@irdl_op_definition
class IndexPutOp(IndexedOperation):
    """Writes slices of a tensor to the indexed positions of a dim, on the SIMT unit.

    Syntax: `tt.index_put %p : <f32>, %i : tensor<4xi32>, %x : tensor<4x8xf32>, %dim : i32,
    [%n, %n : i32, i32], [%o, %o : i32, i32]`
    """

    name = "tt.index_put"
    PER_DIM: ClassVar = ("shape",)

    ptr = operand_def(PointerType)
    index = operand_def(TensorType)
    value = operand_def(TensorType)
    dim = operand_def(IntegerType)
    shape = var_operand_def(IntegerType)
    offsets = var_operand_def(IntegerType)

    traits = traits_def(MemoryWriteEffect())
    irdl_options = (SameVariadicOperandSize(),)
    assembly_format = typed_operands("index value dim [shape] [offsets]") + " attr-dict"
