"""The `ascend` ops that release 3.2.0 of Triton-Ascend cannot spell. It has the others in `tt`."""

from typing import ClassVar

from xdsl.dialects.builtin import IntegerType, TensorType
from xdsl.ir import Dialect
from xdsl.irdl import (
    SameVariadicOperandSize,
    irdl_op_definition,
    operand_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import MemoryWriteEffect

from hfusion_xdsl.dialects.tt import IndexedOperation, PointerType
from hfusion_xdsl.dialects.tt._syntax import typed_operands


@irdl_op_definition
class IndexPutOp(IndexedOperation):
    """Writes slices of a tensor to the indexed positions of a dim, on the SIMT unit.

    Syntax: `ascend.index_put %p : <f32>, %i : tensor<4xi32>, %x : tensor<4x8xf32>, %dim : i32,
    %bound : i64, [%n, %n : i32, i32], [%o, %o : i32, i32], [%s, %s : i32, i32]`
    """

    name = "ascend.index_put"
    PER_DIM: ClassVar = ("strides",)

    ptr = operand_def(PointerType)
    index = operand_def(TensorType)
    value = operand_def(TensorType)
    dim = operand_def(IntegerType)
    bound = operand_def(IntegerType)
    ends = var_operand_def(IntegerType)
    starts = var_operand_def(IntegerType)
    strides = var_operand_def(IntegerType)

    traits = traits_def(MemoryWriteEffect())
    irdl_options = (SameVariadicOperandSize(),)
    assembly_format = (
        typed_operands("index value dim bound [ends] [starts] [strides]") + " attr-dict"
    )


@irdl_op_definition
class ScatterUbToOutOp(IndexedOperation):
    """Scatters along a dim of an array, on the SIMT unit. Its syntax has two commas in a row.

    Syntax: `ascend.scatter_ub_to_out %p : <f32>, %x : tensor<4xf32>, , %i : tensor<4xi32>,
    %bound : i64, %dim : i32, [%s : i64], [%n : i32], [%o : i32]`
    """

    name = "ascend.scatter_ub_to_out"
    PER_DIM: ClassVar = ("strides",)

    ptr = operand_def(PointerType)
    value = operand_def(TensorType)
    index = operand_def(TensorType)
    bound = operand_def(IntegerType)
    dim = operand_def(IntegerType)
    strides = var_operand_def(IntegerType)
    ends = var_operand_def(IntegerType)
    starts = var_operand_def(IntegerType)

    traits = traits_def(MemoryWriteEffect())
    irdl_options = (SameVariadicOperandSize(),)
    assembly_format = (
        typed_operands("value , index bound dim [strides] [ends] [starts]") + " attr-dict"
    )


Ascend = Dialect("ascend", [IndexPutOp, ScatterUbToOutOp])
