"""The ops that reach global memory by index, by stride or atomically."""

from abc import ABC
from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import BoolAttr, IndexType, IntegerType, MemRefType, TensorType
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    ParsePropInAttrDict,
    SameVariadicOperandSize,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    opt_result_def,
    var_operand_def,
    var_result_def,
)

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.hfusion.attributes import (
    CacheModifier,
    CacheModifierAttr,
    EvictionPolicy,
    EvictionPolicyAttr,
)
from hfusion_xdsl.dialects.shapes import shape_of
from hfusion_xdsl.dialects.structured import Value, flag, tensors_among

_Shaped = TensorType | MemRefType
_Integer = IntegerType | IndexType
_RESULT = " attr-dict (`->` type($result)^)?"


def _group(keyword: str, fields: str) -> str:
    """The format of `keyword(%a : A, [%b, %c : B, C])`, from `"a [b]"`. `?a` is optional."""

    def typed(field: str) -> str:
        name = field.strip("[]")
        plain = f"${name} `:` type(${name})"
        return plain if name == field else f"`[` {plain} `]`"

    text = ""
    for field in fields.split():
        if field.startswith("?"):
            anchored = typed(field[1:]).replace(" ", "^ ", 1)
            text += f" (`,` {anchored})?"
        else:
            text += f" `,` {typed(field)}" if text else typed(field)
    return f" `{keyword}` `(` {text} `)`"


def _hints(
    cache: CacheModifier | str | None, evict: EvictionPolicy | str | None
) -> dict[str, Attribute | None]:
    return {
        "cache": None if cache is None else CacheModifierAttr(CacheModifier(cache)),
        "evict": None if evict is None else EvictionPolicyAttr(EvictionPolicy(evict)),
    }


class _GlobalAccess(IRDLOperation, ABC):
    """Moves elements between `memory` and `values`. A load's constructor calls those `init`."""

    PER_ELEMENT: ClassVar[tuple[str, ...]] = ()
    """The operands that have an entry for each of the values."""

    def verify_(self) -> None:
        memory, values = self.operand("memory"), self.operand("values")
        assert memory is not None and values is not None
        shapes.expect_element("the values", values.type, "the memory", memory.type)
        for name in self.PER_ELEMENT:
            if (operand := self.operand(name)) is not None and shape_of(operand.type):
                shapes.expect_shape(
                    f"the {name}", operand.type, shape_of(values.type), "the values'"
                )
        if (indices := self.operand("indices")) is not None:
            shapes.expect_integers("indices", indices.type)
        if self.results:
            written = memory if isinstance(self, ScatterStoreOp) else values
            shapes.expect_alike("the result", self.result_types[0], "the output", written.type)

    def operand(self, name: str) -> SSAValue | None:
        return getattr(self, name, None)


