"""Atomic updates of memory."""

from abc import ABC
from typing import ClassVar

from xdsl.ir import SSAValue
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect

from hfusion_xdsl.dialects.structured import Value
from hfusion_xdsl.dialects.tt._access import expect_mask
from hfusion_xdsl.dialects.tt._syntax import (
    Int32,
    TritonOperation,
    expect_kind,
    expect_type,
    type_of,
)
from hfusion_xdsl.dialects.tt.enums import MemSemantic, MemSyncScope, RMWOp
from hfusion_xdsl.dialects.tt.types import pointee_of


class AtomicOperation(TritonOperation, ABC):
    ENUMS: ClassVar = ("atomic_rmw_op", "sem", "scope")

    result = result_def()
    scope = prop_def(Int32)
    sem = prop_def(Int32)

    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())

    def _expect(self, *values: SSAValue) -> None:
        expect_kind("the first operand", self.operands[0].type, "pointers")
        expect_kind("the result", self.result.type, "floats", "integers")
        for value in (*values, self.result):
            expect_type("the values", value.type, pointee_of(self.operands[0].type))


_ORDERING = "custom<Keyword>($sem) `,` custom<Keyword>($scope) `,` $ptr `,` "
_FUNCTION = " attr-dict `:` functional-type(operands, $result)"


@irdl_op_definition
class AtomicRMWOp(AtomicOperation):
    """Combines each value into memory in one step, and gives what was there. `max` and `min` take
    floats too.

    Syntax: `%old = tt.atomic_rmw fadd, acq_rel, gpu, %p, %x, %mask : (tensor<4x!tt.ptr<f32>>,
    tensor<4xf32>, tensor<4xi1>) -> tensor<4xf32>`
    """

    name = "tt.atomic_rmw"

    ptr = operand_def()
    val = operand_def()
    mask = opt_operand_def()
    atomic_rmw_op = prop_def(Int32)

    assembly_format = (
        "custom<Keyword>($atomic_rmw_op) `,` " + _ORDERING + "$val (`,` $mask^)?" + _FUNCTION
    )

    def __init__(
        self,
        kind: RMWOp | str,
        ptr: Value,
        val: Value,
        mask: Value | None = None,
        sem: MemSemantic | str = "acq_rel",
        scope: MemSyncScope | str = "gpu",
    ):
        super().__init__(
            operands=[ptr, val, mask],
            result_types=[type_of(val)],
            properties={
                "atomic_rmw_op": RMWOp.attr(kind),
                "scope": MemSyncScope.attr(scope),
                "sem": MemSemantic.attr(sem),
            },
        )

    @property
    def kind(self) -> RMWOp:
        return RMWOp.of(self.atomic_rmw_op)

    def check(self) -> None:
        self._expect(self.val)
        expect_mask(self.mask, self.val.type)
        if self.kind not in (RMWOp.MAX, RMWOp.MIN, RMWOp.EXCH):
            wanted = "floats" if self.kind is RMWOp.FADD else "integers"
            expect_kind(f"the operand of `{self.kind.keyword}`", self.val.type, wanted)


@irdl_op_definition
class AtomicCASOp(AtomicOperation):
    """Writes each value where memory equals `cmp`, in one step, and gives what was there.

    Syntax: `%old = tt.atomic_cas acq_rel, gpu, %p, %cmp, %x : (!tt.ptr<i32>, i32, i32) -> i32`
    """

    name = "tt.atomic_cas"

    ptr = operand_def()
    cmp = operand_def()
    val = operand_def()

    assembly_format = _ORDERING + "$cmp `,` $val" + _FUNCTION

    def __init__(
        self,
        ptr: Value,
        cmp: Value,
        val: Value,
        sem: MemSemantic | str = "acq_rel",
        scope: MemSyncScope | str = "gpu",
    ):
        super().__init__(
            operands=[ptr, cmp, val],
            result_types=[type_of(val)],
            properties={"scope": MemSyncScope.attr(scope), "sem": MemSemantic.attr(sem)},
        )

    def check(self) -> None:
        self._expect(self.cmp, self.val)
