"""The reference, with taints that follow suspect lanes to where they matter.

A *quick* run follows only the lanes of masked loads with no `other`, and notes whether anything
else looks suspect. A *thorough* run follows every kind, and goes on after a read out of bounds.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.ir import Block, Operation, SSAValue

from hfusion_xdsl.diagnostics import CompileError, Diagnostic
from hfusion_xdsl.dialects import tt
from hfusion_xdsl.dialects.shapes import shape_of
from hfusion_xdsl.execution.common.scalar_ops import with_marks
from hfusion_xdsl.execution.engine.closures import Body, Builder, Slots, Step
from hfusion_xdsl.execution.engine.dtypes import Array, dtype_of
from hfusion_xdsl.execution.engine.limits import Meter
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference import Reference
from hfusion_xdsl.execution.sanitizer import sources
from hfusion_xdsl.execution.sanitizer.plan import CONTROL, MOVES, Plan, carried_by, keeps_offsets
from hfusion_xdsl.execution.sanitizer.taints import (
    Causes,
    Kind,
    Reader,
    Rule,
    Taint,
    has,
    joined,
    kind_of,
    rule_of,
    without,
)

_PRODUCTS = (arith.MulfOp, arith.MuliOp, arith.AndIOp, tt.DotOp)


class Tainting(Reference):
    """Carries taints through computations and control flow."""

    def __init__(self, module: ModuleOp, meter: Meter, plan: Plan, *, thorough: bool):
        super().__init__(module, meter)
        self.plan, self.thorough = plan, thorough
        self.followed = plan.ops if thorough else plan.padded
        self.taints: dict[int, Array] = {}
        """By slot."""
        self.causes = Causes()
        self.warnings: dict[tuple[Operation | None, Kind], Diagnostic] = {}
        self.has_wrong_offsets = False
        self._carried: Sequence[Taint] = ()
        """Of the values that are on their way into a block, or out of one."""
        self._overflows: sources.Overflows | None = None

    def launch(self, function: Operation, arguments: Sequence[Any]) -> list[Any]:
        self.taints.clear()
        self.causes.clear()
        return super().launch(function, arguments)

    def put(self, slot: int, taint: Taint, shape: tuple[int, ...]) -> None:
        if taint is None or not np.count_nonzero(taint):
            self.taints.pop(slot, None)
        else:
            self.taints[slot] = taint if taint.shape == shape else np.broadcast_to(taint, shape)

    def reaches(self, taint: Array, op: Operation, place: str) -> None:
        """Report the causes of lanes that have got to where they matter."""
        if not np.count_nonzero(taint):
            return
        for each in self.causes.distinct(taint):
            if (kind := kind_of(each)) is not Kind.OFFSET:
                self.report(each, op, place, is_error=kind is Kind.STRAY)

    def report(self, taint: int, op: Operation, place: str, *, is_error: bool = False) -> None:
        cause, kind = self.causes.explain(taint), kind_of(taint)
        notes = (*cause.notes, Diagnostic("note", f"it reaches {place} here", op))
        tail = "" if kind is Kind.STRAY else f" reaches {place}"
        message = f"{cause.message}{tail}{self.context}"
        if is_error:
            raise CompileError(message, cause.op, notes=notes)
        self.warnings.setdefault((cause.op, kind), replace(cause, message=message, notes=notes))

    def build(self, op: Operation, builder: Builder) -> Step | None:
        if (step := super().build(op, builder)) is None:
            return None
        inner = step
        if op in self.followed:
            step = self.follow(op, builder, step)
        if self.thorough and op in self.followed and isinstance(op, _PRODUCTS):
            step = self._with_zeros_defined(op, builder, step)
        if op.results and op.results[-1] in self.plan.offsets:
            step = self._with_wrong_offsets(op, builder, step)
        if self.thorough and op in self.followed and _computes_floats(op):
            step = self._with_nans(op, builder, step, rule_of(op, builder, inner))
        return step

    def follow(self, op: Operation, builder: Builder, step: Step) -> Step:
        """`step`, which also gives the op's results their taints."""
        if isinstance(op, CONTROL):
            return self._control(op, builder, step)
        if not op.results or any(isinstance(type, MemRefType) for type in op.result_types):
            return step
        taints, places, rule = self.taints, builder.slots(op.operands), rule_of(op, builder, step)
        results = [_Result.of(op, value, builder, self.thorough) for value in op.results]

        def followed(slots: Slots) -> None:
            step(slots)
            if not taints:
                return
            given = [taints.get(place) for place in places]
            if all(each is None for each in given):
                for result in results:
                    taints.pop(result.slot, None)
                return
            for result, taint in zip(results, rule(slots, given)):
                self.put(result.slot, result.kept(slots, taint), result.shape)

        return followed

    def _control(self, op: Operation, builder: Builder, step: Step) -> Step:
        leave, arrive = self._leaving(op, builder), self._arriving(op.results, builder)
        start = counter = None
        if isinstance(op, scf.ForOp):
            start, counter = builder.slots((op.lb, op.body.block.args[0]))

        def followed(slots: Slots) -> None:
            leave()
            if start is not None and counter is not None:
                first = self.taints.get(start)
                self.put(counter, first if first is None else first * has(first, Kind.OFFSET), ())
            step(slots)
            arrive()

        return followed

    def block(self, block: Block, body: Body, builder: Builder) -> Body:
        op, end, run = block.parent_op(), block.last_op, body.run
        if isinstance(op, CONTROL) and op in self.followed and end is not None:
            arrive = self._arriving(block.args[isinstance(op, scf.ForOp) :], builder)
            leave = self._leaving(end, builder)

            def followed(slots: Slots) -> None:
                arrive()
                run(slots)
                leave()

            body.run = followed
        return body

    def _leaving(self, op: Operation, builder: Builder) -> Callable[[], None]:
        taints, carried = self.taints, builder.slots(carried_by(op))
        deciding = builder.slots(op.operands[: len(op.operands) - len(carried)])
        place = "a loop's bounds" if isinstance(op, scf.ForOp) else "a condition"

        def leave() -> None:
            self._carried = [taints.get(slot) for slot in carried] if taints else ()
            for slot in deciding:
                if slot in taints:
                    self.reaches(taints[slot], op, place)

        return leave

    def _arriving(self, values: Sequence[SSAValue], builder: Builder) -> Callable[[], None]:
        taints, places = self.taints, builder.slots(values)

        def arrive() -> None:
            for slot, taint in zip(places, self._carried):
                if taint is None:
                    taints.pop(slot, None)
                else:
                    taints[slot] = taint

        return arrive

    def _with_zeros_defined(self, op: Operation, builder: Builder, step: Step) -> Step:
        """A stray lane is undefined, but its product with 0 is not. It holds 0 itself."""
        places, out = builder.slots(op.operands), builder.slot(op.results[0])
        dtypes = {builder.slot(v): dtype_of(v.type) for v in (*op.operands, *op.results)}

        def marked(slots: Slots, place: int, mark: Callable[[Array, Array], Array]) -> Any:
            value = Tensor.of(slots[place], dtypes[place])
            strays = has(joined(self.taints.get(place)), Kind.STRAY)
            value = with_marks(value.data, np.asarray(mark(value.mask(), strays)))
            return value if isinstance(slots[place], Tensor) else value.scalar()

        def followed(slots: Slots) -> None:
            if not any(place in self.taints for place in places):
                return step(slots)
            shadow = slots.copy()
            for place in places:
                shadow[place] = marked(slots, place, lambda undefined, strays: undefined & ~strays)
            step(shadow)
            slots[out] = marked(shadow, out, np.logical_or)

        return followed

    def _with_wrong_offsets(self, op: Operation, builder: Builder, step: Step) -> Step:
        if sources.can_wrap(op):
            self._overflows = self._overflows or sources.Overflows(builder)
            detect = self._overflows.detector(op)
        elif isinstance(op, tt.ReduceOp) and sources.ranks_floats(op):
            detect = sources.unranked(op, builder)
        else:
            return step
        out = builder.slot(op.results[-1])

        def quick(slots: Slots) -> None:
            step(slots)
            if detect(slots) is not None:
                self.has_wrong_offsets = True

        def thorough(slots: Slots) -> None:
            step(slots)
            if (found := detect(slots)) is not None:
                lanes, describe = found
                new = self.causes.taint(Kind.OFFSET, lanes, lambda at: warning(describe(at), op))
                self.put(out, joined(self.taints.get(out), new), lanes.shape)

        return thorough if self.thorough else quick

    def _with_nans(self, op: Operation, builder: Builder, step: Step, rule: Rule) -> Step:
        floats = [value for value in op.results if sources.holds_floats(value)]
        watched = [(builder.slot(v), sources.new_nans(op, v.index, builder, rule)) for v in floats]
        words = "a NaN is made here: the operands hold none, and the result"

        def followed(slots: Slots) -> None:
            step(slots)
            for out, detect in watched:
                if (lanes := detect(slots)).any():
                    new = self.causes.taint(Kind.NAN, lanes, lambda _: warning(words, op))
                    self.put(out, joined(self.taints.get(out), new), lanes.shape)

        return followed


