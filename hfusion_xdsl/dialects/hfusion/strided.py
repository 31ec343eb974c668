"""The ops that reach a strided window of global memory, perhaps with one dim picked by indices."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import MemRefType, TensorType
from xdsl.irdl import (
    AttrSizedOperandSegments,
    SameVariadicOperandSize,
    irdl_op_definition,
    operand_def,
    opt_result_def,
    var_operand_def,
)

from hfusion_xdsl.dialects.hfusion._access import RESULT, GlobalAccess, Integer, Shaped, group
from hfusion_xdsl.dialects.structured import Value, tensors_among


@irdl_op_definition
class EmbeddingGatherOp(GlobalAccess):
    """Reads a row of a table for each index below `bound`.

    Syntax: `%r = hfusion.embedding_gather ins(%table : memref<?xf32>, %i : tensor<4xi32>,
    %bound : i64, [%o, %o : i64, i64], [%n, %n : i64, i64]) outs(%init : tensor<4x8xf32>)
    -> tensor<4x8xf32>`
    """

    name = "hfusion.embedding_gather"

    memory = operand_def(MemRefType)
    indices = operand_def(Shaped)
    values = operand_def(Shaped)
    bound = operand_def(Integer)
    offsets = var_operand_def(Integer)
    numels = var_operand_def(Integer)
    result = opt_result_def(TensorType)

    irdl_options = (SameVariadicOperandSize(),)
    assembly_format = (
        group("ins", "memory indices bound [offsets] [numels]") + group("outs", "values") + RESULT
    )

    def __init__(
        self,
        memory: Value,
        indices: Value,
        init: Value,
        bound: Value,
        offsets: Sequence[Value],
        numels: Sequence[Value],
    ):
        super().__init__(
            operands=[memory, indices, init, bound, offsets, numels],
            result_types=[tensors_among([init])],
        )


@irdl_op_definition
class GatherTOp(GlobalAccess):
    """Reads elements from memory, taking the coordinate along `dim` from the indices.

    Syntax: `%r = hfusion.gatherT ins(%m : memref<?xf32>, %i : tensor<4xi32>, %bound : i64,
    %dim : i32, [%stride : i64], [%n : i32], [%o : i32]) outs(%init : tensor<4xf32>)
    -> tensor<4xf32>`
    """

    name = "hfusion.gatherT"
    PER_ELEMENT: ClassVar = ("indices",)

    memory = operand_def(MemRefType)
    indices = operand_def(Shaped)
    values = operand_def(Shaped)
    bound = operand_def(Integer)
    dim = operand_def(Integer)
    strides = var_operand_def(Integer)
    index_shape = var_operand_def(Integer)
    offsets = var_operand_def(Integer)
    result = opt_result_def(TensorType)

    irdl_options = (SameVariadicOperandSize(),)
    assembly_format = (
        group("ins", "memory indices bound dim [strides] [index_shape] [offsets]")
        + group("outs", "values")
        + RESULT
    )

    def __init__(
        self,
        memory: Value,
        indices: Value,
        init: Value,
        bound: Value,
        dim: Value,
        strides: Sequence[Value],
        index_shape: Sequence[Value],
        offsets: Sequence[Value],
    ):
        super().__init__(
            operands=[memory, indices, init, bound, dim, strides, index_shape, offsets],
            result_types=[tensors_among([init])],
        )


@irdl_op_definition
class IndexPutOp(GlobalAccess):
    """Writes slices to memory, each at the coordinate along `dim` that its index gives.

    Syntax: `hfusion.index_put ins(%m : memref<?xf32>, %i : tensor<4xi32>, %x : tensor<4x8xf32>,
    %dim : i32, %bound : i64, [%end : i64], [%start : i64], [%stride : i64])`
    """

    name = "hfusion.index_put"
    STORES: ClassVar = True

    memory = operand_def(MemRefType)
    indices = operand_def(Shaped)
    values = operand_def(Shaped)
    dim = operand_def(Integer)
    bound = operand_def(Integer)
    ends = var_operand_def(Integer)
    starts = var_operand_def(Integer)
    strides = var_operand_def(Integer)

    irdl_options = (SameVariadicOperandSize(),)
    assembly_format = (
        group("ins", "memory indices values dim bound [ends] [starts] [strides]") + " attr-dict"
    )

    def __init__(
        self,
        memory: Value,
        indices: Value,
        values: Value,
        dim: Value,
        bound: Value,
        ends: Sequence[Value],
        starts: Sequence[Value],
        strides: Sequence[Value],
    ):
        super().__init__(operands=[memory, indices, values, dim, bound, ends, starts, strides])


@irdl_op_definition
class ScatterTOp(GlobalAccess):
    """Writes elements to memory, taking the coordinate along `dim` from the indices.

    Syntax: `hfusion.scatterT ins(%m : memref<?xf32>, %x : tensor<4xf32>, %i : tensor<4xi32>,
    %bound : i32, %dim : i32, [%stride : i32], [%n : i32], [%o : i32])`
    """

    name = "hfusion.scatterT"
    STORES: ClassVar = True

    memory = operand_def(MemRefType)
    values = operand_def(Shaped)
    indices = operand_def(Shaped)
    bound = operand_def(Integer)
    dim = operand_def(Integer)
    strides = var_operand_def(Integer)
    index_shape = var_operand_def(Integer)
    offsets = var_operand_def(Integer)

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = (
        group("ins", "memory values indices bound dim [strides] [index_shape] [offsets]")
        + " attr-dict"
    )

    def __init__(
        self,
        memory: Value,
        indices: Value,
        values: Value,
        bound: Value,
        dim: Value,
        strides: Sequence[Value],
        index_shape: Sequence[Value],
        offsets: Sequence[Value],
    ):
        super().__init__(
            operands=[memory, values, indices, bound, dim, strides, index_shape, offsets]
        )


@irdl_op_definition
class StrideLoadOp(GlobalAccess):
    """Reads a strided window. Past the count of each dim, the result holds `other`.

    Syntax: `%r = hfusion.stride_load ins(%m : memref<?xf32>) outs(%init : tensor<4xf32>)
    offset(%o : i32) other(%pad : f32) strides([%s : i32]) numels([%n : i32]) -> tensor<4xf32>`
    """

    name = "hfusion.stride_load"

    memory = operand_def(MemRefType)
    values = operand_def(Shaped)
    offset = operand_def(Integer)
    other = operand_def()
    strides = var_operand_def(Integer)
    numels = var_operand_def(Integer)
    result = opt_result_def(TensorType)

    irdl_options = (SameVariadicOperandSize(),)
    assembly_format = (
        group("ins", "memory")
        + group("outs", "values")
        + group("offset", "offset")
        + group("other", "other")
        + group("strides", "[strides]")
        + group("numels", "[numels]")
        + RESULT
    )

    def __init__(
        self,
        memory: Value,
        init: Value,
        offset: Value,
        strides: Sequence[Value],
        numels: Sequence[Value],
        other: Value,
    ):
        super().__init__(
            operands=[memory, init, offset, other, strides, numels],
            result_types=[tensors_among([init])],
        )


@irdl_op_definition
class StrideStoreOp(GlobalAccess):
    """Writes a strided window, up to the count of each dim.

    Syntax: `hfusion.stride_store ins(%x : tensor<4xf32>) outs(%m : memref<?xf32>)
    offset(%o : i32) strides([%s : i32]) numels([%n : i32])`
    """

    name = "hfusion.stride_store"
    STORES: ClassVar = True

    memory = operand_def(MemRefType)
    values = operand_def(Shaped)
    offset = operand_def(Integer)
    strides = var_operand_def(Integer)
    numels = var_operand_def(Integer)

    irdl_options = (SameVariadicOperandSize(),)
    assembly_format = (
        group("ins", "values")
        + group("outs", "memory")
        + group("offset", "offset")
        + group("strides", "[strides]")
        + group("numels", "[numels]")
        + " attr-dict"
    )

    def __init__(
        self,
        memory: Value,
        values: Value,
        offset: Value,
        strides: Sequence[Value],
        numels: Sequence[Value],
    ):
        super().__init__(operands=[memory, values, offset, strides, numels])
