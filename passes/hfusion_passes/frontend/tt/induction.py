"""Keeps carried offsets as formulas, so that the accesses through them are still linear.

A tensor of integers that loops and branches only add to is `c0 + c1 * t1 + c2 * t2 ...`, where
the `t` are tensors from outside. Only the scalars `c` that change are then carried. All of this
holds with wrap-around, since no step changes the width.
"""

from collections.abc import Callable, Collection
from typing import Literal, TypeAlias

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IndexType, TensorType, i64
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects.shapes import element_of

from .build import Builder, bits_of, is_integer, known, uniform
from .slots import Slot, is_inside, slots_of, start_of

_MAX_TERMS = 8
_MAX_DEPTH = 16

_Coefficient: TypeAlias = int | SSAValue | Literal["varies"]
"""It `varies` in the analysis where it is a scalar in the code that follows from that."""
_Form: TypeAlias = dict[SSAValue | None, _Coefficient]
"""The coefficient of each tensor. `None` stands for a tensor of ones."""


class _Forms:
    """The forms of the integer tensors in an op, given those of its receivers.

    With `emits`, the coefficients are computed by scalar ops beside the tensor ops.
    """

    def __init__(self, scope: Operation, received: dict[SSAValue, _Form], emits: bool):
        self.scope, self.emits = scope, emits
        self.forms: dict[SSAValue, _Form | None] = dict(received)
        for op in list(scope.walk()):
            if op is not scope and len(op.results) == 1 and _is_offsets(op.results[0]):
                self.forms[op.results[0]] = self._of_op(op, self.of)

    def of(self, value: SSAValue, depth: int = 0) -> _Form | None:
        if value not in self.forms and not is_inside(value, self.scope):
            op, form = value.owner, None
            is_sum = isinstance(op, arith.AddiOp | arith.SubiOp) and depth < _MAX_DEPTH
            if isinstance(op, Operation) and (is_sum or uniform(value) is not None):
                form = self._of_op(op, lambda operand: self.of(operand, depth + 1))
            self.forms[value] = form or {value: 1}
        return self.forms.get(value)

    def _of_op(self, op: Operation, of: Callable[[SSAValue], _Form | None]) -> _Form | None:
        if (scalar := uniform(op.results[0])) is not None:
            return {None: scalar if self.emits else "varies"}
        if isinstance(op, arith.MuliOp):
            for terms, factor in ((op.lhs, uniform(op.rhs)), (op.rhs, uniform(op.lhs))):
                if factor is not None and (form := of(terms)) is not None:
                    return {t: self._apply(op, c, factor) for t, c in form.items()}
        is_choice = isinstance(op, arith.SelectOp) and uniform(op.cond) is not None
        if isinstance(op, arith.AddiOp | arith.SubiOp) or is_choice:
            left, right = map(of, op.operands[-2:])
            if left is not None and right is not None and len(both := left | right) <= _MAX_TERMS:
                return {t: self._apply(op, left.get(t, 0), right.get(t, 0)) for t in both}
        return None

    def _apply(self, op: Operation, lhs: _Coefficient, rhs: _Coefficient) -> _Coefficient:
        """What an op does to a coefficient of each of its operands."""
        if isinstance(lhs, int) and isinstance(rhs, int):
            if not isinstance(op, arith.SelectOp):
                return lhs + rhs if isinstance(op, arith.AddiOp) else lhs - rhs
            if lhs == rhs:
                return lhs
        if not self.emits:
            return "varies"
        new, element = Builder.before(op), element_of(op.results[0].type)
        a, b = (_scalar(new, each, element) for each in (lhs, rhs))
        if isinstance(op, arith.SelectOp):
            return new.select(uniform(op.cond) or op.cond, a, b)
        return new.plus(a, b) if isinstance(op, arith.AddiOp) else new.apply(type(op), a, b)


def _scalar(new: Builder, coefficient: _Coefficient, element: Attribute) -> SSAValue:
    assert coefficient != "varies"
    return new.constant(coefficient, element) if isinstance(coefficient, int) else coefficient


def _is_offsets(value: SSAValue) -> bool:
    return is_integer(value.type) and isa(value.type, TensorType) and bits_of(value.type) >= 32


def _analyse(op: Operation, formulas: Collection[SSAValue]) -> dict[Slot, _Form]:
    """The slots that have a form, at the fixed point. A slot gets one from the first sender that
    has one. It is given up if any sender has none in the end, and the search starts again."""
    slots: list[Slot] = [slot for slot in slots_of(op) if _is_offsets(slot.receivers[0])]
    found: dict[Slot, _Form] = {}
    while slots:
        forms = _Forms(op, {r: form for s, form in found.items() for r in s.receivers}, False)
        sent = {slot: [forms.of(sender.value) for sender in slot.senders] for slot in slots}
        joined = {
            slot: _join(reached)
            for slot in slots
            if (reached := [form for form in (found.get(slot), *sent[slot]) if form is not None])
        }
        if joined != found:
            found = joined
            continue
        # To scale data would cost more than to carry it.
        varying = {s: (t for t, c in found[s].items() if t and c == "varies") for s in found}
        good = [s for s in slots if None not in sent[s] and all(t in formulas for t in varying[s])]
        if good == slots:
            break
        slots, found = good, {}
    return found


