"""`if`, conditional expressions and `return`: Python's own on constants, and else `scf.if`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xdsl.dialects import scf
from xdsl.ir import Block, Operation, Region, SSAValue

from . import dtypes
from .blocks import make_block_ptr
from .carrying import (
    Held,
    Variables,
    are_alike,
    decayed,
    holding,
    is_held,
    is_same,
    leaves,
    map_leaves,
)
from .casts import cast
from .movement import zeros
from .operators import invert
from .shapes import broadcast_to, reshape
from .tracing import current, emit, fail, nested, on_whole_tensors
from .values import tensor

_UNUSED = object()
"""What a variable holds on a path that has returned, and the result on one that has not."""


class Call:
    """One call of a rewritten function. A `return` on a run-time condition only sets a flag."""

    def __init__(self) -> None:
        self.running: bool | tensor = True
        self.result: object = _UNUSED
        self.open_branches = self.open_loops = 0
        """How many run-time ones surround the statement that is being traced."""

    def returns(self, value: object = _UNUSED) -> bool:
        """Note a `return`, and say whether Python may leave the function at once."""
        if self.open_loops:
            fail("cannot return from inside a run-time loop: set a flag, and test it")
        self.running = False
        self.result = value if on_whole_tensors() else decayed(value)
        return not self.open_branches

    def returned(self) -> object:
        return None if self.result is _UNUSED else self.result


def as_condition(value: tensor) -> tensor:
    if value.numel != 1:
        fail(f"a condition must be a scalar, not a {value}: use tl.where, or reduce it")
    return cast(reshape(value), dtypes.int1)


def _is_inside(value: SSAValue, block: Block) -> bool:
    return value.owner is block or (
        isinstance(value.owner, Operation) and value.owner.parent is block
    )


def _stand_in(value: object, block: Block) -> tensor:
    """Any value of this type, for a path that does not use it. `value` was made in `block`."""
    if not isinstance(value, tensor):
        fail(f"a {value} cannot be made on only one side of a run-time return")
    if not value.dtype.is_ptr():
        return zeros(value.shape, value.dtype)
    # A pointer from the same argument spares the lowering a choice between two.
    base = value.handle
    while _is_inside(base, block) and isinstance(op := base.owner, Operation) and op.operands:
        base = op.operands[0]
    if not _is_inside(base, block) and base.type in (value.dtype.ir, value.handle.type):
        return broadcast_to(tensor(base, value.dtype), value.shape)
    if isinstance(window := getattr(value.dtype, "element_ty", None), dtypes.block_type):
        type, ones = dtypes.pointer_type(window.scalar), [1] * len(window.shape)
        is_root = not _is_inside(base, block) and base.type == type.ir
        root = tensor(base, type) if is_root else cast(zeros((), dtypes.int64), type)
        return make_block_ptr(root, ones, ones, ones, window.shape, [*range(len(ones))])
    return cast(zeros(value.shape, dtypes.int64), value.dtype)


class _Join:
    """An `scf.if` whose two blocks have been traced, and the results that it needs."""

    def __init__(self, blocks: list[Block]):
        self._blocks = blocks
        self._yields: tuple[list[SSAValue], list[SSAValue]] = [], []
        self._results: list[Held] = []

    def _completed(self, sides: list[object]) -> list[object]:
        """Both sides, with stand-ins if one is unused."""
        for at, (block, other) in enumerate(zip(self._blocks, self._blocks[::-1])):
            if sides[at] is _UNUSED:

                def stand_in(leaf: object, other: Block = other) -> object:
                    is_local = is_held(leaf) and _is_inside(leaf.handle, other)
                    return _stand_in(leaf, other) if is_local else leaf

                with nested(block):
                    sides[at] = map_leaves(stand_in, sides[1 - at])
        return sides

    def merge(self, a: object, b: object, mismatch: str) -> object:
        """What is `a` after the first block and `b` after the second. It is valid after `emit`."""
        sides = self._completed([a, b])
        if are_alike(*sides) and all(map(is_same, *map(leaves, sides))):
            return sides[0]
        for at, block in enumerate(self._blocks):
            with nested(block):
                sides[at] = decayed(sides[at])
        if not are_alike(*sides):
            fail(mismatch.format(*sides))
        others = leaves(sides[1])

        def result(leaf: Any) -> object:
            if is_same(leaf, other := next(others)) or not is_held(other):
                return leaf
            self._yields[0].append(leaf.handle)
            self._yields[1].append(other.handle)
            self._results.append(holding(leaf, leaf.handle))
            return self._results[-1]

        return map_leaves(result, sides[0])

    def emit(self, condition: tensor) -> None:
        first, second = self._blocks
        if first.is_empty and second.is_empty and not self._results:
            return
        has_else = bool(self._results) or not second.is_empty
        for block, values in zip(self._blocks, self._yields):
            with nested(block):
                emit(scf.YieldOp(*values))
        types = [value.type for value in self._yields[0]]
        op = scf.IfOp(condition.handle, types, Region(first), Region([second] * has_else))
        for held, value in zip(self._results, emit(op).results):
            held.handle = value


@dataclass
class _State:
    variables: dict[str, object]
    running: bool | tensor
    result: object


class Branch:
    """An `if`, run as `if b.then(): ...`, `if b.otherwise(): ...` and `b.join()`."""

    def __init__(self, call: Call, test: object, capture: Callable[[], object]):
        self.is_run_time = isinstance(test, tensor)
        if not isinstance(test, tensor):
            self._is_taken = bool(test)
            return
        self._call, self._variables = call, Variables(capture)
        self._condition, self._is_guard = as_condition(test), test is call.running
        self._blocks = [Block(), Block()]
        self._states = [self._state()]

    def _state(self) -> _State:
        return _State(self._variables.read(), self._call.running, self._call.result)

    def _restore(self, state: _State) -> None:
        self._variables.write(state.variables)
        self._call.running, self._call.result = state.running, state.result

    def then(self) -> bool:
        if not self.is_run_time:
            return self._is_taken
        current().blocks.append(self._blocks[0])
        self._call.open_branches += 1
        self._call.running = True
        return True

    def otherwise(self) -> bool:
        if not self.is_run_time:
            return not self._is_taken
        current().blocks[-1] = self._blocks[1]
        self._states.append(self._state())
        self._restore(self._states[0])
        self._call.running = not self._is_guard
        return True

    def join(self) -> None:
        if not self.is_run_time:
            return
        current().blocks.pop()
        self._call.open_branches -= 1
        join, (before, *sides) = _Join(self._blocks), (*self._states, self._state())
        results = [_UNUSED if side.running is True else side.result for side in sides]
        after = _State(
            self._merged_variables(join, before, sides),
            self._merged_flag(join, sides[0].running, sides[1].running),
            join.merge(*results, mismatch="one path returns {} and another returns {}"),
        )
        join.emit(self._condition)
        self._restore(after)

    def _merged_flag(self, join: _Join, a: bool | tensor, b: bool | tensor) -> Any:
        if isinstance(a, bool) and isinstance(b, bool) and a != b:
            return self._condition if a else invert(self._condition)
        return join.merge(a, b, "")

    def _merged_variables(
        self, join: _Join, before: _State, sides: list[_State]
    ) -> dict[str, object]:
        """Those that every path binds, unless they hold constants that no IR value can."""
        running = [side.variables for side in sides if side.running is not False]
        merged: dict[str, object] = {}
        for name in running[0] if running else ():
            if any(name not in variables for variables in running):
                continue
            a, b = (_UNUSED if side.running is False else side.variables[name] for side in sides)
            if len(running) == 2 and not (are_alike(a, b) or (_is_data(a) and _is_data(b))):
                continue
            mismatch = f"'{name}' is {{}} after one branch and {{}} after the other"
            merged[name] = new = join.merge(a, b, mismatch)
            old = before.variables.get(name)
            if len(running) == 2 and is_held(old) and is_held(new) and not are_alike(old, new):
                fail(f"'{name}' is {old} before this `if`, so a branch cannot make it {new}")
        return merged


def _is_data(value: object) -> bool:
    return any(is_held(leaf) or isinstance(leaf, dtypes.Number) for leaf in leaves(value))


def choose(test: object, first: Callable[[], object], second: Callable[[], object]) -> object:
    """`first() if test else second()`."""
    if not isinstance(test, tensor):
        return first() if test else second()
    condition, blocks, values = as_condition(test), [Block(), Block()], list[object]()
    for block, evaluate in zip(blocks, (first, second)):
        with nested(block):
            values.append(evaluate())
    join = _Join(blocks)
    result = join.merge(*values, mismatch="the two sides of this conditional are {} and {}")
    join.emit(condition)
    return decayed(result)
