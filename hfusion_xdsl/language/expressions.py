"""Where the expressions and assignments of a kernel mean something other than in Python."""

import builtins
from collections.abc import Callable
from functools import reduce
from typing import Any

from . import loops
from .carrying import decayed
from .constants import boxed, plain
from .debugging import Target, device_assert, device_print, watch
from .dtypes import Number
from .elementwise import maximum, minimum
from .operators import invert, logical_and, logical_or
from .tracing import hint_name, on_whole_tensors
from .values import as_tensor, tensor

__all__ = ["and_", "assigned", "callee", "holds", "listed", "not_", "or_", "receiver"]


def assigned(value: object, name: Target = "") -> object:
    """What a variable gets. In a pointer kernel a number becomes a scalar."""
    if on_whole_tensors():
        return value
    if name and isinstance(name, str) and isinstance(value, tensor):
        hint_name(value.handle, name)
    watch(name, value := decayed(value))
    return value


def listed(values: list[object]) -> object:
    """Triton makes a tuple of a list, so that it can be added to a shape or compared with one."""
    return values if on_whole_tensors() else tuple(values)


def receiver(value: object, attribute: str) -> object:
    """What has the attribute: a constant has `.value`, and a number the methods of a scalar."""
    if isinstance(value, tensor) or hasattr(type(value), attribute):
        return value
    if attribute == "value" and not hasattr(value, attribute):
        return boxed(value)
    return as_tensor(value) if isinstance(value, Number) and hasattr(tensor, attribute) else value


def not_(value: object) -> object:
    """As in Triton, `not` of an integer tensor inverts its bits."""
    return invert(value) if isinstance(value, tensor) else not value


def _boolean(combine: Callable[[tensor, tensor], tensor], decisive: bool) -> Callable[..., object]:
    def evaluate(*operands: Callable[[], object]) -> object:
        """A constant may cut the evaluation short. A run-time value never does."""
        tensors: list[tensor] = []
        value = None
        for operand in operands:
            if isinstance(value := operand(), tensor):
                tensors.append(value)
            elif (tensors or operand is not operands[-1]) and bool(value) == decisive:
                return value
        return reduce(combine, tensors) if tensors else value

    return evaluate


and_, or_ = _boolean(logical_and, False), _boolean(logical_or, True)


def _extreme(python: Callable[..., object], pairwise: Callable[..., tensor]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> object:
        if len(args) < 2 or not any(isinstance(each, tensor) for each in args):
            return python(*args, **kwargs)
        return reduce(lambda a, b: pairwise(a, b, **kwargs), args)

    return call


def _print(*args: Any, **kwargs: Any) -> None:
    (print if on_whole_tensors() else device_print)(*args, **kwargs)


def holds(test: Any, message: Callable[[], Any]) -> object:
    """What is left for Python's `assert` to test."""
    if on_whole_tensors() and not isinstance(test, tensor):
        return test
    device_assert(test if isinstance(test, tensor) else bool(test), message())
    return True


_BUILTINS: dict[int, object] = {
    id(builtins.print): _print,
    id(builtins.min): _extreme(builtins.min, minimum),
    id(builtins.max): _extreme(builtins.max, maximum),
    id(builtins.range): loops.range,
}


def callee(function: object) -> object:
    """What a global name means where it is called."""
    return _BUILTINS.get(id(function)) or plain(function)
