"""The functions of the vendor's maths library that are no scalar op. Each takes arrays."""

import math
from collections.abc import Callable

import numpy as np

from hfusion_xdsl.execution.common.rounding import F64, to_float
from hfusion_xdsl.execution.common.scalar_ops import KERNELS, in_f64
from hfusion_xdsl.execution.engine.dtypes import Array, bits, signed


def _next_after(x: Array, towards: Array) -> Array:
    """Floats of one sign are in the order of their bits."""
    one = bits(x).dtype.type(1)
    code: Array = bits(x) + np.where((towards > x) == (x > 0), 1, -1).astype(one.dtype)
    moved = np.asarray(code).view(x.dtype)
    least = KERNELS["math.copysign"](np.asarray(one).view(x.dtype), towards)
    found = np.where(x == towards, towards, np.where(x == 0, least, moved))
    return np.where(np.isnan(x) | np.isnan(towards), x + towards, found)


def _each(function: Callable[[float], float], x: Array) -> Array:
    return np.asarray(np.frompyfunc(function, 1, 1)(x), F64)


def _log_gamma(x: Array) -> Array:
    is_infinite = ((x <= 0) & (x == np.floor(x))) | (x > 1e305)
    return np.where(is_infinite, np.inf, _each(math.lgamma, np.where(is_infinite, 1, x)))


def _inverse_erf(y: Array) -> Array:
    """Newton's method. Near 1 it solves for the logarithm of `erfc`, which is nearly a parabola."""
    size = np.where(abs(y) < 1, abs(y), 0)
    x = np.sqrt(-np.log1p(-size * size))
    for _ in range(5):
        slope, tail = 2 / math.sqrt(math.pi) * np.exp(-x * x), _each(math.erfc, x)
        gap = np.where(size < 0.5, size - _each(math.erf, x), tail * np.log(tail / (1 - size)))
        x = x + gap / slope
    return np.copysign(np.where(abs(y) < 1, x, np.where(abs(y) == 1, np.inf, np.nan)), y)


def _bessel_i0(x: Array) -> Array:
    return np.where(abs(x) > 709, np.inf, np.i0(x))


def _divide_towards_zero(a: Array, b: Array) -> Array:
    """A quotient of f32 that is not exact is too far from any f32 for f64 to round it onto one."""
    return to_float(np.asarray(a.astype(F64) / b.astype(F64)), a.dtype, "trunc")


SPECIAL: dict[str, Callable[..., Array]] = {
    "cyl_bessel_i0": in_f64(_bessel_i0),
    "div_rz": _divide_towards_zero,
    "erfinv": in_f64(_inverse_erf),
    "float_as_int": signed,
    "hypot": in_f64(np.hypot),
    "lgamma": in_f64(_log_gamma),
    "nextafter": _next_after,
    "signbit": np.signbit,
}
"""By the name in `functions.COMPOSED`."""
