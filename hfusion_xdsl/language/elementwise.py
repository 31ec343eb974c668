"""Elementwise functions."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from xdsl.dialects import arith, math
from xdsl.ir import Operation

from . import dtypes
from .casts import cast
from .operators import Binary, unify
from .tracing import apply, fail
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


def _on_floats(name: str, op: type[Operation], *operands: tensor) -> tensor:
    x = operands[0]
    if not x.dtype.is_floating():
        fail(f"tl.{name} needs floats, not {x.dtype}: use .to(tl.float32)")
    return tensor(apply(op, [each.handle for each in operands], x.handle.type), x.dtype)


def _unary(name: str, op: type[Operation]) -> Callable[[Operand], tensor]:
    def function(x: Operand) -> tensor:
        return _on_floats(name, op, as_tensor(x))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"`{op.name}` of each element, which must be a float."
    return method()(function)


exp, exp2 = _unary("exp", math.ExpOp), _unary("exp2", math.Exp2Op)
log, log2 = _unary("log", math.LogOp), _unary("log2", math.Log2Op)
sqrt, rsqrt = _unary("sqrt", math.SqrtOp), _unary("rsqrt", math.RsqrtOp)
sin, cos = _unary("sin", math.SinOp), _unary("cos", math.CosOp)
tanh, erf = _unary("tanh", math.TanhOp), _unary("erf", math.ErfOp)
floor, ceil = _unary("floor", math.FloorOp), _unary("ceil", math.CeilOp)


@method("abs", "__abs__")
def abs(x: Operand) -> tensor:
    """The magnitude of each element."""
    x = as_tensor(x)
    if x.dtype.is_int_unsigned():
        return x
    op = math.AbsIOp if x.dtype.is_int() else math.AbsFOp
    return tensor(apply(op, [x.handle], x.handle.type), x.dtype)


@method()
def sigmoid(x: Operand) -> tensor:
    """`1 / (1 + exp(-x))`."""
    return 1 / (1 + exp(-as_tensor(x)))


def fma(x: Operand, y: Operand, z: Operand) -> tensor:
    """`x * y + z`, rounded once."""
    x, y = unify(x, y)
    x, z = unify(x, z)
    return _on_floats("fma", math.FmaOp, x, unify(y, z)[0], z)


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


def cdiv(x: Any, div: Any) -> Any:
    """`x / div` rounded up, for positive integers. Of constants it is a constant."""
    return (x + div - 1) // div
