"""Special functions of float32 tensors, composed of elementary ones.

The smooth factor of each is a polynomial that interpolates Python's own function at Chebyshev
points, so there are no tables of coefficients. Both sides of each `where` are computed.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from statistics import NormalDist
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.math import CopySignOp, PowFOp, RoundEvenOp

from .elementwise import PropagateNan, exp, floor, fma, log, maximum, minimum, sin, sqrt, uniform
from .operators import where
from .values import tensor


@dataclass(frozen=True)
class _Interpolant:
    function: Callable[[float], float]
    low: float
    high: float
    degree: int

    @cached_property
    def _coefficients(self) -> list[float]:
        """The highest first, for a variable that runs from -1 to 1."""
        chebyshev: Any = np.polynomial.chebyshev
        points = chebyshev.chebpts1(self.degree + 1)
        values = [self.function(self.low + (t + 1) / 2 * (self.high - self.low)) for t in points]
        return chebyshev.cheb2poly(chebyshev.chebfit(points, values, self.degree))[::-1].tolist()

    def __call__(self, x: tensor) -> tensor:
        t = (x - (self.low + self.high) / 2) * (2 / (self.high - self.low))
        first, second, *rest = self._coefficients
        return reduce(lambda total, each: total * t + each, rest, t * first + second)


def _capped(x: tensor, limit: float) -> tensor:
    return minimum(x, limit, PropagateNan.ALL)


def _with_sign(magnitude: tensor, sign: tensor) -> tensor:
    return uniform(CopySignOp, magnitude, sign)


def negated(x: tensor) -> tensor:
    """Unlike `-x`, this changes the sign of a zero."""
    return uniform(arith.NegfOp, x)


def hypot(*sides: tensor) -> tensor:
    """The length of a vector, scaled so that no square overflows."""
    magnitudes = [abs(each) for each in sides]
    largest = reduce(maximum, magnitudes)
    scale = where(largest == 0, 1.0, largest)
    squares = [(ratio := each / scale) * ratio for each in magnitudes]
    return where(largest == math.inf, largest, scale * sqrt(sum(squares[1:], squares[0])))


def _within_one(x: tensor) -> tensor:
    """`x` less the nearest even number."""
    return x - uniform(RoundEvenOp, x * 0.5) * 2


def sinpi(x: tensor) -> tensor:
    size = abs(turn := _within_one(x))
    return _with_sign(sin(minimum(size, 1 - size) * math.pi), where(turn == 0, x, turn))


def cospi(x: tensor) -> tensor:
    return sin((0.5 - abs(_within_one(x))) * math.pi)


def _erfc_factor(t: float) -> float:
    return math.erfc(x := 2 / t - 2) * math.exp(x * x) / t


_ERFC_FACTOR = _Interpolant(_erfc_factor, 2 / 12.5, 1, 10)


def erfc(x: tensor) -> tensor:
    size = _capped(abs(x), 10.5)
    square, t = size * size, 2 / (size + 2)
    tail = _ERFC_FACTOR(t) * t * (1 - fma(size, size, -square)) * exp(-square)
    return where(x < 0, 2 - tail, tail)


def _erfinv_factor(root: float) -> float:
    x = math.sqrt(-math.expm1(-root * root))
    return -NormalDist().inv_cdf(math.exp(-root * root) / (1 + x) / 2) / math.sqrt(2) / x


_ERFINV_CENTRE = _Interpolant(lambda w: _erfinv_factor(math.sqrt(w)), 0, 4, 8)
_ERFINV_TAIL = _Interpolant(_erfinv_factor, 2, 4.1, 10)


def erfinv(x: tensor) -> tensor:
    w = -log((1 - x) * (1 + x))
    factor = where(w < 4, _ERFINV_CENTRE(w), _ERFINV_TAIL(sqrt(w)))
    return where(w == math.inf, w, factor) * x


def _i0_factor(t: float) -> float:
    return float(np.i0(x := 4 / t - 4)) * math.exp(-x) / math.sqrt(t)


_I0_FACTOR = _Interpolant(_i0_factor, 0.04, 1, 18)


def cyl_bessel_i0(x: tensor) -> tensor:
    size = _capped(abs(x), 96)
    t, half = 4 / (size + 4), exp(size * 0.5)
    return _I0_FACTOR(t) * sqrt(t) * half * half


def _lgamma_factor(logarithm: float) -> float:
    return math.lgamma(x := math.exp(logarithm)) / ((x - 1) * (x - 2))


_STIRLING_FROM = 8
_LGAMMA_FACTOR = _Interpolant(_lgamma_factor, 0, math.log(_STIRLING_FROM), 8)


def _lgamma_of_small(x: tensor) -> tensor:
    """That of `x`, or of `x + 1` if `x` is below 1. Its two zeros are exact factors."""
    zeros = (x - 1) * where(x < 1, x, x - 2)
    return zeros * _LGAMMA_FACTOR(log(where(x < 1, x + 1, x)))


def _stirling_remainder(x: tensor) -> tensor:
    square = (inverse := 1 / x) * inverse
    return ((square / 1260 - 1 / 360) * square + 1 / 12) * inverse + math.log(math.tau) / 2


def lgamma(x: tensor) -> tensor:
    logarithm = log(size := abs(x))
    small = _lgamma_of_small(size) - where(size < 1, logarithm, 0.0)
    large = (size - 0.5) * (logarithm - 1) + (_stirling_remainder(size) - 0.5)
    positive = where(size < _STIRLING_FROM, small, large)
    reflected = (math.log(math.pi) - log(abs(sinpi(x)))) - (logarithm + positive)
    is_infinite = (size == math.inf) | (x < 0) & (x == floor(x))
    return where(is_infinite, math.inf, where(x < 0, reflected, positive))


def gamma(x: tensor) -> tensor:
    size = _capped(abs(x), 48)
    is_small, is_tiny = size < _STIRLING_FROM, size < 1
    # Gamma(size) is `root * rest`, either of which is finite where their product is not.
    root = where(is_small, 1.0, uniform(PowFOp, size, size * 0.5 - 0.25))
    large = root * exp(-size) * exp(_stirling_remainder(size))
    rest = where(is_small, exp(_lgamma_of_small(size)), large)
    reflected = math.pi / (sinpi(x) * where(is_tiny, 1.0, size) * rest) / root
    is_pole = x == floor(x)
    return where(x < 0, where(is_pole, math.nan, reflected), root * rest / where(is_tiny, x, 1.0))
