"""The names of ops as the user wrote them."""

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Operation


def written_name(op: Operation) -> str:
    if isinstance(op, UnregisteredOp):
        return op.op_name.data
    return op.name
