"""Keeps a division by zero from making the index of a `tt.gather` undefined.

A lane with such an index is harmless until its result is used, as when the divisor comes from a
masked load. But the lowering makes an address of each index, which therefore needs some value.
"""

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.algebra.ops import scalar_op
from hfusion_xdsl.dialects import hfusion, tt

from .build import Builder, uniform
from .slots import slots_of


def guard_divisors(scope: Operation) -> None:
    """Divide by 1 in place of 0, wherever the result may flow into the index of a gather."""
    for op in _makers_of_indices(scope):
        if (entry := scalar_op(op)) is None or not entry.may_trap:
            continue
        divisor = uniform(op.operands[1]) or op.operands[1]
        if not isinstance(divisor.owner, arith.ConstantOp):
            new = Builder.before(op)
            nonzero = new.apply(arith.MaxUIOp, divisor, new.constant(1, divisor.type))
            op.operands[1] = new.spread(nonzero, op.operands[1].type)


def _makers_of_indices(scope: Operation) -> list[Operation]:
    """The backward slice of the indices, through loops and branches, as far as loads."""
    ops = list(scope.walk())
    slots = {name: slot for op in ops for slot in slots_of(op) for name in slot.receivers}
    waiting = [op.indices for op in ops if isinstance(op, tt.GatherOp)]
    seen: set[SSAValue] = set()
    while waiting:
        if (value := waiting.pop()) in seen:
            continue
        seen.add(value)
        if value in slots:
            waiting += (sender.value for sender in slots[value].senders)
        elif isinstance(value.owner, hfusion.IndirectLoadOp):
            waiting.append(value.owner.other)
        elif isinstance(value.owner, Operation):
            waiting += value.owner.operands
    return [op for op in ops if not seen.isdisjoint(op.results)]
