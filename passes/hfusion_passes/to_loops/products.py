"""What is stored for a matrix product. Its rule gives the loops.

Kernels choose their tiles for the cube core's buffers, so UB has little room to spare.
"""

from xdsl.dialects import scf
from xdsl.ir import SSAValue

from hfusion_xdsl.algebra.elements import Apply
from hfusion_xdsl.algebra.nodes import walk
from hfusion_xdsl.algebra.recurrences import recurrence_of
from hfusion_xdsl.diagnostics import remark
from hfusion_xdsl.dialects.upstream.linalg import Product
from hfusion_xdsl.rules.registry import Definition, rule_for

from ..nests.views import View, is_tensor
from .folds import fold_into
from .formulas import in_memory, is_move
from .fusion import Tensors


def store_factors(op: Product, tensors: Tensors) -> None:
    """Each element of a factor is used many times, so it is computed once."""
    remark("this product runs on the vector unit; a device would use the cube core", op)
    factors = dict.fromkeys(filter(is_tensor, op.operands[:2]))
    tensors.store_each(value for value in factors if not _stays_fused(tensors[value], tensors))


def _stays_fused(factor: Definition, tensors: Tensors) -> bool:
    """A large masked load is fetched tile by tile, as a plain one is."""
    if tensors.in_triton and tensors.is_large(factor):
        return not any(isinstance(node, Apply) and node.axes for node in walk([factor.element]))
    return is_move(factor)


def add_in_place(op: Product, tensors: Tensors) -> bool:
    """Sum a product that a loop yields in the buffer that carries it. False if it cannot be."""
    rule, view = rule_for(type(op)), _free_buffer(op, tensors)
    if rule is None or view is None:
        return False
    (local,) = rule.define(op)
    shape = tensors[op.operands[-1]].shape
    if recurrence_of(local.element) is None or view.sizes != shape:
        return False
    fold_into(tensors, Definition(shape, local.element), view)
    tensors.define(op.results[0], in_memory(view))
    return True


def _free_buffer(op: Product, tensors: Tensors) -> View | None:
    """The buffer to which the result is yielded, if only the initial value still needs it."""
    if not (op.results and isinstance(loop := op.parent_op(), scf.ForOp)):
        return None
    end = loop.body.block.last_op
    yielded: list[SSAValue] = list(end.operands) if end else []
    if op.results[0] not in yielded:
        return None
    if (view := tensors.carried.get(loop.results[yielded.index(op.results[0])])) is None:
        return None
    readers = (value for value in tensors.readers(view.root) if value.owner is not loop)
    if any(value in op.operands[:2] or tensors.order.is_live(value, op) for value in readers):
        return None
    return view
