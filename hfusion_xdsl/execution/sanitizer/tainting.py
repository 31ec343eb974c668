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
from hfusion_xdsl.execution.engine.dtypes import BOOL, INDEX, Array, dtype_of
from hfusion_xdsl.execution.engine.limits import Meter
from hfusion_xdsl.execution.engine.memory import Allocation, MemRef, Place
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference import Reference
from hfusion_xdsl.execution.sanitizer import sources
from hfusion_xdsl.execution.sanitizer.plan import (
    BUFFER_OPS,
    CONTROL,
    MOVES,
    Plan,
    carried_by,
    keeps_offsets,
)
from hfusion_xdsl.execution.sanitizer.taints import (
    Causes,
    Kind,
    Reader,
    Rule,
    Taint,
    has,
    is_offset,
    joined,
    kind_of,
    mixed,
    rule_of,
    without,
)

_ABSORBING = (arith.MulfOp, arith.MuliOp, arith.AndIOp, arith.AddfOp, arith.SubfOp, tt.DotOp)
_TO_INTEGER = (arith.FPToSIOp, arith.FPToUIOp)


class Tainting(Reference):
    """Carries taints through computations and control flow."""

    def __init__(self, module: ModuleOp, meter: Meter, plan: Plan, *, thorough: bool):
        super().__init__(module, meter)
        self.plan, self.thorough = plan, thorough
        self.followed = plan.ops if thorough else plan.padded
        self.taints: dict[int, Array] = {}
        """By slot."""
        self._buffers: dict[Allocation, Array] = {}
        """The taints of each element of a local buffer."""
        self.causes = Causes()
        self.warnings: dict[tuple[Operation | None, Kind], Diagnostic] = {}
        self.has_wrong_offsets = False
        self.has_cast_nan = False
        self._carried: Sequence[Taint] = ()
        """Of the values that are on their way into a block, or out of one."""
        self._overflows: sources.Overflows | None = None

    def launch(self, function: Operation, arguments: Sequence[Any]) -> list[Any]:
        self.taints.clear()
        self._buffers.clear()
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
            if kind_of(each) > Kind.OFFSET:
                self.report(each, op, place)

    def report(self, taint: int, op: Operation, place: str) -> None:
        cause, kind = self.causes.explain(taint), kind_of(taint)
        notes = (*cause.notes, Diagnostic("note", f"it reaches {place} here", op))
        if kind is Kind.STRAY:
            raise CompileError(f"{cause.message}{self.context}", cause.op, notes=notes)
        message = f"{cause.message} reaches {place}{self.context}"
        self.warnings.setdefault((cause.op, kind), replace(cause, message=message, notes=notes))

    def build(self, op: Operation, builder: Builder) -> Step | None:
        if (step := super().build(op, builder)) is None:
            return None
        inner = step
        if op in self.followed:
            step = self.follow(op, builder, step)
        if self.thorough and op in self.followed and isinstance(op, _ABSORBING):
            step = self._with_zeros_defined(op, builder, step)
        if op.results and op.results[-1] in (
            self.plan.indices if self.thorough else self.plan.offsets
        ):
            step = self._with_wrong_offsets(op, builder, step)
        if isinstance(op, _TO_INTEGER) and op in self.plan.ops:
            step = self._noting_nans(op, builder, step)
        if self.thorough and op in self.followed and _computes_floats(op):
            step = self._with_nans(op, builder, step, rule_of(op, builder, inner))
        return step

    def follow(self, op: Operation, builder: Builder, step: Step) -> Step:
        """`step`, which also gives the op's results their taints."""
        if isinstance(op, CONTROL):
            return self._control(op, builder, step)
        if isinstance(op, BUFFER_OPS):
            return self._copy(op, builder, step)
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

    def _copy(self, op: Operation, builder: Builder, step: Step) -> Step:
        source, target = builder.slots((*op.operands, *op.results)[:2])
        buffers = self._buffers

        def followed(slots: Slots) -> None:
            step(slots)
            given, made, taint = slots[source], slots[target], self.taints.get(source)
            if isinstance(given, MemRef) and given.allocation in buffers:
                taint = Place(given).get(buffers[given.allocation]).copy()
            if not isinstance(made, MemRef):
                return self.put(target, taint, made.shape)
            if taint is not None and made.allocation not in buffers:
                buffers[made.allocation] = np.zeros(len(made.data), INDEX)
            if made.allocation in buffers:
                Place(made).set(buffers[made.allocation], joined(taint))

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
                self.put(counter, first if first is None else first * is_offset(first), ())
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
        """A stray lane is undefined, but `x * 0` and `x - inf` are not. It holds 0 itself."""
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
        kind = Kind.OFFSET
        if sources.can_wrap(op):
            self._overflows = self._overflows or sources.Overflows(builder)
            detect = self._overflows.detector(op)
        elif isinstance(op, tt.ReduceOp) and sources.ranks_floats(op):
            detect = sources.unranked(op, builder)
        elif self.thorough and sources.narrows(op):
            kind, detect = Kind.MIXED, sources.narrowed(op, builder)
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
                new = self.causes.taint(kind, lanes, lambda at: warning(describe(at), op))
                self.put(out, joined(self.taints.get(out), new), lanes.shape)

        return thorough if self.thorough else quick

    def _noting_nans(self, op: Operation, builder: Builder, step: Step) -> Step:
        """An output shows no sign of a NaN that was cast to an integer."""
        read = Reader.of(op.operands[0], builder)

        def noting(slots: Slots) -> None:
            step(slots)
            if np.count_nonzero(np.isnan(read(slots))):
                self.has_cast_nan = True

        return noting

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
    passes_on = (*CONTROL, *MOVES, *BUFFER_OPS, tt.LoadOp, tt.AtomicOperation, arith.SelectOp)
    if isinstance(op, passes_on):
        return False
    return all(any(map(sources.holds_floats, values)) for values in (op.operands, op.results))


class _Result(NamedTuple):
    """A result, and which of its operands' taints it sheds."""

    slot: int
    shape: tuple[int, ...]
    read: Reader | None
    """`None` if it sheds none."""
    keeps_offsets: bool
    keeps_nans: bool
    """Whether it is an integer that stands for a NaN if an operand is one, or stands for one."""

    @staticmethod
    def of(op: Operation, value: SSAValue, builder: Builder, thorough: bool) -> "_Result":
        read = Reader.of(value, builder) if thorough else None
        floats = any(map(sources.holds_floats, (*op.operands, value)))
        keeps_nans = isinstance(op, _TO_INTEGER) or not (floats or dtype_of(value.type) == BOOL)
        shape = shape_of(value.type)
        return _Result(builder.slot(value), shape, read, keeps_offsets(op), keeps_nans)

    def kept(self, slots: Slots, taint: Array) -> Array:
        if self.read is None:
            return taint
        if not self.keeps_nans and (lanes := has(taint, Kind.NAN)).any():
            taint = without(taint, lanes & ~np.isnan(self.read(slots)))
        if not self.keeps_offsets and (lanes := is_offset(taint)).any():
            taint = np.where(lanes, mixed(taint) * (self.read(slots) < 0), taint)
        return taint
