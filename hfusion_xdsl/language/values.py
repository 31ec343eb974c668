"""What a kernel's variables hold while it is traced, and how plain Python values join them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, IntegerType, TensorType
from xdsl.ir import Attribute, Operation, SSAValue

from hfusion_xdsl.dialects.shapes import shape_of

from . import dtypes
from .constants import plain
from .dtypes import Number
from .tracing import apply, fail, on_whole_tensors, shared

Shape = tuple[int, ...]
Function = TypeVar("Function", bound=Callable[..., object])

TRITON_MAX_TENSOR_NUMEL = 1 << 20

_HINTS = {
    "ndarray": ": pass it to the kernel as an argument",
    "buffer": ": call .to_tensor() on it",
}


class tensor:
    """A value that is known at run time: a block of static shape, or a scalar if that is `()`.

    Its methods and operators are the functions that `method` and `operator` mark.
    """

    holds_booleans = False
    """Whether a load of booleans gave this int8 tensor, so that `~` is a logical negation."""

    __array_ufunc__ = None  # so that NumPy scalars defer to the reflected operators

    def __init__(self, handle: SSAValue, dtype: dtypes.dtype):
        self.handle = handle
        self.dtype = dtype.scalar
        self.shape: Shape = shape_of(handle.type)
        if prod(self.shape) > TRITON_MAX_TENSOR_NUMEL and not on_whole_tensors():
            fail(f"a {self} has more than Triton's limit of {TRITON_MAX_TENSOR_NUMEL} elements")

    def __repr__(self) -> str:
        return f"{self.dtype}{list(self.shape) or ''}"

    def __hash__(self) -> int:
        return id(self)

    @property
    def type(self) -> dtypes.dtype:
        return dtypes.block_type(self.dtype, self.shape) if self.shape else self.dtype

    @property
    def numel(self) -> int:
        return prod(self.shape)

    @property
    def T(self) -> tensor:
        return self.trans()

    if TYPE_CHECKING:  # For type checkers, the types of what `method` and `operator` add.

        def __getattr__(self, name: str) -> Callable[..., tensor]: ...
        def _unary(self) -> tensor: ...
        def _binary(self, other: object, /) -> tensor: ...

        __neg__ = __invert__ = __abs__ = _unary
        __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = _binary
        __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = _binary
        __and__ = __or__ = __xor__ = __lshift__ = __rshift__ = _binary
        __rand__ = __ror__ = __rxor__ = __rlshift__ = __rrshift__ = _binary
        __eq__ = __ne__ = _binary  # pyright: ignore[reportAssignmentType]
        __lt__ = __le__ = __gt__ = __ge__ = __getitem__ = _binary

    def __pos__(self) -> tensor:
        return self

    def __bool__(self) -> NoReturn:
        fail(
            f"this {self} is known only at run time, so Python cannot branch on it: use tl.where, "
            "or an `if` in the `def` of a @jit function whose source can be read"
        )

    def __index__(self) -> NoReturn:
        fail(f"this {self} is known only at run time, but a constant (tl.constexpr) is needed")

    def __iter__(self) -> NoReturn:
        fail(f"cannot unpack or loop over a {self}: index it, or use tl.split")

    def __setitem__(self, key: object, value: object) -> NoReturn:
        fail("tensors cannot be changed in place: use al.insert_slice or tl.where")


Operand = tensor | Number


def method(*names: str) -> Callable[[Function], Function]:
    """Make a function of a tensor a method too, under these names or else its own."""

    def register(function: Function) -> Function:
        for name in names or [function.__name__]:
            setattr(tensor, name, function)
        return function

    return register


def operator(name: str, reflected: str | None = None) -> Callable[[Function], Function]:
    """Make a function of two operands a special method, and its reflection another."""

    def register(function: Function) -> Function:
        def forward(self: tensor, other: object) -> object:
            return function(self, other)

        def backward(self: tensor, other: object) -> object:
            return function(other, self)

        method(name)(forward)
        if reflected is not None:
            method(reflected)(backward)
        return function

    return register


@lru_cache(maxsize=1024)
def ir_type(dtype: dtypes.dtype, shape: Shape) -> Attribute:
    return TensorType(dtype.ir, shape) if shape else dtype.ir


def as_operand(value: object) -> Operand:
    """A tensor as it is, or a number as Python's own."""
    value = plain(value)
    if isinstance(value, np.generic):
        value = cast(object, cast(Any, value).item())
    if not isinstance(value, Operand):
        kind = type(value).__name__
        fail(f"expected a tensor or a number, not a {kind}{_HINTS.get(kind, '')}")
    return value


