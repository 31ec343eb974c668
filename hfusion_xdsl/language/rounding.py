"""Neighbouring floats, and arithmetic that rounds up, down or toward zero."""

from collections.abc import Callable

from . import dtypes
from .casts import cast
from .elementwise import div_rn, fma, sqrt_rn
from .operators import where
from .special import negated
from .values import tensor

Rounded = tuple[tensor, tensor, tensor]
"""The nearest float, whether that is too high, and whether it is too low."""


def _bits(x: tensor) -> tensor:
    return cast(x, dtypes.get_int_dtype(x.dtype.primitive_bitwidth, signed=True), bitcast=True)


def signbit(x: tensor) -> tensor:
    return _bits(x) < 0


def _neighbour(x: tensor, outward: tensor, inward: tensor) -> tensor:
    bits = _bits(x)
    return cast(where(outward, bits + 1, where(inward, bits - 1, bits)), x.dtype, bitcast=True)


def _moved(x: tensor, down: tensor, up: tensor) -> tensor:
    """The float below or above `x` where that is asked. A zero must move in its sign's way."""
    is_negative = signbit(x)
    return _neighbour(x, where(is_negative, down, up), where(is_negative, up, down))


def nextafter(x: tensor, y: tensor) -> tensor:
    start = where((x == y) | (y != y), y, where(x == 0, where(y < 0, -0.0, abs(x)), x))
    return _moved(start, y < x, y > x)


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
    "rd": lambda x, high, low: _moved(x, high, high & False),
    "ru": lambda x, high, low: _moved(x, low & False, low),
    "rz": lambda x, high, low: _neighbour(x, high & False, where(signbit(x), low, high)),
}
"""From a `Rounded`, the result that is rounded down, up or toward zero."""
