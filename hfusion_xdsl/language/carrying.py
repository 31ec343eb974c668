"""The variables that a run-time branch or loop assigns, and the IR values that they hold."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from typing import Any, Protocol, TypeGuard, cast

from xdsl.ir import SSAValue

from .dtypes import Number
from .values import as_tensor, tensor


class Held(Protocol):
    """A tensor or a buffer."""

    handle: SSAValue


def is_held(value: object) -> TypeGuard[Held]:
    return isinstance(getattr(value, "handle", None), SSAValue)


def holding(value: Held, handle: SSAValue) -> Held:
    """Another value of the same type."""
    if isinstance(value, tensor):
        return tensor(handle, value.dtype)
    other = copy(value)
    other.handle = handle
    return other


class Variables:
    """Variables of a running kernel, reached through the cells of a lambda that names them."""

    def __init__(self, capture: Callable[[], object] = lambda: None):
        self._cells = dict(zip(capture.__code__.co_freevars, capture.__closure__ or ()))

    @property
    def names(self) -> list[str]:
        return list(self._cells)

    def read(self) -> dict[str, object]:
        """Those that are bound. Lists are copied, since the kernel may change them in place."""
        values: dict[str, object] = {}
        for name, cell in self._cells.items():
            with suppress(ValueError):
                values[name] = map_leaves(lambda leaf: leaf, cell.cell_contents)
        return values

    def write(self, values: Mapping[str, object]) -> None:
        """Bind these, and unbind the others."""
        for name, cell in self._cells.items():
            if name in values:
                cell.cell_contents = values[name]
            else:
                del cell.cell_contents


def _parts(value: object) -> list[object] | None:
    return list(cast(list[object], value)) if isinstance(value, tuple | list) else None


def leaves(value: object) -> Iterator[object]:
    """`value`, or what its tuples and lists hold."""
    if (parts := _parts(value)) is None:
        yield value
    for part in parts or ():
        yield from leaves(part)


def map_leaves(function: Callable[[Any], object], value: object) -> Any:
    if (parts := _parts(value)) is None:
        return function(value)
    mapped = [map_leaves(function, part) for part in parts]
    if isinstance(value, tuple) and all(new is old for new, old in zip(mapped, parts)):
        return cast(object, value)
    kind: Any = type(cast(object, value))
    return getattr(kind, "_make", kind)(mapped)


def decayed(value: object) -> Any:
    """`value` with a run-time scalar in the place of each Python number."""
    return map_leaves(lambda leaf: as_tensor(leaf) if isinstance(leaf, Number) else leaf, value)


def is_same(a: object, b: object) -> bool:
    """Whether two leaves are known to be equal."""
    if is_held(a) and is_held(b):
        return a.handle is b.handle and are_alike(a, b)
    if isinstance(a, float) and isinstance(b, float):
        return a.hex() == b.hex()
    return a is b or (type(a) is type(b) and (a == b) is True)


def are_alike(a: object, b: object) -> bool:
    """Whether one variable may hold `a` on one path and `b` on another."""
    these, those = _parts(a), _parts(b)
    if these is not None and those is not None:
        return len(these) == len(those) and all(map(are_alike, these, those))
    if is_held(a) and is_held(b):
        dtypes = [getattr(each, "dtype", None) for each in (a, b)]
        return a.handle.type == b.handle.type and dtypes[0] == dtypes[1]
    return is_same(a, b)
