"""Stops a run that would never end: at once where that can be proved, and else at a limit."""

from collections.abc import Callable
from typing import Any

from xdsl.dialects import memref, scf
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import BlockArgument, Operation, SSAValue

from hfusion_xdsl import convention
from hfusion_xdsl.dialects import hivm, tt, upstream
from hfusion_xdsl.dialects.effects import effects_of, is_pure, viewed
from hfusion_xdsl.execution.engine.closures import Builder, Slots
from hfusion_xdsl.execution.engine.limits import MAX_STEPS, Fault, Meter
from hfusion_xdsl.execution.engine.values import Tensor

MAX_ITERATIONS = 2**16
MAX_LOOP_STEPS = 2**21
"""A `while` may pass either of these, but not both."""
MAX_PROGRAMS = 2**20

_FIRST_TEST = 64


def has_limits(op: Operation | None) -> bool:
    """Whether the limits above hold at an op: in TTIR, and in the code that is lowered from it.

    Other text has only the limit on steps, so that what an earlier release ran still runs.
    """
    return op is not None and (
        isinstance(op, tt.FuncOp) or convention.ADDED in op.attributes or has_limits(op.parent_op())
    )


def _scale(meter: Meter) -> float:
    """The limits grow with the limit on a run's steps."""
    return max(1, meter.max_steps / MAX_STEPS)


def check_grid(programs: int, meter: Meter) -> None:
    if programs > (most := int(MAX_PROGRAMS * _scale(meter))):
        raise Fault(
            f"the grid has {programs} programs, more than the limit of {most}; "
            f"it grows with --max-steps, which is {meter.max_steps}"
        )


def check_length(iterations: int, steps: int, meter: Meter) -> None:
    """Refuse to go on with a `while` that has already taken so many iterations and steps."""
    if iterations > MAX_ITERATIONS:
        scale = _scale(meter)
        if iterations > MAX_ITERATIONS * scale and steps > MAX_LOOP_STEPS * scale:
            raise Fault(
                f"this loop has not ended after {iterations - 1} iterations; if it does end, "
                f"raise the limit with --max-steps, which is {meter.max_steps}"
            )


def is_due(iteration: int) -> bool:
    """Whether to test this iteration for progress. Tests are costly, so they grow rarer."""
    return iteration >= _FIRST_TEST and iteration.bit_count() == 1


class Progress:
    """Watches all that a loop's condition can come to depend on."""

    def __init__(self, loop: scf.WhileOp, builder: Builder):
        self._deciding, uses_memory = _deciding(loop)
        self._memory = _memory_state(loop, builder) if uses_memory else _no_memory

    def state(self, slots: Slots, carried: list[Any]) -> list[Any] | None:
        """`None` if it cannot be told."""
        if self._memory is None:
            return None
        return [self._memory(slots), *(carried[at] for at in self._deciding)]

    def expect_change(self, before: list[Any], after: list[Any] | None) -> None:
        if after is not None and all(map(_is_same, before, after)):
            raise Fault(
                "this loop never ends, whatever the limit on steps: an iteration changes nothing "
                "that its condition depends on, and no other program runs meanwhile"
            )


def _deciding(loop: scf.WhileOp) -> tuple[list[int], bool]:
    """Which carried values the condition depends on, in any number of iterations; and if on memory.

    An op with any effect is taken to depend on all others that have one.
    """
    before, after = loop.before_region.block, loop.after_region.block
    condition, end = before.last_op, after.last_op
    assert condition is not None and end is not None
    sources: dict[SSAValue, SSAValue] = {
        **dict(zip(before.args, end.operands)),
        **dict(zip(after.args, condition.operands[1:])),
    }
    ops = {*before.ops, *after.ops} - {condition, end}
    impure = {op for op in ops if not is_pure(op)}
    reached: set[SSAValue | Operation] = set()
    pending: list[SSAValue | Operation] = [condition.operands[0]]
    while pending:
        if (each := pending.pop()) in reached:
            continue
        reached.add(each)
        if isinstance(each, Operation):
            pending += [operand for op in each.walk() for operand in op.operands]
            pending += impure - reached if each in impure else ()
        elif isinstance(each, BlockArgument):
            pending += [sources[each]] if each in sources else ()
        elif isinstance(each.owner, Operation) and each.owner in ops:
            pending.append(each.owner)
    return [at for at, each in enumerate(before.args) if each in reached], bool(impure & reached)


def _no_memory(slots: Slots) -> object:
    return None


def _memory_state(loop: scf.WhileOp, builder: Builder) -> Callable[[Slots], object] | None:
    """A reader of something that changes if an iteration changes memory, where that can be told."""
    memory = builder.engine.memory
    if _writes_only_through_pointers(loop):
        return lambda _: memory.writes
    effects = effects_of(loop)
    made = (memref.AllocOp, memref.AllocaOp, upstream.ToMemrefOp)
    roots = dict.fromkeys(map(viewed, effects.writes))
    inner = [root for root in roots if loop.is_ancestor(root.owner) and not _is_fixed(root, loop)]
    if effects.is_unknown or not all(isinstance(root.owner, made) for root in inner):
        return None
    if not all(isinstance(root.type, MemRefType) for root in roots):
        return None
    places = builder.slots([root for root in roots if root not in inner])
    return lambda slots: [
        None if slots[place] is None else slots[place].allocation.bytes.tobytes()
        for place in places
    ]


def _is_fixed(buffer: SSAValue, loop: scf.WhileOp) -> bool:
    """Whether it names the same bytes of UB in each iteration."""
    return isinstance(op := buffer.owner, hivm.PointerCastOp) and not any(
        loop.is_ancestor(address.owner) for address in op.operands
    )


def _writes_only_through_pointers(loop: scf.WhileOp) -> bool:
    """Whether it is in TTIR, where the address space counts all writes, and has no buffer."""
    function = loop.parent_op()
    while function is not None and not isinstance(function, tt.FuncOp):
        function = function.parent_op()
    types = (type for op in loop.walk() for type in op.operand_types)
    return function is not None and not any(isinstance(type, MemRefType) for type in types)


def _is_same(a: Any, b: Any) -> bool:
    if isinstance(a, Tensor):
        return a.shape == b.shape and a.undefined is b.undefined and _is_same(a.data, b.data)
    return a.tobytes() == b.tobytes() if hasattr(a, "tobytes") and b is not None else bool(a == b)
