"""What the values of a function go into: reductions, addresses, or only other tensors."""

from collections.abc import Container, Sequence

from xdsl.dialects import builtin, scf, tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation, SSAValue, Use

from hfusion_xdsl.algebra.elements import I1, I64
from hfusion_xdsl.algebra.folds import Scan, is_reduction
from hfusion_xdsl.algebra.ops import scalar_op
from hfusion_xdsl.dialects import hfusion
from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.target.a5_instructions import FLOATS, INTEGERS

from ..nests.views import is_tensor

_TYPES = [kind.type for kind in (I1, *INTEGERS, I64, *FLOATS)]
_INTO_TENSORS = (linalg.FillOp, tensor.InsertOp, tensor.SplatOp, tensor.FromElementsOp)


def flowing_into_reductions(scope: Operation) -> set[SSAValue]:
    found: set[SSAValue] = set()
    for op in scope.walk(reverse=True):
        if is_reduction(op) or not found.isdisjoint(op.results):
            found.update(filter(is_tensor, op.operands))
    return found


def flowing_into_addresses(scope: Operation) -> set[SSAValue]:
    """The integer tensors from which offsets and masks are computed, back to loads and sums."""
    found: set[SSAValue] = set()
    for op in scope.walk(reverse=True):
        if isinstance(
            op, hfusion.IndirectLoadOp | hfusion.IndirectStoreOp | hfusion.IndirectAtomicOp
        ):
            found.difference_update(op.results)
            found.update(value for value in (op.indices, op.mask) if value is not None)
        elif not found.isdisjoint(op.results) and not (is_reduction(op) or isinstance(op, Scan)):
            found.update(v for v in op.operands if is_tensor(v) and not _is_float(v))
    return found


def _is_float(value: SSAValue) -> bool:
    return isinstance(element_of(value.type), builtin.AnyFloat)


def held_scalars(scope: Operation, addressing: Container[SSAValue]) -> set[SSAValue]:
    """The scalars that are best kept in memory, as tensors of rank 0.

    To read the total of a reduction, the scalar unit must wait for the vector unit, and meanwhile
    issues nothing, DMA included. So a scalar that comes from a reduction, and only goes back into
    tensors that are neither in `addressing` nor shapes, is left to the vector unit. So is one that
    a loop carries from one reduction to the next.
    """
    ops = list(scope.walk())
    if not any(isinstance(op, tensor.ExtractOp) for op in ops):
        return set()
    carried: dict[SSAValue, Sequence[SSAValue]] = {}
    for loop in (op for op in ops if isinstance(op, scf.ForOp) and op.results):
        if any(map(is_reduction, loop.walk())):
            for names in zip(loop.results, loop.body.block.args[1:]):
                carried |= dict.fromkeys(names, names)
    held = {
        value
        for value in _from_reductions(ops, carried)
        if value.type in _TYPES and (value in carried or _is_deferrable(value))
    }

    def is_content(use: Use) -> bool:
        user = use.operation
        if (result := _carried_as(use)) is not None:
            return result in held
        if len(user.results) != 1 or not is_tensor(user.results[0]):
            return scalar_op(user) is not None and user.results[0] in held
        takes_data = isinstance(user, _INTO_TENSORS) or scalar_op(user) is not None
        return takes_data and user.results[0] not in addressing and not _is_shape(user.results[0])

    while needed := [value for value in held if not all(map(is_content, value.uses))]:
        held.difference_update(*(carried.get(value, [value]) for value in needed))
    return held


def _is_shape(value: SSAValue) -> bool:
    users = (use.operation for use in value.uses)
    return any(isinstance(user, tensor.ReshapeOp) and user.shape is value for user in users)


def _from_reductions(
    ops: list[Operation], carried: dict[SSAValue, Sequence[SSAValue]]
) -> set[SSAValue]:
    found: set[SSAValue] = set()
    work: list[SSAValue] = [result for op in ops if is_reduction(op) for result in op.results]
    while work:
        if (value := work.pop()) not in found:
            found.add(value)
            for use in value.uses:
                result = _carried_as(use)
                work += use.operation.results if result is None else carried.get(result, [result])
    return found


def _carried_as(use: Use) -> SSAValue | None:
    """The result of the `scf.for` that starts with a value, or yields it."""
    user = use.operation
    if isinstance(user, scf.ForOp):
        number = use.index - (len(user.operands) - len(user.results))
        return user.results[number] if number >= 0 else None
    loop = user.parent_op()
    is_end = isinstance(user, scf.YieldOp) and isinstance(loop, scf.ForOp)
    return loop.results[use.index] if loop and is_end else None


def _is_deferrable(value: SSAValue) -> bool:
    """Whether the vector unit may compute a scalar later, and any number of times."""
    if isinstance(op := value.owner, tensor.ExtractOp):
        return all(length == 1 for length in shape_of(op.tensor.type))
    if not isinstance(op, Operation) or (entry := scalar_op(op)) is None:
        return False
    return not entry.may_trap and all(type in _TYPES for type in op.operand_types)
