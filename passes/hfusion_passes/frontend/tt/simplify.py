"""The clean-ups that bring a kernel's address arithmetic to one form.

Those of xDSL keep each op that declares no effects, and know nothing of carried values.
"""

from collections.abc import Hashable
from typing import cast

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, MemRefType, TensorType
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.hints import isa

from hfusion_xdsl.algebra.ops import scalar_op
from hfusion_xdsl.dialects import annotation, effects, tt
from hfusion_xdsl.dialects.shapes import element_of

from .build import Builder, is_integer, uniform
from .provenance import is_address
from .slots import Carrier, Slot, drop_slots, is_inside, slots_of

_RESHAPING = (tt.BroadcastOp, tt.ExpandDimsOp, tt.ReshapeOp, tt.TransOp)


def _is_integer_arithmetic(op: Operation) -> bool:
    return scalar_op(op) is not None and all(map(is_integer, (*op.operand_types, *op.result_types)))


def _is_marked(op: Operation) -> bool:
    """A mark can change what a cast means."""
    users = (use.operation for result in op.results for use in result.uses)
    return any(isinstance(user, annotation.MarkOp | tt.AnnotationOp) for user in users)


class Simplifier:
    """Computes uniform integers as scalars, hoists integer arithmetic, and shares equal ops."""

    def __init__(self, body: Block):
        self.body = body
        self.formulas: set[SSAValue] = set()
        """The integer tensors that are made of scalars and ranges alone, and so need no memory."""
        self._seen: dict[Hashable, Operation] = {}
        self._visit(body)

    def _visit(self, block: Block) -> None:
        for op in list(block.ops):
            if isinstance(op, Carrier):
                for inner in (inner for region in op.regions for inner in region.blocks):
                    self._visit(inner)
            elif op.results and not op.regions and not _is_marked(op):
                for each in _as_splat(op) or [op]:
                    self._place(each)

    def _place(self, op: Operation) -> None:
        if self._may_hoist(op):
            self.formulas.update(op.results)
            _hoist(op)
        elif not effects.is_pure(op) or any(isinstance(t, MemRefType) for t in op.result_types):
            return
        settings = (*op.properties.items(), *op.attributes.items())
        key = op.name, *op.operands, *op.result_types, *settings
        first = self._seen.get(key)
        if first and first.parent and first.parent.is_ancestor(op):
            Rewriter.replace_op(op, (), first.results)
        else:
            self._seen[key] = op

    def _may_hoist(self, op: Operation) -> bool:
        if (entry := scalar_op(op)) is not None:
            is_safe = _is_integer_arithmetic(op) and not entry.may_trap and not entry.is_slow
        else:
            makers = (arith.ConstantOp, tt.SplatOp, tt.MakeRangeOp, *_RESHAPING)
            is_safe = isinstance(op, makers) and is_integer(op.results[0].type)
        tensors = (value for value in op.operands if isa(value.type, TensorType))
        return is_safe and self.formulas.issuperset(tensors)


def _as_splat(op: Operation) -> list[Operation] | None:
    """Replace an op whose lanes are all the same integer by scalar ops and a splat. Gives those."""
    type = op.results[0].type
    if not isa(type, TensorType) or not is_integer(op.results[0].type):
        return None
    type, scalars = op.results[0].type, [uniform(value) for value in op.operands]
    operands = [scalar for scalar in scalars if scalar is not None]
    if len(operands) < len(scalars):
        return None
    new, made = Builder.before(op), True
    dense = op.value if isinstance(op, arith.ConstantOp) else None
    if isinstance(dense, DenseIntOrFPElementsAttr) and len(dense) and dense.is_splat():
        scalar = new.constant(cast(int, next(dense.iter_values())), element_of(type))
    elif _is_integer_arithmetic(op):
        (scalar,) = new.like(op, operands, [element_of(type)])
    elif isinstance(op, _RESHAPING):
        scalar, made = operands[0], False
    else:
        return None
    new.finish([splat := new.spread(scalar, type)])
    makers = (scalar.owner, splat.owner) if made else (splat.owner,)
    return [maker for maker in makers if isinstance(maker, Operation)]


