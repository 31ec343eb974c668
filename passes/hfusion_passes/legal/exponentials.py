"""The functions that are built on `exp` and `log`. docs/maths.md has their errors.

Most have two forms, of which each lane selects one: a polynomial near 0, where the textbook formula
cancels, and that formula elsewhere.
"""

import math

from hfusion_xdsl.algebra.elements import F32, F64, Apply, Element, apply, compare, select

from . import coefficients
from .expansions import expansion
from .floats import at_least, at_most, clamp, fma, magnitude, polynomial, times_sign


def _exp(x: Element) -> Element:
    return apply("math.exp", x)


def _sqrt(x: Element) -> Element:
    return apply("math.sqrt", x)


@expansion("math.expm1", [F32])
def _expm1(node: Apply, x: Element) -> Element:
    is_small = compare("olt", magnitude(x), 0.5)
    return select(is_small, x * polynomial(x, coefficients.EXPM1), _exp(x) + -1)


@expansion("math.tanh", [F32])
def _tanh(node: Apply, x: Element) -> Element:
    square, power = x * x, _exp(at_most(x, 10) * 2)
    small = x * polynomial(square, coefficients.TANH)
    return select(compare("olt", square, 0.3), small, (power + -1) / (power + 1))


@expansion("math.erf", [F32])
def _erf(node: Apply, x: Element) -> Element:
    """One form serves everywhere: the quotient is linear near 0, and tends to 1."""
    x = clamp(x, -4, 4)
    return x / _sqrt(fma(x, x, _exp(polynomial(x * x, coefficients.ERF))))


_NEAR_LOG_2 = math.ceil(math.log(2) * 2**17) / 2**17
"""It can be taken exactly from any f32 between 0.5 and 128."""


def _half_sum(x: Element, sign: int) -> Element:
    """`(exp(|x|) + sign * exp(-|x|)) / 2`, which overflows later than `exp` does."""
    power = _exp(magnitude(x) + -_NEAR_LOG_2)
    return fma(power, math.exp(_NEAR_LOG_2) / 2, sign * math.exp(-_NEAR_LOG_2) / 2 / power)


@expansion("math.sinh", [F32])
def _sinh(node: Apply, x: Element) -> Element:
    small = x * polynomial(x * x, coefficients.SINH)
    return select(compare("olt", x * x, 1), small, times_sign(_half_sum(x, -1), x))


@expansion("math.cosh", [F32, F64])
def _cosh(node: Apply, x: Element) -> Element:
    return _half_sum(x, 1)


def _log_of_one_plus(x: Element) -> Element:
    """Adds back what rounding the sum lost. That term is NaN at -1 and at infinity."""
    total = x + 1
    logarithm, lost = apply("math.log", total), (x - (total + -1)) / total
    return select(compare("oeq", lost, lost), logarithm + lost, logarithm)


@expansion("math.log1p", [F32, F64])
def _log1p(node: Apply, x: Element) -> Element:
    return select(compare("oeq", x + 1, 1), x, _log_of_one_plus(x))


def _area(x: Element, excess: Element) -> Element:
    """`log(1 + excess)`, where that sum tends to `2x`, and a square in it may have overflowed."""
    is_large = compare("ogt", x, 2.0**60)
    logarithm = _log_of_one_plus(select(is_large, x, excess))
    return select(is_large, logarithm + math.log(2), logarithm)


@expansion("math.asinh", [F32, F64])
def _asinh(node: Apply, x: Element) -> Element:
    size = magnitude(x)
    return times_sign(_area(size, fma(size, size / (_sqrt(fma(x, x, 1)) + 1), size)), x)


@expansion("math.acosh", [F32, F64])
def _acosh(node: Apply, x: Element) -> Element:
    above = at_least(x + -1, -1)  # So that the root is NaN for every x below 1.
    return _area(x, above + _sqrt(fma(above, above, above * 2)))


@expansion("math.atanh", [F32, F64])
def _atanh(node: Apply, x: Element) -> Element:
    size = magnitude(x)
    return times_sign(_log_of_one_plus(size / (1 - size) * 2) * 0.5, x)


@expansion("math.cbrt", [F32, F64])
def _cbrt(node: Apply, x: Element) -> Element:
    """One step of Newton's method. It is NaN where `x` is its own root: at 0 and at infinity."""
    guess = times_sign(_exp(apply("math.log", magnitude(x)) * (1 / 3)), x)
    root = fma(x / (guess * guess) - guess, 1 / 3, guess)
    return select(compare("oeq", root, root), root, x)
