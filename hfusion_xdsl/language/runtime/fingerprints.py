"""A key that changes whenever tracing a kernel could give other code."""

import dis
from collections.abc import Hashable, Iterator
from enum import Enum
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType, NoneType
from typing import Any, cast

from .. import dtypes
from ..constants import constexpr
from ..rewrite import Traceable
from ..signature import Argument, Constant, Pointer
from ..tracing import is_own_package

_ATOMS = (NoneType, int, str, bytes, range, Enum, dtypes.dtype, Argument, Pointer)
_REFLECTIVE = {"getattr", "globals", "vars", "eval", "exec", "__dict__"}


class _Opaque(Exception):
    """Something may change without a sign."""


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that code may read."""
    if _REFLECTIVE.intersection(code.co_names) or dis.opmap["IMPORT_NAME"] in code.co_code[::2]:
        raise _Opaque
    yield from code.co_names
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _names(each)


class _Walk:
    """Reads values, the globals and closures of their functions, and the attributes of modules."""

    def __init__(self) -> None:
        self._numbers: dict[FunctionType, int] = {}
        self._names: dict[str, None] = {}
        self._modules: dict[ModuleType, None] = {}

    def key(self, value: Any) -> Hashable:
        kind: Any = value.__class__
        if isinstance(value, _ATOMS):
            return kind, value
        if isinstance(value, float):
            return float, value.hex()
        if isinstance(value, constexpr | Constant):
            return kind, self.key(value.value)
        if isinstance(value, tuple | list | dict):
            entries: Any = cast(Any, value).items() if isinstance(value, dict) else cast(Any, value)
            return kind, *map(self.key, entries)
        if isinstance(value, ModuleType):
            self._modules[value] = None
            return value
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(traceable := getattr(value, "traceable", None), Traceable):
            return value, self.key(traceable.fn)
        if isinstance(value, BuiltinFunctionType) and isinstance(value.__self__, ModuleType):
            return value
        if isinstance(value, type) and (
            issubclass(value, Enum) or is_own_package(value.__module__)
        ):
            return cast(Hashable, value)
        raise _Opaque

    def attributes(self) -> Hashable:
        """Of each module that was met, under each name that a function uses."""
        keys: dict[tuple[ModuleType, str], Hashable] = {}
        while left := [
            (module, name)
            for module in self._modules
            for name in self._names
            if name in vars(module) and (module, name) not in keys
        ]:
            keys |= {(module, name): self.key(vars(module)[name]) for module, name in left}
        return tuple(keys.items())

    def _function(self, function: FunctionType) -> Hashable:
        if is_own_package(function.__globals__.get("__package__")):
            return function, self.key(getattr(function, "__wrapped__", None))
        if function in self._numbers:
            return self._numbers[function]
        self._numbers[function] = len(self._numbers)
        names = dict.fromkeys(_names(function.__code__))
        self._names |= names
        try:
            cells = [cell.cell_contents for cell in function.__closure__ or ()]
        except ValueError:
            raise _Opaque from None
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        defaults = function.__defaults__, function.__kwdefaults__
        return function.__code__, self.key((used, cells, defaults, vars(function)))


def fingerprint(value: object) -> Hashable | None:
    """`None` if it depends on an object of the user's own class, or the like."""
    walk = _Walk()
    try:
        return walk.key(value), walk.attributes()
    except (_Opaque, RecursionError):
        return None
