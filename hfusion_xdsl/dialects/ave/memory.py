"""Loads and stores between UB and registers. `mem[k]` is element k from `base[indices]`."""

from abc import ABC
from collections.abc import Sequence

from xdsl.dialects.builtin import IndexType, MemRefType, VectorType, i32
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_result_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects.ave.attributes import (
    LoadDist,
    LoadDistAttr,
    StoreDist,
    StoreDistAttr,
    UnalignedAttr,
)
from hfusion_xdsl.dialects.ave.types import (
    MASK,
    REGISTER,
    REGISTER_BYTES,
    FitsRegisters,
    Value,
    bits,
    check_kind,
    element_type,
    register_type,
)
from hfusion_xdsl.dialects.hivm import AddressSpace, address_space


def _register_of(base: Value, register_bytes: int) -> VectorType:
    return register_type(SSAValue.get(base, type=MemRefType).type.element_type, register_bytes)


def _mark(unaligned: bool) -> dict[str, Attribute]:
    return {UnalignedAttr.name: UnalignedAttr()} if unaligned else {}


class AccessOperation(IRDLOperation, ABC):
    """An access to UB from `base[indices]` on. Strides serve only to find that first element."""

    # IRDL puts inherited operands last, so each op declares these two again.
    base = operand_def(MemRefType)
    indices = var_operand_def(IndexType)

    @property
    def unaligned(self) -> bool:
        """Whether the access is marked as one that may start off a 32-byte boundary."""
        return UnalignedAttr.name in self.attributes

    def verify_(self) -> None:
        base = self.base.type
        assert isa(base, MemRefType)
        if len(self.indices) != base.get_num_dims():
            raise VerifyException(
                f"has {len(self.indices)} indices, but {base} has rank {base.get_num_dims()}"
            )
        if address_space(base) not in (None, AddressSpace.UB):
            raise VerifyException(f"can only reach UB, but has {base}")


@irdl_op_definition
class VLoadOp(AccessOperation):
    """`res[i] = mem[i]`, or as `pattern` says; `DINTLV` gives `mem[2i]` and `mem[2i + 1]`."""

    name = "ave.hir.vload"

    base = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    pattern = prop_def(LoadDistAttr)
    res = result_def(REGISTER)
    res1 = opt_result_def(REGISTER)

    traits = traits_def(MemoryReadEffect(), FitsRegisters())
    assembly_format = (
        "$pattern $base `[` $indices `]` attr-dict `:` type($base) `into` type($res)"
        " (`,` type($res1)^)?"
    )

    def __init__(
        self,
        base: Value,
        indices: Sequence[Value],
        pattern: LoadDist = LoadDist.NORM,
        *,
        unaligned: bool = False,
        register_bytes: int = REGISTER_BYTES,
    ):
        type = _register_of(base, register_bytes)
        super().__init__(
            operands=[base, indices],
            result_types=[type, type if "DINTLV" in pattern else None],
            properties={"pattern": LoadDistAttr(pattern)},
            attributes=_mark(unaligned),
        )

    def verify_(self) -> None:
        super().verify_()
        pattern = self.pattern.data
        if self.res1 and "DINTLV" not in pattern and "SPLT" not in pattern:
            raise VerifyException(f"has two results, but <{pattern}> loads one register")


@irdl_op_definition
class VGatherOp(AccessOperation):
    """`res[i] = mask[i] ? mem[index_vec[i]] : 0`; 8-bit data lands in the even lanes."""

    name = "ave.hir.vgather"

    base = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    index_vec = operand_def(REGISTER)
    mask = operand_def(MASK)
    res = result_def(REGISTER)

    traits = traits_def(MemoryReadEffect(), FitsRegisters())
    assembly_format = (
        "$base `[` $indices `]` ` ` `[` $index_vec `]` `,` $mask attr-dict `:` type($base) `,`"
        " type($index_vec) `,` type($mask) `into` type($res)"
    )

    def __init__(
        self,
        base: Value,
        indices: Sequence[Value],
        index_vec: Value,
        mask: Value,
        *,
        register_bytes: int = REGISTER_BYTES,
    ):
        super().__init__(
            operands=[base, indices, index_vec, mask],
            result_types=[_register_of(base, register_bytes)],
        )

    def verify_(self) -> None:
        super().verify_()
        if not isinstance(element_type(self.index_vec), IndexType):
            check_kind(self.index_vec, "integers")


_STORED = "$mask `,` $value attr-dict `:` type($base) `,` type($mask) `,` type($value)"


@irdl_op_definition
class MaskedStoreOp(AccessOperation):
    """`mem[i] = value[i]` where `mask[i]`, or as `pattern` says."""

    name = "ave.hir.masked_store"

    base = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    mask = operand_def(MASK)
    value = operand_def(REGISTER)
    pattern = prop_def(StoreDistAttr)

    traits = traits_def(MemoryWriteEffect(), FitsRegisters())
    assembly_format = f"$pattern $base `[` $indices `]` `,` {_STORED}"

    def __init__(
        self,
        base: Value,
        indices: Sequence[Value],
        mask: Value,
        value: Value,
        pattern: StoreDist | None = None,
        *,
        unaligned: bool = False,
    ):
        """Without a `pattern`, the store is `NORM` at the width of `value`."""
        pattern = pattern or StoreDist(f"NORM_B{bits(element_type(value))}")
        super().__init__(
            operands=[base, indices, mask, value],
            properties={"pattern": StoreDistAttr(pattern)},
            attributes=_mark(unaligned),
        )


@irdl_op_definition
class UnalignedMaskedStoreOp(AccessOperation):
    """`mem[i] = value[i]` where `mask[i]`, at any address. The vendor does not lower it."""

    name = "ave.hir.unaligned.masked.store"

    base = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    mask = operand_def(MASK)
    value = operand_def(REGISTER)

    traits = traits_def(MemoryWriteEffect(), FitsRegisters())
    assembly_format = f"$base `[` $indices `]` `,` {_STORED}"


@irdl_op_definition
class StoreWithStrideOp(AccessOperation):
    """Block k of `value` goes to `mem[k * stride]` and on, where `mask` is set."""

    name = "ave.hir.store_with_stride"

    base = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    stride = operand_def(IndexType)
    mask = operand_def(MASK)
    value = operand_def(REGISTER)

    traits = traits_def(MemoryWriteEffect(), FitsRegisters())
    assembly_format = f"$base `[` $indices `]` `,` $stride `,` {_STORED}"

    def __init__(
        self, base: Value, indices: Sequence[Value], stride: Value, mask: Value, value: Value
    ):
        super().__init__(operands=[base, indices, stride, mask, value])


@irdl_op_definition
class VScatterOp(AccessOperation):
    """`mem[index_vec[i]] = value[i]` where `mask[i]`. The vendor does not lower it."""

    name = "ave.hir.vscatter"

    base = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    index_vec = operand_def(VectorType[IndexType])
    mask = operand_def(MASK)
    value = operand_def(REGISTER)

    traits = traits_def(MemoryWriteEffect(), FitsRegisters())
    assembly_format = (
        "$base `[` $indices `]` ` ` `[` $index_vec `]` `,` $mask `,` $value attr-dict `:`"
        " type($base) `,` type($index_vec) `,` type($mask) `,` type($value)"
    )


@irdl_op_definition
class MembarOp(IRDLOperation):
    """Order accesses to UB: 0 all, 1 store then load, 2 load then store, 3 store then store."""

    name = "ave.hir.membar"

    kind = operand_def(i32)

    assembly_format = "$kind attr-dict"

    def __init__(self, kind: Value):
        super().__init__(operands=[kind])
