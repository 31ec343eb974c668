"""Which arguments of a vector function decide what it accesses, and which are only data."""

from collections.abc import Iterable, Sequence

from xdsl.dialects import affine, arith, func, memref, scf, vector
from xdsl.dialects.builtin import MemRefType, UnrealizedConversionCastOp, i1
from xdsl.ir import Operation, SSAValue, Use

from hfusion_xdsl.dialects import ave
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.execution.a5.entries import is_instruction, takes_pairs
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.target import Target

Load = ave.VLoadOp | ave.VGatherOp
Store = ave.MaskedStoreOp | ave.StoreWithStrideOp
Retyping = vector.BitcastOp | UnrealizedConversionCastOp

_STEERING = (
    ave.PltOp
    | ave.PltmOp
    | ave.MembarOp
    | arith.ConstantOp
    | affine.ApplyOp
    | affine.MinOp
    | affine.ForOp
    | affine.YieldOp
    | scf.ForOp
    | scf.IfOp
    | scf.YieldOp
    | func.ReturnOp
    | memref.SubviewOp
    | memref.ReinterpretCastOp
    | memref.CastOp
    | memref.CollapseShapeOp
    | memref.ExpandShapeOp
    | memref.ViewOp
)
"""The other ops that do the same whenever they have the same operands."""


def _computes(op: Operation, target: Target) -> bool:
    """Whether an op only makes results from its operands, and has no fault at run time."""
    if isinstance(op, ave.AccessOperation | _STEERING):
        return False
    is_scalar = type(op) in scalar_ops.NAMES
    return is_scalar or isinstance(op, Retyping) or is_instruction(op, target)


def _moves_bytes(op: Operation) -> bool:
    if not isinstance(op, Load | Store):
        return False
    return element_of((op.res if isinstance(op, Load) else op.value).type) != i1


def _reached(use: Use, target: Target) -> Sequence[SSAValue] | None:
    """The values that an operand flows into, or `None` if it steers."""
    op, at = use.operation, use.index
    if isinstance(op, Store):
        return () if op.operands[at] is op.value else None
    if isinstance(op, scf.ForOp):
        at -= len(op.operands) - len(op.results)
        return (op.body.block.args[at + 1], op.results[at]) if at >= 0 else None
    if isinstance(op, scf.YieldOp) and (parent := op.parent_op()) is not None:
        carried = [parent.body.block.args[at + 1]] if isinstance(parent, scf.ForOp) else []
        return parent.results[at], *carried
    return op.results if _computes(op, target) else None


def _steers(sources: Iterable[SSAValue], target: Target) -> bool:
    seen = set(work := list(sources))
    while work:
        for use in work.pop().uses:
            if (reached := _reached(use, target)) is None:
                return True
            work += (value for value in reached if value not in seen)
            seen.update(reached)
    return False


def steering_arguments(function: func.FuncOp, target: Target) -> list[bool] | None:
    """For each argument, whether it steers. `None` if anything else may, as what UB holds."""
    ops = list(function.body.walk())
    if any(map(takes_pairs, ops)) or not all(
        _computes(op, target) or _moves_bytes(op) or isinstance(op, _STEERING) for op in ops
    ):
        return None
    if _steers((value for op in ops if isinstance(op, Load) for value in op.results), target):
        return None
    return [isinstance(v.type, MemRefType) or _steers([v], target) for v in function.args]
