"""`for` and `while`: unrolled by Python, or traced once into `scf.for` and `scf.while`."""

import builtins
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import compress
from typing import Any

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IntegerAttr, UnitAttr
from xdsl.ir import Attribute, Block, BlockArgument, Region, SSAValue

from . import dtypes
from .branches import Branch, Call, as_condition
from .carrying import Variables, are_alike, decayed, holding, is_held, is_same, leaves, map_leaves
from .casts import convert
from .debugging import watch
from .tracing import MAX_UNROLLED, count_unrolled, current, emit, fail, nested, on_whole_tensors
from .values import Operand, as_int, as_operand, as_tensor, tensor


def _bounds(arg1: object, arg2: object, step: object) -> tuple[object, object, object]:
    start, end = (0, arg1) if arg2 is None else (arg1, arg2)
    return start, end, 1 if step is None else step


def static_range(arg1: int, arg2: int | None = None, step: int | None = None) -> builtins.range:
    """A loop that is unrolled, so its bounds and its counter are constants."""
    bounds = _bounds(arg1, arg2, step)
    counters = builtins.range(*(as_int(each, "a bound of tl.static_range") for each in bounds))
    if counters[MAX_UNROLLED:] and not on_whole_tensors():
        fail(f"tl.static_range cannot unroll more than {MAX_UNROLLED} iterations: use tl.range")
    return counters


