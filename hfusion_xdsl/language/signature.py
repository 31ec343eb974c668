"""Binds a kernel's parameters, to the arguments of a call or to types in Triton's spellings."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from . import dtypes
from .constants import constexpr, plain
from .tracing import fail
from .values import Shape

_BY_NUMPY = {type.numpy_name: type for type in dtypes.ALL}
_BY_NAME = {
    **{str(type.ir): type for type in reversed(dtypes.ALL)},
    **{f"u{type.primitive_bitwidth}": type for type in dtypes.ALL if type.is_int_unsigned()},
    **{type.name: type for type in dtypes.ALL},
    "B": dtypes.int1,
}
_POINTER = re.compile(r"\*(?P<const>k?)(?P<name>\w+)")
_SPELLINGS = (
    re.compile(r"(?P<name>\w+)(\[(?P<shape>[\d,]*)\])?"),
    re.compile(r"tensor<(?P<shape>(\d+x)*)(?P<name>\w+)>"),
)


@dataclass(frozen=True)
class Argument:
    """The type of a runtime argument or result. A scalar has the shape `()`."""

    dtype: dtypes.dtype
    shape: Shape = ()


@dataclass(frozen=True)
class Pointer:
    """A parameter that points into an allocation, which other parameters may point into too."""

    element: dtypes.dtype
    allocation: int
    """Parameters with one number share one argument, which is placed where the first of them is."""
    allocation_element: dtypes.dtype
    has_offset: bool = False
    """Whether an int64 argument follows, which gives the distance in `element`s from its start."""


@dataclass(frozen=True)
class Constant:
    """A parameter that is fixed at compile time."""

    value: object


Parameter = Argument | Pointer | Constant | tuple["Parameter", ...]


def spelled_type(text: str) -> dtypes.dtype | None:
    """The type of a scalar or a pointer, from Triton's spelling: `i32`, `*fp16`."""
    if (match := _POINTER.fullmatch(text)) and match["name"] in _BY_NAME:
        return dtypes.pointer_type(_BY_NAME[match["name"]], const=bool(match["const"]))
    return _BY_NAME.get(text)


def _parse(name: str, text: str) -> Argument:
    if (type := spelled_type(text)) is not None:
        return Argument(type)
    for spelling in _SPELLINGS:
        if (match := spelling.fullmatch(text.replace(" ", ""))) and match["name"] in _BY_NAME:
            sizes = re.findall(r"\d+", match["shape"] or "")
            return Argument(_BY_NAME[match["name"]], tuple(map(int, sizes)))
    fail(f"argument '{name}' has the unknown type '{text}': write it like 'i32' or '*fp16'")


def _argument_type(name: str, value: object) -> Argument:
    """The type of an example value (an array or a number), or the type that `value` spells."""
    if isinstance(value, np.ndarray | np.generic):
        array = np.asarray(cast(Any, value))
        if (dtype := _BY_NUMPY.get(array.dtype.name)) is None or dtype.is_fp64():
            hint = ": convert it with .astype(np.float32)" if array.dtype.kind == "f" else ""
            fail(f"argument '{name}' holds {array.dtype}, which the A5 does not have{hint}")
        return Argument(dtype, array.shape)
    if isinstance(value, dtypes.Number):
        return Argument(dtypes.float32 if isinstance(value, float) else dtypes.dtype_of(value))
    if isinstance(value, dtypes.dtype):
        return Argument(value)
    if isinstance(value, str):
        return _parse(name, value)
    fail(
        f"argument '{name}' is a {type(value).__name__}: pass a NumPy array or a number, "
        "or annotate the parameter as tl.constexpr"
    )


@dataclass(frozen=True)
class Binding:
    """Every parameter of a function, as a runtime argument or as a constant."""

    runtime: dict[str, object]
    """A value, or a type, for each."""
    constants: dict[str, object]

    def types(self) -> dict[str, Argument]:
        return {name: _argument_type(name, value) for name, value in self.runtime.items()}

    def parameters(self) -> dict[str, Parameter]:
        constants = {name: Constant(value) for name, value in self.constants.items()}
        return {**self.types(), **constants}


def is_constexpr(parameter: inspect.Parameter) -> bool:
    if isinstance(parameter.annotation, str):
        return parameter.annotation.rpartition(".")[2] == "constexpr"
    return parameter.annotation is constexpr


def _bind(
    function: Callable[..., Any], given: Mapping[str, object], fixed: Mapping[str, object]
) -> Binding:
    binding = Binding({}, {})
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            fail(f"{function.__name__} takes {parameter}, but each argument needs a name")
        value = fixed.get(name, given.get(name, parameter.default))
        if value is parameter.empty:
            fail(f"{function.__name__} needs a type or a constant for its parameter '{name}'")
        is_constant = name in fixed or value is None or is_constexpr(parameter)
        is_constant |= isinstance(value, constexpr)
        (binding.constants if is_constant else binding.runtime)[name] = plain(value)
    return binding


def bind_call(
    function: Callable[..., Any], args: Sequence[object], kwargs: Mapping[str, object]
) -> Binding:
    """From the arguments of a call."""
    try:
        given = inspect.signature(function).bind(*args, **kwargs).arguments
    except TypeError as error:
        fail(f"in this call of {function.__name__}: {error}")
    return _bind(function, given, {})


def bind_types(
    function: Callable[..., Any], signature: Mapping[Any, object], constants: Mapping[Any, object]
) -> Binding:
    """From Triton's two dictionaries, whose keys are names or positions."""
    parameters = inspect.signature(function).parameters
    names: dict[object, str] = {key: n for at, n in enumerate(parameters) for key in (n, at, (at,))}
    for key in (*signature, *constants):
        if key not in names:
            fail(f"{function.__name__} has no parameter {key!r}")
    fixed = {names[key]: value for key, value in constants.items()}
    types = {names[key]: type for key, type in signature.items()}
    for name, type in types.items():
        is_spelled = isinstance(type, str) and type == "constexpr"
        if (is_spelled or is_constexpr(parameters[name])) and name not in fixed:
            fail(f"'{name}' is a tl.constexpr, so it needs a value among the constants")
    return _bind(function, types, fixed)
