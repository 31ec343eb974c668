"""Flags and barriers between pipes, the lock between cores, and the core's own registers."""

from abc import ABC

from xdsl.dialects.builtin import I64, BoolAttr, IntegerAttr, MemRefType, i64
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects.hivm.attributes import Event, EventAttr, Pipe, PipeAttr
from hfusion_xdsl.dialects.shapes import shape_of


class FlagOperation(IRDLOperation, ABC):
    """An op on the flag that an event id names, among those from `set_pipe` to `wait_pipe`."""

    dynamic_event_id = opt_operand_def(i64)
    set_pipe = prop_def(PipeAttr)
    wait_pipe = prop_def(PipeAttr)
    static_event_id = opt_prop_def(EventAttr)

    assembly_format = (
        "`[` $set_pipe `,` $wait_pipe `,` ($dynamic_event_id^):($static_event_id)? `]` attr-dict"
    )

    def __init__(self, set_pipe: Pipe, wait_pipe: Pipe, event: int | SSAValue | Operation):
        static = isinstance(event, int)
        super().__init__(
            operands=[None if static else event],
            properties={
                "set_pipe": PipeAttr(set_pipe),
                "wait_pipe": PipeAttr(wait_pipe),
                "static_event_id": EventAttr(Event(f"EVENT_ID{event}")) if static else None,
            },
        )

    @property
    def event(self) -> int | SSAValue:
        """The event id: a number, or the value that holds it."""
        if self.static_event_id is not None:
            return list(Event).index(self.static_event_id.data)
        return self.operands[0]

    def verify_(self) -> None:
        if (self.static_event_id is None) == (self.dynamic_event_id is None):
            raise VerifyException("needs one event id, either static or dynamic")
        if Pipe.ALL in (self.set_pipe.data, self.wait_pipe.data):
            raise VerifyException("joins two single pipes; use pipe_barrier for PIPE_ALL")


@irdl_op_definition
class SetFlagOp(FlagOperation):
    """Raise the flag once all earlier work on `set_pipe` is done."""

    name = "hivm.hir.set_flag"


@irdl_op_definition
class WaitFlagOp(FlagOperation):
    """Hold `wait_pipe` until the flag is up, then clear it."""

    name = "hivm.hir.wait_flag"


@irdl_op_definition
class PipeBarrierOp(IRDLOperation):
    """Finish all earlier work on `pipe` before any later work on it starts."""

    name = "hivm.hir.pipe_barrier"

    pipe = prop_def(PipeAttr)

    assembly_format = "`[` $pipe `]` attr-dict"

    def __init__(self, pipe: Pipe):
        super().__init__(properties={"pipe": PipeAttr(pipe)})


@irdl_op_definition
class SetCtrlOp(IRDLOperation):
    """`ctrl[idx] = enable`, in the core's control register."""

    name = "hivm.hir.set_ctrl"

    enable = prop_def(BoolAttr)
    idx = prop_def(IntegerAttr[I64])

    assembly_format = "$enable `at` `ctrl` `` `[` $idx `]` attr-dict"

    def __init__(self, idx: int, enable: bool):
        super().__init__(
            properties={"enable": BoolAttr.from_bool(enable), "idx": IntegerAttr(idx, i64)}
        )

    def verify_(self) -> None:
        if not 0 <= self.idx.value.data < 64:
            raise VerifyException(f"names bit {self.idx.value.data} of a 64-bit register")


@irdl_op_definition
class SetMaskNormOp(IRDLOperation):
    """Put the mask register of older chips in its normal mode."""

    name = "hivm.hir.set_mask_norm"

    assembly_format = "attr-dict"


@irdl_op_definition
class SetFftsBaseAddrOp(IRDLOperation):
    """Give the core the address through which cores signal each other."""

    name = "hivm.hir.set_ffts_base_addr"

    address = operand_def(i64)

    assembly_format = "$address attr-dict"


class LaunchQueryOperation(IRDLOperation, ABC):
    """A number that is fixed when the kernel is launched."""

    result = result_def(i64)

    traits = traits_def(Pure())
    assembly_format = "attr-dict `->` type($result)"

    def __init__(self):
        super().__init__(result_types=[i64])


@irdl_op_definition
class GetBlockIdxOp(LaunchQueryOperation):
    """`result` = which of the launch's cores this is."""

    name = "hivm.hir.get_block_idx"


@irdl_op_definition
class GetBlockNumOp(LaunchQueryOperation):
    """`result` = how many cores the launch has."""

    name = "hivm.hir.get_block_num"


@irdl_op_definition
class GetSubBlockIdxOp(LaunchQueryOperation):
    """`result` = which vector core this is, of those that share a cube core."""

    name = "hivm.hir.get_sub_block_idx"


@irdl_op_definition
class GetSubBlockNumOp(LaunchQueryOperation):
    """`result` = how many vector cores share a cube core."""

    name = "hivm.hir.get_sub_block_num"


class LockOperation(IRDLOperation, ABC):
    """An op on a variable in GM that holds the index of the block whose turn it is."""

    lock_var = operand_def(MemRefType[I64])

    assembly_format = "attr-dict `lock_var` `(` $lock_var `:` type($lock_var) `)`"

    def __init__(self, lock_var: SSAValue | Operation):
        super().__init__(operands=[lock_var])

    def verify_(self) -> None:
        if len(shape_of(self.lock_var.type)) != 1:
            raise VerifyException(f"needs a memref of rank 1, not {self.lock_var.type}")


@irdl_op_definition
class SyncBlockLockOp(LockOperation):
    """Wait until `lock_var[0]` is this block's index."""

    name = "hivm.hir.sync_block_lock"


@irdl_op_definition
class SyncBlockUnlockOp(LockOperation):
    """Finish the work of all pipes, then set `lock_var[0]` to the next block's index."""

    name = "hivm.hir.sync_block_unlock"


@irdl_op_definition
class FreeLockVarOp(LockOperation):
    """Lock and unlock, unless this block has had its turn."""

    name = "hivm.hir.free_lock_var"
