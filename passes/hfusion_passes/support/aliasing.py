"""Which memrefs, once their views are followed back, may be the same memory."""

from xdsl.dialects import func, memref
from xdsl.ir import Block, SSAValue


def is_buffer(root: SSAValue) -> bool:
    """Whether it is an argument, an allocation or a global, no two of which overlap. What a
    bitcast, a select, a loop or a branch gives is another name for one of those."""
    maker = root.owner.parent_op() if isinstance(root.owner, Block) else root.owner
    return isinstance(maker, func.FuncOp | memref.AllocOp | memref.GetGlobalOp)


def may_alias(first: SSAValue, second: SSAValue) -> bool:
    return first is second or not (is_buffer(first) and is_buffer(second))