def warning(message: str, op: Operation, *notes: Diagnostic) -> Diagnostic:
    return Diagnostic("warning", message, op, notes=notes)


def _computes_floats(op: Operation) -> bool:
    passes_on = (*CONTROL, *MOVES, tt.LoadOp, tt.AtomicOperation, arith.SelectOp)
    if isinstance(op, passes_on):
        return False
    return all(any(map(sources.holds_floats, values)) for values in (op.operands, op.results))


class _Result(NamedTuple):
    """A result, and which of its operands' taints it sheds."""

    slot: int
    shape: tuple[int, ...]
    sheds: tuple[Kind, ...]
    floats: Reader | None

    @staticmethod
    def of(op: Operation, value: SSAValue, builder: Builder, thorough: bool) -> "_Result":
        floats = Reader.of(value, builder) if sources.holds_floats(value) else None
        sheds = (Kind.NAN,) if keeps_offsets(op) else (Kind.NAN, Kind.OFFSET)
        return _Result(builder.slot(value), shape_of(value.type), sheds if thorough else (), floats)

    def kept(self, slots: Slots, taint: Array) -> Array:
        for kind in self.sheds:
            if (lanes := has(taint, kind)).any():
                if kind is Kind.NAN and self.floats is not None:
                    lanes = lanes & ~np.isnan(self.floats(slots))
                taint = without(taint, lanes)
        return taint