class range:
    """A loop that runs at run time. In a whole-tensor kernel, one with constant bounds unrolls.

    The options are hints, which stay on the loop as attributes.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        named = [kwargs[name] for name in ("arg1", "arg2", "step") if name in kwargs]
        if on_whole_tensors() and not any(isinstance(n, tensor) for n in (*args, *named)):
            loop = super().__new__(cls)
            loop.__init__(*args, **kwargs)
            return loop.unrolled()
        return super().__new__(cls)

    def __init__(
        self,
        arg1: Operand,
        arg2: Operand | None = None,
        step: Operand | None = None,
        num_stages: int | None = None,
        loop_unroll_factor: int | None = None,
        disallow_acc_multi_buffer: bool = False,
        flatten: bool = False,
        warp_specialize: bool = False,
        disable_licm: bool = False,
    ):
        self.start, self.end, self.step = map(as_operand, _bounds(arg1, arg2, step))
        counts = {"num_stages": num_stages, "loop_unroll_factor": loop_unroll_factor}
        flags = {
            "disallow_acc_multi_buffer": disallow_acc_multi_buffer,
            "flatten": flatten,
            "warp_specialize": warp_specialize,
            "disable_licm": disable_licm,
        }
        self.attributes: dict[str, Attribute] = {
            f"tt.{name}": IntegerAttr(as_int(count, name), 32)
            for name, count in counts.items()
            if count is not None
        }
        self.attributes |= {f"tt.{name}": UnitAttr() for name, flag in flags.items() if flag}

    def unrolled(self) -> builtins.range:
        what = "outside a `for` statement of a @jit function whose source can be read, a bound"
        return builtins.range(*(as_int(each, what) for each in (self.start, self.end, self.step)))

    def __iter__(self) -> Iterator[int]:
        return iter(self.unrolled())


@dataclass
class condition:
    """The test of a `while`, with a hint that is ignored."""

    arg1: object
    disable_licm: bool = False


class _Carried:
    """The variables that a loop may assign, as the last arguments of its blocks.

    Which of them change is known only once the body is traced. The others are then taken out.
    """

    def __init__(self, variables: Variables):
        self._variables = variables
        self._before = variables.read()
        self._initial = {name: decayed(value) for name, value in self._before.items()}
        self._operands = _handles(self._initial.values())
        self._arguments: list[tuple[BlockArgument, ...]] = []
        self._changes: list[bool] = []
        self._unchanged: dict[str, object] = {}

    def _with(self, handles: Iterable[SSAValue]) -> dict[str, object]:
        remaining = iter(handles)

        def replaced(leaf: object) -> object:
            return holding(leaf, next(remaining)) if is_held(leaf) else leaf

        return {name: map_leaves(replaced, value) for name, value in self._initial.items()}

    def block(self, *leading: Attribute) -> Block:
        """A new block, to whose arguments the variables are now bound. The body is the last."""
        block = Block(arg_types=[*leading, *(value.type for value in self._operands)])
        self._arguments.append(block.args[len(leading) :])
        for argument, operand in zip(self._arguments[-1], self._operands):
            is_named = not isinstance(operand.owner, arith.ConstantOp)
            argument.name_hint = operand.name_hint if is_named else None
        self._variables.write(self._with(self._arguments[-1]))
        return block

    def end_body(self) -> list[SSAValue]:
        """Yield what the body has changed, and give the values that those start with."""
        now, final = self._variables.read(), list[object]()
        for name, old in self._with(self._arguments[-1]).items():
            final.append(new := decayed(now.get(name, old)))
            if not are_alike(old, new):
                fail(
                    f"'{name}' is {old} before this loop and {new} at the end of its body, "
                    "but a variable that a loop carries must keep its type"
                )
            if all(map(is_same, leaves(old), leaves(new))):
                self._unchanged[name] = self._before[name]
        self._bound = now.keys()
        handles = _handles(final)
        self._changes = [new is not old for new, old in zip(handles, self._arguments[-1])]
        emit(scf.YieldOp(*compress(handles, self._changes)))
        for arguments in self._arguments:
            for argument, operand, changes in zip(arguments, self._operands, self._changes):
                if not changes:
                    argument.replace_all_uses_with(operand)
                    argument.block.erase_arg(argument)
        return list(compress(self._operands, self._changes))

    def bind(self, results: Sequence[SSAValue]) -> None:
        """Bind the variables as they are after the loop. Those that the loop made are gone."""
        remaining = iter(results)
        pairs = zip(self._operands, self._changes)
        after = self._with(next(remaining) if changes else old for old, changes in pairs)
        after |= self._unchanged
        self._variables.write({name: after[name] for name in after if name in self._bound})


def _handles(values: Iterable[object]) -> list[SSAValue]:
    return [leaf.handle for leaf in leaves(list(values)) if is_held(leaf)]


def _unrolled(iterable: Iterable[object]) -> Iterator[object]:
    for each in iterable:
        count_unrolled()
        yield each


class Loop:
    """A `for` or a `while`, run as a Python `for` over one of the two methods."""

    def __init__(self, call: Call, capture: Callable[[], object]):
        self.is_run_time = False
        self._call, self._variables = call, Variables(capture)

    def _open(self, body: Block) -> None:
        self.is_run_time = True
        self._call.open_loops += 1
        current().blocks.append(body)

    def _close(self, carried: _Carried) -> list[SSAValue]:
        initial = carried.end_body()
        current().blocks.pop()
        self._call.open_loops -= 1
        return initial

    def over(self, iterable: Any, capture_target: Callable[[], object]) -> Iterator[object]:
        if isinstance(iterable, range):
            return self._counted(iterable, Variables(capture_target))
        return _unrolled(iterable)

    def _counted(self, loop: range, target: Variables) -> Iterator[tensor]:
        bounds = [loop.start, loop.end, loop.step]
        if isinstance(loop.step, int) and loop.step == 0:
            fail("the step of a loop cannot be 0")
        if counts_down := isinstance(loop.step, int) and loop.step < 0:
            bounds = [loop.end, loop.start, -loop.step]
        scalars = [as_tensor(bound) for bound in bounds]
        if any(each.shape or not each.dtype.is_int() for each in scalars):
            fail(f"the bounds and the step of a loop must be integer scalars, not {scalars}")
        type = reduce(dtypes.promote, [each.dtype for each in scalars])
        low, high, step = (convert(bound, type) for bound in scalars)
        target.write({})
        carried = _Carried(self._variables)
        self._open(body := carried.block(type.ir))
        counter = tensor(body.args[0], type)
        counter = high - counter + low if counts_down else counter
        for name in target.names:
            watch(name, counter)
        yield counter
        initial = self._close(carried)
        op = scf.ForOp(low.handle, high.handle, step.handle, initial, Region(body))
        op.attributes |= loop.attributes
        carried.bind(emit(op).results)

    def until_false(self, evaluate: Callable[[], object]) -> Iterator[None]:
        def test() -> object:
            return value.arg1 if isinstance(value := evaluate(), condition) else value

        while self._call.running is not False:
            if self._call.running is not True:
                fail("cannot return from inside a `while` on a run-time condition")
            # Whether the test is a constant shows only by evaluating it.
            with nested(Block()) as trial:
                value = test()
            if isinstance(value, tensor):
                trial.erase(safe_erase=False)
                yield from self._conditional(test)
                return
            for op in list(trial.ops):
                current().blocks[-1].add_op(trial.detach_op(op))
            if not value:
                return
            count_unrolled()
            yield

    def _conditional(self, test: Callable[[], object]) -> Iterator[None]:
        carried = _Carried(self._variables)
        with nested(carried.block()) as before:
            holds = as_condition(as_tensor(test()))
            emit(terminator := scf.ConditionOp(holds.handle))
        self._open(body := carried.block())
        yield
        initial = self._close(carried)
        terminator.operands = [*terminator.operands, *before.args]
        op = scf.WhileOp(initial, body.arg_types, Region(before), Region(body))
        carried.bind(emit(op).results)


def jump(keyword: str, *left: Branch | Loop) -> None:
    """Check a `break` or `continue`, which leaves these."""
    if any(each.is_run_time for each in left):
        fail(f"`{keyword}` cannot depend on a run-time value or be in a run-time loop: use a flag")
