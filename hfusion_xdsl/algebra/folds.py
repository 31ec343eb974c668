"""The one recogniser of reductions in IR."""

from collections.abc import Sequence

from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.dialects import upstream

from .ops import scalar_op


def is_reduction(op: Operation) -> bool:
    """Whether a structured op has a loop that is not parallel."""
    return isinstance(op, upstream.ReduceOp | linalg.ReduceOp) or (
        isinstance(op, linalg.GenericOp)
        and any(str(t.data) != "parallel" for t in op.iterator_types)
    )


def only_accumulates(totals: Sequence[SSAValue], yielded: Sequence[SSAValue]) -> bool:
    """Whether each total becomes its yielded value by one op that may be reordered, and nothing
    else sees either. The iterations of the region may then run in any order."""
    for total, new in zip(totals, yielded, strict=True):
        op = new.owner
        if not isinstance(op, Operation) or total.get_user_of_unique_use() is not op:
            return False
        if not (new.has_one_use() and (entry := scalar_op(op)) and entry.is_associative):
            return False
    return True
