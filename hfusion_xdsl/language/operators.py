"""Python's operators on tensors, with Triton's promotion and broadcasting.

Like Triton, this builds `arith` on whole tensors; `convert-triton-to-hfusion` turns those into
named ops, for display.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeGuard

from xdsl.dialects import arith
from xdsl.ir import Operation

from hfusion_xdsl.dialects import tt, upstream

from . import dtypes
from .casts import cast, coerce, convert
from .shapes import broadcast_all
from .tracing import apply, fail, value_of
from .values import (
    Function,
    Operand,
    as_operand,
    as_tensor,
    compare,
    constant,
    method,
    operator,
    tensor,
)


def common_type(a: Operand, b: Operand, dividing: bool = False) -> dtypes.dtype:
    x, y = (side.dtype if isinstance(side, tensor) else side for side in (a, b))
    return dtypes.promote(x, y, dividing)


def unify(a: object, b: object, dividing: bool = False) -> list[tensor]:
    """Both operands in one type and one shape."""
    a, b = as_operand(a), as_operand(b)
    dtype = common_type(a, b, dividing)
    return broadcast_all(convert(a, dtype), convert(b, dtype))


@dataclass(frozen=True)
class Binary:
    """An operator, and the op for it on each kind of element that it takes."""

    name: str
    signed: type[Operation]
    unsigned: type[Operation]
    floating: type[Operation] | None = None
    dividing: bool = False

    def op_for(self, dtype: dtypes.dtype) -> type[Operation]:
        if dtype.is_int():
            return self.signed if dtype.is_int_signed() else self.unsigned
        return self.floating or fail(f"{self.name} needs integers, not {dtype}")

    def __call__(self, a: object, b: object) -> tensor:
        x, y = unify(a, b, self.dividing)
        return tensor(apply(self.op_for(x.dtype), [x.handle, y.handle], x.handle.type), x.dtype)


def _is_pointer(value: object) -> TypeGuard[tensor]:
    return isinstance(value, tensor) and value.dtype.is_ptr()


def _address(x: Operand) -> Operand:
    return cast(x, dtypes.int64) if _is_pointer(x) else x


def _moved(pointer: tensor, distance: object) -> tensor:
    if tt.is_block_pointer(pointer.handle.type):
        fail("a block pointer is moved by tl.advance")
    if not (offset := as_tensor(distance)).dtype.is_int():
        fail(f"a pointer is moved by an integer, not by a {offset.dtype}")
    if offset.dtype.is_int_unsigned():
        offset = cast(offset, dtypes.int64)
    pointer, offset = broadcast_all(pointer, offset)
    return tensor(value_of(tt.AddPtrOp(pointer.handle, offset.handle)), pointer.dtype)


@dataclass(frozen=True)
class _Comparison:
    """A predicate for each kind of element. As in Triton, a number counts as int32 or float32."""

    signed: str
    unsigned: str
    floating: str

    def __call__(self, a: object, b: object) -> tensor:
        sides = [_address(as_operand(side)) for side in (a, b)]
        first, second = (n.dtype if isinstance(n, tensor) else dtypes.dtype_of(n) for n in sides)
        x, y = broadcast_all(*(coerce(side, dtypes.promote(first, second)) for side in sides))
        if x.dtype.is_floating():
            return compare(self.floating, x, y)
        return compare(self.signed if x.dtype.is_int_signed() else self.unsigned, x, y)


def _arithmetic(name: str) -> Callable[[Function], Function]:
    return operator(f"__{name}__", f"__r{name}__")


add = Binary("+", arith.AddiOp, arith.AddiOp, arith.AddfOp)
sub = Binary("-", arith.SubiOp, arith.SubiOp, arith.SubfOp)
mul = _arithmetic("mul")(Binary("*", arith.MuliOp, arith.MuliOp, arith.MulfOp))
floordiv = _arithmetic("floordiv")(Binary("//", arith.DivSIOp, arith.DivUIOp, dividing=True))
mod = _arithmetic("mod")(Binary("%", arith.RemSIOp, arith.RemUIOp, upstream.RemFOp, dividing=True))
and_ = _arithmetic("and")(Binary("&", arith.AndIOp, arith.AndIOp))
or_ = _arithmetic("or")(Binary("|", arith.OrIOp, arith.OrIOp))
xor = _arithmetic("xor")(Binary("^", arith.XOrIOp, arith.XOrIOp))
lshift = _arithmetic("lshift")(Binary("<<", arith.ShLIOp, arith.ShLIOp))
_arithmetic_shift = Binary(">>", arith.ShRSIOp, arith.ShRSIOp)
_logical_shift = Binary(">>", arith.ShRUIOp, arith.ShRUIOp)

greater = operator("__gt__")(_Comparison("sgt", "ugt", "ogt"))
greater_equal = operator("__ge__")(_Comparison("sge", "uge", "oge"))
less = operator("__lt__")(_Comparison("slt", "ult", "olt"))
less_equal = operator("__le__")(_Comparison("sle", "ule", "ole"))
equal = operator("__eq__")(_Comparison("eq", "eq", "oeq"))
not_equal = operator("__ne__")(_Comparison("ne", "ne", "une"))


@_arithmetic("add")
def plus(x: object, y: object, sanitize_overflow: bool = True) -> tensor:
    """`x + y`, where either may be a pointer."""
    if _is_pointer(x):
        return _moved(x, y)
    return _moved(y, x) if _is_pointer(y) else add(x, y)


@_arithmetic("sub")
def minus(x: object, y: object, sanitize_overflow: bool = True) -> tensor:
    """`x - y`, where `x` may be a pointer."""
    if not _is_pointer(x) or _is_pointer(y):
        return sub(x, y)
    if isinstance(y, tensor) and y.dtype.is_int_unsigned():
        y = cast(y, dtypes.int64)  # In its own type, its negative would wrap to a positive number.
    return _moved(x, -as_operand(y))


def times(x: object, y: object, sanitize_overflow: bool = True) -> tensor:
    return mul(x, y)


@_arithmetic("truediv")
def truediv(a: object, b: object) -> tensor:
    """Division is in float32, unless an operand is a float64."""
    sides = as_operand(a), as_operand(b)
    has_float = any(
        isinstance(n, float) or (isinstance(n, tensor) and not n.dtype.is_int()) for n in sides
    )
    dtype = common_type(*sides, dividing=True) if has_float else dtypes.float32
    x, y = broadcast_all(*(convert(side, dtype) for side in sides))
    return tensor(apply(arith.DivfOp, [x.handle, y.handle], x.handle.type), x.dtype)


@_arithmetic("rshift")
def rshift(a: object, b: object) -> tensor:
    """The shift is arithmetic if the first tensor is signed, whatever the promoted type is."""
    first = a if isinstance(a, tensor) else as_tensor(b)
    return (_arithmetic_shift if first.dtype.is_int_signed() else _logical_shift)(a, b)


@method("__neg__")
def negate(x: tensor) -> tensor:
    """`0 - x`, so the negative of 0.0 is 0.0."""
    return sub(constant(0, x.dtype), x)


@method("__invert__")
def invert(x: tensor) -> tensor:
    x = _truth(x) if x.holds_booleans else x
    if not x.dtype.is_int():
        fail(f"~ needs integers, not {x.dtype}")
    all_ones = -1 if x.dtype.is_int_signed() else dtypes.value_range(x.dtype)[-1]
    return xor(x, constant(all_ones, x.dtype))


def _truth(x: Operand) -> tensor:
    return cast(x, dtypes.int1)


@method()
def logical_and(a: Operand, b: Operand) -> tensor:
    return and_(_truth(a), _truth(b))


@method()
def logical_or(a: Operand, b: Operand) -> tensor:
    return or_(_truth(a), _truth(b))


def where(condition: Operand, x: Operand, y: Operand) -> tensor:
    """`x` where `condition` is not zero, and `y` elsewhere."""
    x, y = as_operand(x), as_operand(y)
    is_pointers = _is_pointer(x) and _is_pointer(y) and x.dtype == y.dtype
    dtype = as_tensor(x).dtype if is_pointers else common_type(x, y)
    operands = broadcast_all(cast(condition, dtypes.int1), convert(x, dtype), convert(y, dtype))
    handles = [operand.handle for operand in operands]
    return tensor(apply(arith.SelectOp, handles, handles[1].type), dtype)
