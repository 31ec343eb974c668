"""Python's operators on tensors, with Triton's promotion and broadcasting.

Like Triton, this builds `arith` on whole tensors; `convert-triton-to-hfusion` names the ops.
"""

from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation

from hfusion_xdsl.dialects import upstream

from . import dtypes
from .casts import cast, convert
from .shapes import broadcast_all
from .tracing import apply, fail
from .values import Operand, as_operand, as_tensor, constant, ir_type, tensor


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


@dataclass(frozen=True)
class _Comparison:
    """A Python number keeps its own type here, as in Triton."""

    signed: str
    unsigned: str
    floating: str

    def __call__(self, a: object, b: object) -> tensor:
        x, y = unify(as_tensor(a), as_tensor(b))
        if x.dtype.is_floating():
            op, number = arith.CmpfOp, arith.CMPF_COMPARISON_OPERATIONS.index(self.floating)
        else:
            name = self.signed if x.dtype.is_int_signed() else self.unsigned
            op, number = arith.CmpiOp, arith.CMPI_COMPARISON_OPERATIONS.index(name)
        result_type, predicate = ir_type(dtypes.int1, x.shape), IntegerAttr(number, 64)
        return tensor(
            apply(op, [x.handle, y.handle], result_type, predicate=predicate), dtypes.int1
        )


add = Binary("+", arith.AddiOp, arith.AddiOp, arith.AddfOp)
sub = Binary("-", arith.SubiOp, arith.SubiOp, arith.SubfOp)
mul = Binary("*", arith.MuliOp, arith.MuliOp, arith.MulfOp)
floordiv = Binary("//", arith.DivSIOp, arith.DivUIOp, dividing=True)
mod = Binary("%", arith.RemSIOp, arith.RemUIOp, upstream.RemFOp, dividing=True)
and_ = Binary("&", arith.AndIOp, arith.AndIOp)
or_ = Binary("|", arith.OrIOp, arith.OrIOp)
xor = Binary("^", arith.XOrIOp, arith.XOrIOp)
lshift = Binary("<<", arith.ShLIOp, arith.ShLIOp)
_arithmetic_shift = Binary(">>", arith.ShRSIOp, arith.ShRSIOp)
_logical_shift = Binary(">>", arith.ShRUIOp, arith.ShRUIOp)

less = _Comparison("slt", "ult", "olt")
less_equal = _Comparison("sle", "ule", "ole")
equal = _Comparison("eq", "eq", "oeq")
not_equal = _Comparison("ne", "ne", "une")


def truediv(a: object, b: object) -> tensor:
    """Division is always in float32."""
    x, y = broadcast_all(*(convert(as_operand(side), dtypes.float32) for side in (a, b)))
    return tensor(apply(arith.DivfOp, [x.handle, y.handle], x.handle.type), x.dtype)


def rshift(a: object, b: object) -> tensor:
    """The shift is arithmetic if the first tensor is signed, whatever the promoted type is."""
    first = a if isinstance(a, tensor) else as_tensor(b)
    return (_arithmetic_shift if first.dtype.is_int_signed() else _logical_shift)(a, b)


def negate(x: tensor) -> tensor:
    """`0 - x`, so the negative of 0.0 is 0.0."""
    return sub(constant(0, x.dtype), x)


def invert(x: tensor) -> tensor:
    if not x.dtype.is_int():
        fail(f"~ needs integers, not {x.dtype}")
    all_ones = -1 if x.dtype.is_int_signed() else dtypes.value_range(x.dtype)[-1]
    return xor(x, constant(all_ones, x.dtype))


def where(condition: Operand, x: Operand, y: Operand) -> tensor:
    """`x` where `condition` is not zero, and `y` elsewhere."""
    x, y = as_operand(x), as_operand(y)
    dtype = common_type(x, y)
    operands = broadcast_all(cast(condition, dtypes.int1), convert(x, dtype), convert(y, dtype))
    handles = [operand.handle for operand in operands]
    return tensor(apply(arith.SelectOp, handles, handles[1].type), dtype)
