"""The values that `scf.for`, `scf.if` and `scf.while` carry, in one form for all three."""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects import scf
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue, SSAValues
from xdsl.rewriter import Rewriter

Carrier = scf.ForOp | scf.IfOp | scf.WhileOp


class Sender(NamedTuple):
    """An operand of a loop or of a terminator."""

    op: Operation
    position: int

    @property
    def value(self) -> SSAValue:
        return self.op.operands[self.position]

    def send(self, value: SSAValue) -> None:
        self.op.operands[self.position] = value


class Slot(NamedTuple):
    """One carried value: each receiver, a result or a block argument, gets what a sender gave."""

    senders: tuple[Sender, ...]
    receivers: tuple[SSAValue, ...]

    @property
    def type(self) -> Attribute:
        return self.receivers[0].type

    def beside(self, type: Attribute) -> "Slot":
        """Add a slot on the same edges. Each of its senders must then be given a value."""
        for sender in self.senders:
            sender.op.operands = [*sender.op.operands, sender.value]
        senders = (Sender(each.op, len(each.op.operands) - 1) for each in self.senders)
        return Slot(tuple(senders), tuple(_append(each, type) for each in self.receivers))


def _append(like: SSAValue, type: Attribute) -> SSAValue:
    if isinstance(like, BlockArgument):
        return like.block.insert_arg(type, len(like.block.args))
    op = like.owner
    assert isinstance(op, Operation)
    op.results = SSAValues((*op.results, OpResult(type, op, len(op.results))))
    return op.results[-1]


def slots_of(op: Operation) -> list[Slot]:
    if not isinstance(op, Carrier):
        return []
    blocks = [block for region in op.regions for block in region.blocks]
    ends = [end for block in blocks if (end := block.last_op) is not None]

    def slots(senders: list[tuple[Operation, int]], *receivers: Sequence[SSAValue]) -> list[Slot]:
        return [
            Slot(tuple(Sender(each, first + number) for each, first in senders), names)
            for number, names in enumerate(zip(*receivers))
        ]

    if isinstance(op, scf.IfOp):
        return slots([(end, 0) for end in ends], op.results)
    if isinstance(op, scf.ForOp):
        return slots([(op, 3), (ends[0], 0)], blocks[0].args[1:], op.results)
    repeated = slots([(op, 0), (ends[1], 0)], blocks[0].args)
    return repeated + slots([(ends[0], 1)], blocks[1].args, op.results)


def start_of(receiver: SSAValue) -> Operation:
    """The first op that can use a result or a block argument."""
    owner = receiver.owner
    op = owner.next_op if isinstance(owner, Operation) else owner.first_op
    assert op is not None
    return op


def is_inside(value: SSAValue, op: Operation) -> bool:
    """Whether an op, or something in its regions, defines a value."""
    return op.is_ancestor(value.owner)


def drop_slots(op: Operation, dropped: Sequence[Slot]) -> None:
    """Rebuild a loop or a branch without slots that nothing uses."""
    senders = {sender for slot in dropped for sender in slot.senders}
    receivers = [receiver for slot in dropped for receiver in slot.receivers]
    for each in {sender.op for sender in senders}:
        each.operands = [v for n, v in enumerate(each.operands) if Sender(each, n) not in senders]
    for receiver in receivers:
        if isinstance(receiver, BlockArgument):
            receiver.block.erase_arg(receiver, safe_erase=False)
    kept = [result for result in op.results if result not in receivers]
    new = type(op).create(
        operands=op.operands,
        result_types=[result.type for result in kept],
        properties=op.properties,
        attributes=op.attributes,
        regions=[op.detach_region(region) for region in op.regions],
    )
    new.location, results = op.location, dict(zip(kept, new.results))
    Rewriter.replace_op(op, new, [results.get(result) for result in op.results], safe_erase=False)
