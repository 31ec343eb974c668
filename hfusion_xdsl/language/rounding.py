"""Neighbouring floats, and arithmetic that rounds up, down or toward zero."""

from collections.abc import Callable

from xdsl.dialects.math import CopySignOp

from . import dtypes
from .casts import cast
from .elementwise import div_rn, fma, sqrt_rn, uniform
from .operators import where
from .special import negated
from .values import tensor

Rounded = tuple[tensor, tensor, tensor]
"""The nearest float, whether that is too high, and whether it is too low."""


def _bits(x: tensor) -> tensor:
    return cast(x, dtypes.get_int_dtype(x.dtype.primitive_bitwidth, signed=True), bitcast=True)


def signbit(x: tensor) -> tensor:
    return _bits(x) < 0


def _moved(x: tensor, step: tensor) -> tensor:
    """The float above `x` for a step of 1, and below it for -1. A zero moves in its sign's way."""
    bits = _bits(x)
    step = cast(step, bits.dtype)
    return cast(where(bits < 0, bits - step, bits + step), x.dtype, bitcast=True)


def nextafter(x: tensor, y: tensor) -> tensor:
    start = where(x == 0, uniform(CopySignOp, x, y), x)
    return where(y != y, y, _moved(start, where(y < x, -1, y > x)))


def _excess(x: tensor, y: tensor, z: tensor) -> tensor:
    """Whether `z` is above the exact `x * y`. A difference that underflows keeps its sign."""
    difference = fma(x, y, negated(z))
    return signbit(difference) & (difference == difference)


def product(x: tensor, y: tensor) -> Rounded:
    nearest = x * y
    return nearest, _excess(x, y, nearest), _excess(negated(x), y, negated(nearest))


def quotient(x: tensor, y: tensor) -> Rounded:
    nearest, dividend = div_rn(x, y), where(y < 0, negated(x), x)
    too_high = _excess(negated(nearest), abs(y), negated(dividend))
    return nearest, too_high, _excess(nearest, abs(y), dividend)


def root(x: tensor) -> Rounded:
    nearest = sqrt_rn(x)
    return nearest, _excess(negated(nearest), nearest, negated(x)), _excess(nearest, nearest, x)


def total(x: tensor, y: tensor) -> Rounded:
    nearest, is_larger = x + y, abs(x) > abs(y)
    error = where(is_larger, y, x) - (nearest - where(is_larger, x, y))
    return nearest, error < 0, error > 0


MODES: dict[str, Callable[[tensor, tensor, tensor], tensor]] = {
    "rd": lambda x, high, low: _moved(x, where(high, -1, 0)),
    "ru": lambda x, high, low: _moved(x, low),
    "rz": lambda x, high, low: _moved(x, where(signbit(x), low, where(high, -1, 0))),
}
"""From a `Rounded`, the result that is rounded down, up or toward zero."""
