"""What a kernel's variables hold while it is traced, and how plain Python values join them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from math import prod
from typing import Any, NoReturn, cast

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr, IndexType, IntegerAttr, IntegerType, TensorType
from xdsl.ir import Attribute, SSAValue
from xdsl.utils.hints import isa

from . import dtypes
from .dtypes import Number
from .tracing import apply, fail, value_of

Shape = tuple[int, ...]

_HINTS = {
    "ndarray": ": pass it to the kernel as an argument",
    "buffer": ": call .to_tensor() on it",
}


def _method(path: str, reflected: bool = False) -> Callable[..., tensor]:
    """The method form of a function in a module that imports this one, and so is found late."""
    module, name = path.split(".")

    def method(self: tensor, *args: Any, **kwargs: Any) -> tensor:
        function = getattr(import_module(f"{__package__}.{module}"), name)
        return function(*args, self) if reflected else function(self, *args, **kwargs)

    return method


def _operator(name: str) -> tuple[Callable[..., tensor], Callable[..., tensor]]:
    return _method(f"operators.{name}"), _method(f"operators.{name}", reflected=True)


class tensor:
    """A value that is known at run time: a block of static shape, or a scalar if that is `()`."""

    __array_ufunc__ = None  # so that NumPy scalars defer to the reflected operators

    def __init__(self, handle: SSAValue, dtype: dtypes.dtype):
        self.handle = handle
        self.dtype = dtype
        self.shape: Shape = handle.type.get_shape() if isa(handle.type, TensorType) else ()

    def __repr__(self) -> str:
        return f"{self.dtype}{list(self.shape) or ''}"

    @property
    def numel(self) -> int:
        return prod(self.shape)

    @property
    def T(self) -> tensor:
        return self.trans()

    __add__, __radd__ = _operator("add")
    __sub__, __rsub__ = _operator("sub")
    __mul__, __rmul__ = _operator("mul")
    __truediv__, __rtruediv__ = _operator("truediv")
    __floordiv__, __rfloordiv__ = _operator("floordiv")
    __mod__, __rmod__ = _operator("mod")
    __and__, __rand__ = _operator("and_")
    __or__, __ror__ = _operator("or_")
    __xor__, __rxor__ = _operator("xor")
    __lshift__, __rlshift__ = _operator("lshift")
    __rshift__, __rrshift__ = _operator("rshift")
    __lt__, __gt__ = _operator("less")
    __le__, __ge__ = _operator("less_equal")
    __eq__ = cast(Any, _method("operators.equal"))
    __ne__ = cast(Any, _method("operators.not_equal"))
    __hash__ = object.__hash__
    __neg__ = _method("operators.negate")
    __invert__ = _method("operators.invert")
    __getitem__ = _method("slicing.subscript")

    to = cast = _method("casts.cast")
    abs = __abs__ = _method("elementwise.abs")
    exp = _method("elementwise.exp")
    exp2 = _method("elementwise.exp2")
    log = _method("elementwise.log")
    log2 = _method("elementwise.log2")
    sqrt = _method("elementwise.sqrt")
    rsqrt = _method("elementwise.rsqrt")
    sin = _method("elementwise.sin")
    cos = _method("elementwise.cos")
    erf = _method("elementwise.erf")
    floor = _method("elementwise.floor")
    ceil = _method("elementwise.ceil")
    sigmoid = _method("elementwise.sigmoid")
    sum = _method("reductions.sum")
    max = _method("reductions.max")
    min = _method("reductions.min")
    argmax = _method("reductions.argmax")
    argmin = _method("reductions.argmin")
    softmax = _method("reductions.softmax")
    reshape = view = _method("shapes.reshape")
    ravel = _method("shapes.ravel")
    expand_dims = _method("shapes.expand_dims")
    broadcast_to = _method("shapes.broadcast_to")
    permute = _method("shapes.permute")
    trans = _method("shapes.trans")
    flip = _method("movement.flip")
    gather = _method("movement.gather")
    split = _method("movement.split")

    def __pos__(self) -> tensor:
        return self

    def __bool__(self) -> NoReturn:
        fail(
            f"this {self} is known only at run time, so Python cannot branch on it: use tl.where, "
            "& | ~, tl.minimum or tl.maximum, or make it a tl.constexpr"
        )

    def __index__(self) -> NoReturn:
        fail(f"this {self} is known only at run time, but a constant (tl.constexpr) is needed")

    def __iter__(self) -> NoReturn:
        fail(f"cannot unpack or loop over a {self}: index it, or use tl.split")

    def __setitem__(self, key: object, value: object) -> NoReturn:
        fail("tensors cannot be changed in place: use al.insert_slice or tl.where")


Operand = tensor | Number


def ir_type(dtype: dtypes.dtype, shape: Sequence[int]) -> Attribute:
    return TensorType(dtype.ir, shape) if shape else dtype.ir


def as_operand(value: object) -> Operand:
    """A tensor as it is, or a number as Python's own."""
    if isinstance(value, np.generic):
        value = cast(object, cast(Any, value).item())
    if not isinstance(value, Operand):
        kind = type(value).__name__
        fail(f"expected a tensor or a number, not a {kind}{_HINTS.get(kind, '')}")
    return value