def _join(forms: list[_Form]) -> _Form:
    terms = dict.fromkeys(term for form in forms for term in form)
    first = forms[0]
    is_fixed = {t: all(form.get(t, 0) == first.get(t, 0) for form in forms) for t in terms}
    return {term: first.get(term, 0) if is_fixed[term] else "varies" for term in terms}


def carry_coefficients(op: Operation, formulas: Collection[SSAValue]) -> None:
    """Carry scalars in place of the integer tensors of a loop or a branch that have a form."""
    found = _analyse(op, formulas)
    scalars = {
        slot: {t: slot.beside(element_of(slot.type)) for t, c in form.items() if c == "varies"}
        for slot, form in found.items()
    }
    received: dict[SSAValue, _Form] = {
        receiver: form | {term: each.receivers[number] for term, each in scalars[slot].items()}
        for slot, form in found.items()
        for number, receiver in enumerate(slot.receivers)
    }
    if not received:
        return
    forms = _Forms(op, received, emits=True)
    for slot in found:
        for term, added in scalars[slot].items():
            for old, sender in zip(slot.senders, added.senders):
                coefficient = (forms.of(old.value) or {}).get(term, 0)
                sender.send(_scalar(Builder.before(sender.op), coefficient, added.type))
    for receiver, form in received.items():
        new, element = Builder.before(start_of(receiver)), element_of(receiver.type)
        total = new.constant(0, element)
        for term, coefficient in form.items():
            scalar = _scalar(new, coefficient, element)
            total = new.plus(total, scalar if term is None else new.times(term, scalar))
        receiver.replace_all_uses_with(new.spread(total, receiver.type))


def compute_from_counter(loop: scf.ForOp) -> None:
    """An integer that grows by the same amount in each iteration need not be carried.

    The iterations then no longer depend on each other through it.
    """
    for slot in slots_of(loop):
        (start, end), current = slot.senders, slot.receivers[0]
        if not is_integer(slot.type) or isa(slot.type, TensorType):
            continue
        if steps := _steps(end.value, current, loop):
            ahead = Builder.before(loop)
            step = ahead.constant(0, current.type)
            for change, amount in steps:
                is_sum = change is arith.AddiOp
                step = ahead.plus(step, amount) if is_sum else ahead.apply(change, step, amount)
            for receiver in slot.receivers:
                new = Builder.before(start_of(receiver))
                growth = _growth(new, loop, step, is_over=receiver is not current)
                receiver.replace_all_uses_with(new.plus(start.value, growth))


def _steps(
    value: SSAValue, current: SSAValue, loop: scf.ForOp
) -> list[tuple[type[Operation], SSAValue]]:
    """The additions and subtractions of values from outside that make `value` of `current`."""
    steps: list[tuple[type[Operation], SSAValue]] = []
    while isinstance(op := value.owner, arith.AddiOp | arith.SubiOp):
        value, amount = op.lhs, op.rhs
        if isinstance(op, arith.AddiOp) and is_inside(amount, loop):
            value, amount = amount, value
        if is_inside(amount, loop):
            return []
        steps.append((type(op), amount))
    return steps if value is current else []


def _growth(new: Builder, loop: scf.ForOp, step: SSAValue, is_over: bool) -> SSAValue:
    """`step` times the number of iterations that have run, before this one or in all."""

    def wide(value: SSAValue) -> SSAValue:
        if isinstance(value.type, IndexType):
            return new.apply(arith.IndexCastOp, value, to=i64)
        return new.resize(value, i64)

    passed = wide(loop.ub if is_over else loop.body.block.args[0])
    if known(loop.lb) != 0:
        passed = new.apply(arith.SubiOp, passed, wide(loop.lb))
    stride, amount = known(loop.step), known(step)
    if is_over:
        passed = new.apply(arith.MaxSIOp, passed, new.constant(0, i64))
        passed = new.plus(passed, new.plus(wide(loop.step), new.constant(-1, i64)))
    elif stride and amount is not None and amount % stride == 0:
        return new.times(new.resize(passed, step.type), amount // stride)
    count = passed if stride == 1 else new.apply(arith.DivUIOp, passed, wide(loop.step))
    return new.times(new.resize(count, step.type), step)