@irdl_op_definition
class EmbeddingGatherOp(_GlobalAccess):
    """Reads a row of a table for each index below `bound`.

    Syntax: `%r = hfusion.embedding_gather ins(%table : memref<?xf32>, %i : tensor<4xi32>,
    %bound : i64, [%o, %o : i64, i64], [%n, %n : i64, i64]) outs(%init : tensor<4x8xf32>)
    -> tensor<4x8xf32>`
    """

    name = "hfusion.embedding_gather"

    memory = operand_def(MemRefType)
    indices = operand_def(_Shaped)
    values = operand_def(_Shaped)
    bound = operand_def(_Integer)
    offsets = var_operand_def(_Integer)
    numels = var_operand_def(_Integer)
    result = opt_result_def(TensorType)

    irdl_options = (SameVariadicOperandSize(),)
    assembly_format = (
        _group("ins", "memory indices bound [offsets] [numels]")
        + _group("outs", "values")
        + _RESULT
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
class GatherTOp(_GlobalAccess):
    """Reads elements from memory, taking the coordinate along `dim` from the indices.

    Syntax: `%r = hfusion.gatherT ins(%m : memref<?xf32>, %i : tensor<4xi32>, %bound : i64,
    %dim : i32, [%stride : i64], [%n : i32], [%o : i32]) outs(%init : tensor<4xf32>)
    -> tensor<4xf32>`
    """

    name = "hfusion.gatherT"
    PER_ELEMENT: ClassVar = ("indices",)

    memory = operand_def(MemRefType)
    indices = operand_def(_Shaped)
    values = operand_def(_Shaped)
    bound = operand_def(_Integer)
    dim = operand_def(_Integer)
    strides = var_operand_def(_Integer)
    index_shape = var_operand_def(_Integer)
    offsets = var_operand_def(_Integer)
    result = opt_result_def(TensorType)

    irdl_options = (SameVariadicOperandSize(),)
    assembly_format = (
        _group("ins", "memory indices bound dim [strides] [index_shape] [offsets]")
        + _group("outs", "values")
        + _RESULT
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
class IndexPutOp(_GlobalAccess):
    """Writes slices to memory, each at the coordinate along `dim` that its index gives.

    Syntax: `hfusion.index_put ins(%m : memref<?xf32>, %i : tensor<4xi32>, %x : tensor<4x8xf32>,
    %dim : i32, %bound : i64, [%end : i64], [%start : i64], [%stride : i64])`
    """

    name = "hfusion.index_put"

    memory = operand_def(MemRefType)
    indices = operand_def(_Shaped)
    values = operand_def(_Shaped)
    dim = operand_def(_Integer)
    bound = operand_def(_Integer)
    ends = var_operand_def(_Integer)
    starts = var_operand_def(_Integer)
    strides = var_operand_def(_Integer)

    irdl_options = (SameVariadicOperandSize(),)
    assembly_format = (
        _group("ins", "memory indices values dim bound [ends] [starts] [strides]") + " attr-dict"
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
class ScatterTOp(_GlobalAccess):
    """Writes elements to memory, taking the coordinate along `dim` from the indices.

    Syntax: `hfusion.scatterT ins(%m : memref<?xf32>, %x : tensor<4xf32>, %i : tensor<4xi32>,
    %bound : i32, %dim : i32, [%stride : i32], [%n : i32], [%o : i32])`
    """

    name = "hfusion.scatterT"

    memory = operand_def(MemRefType)
    values = operand_def(_Shaped)
    indices = operand_def(_Shaped)
    bound = operand_def(_Integer)
    dim = operand_def(_Integer)
    strides = var_operand_def(_Integer)
    index_shape = var_operand_def(_Integer)
    offsets = var_operand_def(_Integer)

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = (
        _group("ins", "memory values indices bound dim [strides] [index_shape] [offsets]")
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
class GatherLoadOp(_GlobalAccess):
    """Reads the element at each offset, or takes `other` where the mask is false.

    Syntax: `%r = hfusion.gather_load ins(%m : memref<?xf32>, %i : tensor<4xi32>, %burst : i64,
    %mask : tensor<4xi1>, %other : tensor<4xf32>) outs(%init : tensor<4xf32>) -> tensor<4xf32>`
    """

    name = "hfusion.gather_load"
    PER_ELEMENT: ClassVar = ("indices", "mask", "other")

    memory = operand_def(_Shaped)
    indices = operand_def(_Shaped)
    burst_length = operand_def(_Integer)
    mask = opt_operand_def()
    other = opt_operand_def()
    values = operand_def(_Shaped)
    result = opt_result_def(TensorType)
    cache = opt_prop_def(CacheModifierAttr)
    evict = opt_prop_def(EvictionPolicyAttr)
    is_volatile = opt_prop_def(BoolAttr, prop_name="isVolatile")

    irdl_options = (SameVariadicOperandSize(), ParsePropInAttrDict())
    assembly_format = (
        _group("ins", "memory indices burst_length ?mask ?other")
        + _group("outs", "values")
        + _RESULT
    )

    def __init__(
        self,
        memory: Value,
        indices: Value,
        init: Value,
        burst_length: Value,
        mask: Value | None = None,
        other: Value | None = None,
        *,
        cache: CacheModifier | str | None = None,
        evict: EvictionPolicy | str | None = None,
        volatile: bool | None = None,
    ):
        super().__init__(
            operands=[memory, indices, burst_length, mask, other, init],
            result_types=[tensors_among([init])],
            properties={**_hints(cache, evict), "isVolatile": flag(volatile)},
        )


@irdl_op_definition
class ScatterStoreOp(_GlobalAccess):
    """Writes each element at its offset, where the mask is true.

    Syntax: `hfusion.scatter_store ins(%i : tensor<4xi32>, %x : tensor<4xf32>, %burst : i64,
    %mask : tensor<4xi1>) outs(%m : memref<?xf32>)`
    """

    name = "hfusion.scatter_store"
    PER_ELEMENT: ClassVar = ("indices", "mask")

    indices = operand_def(_Shaped)
    values = operand_def(_Shaped)
    burst_length = operand_def(_Integer)
    mask = opt_operand_def()
    memory = operand_def(_Shaped)
    result = opt_result_def(TensorType)
    cache = opt_prop_def(CacheModifierAttr)
    evict = opt_prop_def(EvictionPolicyAttr)

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = (
        _group("ins", "indices values burst_length ?mask") + _group("outs", "memory") + _RESULT
    )

    def __init__(
        self,
        memory: Value,
        indices: Value,
        values: Value,
        burst_length: Value,
        mask: Value | None = None,
        *,
        cache: CacheModifier | str | None = None,
        evict: EvictionPolicy | str | None = None,
    ):
        super().__init__(
            operands=[indices, values, burst_length, mask, memory],
            result_types=[tensors_among([memory])],
            properties=_hints(cache, evict),
        )


@irdl_op_definition
class IndirectLoadOp(_GlobalAccess):
    """Reads the element at each offset, or takes `other` where the mask is 0.

    Syntax: `%r = hfusion.indirect_load ins(%m : memref<?xf32>, %i : tensor<4xi32>,
    %mask : tensor<4xi8>, %other : tensor<4xf32>) outs(%init : tensor<4xf32>) -> tensor<4xf32>`
    """

    name = "hfusion.indirect_load"
    PER_ELEMENT: ClassVar = ("indices", "mask", "other")

    memory = operand_def(MemRefType)
    indices = operand_def(_Shaped)
    values = operand_def(_Shaped)
    mask = operand_def()
    other = operand_def()
    result = opt_result_def(TensorType)
    is_volatile = opt_prop_def(BoolAttr, prop_name="isVolatile")

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = (
        _group("ins", "memory indices mask other") + _group("outs", "values") + _RESULT
    )

    def __init__(
        self,
        memory: Value,
        indices: Value,
        init: Value,
        mask: Value,
        other: Value,
        *,
        volatile: bool | None = None,
    ):
        super().__init__(
            operands=[memory, indices, init, mask, other],
            result_types=[tensors_among([init])],
            properties={"isVolatile": flag(volatile)},
        )

    @property
    def outputs(self) -> tuple[SSAValue]:
        return (self.values,)


@irdl_op_definition
class IndirectStoreOp(_GlobalAccess):
    """Writes each element at its offset, where the mask is not 0.

    Syntax: `hfusion.indirect_store ins(%x : tensor<4xf32>, %i : tensor<4xi32>,
    %mask : tensor<4xi8>) outs(%m : memref<?xf32>)`
    """

    name = "hfusion.indirect_store"
    PER_ELEMENT: ClassVar = ("indices", "mask")

    memory = operand_def(MemRefType)
    indices = operand_def(_Shaped)
    values = operand_def(_Shaped)
    mask = opt_operand_def()

    assembly_format = (
        _group("ins", "values indices ?mask") + _group("outs", "memory") + " attr-dict"
    )

    def __init__(self, memory: Value, indices: Value, values: Value, mask: Value | None = None):
        super().__init__(operands=[memory, indices, values, mask])


@irdl_op_definition
class StrideLoadOp(_GlobalAccess):
    """Reads a strided window. Past the count of each dim, the result holds `other`.

    Syntax: `%r = hfusion.stride_load ins(%m : memref<?xf32>) outs(%init : tensor<4xf32>)
    offset(%o : i32) other(%pad : f32) strides([%s : i32]) numels([%n : i32]) -> tensor<4xf32>`
    """

    name = "hfusion.stride_load"

    memory = operand_def(MemRefType)
    values = operand_def(_Shaped)
    offset = operand_def(_Integer)
    other = operand_def()
    strides = var_operand_def(_Integer)
    numels = var_operand_def(_Integer)
    result = opt_result_def(TensorType)

    irdl_options = (SameVariadicOperandSize(),)
    assembly_format = (
        _group("ins", "memory")
        + _group("outs", "values")
        + _group("offset", "offset")
        + _group("other", "other")
        + _group("strides", "[strides]")
        + _group("numels", "[numels]")
        + _RESULT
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
class StrideStoreOp(_GlobalAccess):
    """Writes a strided window, up to the count of each dim.

    Syntax: `hfusion.stride_store ins(%x : tensor<4xf32>) outs(%m : memref<?xf32>)
    offset(%o : i32) strides([%s : i32]) numels([%n : i32])`
    """

    name = "hfusion.stride_store"

    memory = operand_def(MemRefType)
    values = operand_def(_Shaped)
    offset = operand_def(_Integer)
    strides = var_operand_def(_Integer)
    numels = var_operand_def(_Integer)

    irdl_options = (SameVariadicOperandSize(),)
    assembly_format = (
        _group("ins", "values")
        + _group("outs", "memory")
        + _group("offset", "offset")
        + _group("strides", "[strides]")
        + _group("numels", "[numels]")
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


class _Atomic(IRDLOperation, ABC):
    inputs = var_operand_def(_Shaped)
    memory = operand_def(_Shaped)
    result = var_result_def(TensorType)

    assembly_format = (
        "attr-dict" + _group("ins", "inputs") + _group("outs", "memory") + " (`->` type($result)^)?"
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
