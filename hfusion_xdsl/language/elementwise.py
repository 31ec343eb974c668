"""Elementwise functions."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from xdsl.dialects import arith, math
from xdsl.ir import Operation

from hfusion_xdsl.dialects import tt

from . import dtypes
from .casts import cast
from .constants import plain
from .operators import Binary, truediv, unify
from .tracing import apply, fail, on_whole_tensors
from .values import Operand, as_tensor, method, tensor


class PropagateNan(Enum):
    """Whether a NaN wins a maximum or minimum."""

    NONE = auto()
    ALL = auto()


MAXIMUM = {
    PropagateNan.NONE: Binary("maximum", arith.MaxSIOp, arith.MaxUIOp, arith.MaxnumfOp),
    PropagateNan.ALL: Binary("maximum", arith.MaxSIOp, arith.MaxUIOp, arith.MaximumfOp),
}
MINIMUM = {
    PropagateNan.NONE: Binary("minimum", arith.MinSIOp, arith.MinUIOp, arith.MinnumfOp),
    PropagateNan.ALL: Binary("minimum", arith.MinSIOp, arith.MinUIOp, arith.MinimumfOp),
}


def as_floats(value: object, user: str) -> tensor:
    if not (x := as_tensor(value)).dtype.is_floating():
        fail(f"{user} needs floats, not {x.dtype}: use .to(tl.float32)")
    return x


def uniform(op: type[Operation], x: tensor, *others: tensor) -> tensor:
    """An op whose operands and result have one type."""
    return tensor(apply(op, [each.handle for each in (x, *others)], x.handle.type), x.dtype)


def _unary(name: str, op: type[Operation]) -> Callable[[Operand], tensor]:
    def function(x: Operand) -> tensor:
        return uniform(op, as_floats(x, f"tl.{name}"))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"`{op.name}` of each element, which must be a float."
    return method()(function)


exp, exp2 = _unary("exp", math.ExpOp), _unary("exp2", math.Exp2Op)
log, log2 = _unary("log", math.LogOp), _unary("log2", math.Log2Op)
sqrt, rsqrt = _unary("sqrt", math.SqrtOp), _unary("rsqrt", math.RsqrtOp)
sin, cos = _unary("sin", math.SinOp), _unary("cos", math.CosOp)
tanh, erf = _unary("tanh", math.TanhOp), _unary("erf", math.ErfOp)
floor, sqrt_rn = _unary("floor", math.FloorOp), _unary("sqrt_rn", tt.PreciseSqrtOp)


@method()
def ceil(x: Operand) -> tensor:
    """Each element rounded up. Integers stay as they are."""
    x = as_tensor(x)
    return x if x.dtype.is_int() else uniform(math.CeilOp, as_floats(x, "tl.ceil"))


def fdiv(x: Operand, y: Operand, ieee_rounding: bool = False) -> tensor:
    """`x / y` of floats."""
    return truediv(as_floats(x, "tl.fdiv"), as_floats(y, "tl.fdiv"))


def div_rn(x: Operand, y: Operand) -> tensor:
    """`x / y`, correctly rounded, in the type of the operands."""
    a, b = unify(as_tensor(x), as_tensor(y))
    return uniform(tt.PreciseDivFOp, as_floats(a, "tl.div_rn"), b)


def umulhi(x: Operand, y: Operand) -> tensor:
    """The high half of the product of the bits, taken as unsigned."""
    a, b = unify(as_tensor(x), as_tensor(y))
    if not a.dtype.is_int() or a.dtype.int_bitwidth < 32:
        fail(f"tl.umulhi needs integers of 32 or 64 bits, not {a.dtype}")
    return uniform(tt.MulhiUIOp, a, b)


@method("abs", "__abs__")
def abs(x: Operand) -> tensor:
    """The magnitude of each element."""
    x = as_tensor(x)
    if x.dtype.is_int_unsigned():
        return x
    return uniform(math.AbsIOp if x.dtype.is_int() else math.AbsFOp, x)


@method()
def sigmoid(x: Operand) -> tensor:
    """`1 / (1 + exp(-x))`. With a grid, no step is rounded to a narrow float, as on a device."""
    x = as_floats(x, "tl.sigmoid")
    wide = x if on_whole_tensors() else cast(x, dtypes.promote(x.dtype, dtypes.float32))
    return 1 / (1 + exp(-wide))


def fma(x: Operand, y: Operand, z: Operand) -> tensor:
    """`x * y + z`, rounded once."""
    x, y = unify(x, y)
    x, z = unify(x, z)
    return uniform(math.FmaOp, as_floats(x, "tl.fma"), unify(y, z)[0], z)


def without_bfloat16(operand: Operand) -> tensor:
    """Triton takes maxima, minima and sums of bfloat16 in float32."""
    x = as_tensor(operand)
    return cast(x, dtypes.float32) if x.dtype == dtypes.bfloat16 else x


def maximum(x: Operand, y: Operand, propagate_nan: PropagateNan = PropagateNan.NONE) -> tensor:
    """The larger of each pair. A NaN loses, unless `propagate_nan` is `PropagateNan.ALL`."""
    return MAXIMUM[propagate_nan](without_bfloat16(x), without_bfloat16(y))


def minimum(x: Operand, y: Operand, propagate_nan: PropagateNan = PropagateNan.NONE) -> tensor:
    """The smaller of each pair. A NaN loses, unless `propagate_nan` is `PropagateNan.ALL`."""
    return MINIMUM[propagate_nan](without_bfloat16(x), without_bfloat16(y))


def clamp(
    x: Operand, min: Operand, max: Operand, propagate_nan: PropagateNan = PropagateNan.NONE
) -> tensor:
    """`x`, held between `min` and `max`. A NaN becomes `max`, unless it is propagated."""
    return maximum(minimum(x, max, propagate_nan), min, propagate_nan)


@method()
def cdiv(x: Any, div: Any) -> Any:
    """`x / div` rounded up; run-time integers must be positive. Of constants it is a constant."""
    x, div = plain(x), plain(div)
    if not isinstance(x, tensor) and not isinstance(div, tensor):
        return int(-(-x // div))
    types = as_tensor(x).dtype, as_tensor(div).dtype
    if dtypes.int1 in types:
        fail("tl.cdiv cannot take booleans")
    if all(each.is_int() for each in types):
        return (x + (div - 1)) // div
    return cast(ceil(x / div), types[0])
