"""Specializes a kernel on the arguments of a launch, by Triton's rules."""

import inspect
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast, get_args

import numpy as np

from hfusion_xdsl.execution.engine.dtypes import Array, is_float

from .. import dtypes
from ..blocks import tensor_descriptor
from ..constants import constexpr, plain
from ..signature import Argument, Constant, Parameter, Pointer, is_constexpr, spelled_type
from ..tracing import fail
from .arrays import (
    Allocation,
    HostPointer,
    TensorDescriptor,
    allocations_of,
    host_pointer,
    is_array,
)

_PYTHON_TYPES: dict[object, dtypes.dtype] = {
    bool: dtypes.int1,
    int: dtypes.int32,
    float: dtypes.float32,
}


@dataclass(frozen=True)
class KernelParam:
    """One parameter of a kernel, with the fields that Triton gives it."""

    num: int
    name: str
    default: Any
    annotation: Any
    is_constexpr: bool
    do_not_specialize: bool

    @property
    def has_default(self) -> bool:
        return self.default is not inspect.Parameter.empty

    @property
    def annotated_type(self) -> dtypes.dtype | None:
        if isinstance(self.annotation, type):
            return _PYTHON_TYPES.get(self.annotation)
        return self.annotation if isinstance(self.annotation, dtypes.dtype) else None


def params_of(function: Any, do_not_specialize: Collection[int | str]) -> list[KernelParam]:
    params: list[KernelParam] = []
    for at, (name, each) in enumerate(inspect.signature(function).parameters.items()):
        annotation: Any = each.annotation
        if isinstance(annotation, str):
            with suppress(Exception):  # Like Python, Triton ignores one that means nothing.
                annotation = spelled_type(annotation) or eval(annotation, function.__globals__)
        is_constant = any(
            part is constexpr or isinstance(part, constexpr)
            for part in (annotation, *get_args(annotation))
        )
        is_general = at in do_not_specialize or name in do_not_specialize
        is_constant |= is_constexpr(each)
        params.append(KernelParam(at, name, each.default, annotation, is_constant, is_general))
    return params


def as_python(value: Any) -> Any:
    """A NumPy number as Python's. Anything else as it is."""
    if type(value) is tuple:
        return tuple(map(as_python, cast(Any, value)))
    if not isinstance(value, np.generic):
        return value
    number: Any = cast(Any, value)
    return float(number) if is_float(number.dtype) else number.item()


def pointers_in(name: str, value: Any) -> Iterator[HostPointer]:
    """Of an argument that is an array, or a tuple with arrays in it."""
    if isinstance(value, tuple):
        for at, each in enumerate(cast(Any, value)):
            yield from pointers_in(f"{name}[{at}]", each)
    elif isinstance(value, TensorDescriptor):
        yield host_pointer(name, value.base)
    elif is_array(value):
        yield host_pointer(name, value)


@dataclass(frozen=True)
class _Scalar:
    type: dtypes.dtype
    value: Array


def _scalar(name: str, number: dtypes.Number, type: dtypes.dtype | None) -> _Scalar:
    if type is not None and type.is_ptr():
        fail(f"argument '{name}' is a pointer, so it takes an array and not a number")
    if type is None and isinstance(number, bool | float):
        type = dtypes.int1 if isinstance(number, bool) else dtypes.float32
    elif type is None:
        fitting = (t for t in (dtypes.int32, dtypes.int64) if number in dtypes.value_range(t))
        type = next(fitting, dtypes.uint64)
    is_whole = not isinstance(number, float)
    if type.is_int() and not (is_whole and int(number) in dtypes.value_range(type)):
        fail(f"argument '{name}' is {number}, which {type} does not hold")
    with np.errstate(over="ignore"):
        return _Scalar(type, np.array(number if type.is_int() else float(number), type.numpy))


def _classified(name: str, value: Any, param: KernelParam | None) -> Any:
    """A `Constant`, a `_Scalar`, a `HostPointer`, or a tuple of those. Entries have no `param`."""
    type = param.annotated_type if param else None
    if value is None or isinstance(value, constexpr) or (param and param.is_constexpr):
        return Constant(as_python(plain(value)))
    if is_array(value):
        pointee = type.element_ty if isinstance(type, dtypes.pointer_type) else None
        return host_pointer(name, value, pointee)
    if isinstance(value, TensorDescriptor):
        return _descriptor(name, value)
    if isinstance(value, tuple):
        entries = enumerate(cast(Any, value))
        return _like(value, [_classified(f"{name}[{at}]", each, None) for at, each in entries])
    if isinstance(value := as_python(value), dtypes.Number):
        is_one = value == 1 and not isinstance(value, bool | float)
        is_general = type is not None or (param is not None and param.do_not_specialize)
        return Constant(1) if is_one and not is_general else _scalar(name, value, type)
    if inspect.isfunction(getattr(value, "__wrapped__", None)):  # It is @jit, or of constants.
        return Constant(value)
    fail(
        f"argument '{name}' is a {value.__class__.__name__}: pass an array, a number or a tuple, "
        "or annotate the parameter as tl.constexpr"
    )


def _descriptor(name: str, host: TensorDescriptor) -> Any:
    if not len(host.shape) == len(host.strides) == len(host.block_shape) or host.strides[-1] != 1:
        fail(f"descriptor '{name}' needs lists of one length, and a last stride of 1")
    base = host_pointer(name, host.base)
    shape = tuple(_scalar(name, int(size), dtypes.int32) for size in host.shape)
    strides = (*(_scalar(name, int(step), dtypes.int64) for step in host.strides[:-1]), Constant(1))
    block = Constant(dtypes.block_type(base.element, host.block_shape))
    return _like(tensor_descriptor, [base, shape, strides, block, Constant(host.padding)])


def _like(model: Any, entries: list[Any]) -> Any:
    """A tuple, which is a named one if `model` is."""
    return getattr(model, "_make", tuple)(entries)


class Arguments:
    """What the kernel is traced for, and what the traced function is then given."""

    def __init__(
        self,
        params: list[KernelParam],
        values: Mapping[str, Any],
        unnamed: Sequence[HostPointer] = (),
    ):
        """`unnamed` is more memory that the kernel may reach, though no parameter points to it."""
        classified = {p.name: _classified(p.name, values[p.name], p) for p in params}
        classified |= {"data_ptr()": tuple(unnamed)} if unnamed else {}
        self._homes = allocations_of(self._pointers(tuple(classified.values())))
        self._passed: list[Allocation | Array] = []
        self.allocations: dict[Allocation, int] = {}
        """With the position of each among the function's arguments."""
        self.parameters = {name: self._parameter(each) for name, each in classified.items()}

    def inputs(self) -> list[Array]:
        """The function's arguments, with the memory itself for each allocation."""
        return [each.contents() if isinstance(each, Allocation) else each for each in self._passed]

    def _pointers(self, value: Any) -> Iterator[HostPointer]:
        if isinstance(value, HostPointer):
            yield value
        elif isinstance(value, tuple):
            for each in cast(Any, value):
                yield from self._pointers(each)

    def _parameter(self, value: Any) -> Parameter:
        match value:
            case Constant():
                return value
            case _Scalar(type, number):
                self._passed.append(number)
                return Argument(type)
            case HostPointer():
                home = self._homes[value]
                if home not in self.allocations:
                    self.allocations[home] = len(self._passed)
                    self._passed.append(home)
                if offset := home.offset_of(value):
                    self._passed.append(np.array(offset, np.int64))
                return Pointer(value.element, self.allocations[home], home.element, offset != 0)
            case _:
                return _like(value, [self._parameter(each) for each in value])