def _integer(number: int, dtype: dtypes.dtype) -> Operation:
    op = arith.ConstantOp(IntegerAttr(number, cast(IntegerType, dtype.ir), truncate_bits=True))
    op.result.name_hint = f"c{number}_{dtype.ir}"
    return op


def _float(digits: str, dtype: dtypes.dtype) -> Operation:
    with np.errstate(over="ignore"):
        rounded = float(np.array(float(digits)).astype(dtype.numpy))
    op = arith.ConstantOp(FloatAttr(rounded, cast(Any, dtype.ir)))
    op.result.name_hint = "cst"
    return op


def constant(number: Number, dtype: dtypes.dtype) -> tensor:
    """A scalar of `dtype`. A float is rounded, and an integer must fit."""
    if dtype.is_floating():  # As text, 0.0 and -0.0 are different keys.
        return tensor(shared(_float, repr(float(number)), dtype), dtype)
    if not dtype.is_int():
        fail(f"a number cannot stand for a {dtype}")
    if (whole := int(bool(number) if dtype.is_bool() else number)) not in dtypes.value_range(dtype):
        fail(f"{number} is out of range for {dtype}")
    return tensor(shared(_integer, whole, dtype), dtype)


def compare(predicate: str, x: tensor, y: tensor) -> tensor:
    """`arith.cmpf` or `arith.cmpi` of two tensors that have one type and one shape."""
    if x.dtype.is_floating():
        op, predicates = arith.CmpfOp, arith.CMPF_COMPARISON_OPERATIONS
    else:
        op, predicates = arith.CmpiOp, arith.CMPI_COMPARISON_OPERATIONS
    type, number = ir_type(dtypes.int1, x.shape), IntegerAttr(predicates.index(predicate), 64)
    return tensor(apply(op, [x.handle, y.handle], type, predicate=number), dtypes.int1)


def as_tensor(value: object) -> tensor:
    operand = as_operand(value)
    return operand if isinstance(operand, tensor) else constant(operand, dtypes.dtype_of(operand))


def as_block(value: object, user: str) -> tensor:
    """A tensor of rank 1 or more."""
    if not (block := as_tensor(value)).shape:
        fail(f"{user} needs a tensor with at least one dim, not a scalar")
    return block


def _advice(value: tensor) -> str:
    if not isinstance(value.handle.owner, arith.ConstantOp):
        return ""
    return ": a number that is assigned becomes a tensor, unless it is written `N: tl.constexpr = `"


def as_int(value: object, what: str) -> int:
    if isinstance(value, tensor):
        fail(f"{what} must be a constant (tl.constexpr), not a runtime {value}{_advice(value)}")
    if not isinstance(value := plain(value), int | np.integer):
        fail(f"{what} must be an integer, not {value!r}")
    return int(cast(int, value))


def as_choice(value: object, what: str, choices: Sequence[str]) -> str:
    if value not in choices:
        fail(f"{what} is one of {', '.join(map(repr, choices))}, not {value!r}")
    return str(plain(value))


def as_list(value: object, what: str) -> list[object]:
    if not isinstance(value := plain(value), list | tuple):
        fail(f"{what} must be a list or tuple, not {value!r}")
    return list(cast(Sequence[object], value))


def as_ints(values: Sequence[object], what: str) -> Shape:
    """Integers that came one by one, or as one list."""
    values = [plain(value) for value in values]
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
