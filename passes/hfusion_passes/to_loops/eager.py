"""Loads of a Triton kernel that stay where the author wrote them.

Fusion moves a load down to its uses, and `a5-place` makes those that are equal only once. That
leaves four kinds of waste: a transfer for each short row that a loop takes, one for each layout
that different reductions want, one for each use of memory that the kernel updates in place, and one
in each iteration for weights so long that the tiler cuts them.
"""

from math import prod

from xdsl.dialects import builtin, scf, tensor
from xdsl.ir import BlockArgument, Operation, SSAValue, Use

from hfusion_xdsl.algebra.elements import kind_of
from hfusion_xdsl.algebra.folds import is_reduction
from hfusion_xdsl.algebra.from_ir import offset
from hfusion_xdsl.dialects.shapes import shape_of
from hfusion_xdsl.rules.registry import Definition, has_rule
from hfusion_xdsl.target import Target

from ..nests.nest import reads_in
from ..nests.views import source_of
from .formulas import bytes_of, is_at_hand
from .fusion import Tensors
from .hazards import anchor

_MAX_OVERWRITTEN_SHARE = 1 / 64
"""Of UB. A longer load is left to the tiler, which can cut it and so hide vector code behind it."""


def load_early(op: Operation, tensors: Tensors) -> None:
    """Keep in UB what a small result of an op loads, where that saves transfers."""
    for value in op.results if tensors.in_triton and tensors.fuses else ():
        if value in tensors and value not in tensors.addressing and _is_reloaded(value, tensors):
            tensors.share(value)


def keep_invariants(op: Operation, tensors: Tensors) -> None:
    """Keep in UB the large loads that an op in a loop takes from outside it. The tiler would cut
    them, and each iteration would load the pieces again. That is decided at the first such use, so
    the loop's own loads, which are often needed several times, have had their room first."""
    for value in op.operands if tensors.may_crowd else ():
        if value not in tensors or value in tensors.addressing:
            continue
        if not isinstance(loop := anchor(op, value), scf.ForOp) or loop is op:
            continue
        reads = (read for read in reads_in([tensors[value].element]) if not is_at_hand(read))
        loads = [Definition(tensors[value].shape, read) for read in reads]
        if any(tensors.is_large(load, tensors.tuning.shared_share) for load in loads):
            size = sum(bytes_of(load) or 0 for load in loads)  # They are live in all of the loop.
            if tensors.allocated_bytes() + size <= tensors.room_with(size):
                tensors.share(value)


def is_read_slowly(op: tensor.ExtractOp, tensors: Tensors) -> bool:
    """Whether a loop takes elements of a small tensor, for each of which the scalar unit would
    load several. Vector code then computes the tensor ahead of the loop."""
    definition = tensors[op.tensor]
    return (
        tensors.in_triton
        and isinstance(anchor(op, op.tensor), scf.ForOp)
        and any(offset(index).constant is None for index in op.indices)
        and len(reads_in([definition.element])) > 1
        and bytes_of(definition) is not None
        and not tensors.is_large(definition, tensors.tuning.shared_share)
    )


def _is_reloaded(value: SSAValue, tensors: Tensors) -> bool:
    definition = tensors[value]
    if tensors.is_large(definition, tensors.tuning.shared_share):
        return False
    if any(_is_short_slice_in_loop(use, tensors.target) for use in value.uses):
        return True
    if sum(is_reduction(use.operation) for use in value.uses) > 1:
        return True
    if tensors.is_large(definition, _MAX_OVERWRITTEN_SHARE) or not _fans_out(value):
        return False
    roots = (source_of(read).root for read in reads_in([definition.element]))
    return any(isinstance(root, BlockArgument) and tensors.may_change(root) for root in roots)


def _fans_out(value: SSAValue) -> bool:
    """Whether a tensor, or one that is computed from it, has several uses."""
    while (user := value.get_user_of_unique_use()) and len(user.results) == 1 and has_rule(user):
        value = user.results[0]
    return value.has_more_than_one_use()


def _is_short_slice_in_loop(use: Use, target: Target) -> bool:
    """A slice is short if two of them would take no longer to load than one."""
    if not isinstance(user := use.operation, tensor.ExtractSliceOp):
        return False
    sizes = zip(user.static_sizes.get_values(), shape_of(user.source.type))
    lengths = [whole if size == builtin.DYNAMIC_INDEX else size for size, whole in sizes]
    if builtin.DYNAMIC_INDEX in lengths or not isinstance(anchor(user, user.source), scf.ForOp):
        return False
    size = prod(lengths) * kind_of(user.source.type).bytes
    return target.transfer_cycles(2, size) <= target.transfer_cycles(1, size)
