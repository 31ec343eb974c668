"""The ops that reach global memory at an offset for each element."""

from typing import ClassVar

from xdsl.dialects.builtin import BoolAttr, MemRefType, TensorType
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    ParsePropInAttrDict,
    SameVariadicOperandSize,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    opt_result_def,
)

from hfusion_xdsl.dialects.hfusion._access import RESULT, GlobalAccess, Integer, Shaped, group
from hfusion_xdsl.dialects.hfusion.attributes import (
    CacheModifier,
    CacheModifierAttr,
    EvictionPolicy,
    EvictionPolicyAttr,
)
from hfusion_xdsl.dialects.structured import Value, flag, tensors_among


def _hints(
    cache: CacheModifier | str | None, evict: EvictionPolicy | str | None
) -> dict[str, Attribute | None]:
    return {
        "cache": None if cache is None else CacheModifierAttr(CacheModifier(cache)),
        "evict": None if evict is None else EvictionPolicyAttr(EvictionPolicy(evict)),
    }


@irdl_op_definition
class GatherLoadOp(GlobalAccess):
    """Reads the element at each offset, or takes `other` where the mask is false.

    Syntax: `%r = hfusion.gather_load ins(%m : memref<?xf32>, %i : tensor<4xi32>, %burst : i64,
    %mask : tensor<4xi1>, %other : tensor<4xf32>) outs(%init : tensor<4xf32>) -> tensor<4xf32>`
    """

    name = "hfusion.gather_load"
    PER_ELEMENT: ClassVar = ("indices", "mask", "other")

    memory = operand_def(Shaped)
    indices = operand_def(Shaped)
    burst_length = operand_def(Integer)
    mask = opt_operand_def()
    other = opt_operand_def()
    values = operand_def(Shaped)
    result = opt_result_def(TensorType)
    cache = opt_prop_def(CacheModifierAttr)
    evict = opt_prop_def(EvictionPolicyAttr)
    is_volatile = opt_prop_def(BoolAttr, prop_name="isVolatile")

    irdl_options = (SameVariadicOperandSize(), ParsePropInAttrDict())
    assembly_format = (
        group("ins", "memory indices burst_length ?mask ?other") + group("outs", "values") + RESULT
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
class ScatterStoreOp(GlobalAccess):
    """Writes each element at its offset, where the mask is true.

    Syntax: `hfusion.scatter_store ins(%i : tensor<4xi32>, %x : tensor<4xf32>, %burst : i64,
    %mask : tensor<4xi1>) outs(%m : memref<?xf32>)`
    """

    name = "hfusion.scatter_store"
    STORES: ClassVar = True
    PER_ELEMENT: ClassVar = ("indices", "mask")

    indices = operand_def(Shaped)
    values = operand_def(Shaped)
    burst_length = operand_def(Integer)
    mask = opt_operand_def()
    memory = operand_def(Shaped)
    result = opt_result_def(TensorType)
    cache = opt_prop_def(CacheModifierAttr)
    evict = opt_prop_def(EvictionPolicyAttr)

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = (
        group("ins", "indices values burst_length ?mask") + group("outs", "memory") + RESULT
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
class IndirectLoadOp(GlobalAccess):
    """Reads the element at each offset, or takes `other` where the mask is 0.

    Syntax: `%r = hfusion.indirect_load ins(%m : memref<?xf32>, %i : tensor<4xi32>,
    %mask : tensor<4xi8>, %other : tensor<4xf32>) outs(%init : tensor<4xf32>) -> tensor<4xf32>`
    """

    name = "hfusion.indirect_load"
    PER_ELEMENT: ClassVar = ("indices", "mask", "other")

    memory = operand_def(MemRefType)
    indices = operand_def(Shaped)
    values = operand_def(Shaped)
    mask = operand_def()
    other = operand_def()
    result = opt_result_def(TensorType)
    is_volatile = opt_prop_def(BoolAttr, prop_name="isVolatile")

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = group("ins", "memory indices mask other") + group("outs", "values") + RESULT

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
class IndirectStoreOp(GlobalAccess):
    """Writes each element at its offset, where the mask is not 0.

    Syntax: `hfusion.indirect_store ins(%x : tensor<4xf32>, %i : tensor<4xi32>,
    %mask : tensor<4xi8>) outs(%m : memref<?xf32>)`
    """

    name = "hfusion.indirect_store"
    STORES: ClassVar = True
    PER_ELEMENT: ClassVar = ("indices", "mask")

    memory = operand_def(MemRefType)
    indices = operand_def(Shaped)
    values = operand_def(Shaped)
    mask = opt_operand_def()

    assembly_format = group("ins", "values indices ?mask") + group("outs", "memory") + " attr-dict"

    def __init__(self, memory: Value, indices: Value, values: Value, mask: Value | None = None):
        super().__init__(operands=[memory, indices, values, mask])