def constant(number: Number, dtype: dtypes.dtype) -> tensor:
    """A scalar of `dtype`. A float is rounded, and an integer must fit."""
    if isa(dtype.ir, IntegerType):
        whole = bool(number) if dtype.is_bool() else int(number)
        if int(whole) not in dtypes.value_range(dtype):
            fail(f"{number} is out of range for {dtype}")
        op = arith.ConstantOp(IntegerAttr(int(whole), dtype.ir, truncate_bits=True))
        op.result.name_hint = f"c{int(whole)}_{dtype.ir}"
    else:
        with np.errstate(over="ignore"):
            rounded = float(np.array(float(number)).astype(dtype.numpy))
        op = arith.ConstantOp(FloatAttr(rounded, cast(Any, dtype.ir)))
        op.result.name_hint = "cst"
    return tensor(value_of(op), dtype)


def as_tensor(value: object) -> tensor:
    operand = as_operand(value)
    return operand if isinstance(operand, tensor) else constant(operand, dtypes.dtype_of(operand))


def as_block(value: object, user: str) -> tensor:
    """A tensor of rank 1 or more."""
    if not (block := as_tensor(value)).shape:
        fail(f"{user} needs a tensor with at least one dim, not a scalar")
    return block


def as_int(value: object, what: str) -> int:
    if isinstance(value, tensor):
        fail(f"{what} must be a constant (tl.constexpr), not a runtime {value}")
    if not isinstance(value, int | np.integer):
        fail(f"{what} must be an integer, not {value!r}")
    return int(cast(int, value))


def as_list(value: object, what: str) -> list[object]:
    if not isinstance(value, list | tuple):
        fail(f"{what} must be a list or tuple, not {value!r}")
    return list(cast(Sequence[object], value))


def as_ints(values: Sequence[object], what: str) -> Shape:
    """Integers that came one by one, or as one list."""
    if len(values) == 1 and isinstance(values[0], list | tuple):
        values = cast(Sequence[object], values[0])
    return tuple(as_int(value, f"each entry of {what}") for value in values)


def as_shape(*values: object) -> Shape:
    shape = as_ints(values, "the shape")
    if any(size < 0 for size in shape):
        fail(f"the shape {list(shape)} has a negative size")
    return shape


def as_axis(value: object, rank: int) -> int:
    """An axis, counted from the end if it is negative."""
    if not -rank <= (axis := as_int(value, "the axis")) < rank:
        fail(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def as_offset(value: object, what: str) -> int | tensor:
    """A constant integer or a runtime one."""
    if not isinstance(value, tensor):
        return as_int(value, what)
    if value.shape or not value.dtype.is_int():
        fail(f"{what} must be an integer scalar, not a {value}")
    return value


def to_index(scalar: tensor) -> SSAValue:
    if scalar.dtype.is_int_unsigned():
        scalar = scalar.to(dtypes.int64)
    return apply(arith.IndexCastOp, [scalar.handle], IndexType())
