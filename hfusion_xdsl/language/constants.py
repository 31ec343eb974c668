"""Compile-time values. A kernel sees them as plain Python values."""

import operator
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, TypeVar, cast

from .tracing import is_tracing

Function = TypeVar("Function", bound=Callable[..., Any])


class constexpr:
    """Marks a parameter or a variable whose value is fixed at compile time.

    Called outside a kernel, it gives an object that has `.value` and otherwise acts as that value.
    """

    value: Any

    def __new__(cls, value: Any) -> Any:
        return plain(value) if is_tracing() else boxed(plain(value))

    def __reduce__(self) -> tuple[Any, ...]:
        return constexpr, (self.value,)

    def __repr__(self) -> str:
        return f"constexpr[{self.value}]"

    def __getattr__(self, name: str) -> Any:
        return getattr(self.value, name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.value(*args, **kwargs)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.value)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec)


def boxed(value: Any) -> constexpr:
    box = object.__new__(constexpr)
    box.value = value
    return box


def plain(value: Any) -> Any:
    """`value` with each `constexpr` in it, or in its tuples, replaced by what it holds."""
    if isinstance(value, constexpr):
        return value.value
    if type(value) is tuple and any(
        isinstance(each, constexpr | tuple) for each in cast(Any, value)
    ):
        return tuple(map(plain, cast(Any, value)))
    return cast(Any, value)


def _forward(name: str, function: Callable[..., Any], keeps_box: bool) -> None:
    def method(*operands: Any) -> Any:
        result = function(*map(plain, operands))
        return constexpr(result) if keeps_box else result

    setattr(constexpr, f"__{name}__", method)


def _reflected(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: function(b, a)


def _forward_operators() -> None:
    arithmetic = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")
    for name in (*arithmetic, "lshift", "rshift", "and", "or", "xor"):
        function = getattr(operator, f"__{name}__")
        _forward(name, function, True)
        _forward(f"r{name}", _reflected(function), True)
    for name in ("neg", "pos", "invert", "abs"):
        _forward(name, getattr(operator, name), True)
    for name in ("eq", "ne", "lt", "le", "gt", "ge", "index", "getitem"):
        _forward(name, getattr(operator, name), False)
    for function in (bool, int, float, hash, len):
        _forward(function.__name__, function, False)


_forward_operators()


def constexpr_function(fn: Function) -> Function:
    """Mark a function of constants, which runs as ordinary Python while a kernel is traced."""

    @wraps(fn)
    def call(*args: Any, **kwargs: Any) -> Any:
        return plain(fn(*map(plain, args), **{key: plain(each) for key, each in kwargs.items()}))

    return cast(Function, call)