def _hoist(op: Operation) -> None:
    """Move an op out of each loop and branch that defines none of its operands."""
    place = op
    while isinstance(outer := place.parent_op(), Carrier):
        if any(is_inside(value, outer) for value in op.operands):
            break
        place = outer
    if place is not op:
        op.detach()
        Rewriter.insert_op(op, InsertPoint.before(place))


def forward_unchanged(body: Block) -> None:
    """Where a slot can only ever hold one value from outside its op, use that value."""
    for op in body.walk():
        slots = {receiver: slot for slot in slots_of(op) for receiver in slot.receivers}
        for receiver in slots:
            sources, waiting = {receiver: None}, [receiver]
            for value in waiting:
                sent = (sender.value for sender in slots[value].senders)
                waiting += (v for v in sent if v in slots and v not in sources)
                sources.update((sender.value, None) for sender in slots[value].senders)
            first, *others = (value for value in sources if value not in slots)
            if not others and not is_inside(first, op):
                receiver.replace_all_uses_with(first)


def selects_as_branches(body: Block) -> None:
    """Write a choice between whole pointers as `scf.if`, which has slots."""
    for op in [op for op in body.walk() if isinstance(op, arith.SelectOp)]:
        type, condition = op.result.type, uniform(op.cond)
        if condition is not None and is_address(type):
            new, then, otherwise = Builder.before(op), scf.YieldOp(op.lhs), scf.YieldOp(op.rhs)
            new.finish([new.value(scf.IfOp(condition, [type], [then], [otherwise]))])


def branches_as_selects(body: Block) -> None:
    """An `scf.if` that only yields needs no branch, and no buffer for a tensor."""
    for op in [op for op in body.walk(region_first=True) if isinstance(op, scf.IfOp)]:
        if not op.results or any(isinstance(type, MemRefType) for type in op.result_types):
            continue
        if all(len(region.block.ops) == 1 for region in op.regions):
            new = Builder.before(op)
            choices = ([sender.value for sender in slot.senders] for slot in slots_of(op))
            new.finish([new.select(op.cond, *pair) for pair in choices])


def erase_dead(body: Block) -> None:
    """Erase the ops and slots on which no effect depends. An unused load goes too, as in Triton."""
    ops = list(body.walk())
    slots = {name: slot for op in ops for slot in slots_of(op) for name in slot.receivers}
    senders = {sender for slot in slots.values() for sender in slot.senders}
    live: set[Operation | Slot] = set()
    waiting: list[Operation | SSAValue] = [op for op in ops if _has_effect(op, body)]
    while waiting:
        if isinstance(item := waiting.pop(), SSAValue):
            if item in slots and slots[item] not in live:
                live.add(slots[item])
                waiting += (sender.value for sender in slots[item].senders)
            owner = item.owner if isinstance(item.owner, Operation) else item.owner.parent_op()
            waiting += filter(None, [owner])
        elif item not in live and body.is_ancestor(item):
            live.add(item)
            waiting += (v for n, v in enumerate(item.operands) if (item, n) not in senders)
            ends = (block.last_op for region in item.regions for block in region.blocks)
            waiting += filter(None, [item.parent_op(), *ends])
    dead = {op: [slot for slot in slots_of(op) if slot not in live] for op in ops if op in live}
    for op in reversed(ops):
        if op not in live and (op.parent is body or op.parent_op() in live):
            Rewriter.erase_op(op, safe_erase=False)
    for op in reversed(dead):
        if dead[op]:
            drop_slots(op, dead[op])


def _has_effect(op: Operation, body: Block) -> bool:
    """An `scf.while` may be there to wait for another program."""
    own = effects.own_effects(op)
    return (
        op is body.last_op or isinstance(op, scf.WhileOp) or bool(own.writes) or own.is_observable
    )
