"""The ops that exchange elements of global memory atomically."""

from abc import ABC
from typing import ClassVar

from xdsl.dialects.builtin import TensorType
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    var_operand_def,
    var_result_def,
)

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.hfusion._access import Shaped, group
from hfusion_xdsl.dialects.structured import Value, tensors_among


class _Atomic(IRDLOperation, ABC):
    inputs = var_operand_def(Shaped)
    memory = operand_def(Shaped)
    result = var_result_def(TensorType)

    assembly_format = (
        "attr-dict" + group("ins", "inputs") + group("outs", "memory") + " (`->` type($result)^)?"
    )

    ARITY: ClassVar[int]

    def verify_(self) -> None:
        shapes.expect_count("inputs", len(self.inputs), self.ARITY)
        for type in (*self.inputs.types, *self.result_types):
            shapes.expect_alike("each input and result", type, "the output", self.memory.type)


@irdl_op_definition
class AtomicCasOp(_Atomic):
    """Atomically replaces each element that equals the first input by the second.

    Syntax: `hfusion.atomic_cas ins(%old, %new : memref<4xi32>, memref<4xi32>)
    outs(%m : memref<4xi32>)`
    """

    name = "hfusion.atomic_cas"
    ARITY: ClassVar = 2

    def __init__(self, memory: Value, expected: Value, new: Value):
        super().__init__(operands=[[expected, new], memory], result_types=[tensors_among([memory])])


@irdl_op_definition
class AtomicXchgOp(_Atomic):
    """Atomically exchanges each element with the input's.

    Syntax: `hfusion.atomic_xchg ins(%new : memref<4xi32>) outs(%m : memref<4xi32>)`
    """

    name = "hfusion.atomic_xchg"
    ARITY: ClassVar = 1

    def __init__(self, memory: Value, new: Value):
        super().__init__(operands=[[new], memory], result_types=[tensors_among([memory])])
