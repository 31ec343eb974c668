"""Recognises the reads that Triton's adapter may have got wrong.

It keeps a mask that cuts a block short. For any other, it reads every lane. And it reads the result
of `tl.atomic_cas` too late.
"""

from xdsl.dialects import arith, memref, tensor
from xdsl.dialects.builtin import StringAttr
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.dialects import hfusion, triton, upstream
from hfusion_xdsl.locations import Source, position_of

HINT = (
    "; if the source masks this lane off, Triton's adapter may be the cause: "
    "the dump reads it whatever the mask is"
)

LATE_READ = (
    "Triton's adapter reads the result of tl.atomic_cas after the swap, so the dump gets the new "
    "value. The kernel's source or its TTIR gives the old one"
)

_SELECTS = (arith.SelectOp, hfusion.SelectOp, linalg.SelectOp)
_SAME_LANES = (upstream.ToTensorOp, tensor.ExtractSliceOp)


def may_ignore_a_mask(op: Operation | None) -> bool:
    """Whether `op` loads lane by lane, which leaves no trace of a mask, or loads a whole block
    from which a select then picks."""
    if isinstance(op, memref.LoadOp):
        loop = op.parent_op()
        return loop is not None and triton.ELEMENT_LOOP in loop.attributes
    return isinstance(op, memref.CopyOp) and _is_masked_later(op.destination, op)


def read_after_swap(op: Operation) -> Operation | None:
    """The copy of a dump's `cas` that directly follows it, into a new buffer."""
    is_swap = op.attributes.get(triton.ATOMIC) == StringAttr("cas")
    copy = op.next_op.next_op if is_swap and isinstance(op.next_op, memref.AllocOp) else None
    return copy if isinstance(copy, memref.CopyOp) and copy.source is op.operands[-1] else None


def _is_masked_later(block: SSAValue, read: Operation) -> bool:
    # Line information tells the adapter's select, which is where the load is, from a `tl.where`.
    at = position_of(read.location)
    has_lines = at is not None and not isinstance(at.file, Source)
    for user in (use.operation for use in block.uses):
        if isinstance(user, _SELECTS) and (not has_lines or position_of(user.location) == at):
            return True
        if isinstance(user, _SAME_LANES) and _is_masked_later(user.results[0], read):
            return True
    return False
