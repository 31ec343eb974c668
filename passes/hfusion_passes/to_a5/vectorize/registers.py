"""Live ranges in a vector program, and rematerialisation where they need too many registers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

from hfusion_xdsl.algebra.elements import I1, I32
from hfusion_xdsl.algebra.index import axis, total
from hfusion_xdsl.algebra.nodes import Node
from hfusion_xdsl.dialects import ave

from .graph import (
    Alias,
    Anchor,
    Barrier,
    Bitcast,
    Load,
    MaskedStore,
    Named,
    Selected,
    VectorOp,
    is_op,
)


class Shortage(NamedTuple):
    """The place in a program with the most values to too few registers."""

    missing: int
    live: list[VectorOp]


def worst_shortage(
    instructions: Sequence[VectorOp], depth: Callable[[VectorOp], int], vectors: int, masks: int
) -> Shortage | None:
    """Masks come first, as to relieve them takes vectors. A hoisted value lives to the end."""
    depths = {node: depth(node) for node in instructions}
    order = sorted(instructions, key=depths.__getitem__)
    ends: dict[VectorOp, int] = {}
    for at, node in enumerate(order):
        for used in map(_register, node.inputs):
            ends[used] = max(ends.get(used, 0), len(order) if depths[used] < depths[node] else at)
    for is_mask, most in ((True, masks), (False, vectors)):
        ranges = {
            node: range(at, ends[node])
            for at, node in enumerate(order)
            if node in ends and (node.kind is I1) == is_mask
        }
        changes = [0] * (len(order) + 1)
        for node, live in ranges.items():
            changes[live.start] += node.registers
            changes[live.stop] -= node.registers
        counts = list(accumulate(changes))
        if (peak := max(counts)) > most:
            at = counts.index(peak)
            return Shortage(peak - most, [node for node, live in ranges.items() if at in live])
    return None


def _register(node: VectorOp) -> VectorOp:
    while isinstance(node, Alias):
        node = node.inputs[0]
    return node


def _is_repeatable(node: VectorOp) -> bool:
    """Whether one instruction makes it again: a broadcast, a plain load or a comparison."""
    if any(isinstance(each, Anchor) for each in node.inputs):
        return False
    if isinstance(node, Load):
        return node.registers == 1 and not node.is_unaligned
    if isinstance(node, Named):
        return node.op in (ave.ScalarBroadcastOp, ave.VciOp)
    return is_op(node, ave.VCmpOp)


def victims(shortage: Shortage, instructions: Sequence[VectorOp]) -> list[VectorOp]:
    """The values to make again at each use, which are those with the fewest uses.

    Only arithmetic gets a copy. A store's own operand could then be loaded after another store.
    """
    overwritten = _overwritten_loads(instructions)
    users = (node for node in instructions if isinstance(node, Selected))
    uses = Counter(_register(used) for node in users for used in node.inputs)
    found = [node for node in shortage.live if uses[node] and _is_repeatable(node)]
    found = [node for node in found if node not in overwritten]
    return sorted(found, key=uses.__getitem__)[: shortage.missing]


def _overwritten_loads(instructions: Sequence[VectorOp]) -> set[VectorOp]:
    """The loads of which a copy might come after a store to the same bytes, as when the high half
    of a 64-bit total needs the old low half. Behind a barrier, all stores come last."""
    stores = [node for node in instructions if isinstance(node, MaskedStore)]
    if len(stores) < 2 or any(isinstance(node, Barrier) for node in instructions):
        return set()
    written = {store.buffer.root for store in stores}
    return {node for node in instructions if isinstance(node, Load) and node.buffer.root in written}


def rematerialise(
    instructions: Sequence[VectorOp], chosen: Collection[VectorOp]
) -> dict[Node, VectorOp]:
    """What each instruction becomes, when each user of a chosen value has a copy of its own."""
    first = 1 + max((node.number for node in instructions if isinstance(node, Anchor)), default=0)
    new: dict[Node, VectorOp] = {}

    def copy(node: VectorOp, anchor: Anchor) -> VectorOp:
        if isinstance(node, Bitcast):
            return Bitcast(node.kind, (copy(node.inputs[0], anchor),))
        return new[node].with_operands((*new[node].operands, anchor))

    for number, node in enumerate(instructions, first):
        operands: list[Node] = []
        for used in node.operands:
            if not isinstance(used, VectorOp):
                operands.append(used)
            elif isinstance(node, Selected) and _register(used) in chosen:
                operands.append(copy(used, Anchor(I32, (total(map(axis, node.axes)),), number)))
            else:
                operands.append(new[used])
        new[node] = node.with_operands(tuple(operands))
    return new
