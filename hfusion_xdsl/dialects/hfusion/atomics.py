"""The ops that update global memory atomically. `hfusion.store` does too, given a kind."""

from abc import ABC
from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import AnyFloat, IntegerType, MemRefType, TensorType
from xdsl.ir import SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    var_operand_def,
    var_result_def,
)
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.hfusion._access import Shaped, group
from hfusion_xdsl.dialects.hfusion.attributes import AtomicKind, AtomicKindAttr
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
    """Atomically exchanges each element with the input's. A memref input gets the old values.

    Syntax: `hfusion.atomic_xchg ins(%new : memref<4xi32>) outs(%m : memref<4xi32>)`
    """

    name = "hfusion.atomic_xchg"
    ARITY: ClassVar = 1

    def __init__(self, memory: Value, new: Value):
        super().__init__(operands=[[new], memory], result_types=[tensors_among([memory])])


@irdl_op_definition
class IndirectAtomicOp(IRDLOperation):
    """Updates the element at each offset where the mask is not 0, and gives what was there, or 0.
    Lanes with one offset take turns. `cas` takes the expected values first. The values may be of
    another type than the memory, of the same width. The vendor's tools lack this op.

    Syntax: `%old = hfusion.indirect_atomic <add> ins(%x : tensor<4xf32>)
    at(%i : tensor<4xi32>, %mask : tensor<4xi8>) outs(%m : memref<?xf32>) -> tensor<4xf32>`
    """

    name = "hfusion.indirect_atomic"

    memory = operand_def(MemRefType)
    indices = operand_def(TensorType)
    mask = operand_def(TensorType)
    inputs = var_operand_def(TensorType)
    result = result_def(TensorType)
    atomic_kind = prop_def(AtomicKindAttr)

    assembly_format = (
        "$atomic_kind `ins` `(` $inputs `:` type($inputs) `)`"
        " `at` `(` $indices `:` type($indices) `,` $mask `:` type($mask) `)`"
        " `outs` `(` $memory `:` type($memory) `)` attr-dict `->` type($result)"
    )

    def __init__(
        self,
        kind: AtomicKind | str,
        memory: SSAValue,
        indices: SSAValue,
        mask: SSAValue,
        inputs: Sequence[SSAValue],
    ):
        super().__init__(
            operands=[memory, indices, mask, inputs],
            result_types=[inputs[-1].type],
            properties={"atomic_kind": AtomicKindAttr(AtomicKind(kind))},
        )

    @property
    def values(self) -> SSAValue:
        return self.inputs[-1]

    def verify_(self) -> None:
        if (kind := self.atomic_kind.data) is AtomicKind.NONE:
            raise VerifyException("needs a kind of atomic")
        if len(shapes.shape_of(self.memory.type)) != 1:
            raise VerifyException(f"needs a memory of rank 1, not {self.memory.type}")
        shapes.expect_count("inputs", len(self.inputs), 1 + (kind is AtomicKind.CAS))
        for type in self.inputs.types:
            shapes.expect_alike("each input", type, "the result", self.result.type)
        for name, type in (("indices", self.indices.type), ("mask", self.mask.type)):
            shapes.expect_integers(name, type)
            shapes.expect_shape(f"the {name}", type, self.result.type.get_shape(), "the result's")
        a, b = (shapes.element_of(value.type) for value in (self.result, self.memory))
        number = IntegerType | AnyFloat
        if not (isa(a, number) and isa(b, number) and a.bitwidth == b.bitwidth):
            raise VerifyException(f"needs numbers of one width, but updates {b} with {a}")
