"""The one recogniser of reductions in IR."""

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from .ops import scalar_op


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
