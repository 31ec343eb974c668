"""The functions of f64, for the scalar unit: Taylor series after a reduction of the argument.

Each is an expression in `arith` ops and simpler functions. Those whose formula does not depend on
the type are with the f32 ones.
"""

import math
from decimal import Decimal
from itertools import pairwise

from hfusion_xdsl.algebra.elements import (
    F64,
    I64,
    Apply,
    Element,
    apply,
    bitcast,
    compare,
    constant,
    resize,
    select,
)
from hfusion_xdsl.algebra.products import high_product

from .expansions import expansion
from .floats import (
    at_most,
    bits_of,
    clamp,
    magnitude,
    nearest_integer,
    polynomial,
    shift_left,
    shift_right,
    times_sign,
    to_float,
)
from .trigonometry import turns_per_radian

_FRACTION, _ONE = 2**52 - 1, 1023 << 52
_LOG_2_HIGH = round(math.log(2) * 2**40) / 2**40
"""Its product with an exponent is exact."""
_LOG_2_LOW = float(Decimal(2).ln() - Decimal(_LOG_2_HIGH))
_EXPM1 = [1 / math.factorial(k + 1) for k in range(15)]


def _exact_product(a: Element, b: Element) -> tuple[Element, Element]:
    """Dekker's: the rounded product, and what rounding lost."""

    def halves(x: Element) -> tuple[Element, Element]:
        high = (spread := x * (2**27 + 1)) - (spread - x)
        return high, x - high

    (a1, a2), (b1, b2) = halves(a), halves(b)
    return a * b, a1 * b1 - a * b + a1 * b2 + a2 * b1 + a2 * b2


def _scaled(x: Element, exponent: Element) -> Element:
    """`x * 2^exponent`, by two factors that neither overflow nor underflow."""
    half = apply("arith.shrsi", exponent, 1)
    for part in (half, exponent - half):
        x *= bitcast(shift_left(part + 1023, 52), F64)
    return x


def _decomposed(x: Element) -> tuple[Element, Element]:
    """A positive, finite float as `m * 2^e`, with `m` between the roots of 1/2 and of 2."""
    root_half = bits_of(x.like(math.sqrt(0.5)))
    bits = select(compare("olt", x, 2.0**-1022), bits_of(x * 2.0**54) - (54 << 52), bits_of(x))
    offset = bits - root_half
    return bitcast((offset & _FRACTION) + root_half, F64), apply("arith.shrsi", offset, 52)


def _unless_special(x: Element, ordinary: Element, at_zero: Element | float) -> Element:
    """The value of a function that is NaN below 0 and infinite at infinity."""
    special = select(compare("olt", x, 0), math.nan, x)
    special = select(compare("oeq", x, 0), at_zero, special)
    return select(compare("ogt", x, 0) & compare("olt", x, math.inf), ordinary, special)


@expansion("math.sqrt", [F64])
def _sqrt(node: Apply, x: Element) -> Element:
    """Heron's method. The last step has an exact residue."""
    square, exponent = _decomposed(x)
    square = select(compare("eq", exponent & 1, 0), square, square * 2)
    root = square * 0.42 + 0.57
    for _ in range(3):
        root = (root + square / root) * 0.5
    product, lost = _exact_product(root, root)
    root += (square - product - lost) / (root * 2)
    return _unless_special(x, _scaled(root, apply("arith.shrsi", exponent, 1)), x)


def _whole_part(x: Element) -> Element:
    """The nearest integer of a small float, and any integer for a NaN."""
    return nearest_integer(select(compare("oeq", x, x), x, 0))


def _exp_of_sum(high: Element, low: Element | float) -> Element:
    bounded = clamp(high, -800, 800)
    count = _whole_part(bounded * (1 / math.log(2)))
    whole, low = to_float(count, F64), select(compare("oeq", bounded, high), high.like(low), 0)
    rest = bounded - whole * _LOG_2_HIGH + (low - whole * _LOG_2_LOW)
    return _scaled(rest * polynomial(rest, _EXPM1) + 1, count)


@expansion("math.exp", [F64])
def _exp(node: Apply, x: Element) -> Element:
    return _exp_of_sum(x, 0)


@expansion("math.exp2", [F64])
def _exp2(node: Apply, x: Element) -> Element:
    count = _whole_part(x := clamp(x, -1100, 1100))
    rest = (x - to_float(count, F64)) * math.log(2)
    return _scaled(rest * polynomial(rest, _EXPM1) + 1, count)


@expansion("math.expm1", [F64])
def _expm1(node: Apply, x: Element) -> Element:
    is_small = compare("olt", magnitude(x), 0.5)
    return select(is_small, x * polynomial(x, _EXPM1), apply("math.exp", x) - 1)


@expansion("math.tanh", [F64])
def _tanh(node: Apply, x: Element) -> Element:
    excess = apply("math.expm1", at_most(magnitude(x), 20) * 2)
    return times_sign(excess / (excess + 2), x)


@expansion("math.sinh", [F64])
def _sinh(node: Apply, x: Element) -> Element:
    excess = apply("math.expm1", size := magnitude(x))
    small = (excess + excess / (excess + 1)) * 0.5
    return times_sign(select(compare("olt", size, 20), small, apply("math.cosh", x)), x)


@expansion("math.erf", [F64])
def _erf(node: Apply, x: Element) -> Element:
    """By the series whose terms are all positive."""
    size = at_most(magnitude(x), 6)
    terms = [2**k / math.prod(range(1, 2 * k + 2, 2)) * 2 / math.sqrt(math.pi) for k in range(100)]
    total = size * (polynomial(size * size, terms) * apply("math.exp", -(size * size)))
    return times_sign(select(compare("oeq", size, 6), 1, at_most(total, 1)), x)


def _log_near_one(x: Element) -> tuple[Element, Element]:
    """As the sum of `r` and a small rest, where `x` is `(2 + r) / (2 - r)`."""
    excess = x - 1
    ratio = excess / (divisor := excess * 0.5 + 1)
    product, lost = _exact_product(ratio, excess * 0.5)
    residue, square = (excess - ratio - product - lost) / divisor, ratio * ratio
    tail = polynomial(square, [1 / 4**k / (2 * k + 1) for k in range(1, 12)])
    return ratio, residue + square * (residue * 0.25 + ratio * tail)


def _logarithm(x: Element) -> tuple[Element, Element]:
    """As a rounded sum, and what rounding lost."""
    significand, exponent = _decomposed(x)
    (ratio, low), whole = _log_near_one(significand), to_float(exponent, F64)
    high = whole * _LOG_2_HIGH + ratio
    low += whole * _LOG_2_HIGH - high + ratio + whole * _LOG_2_LOW
    return high + low, high - (high + low) + low


@expansion("math.log", [F64])
def _log(node: Apply, x: Element) -> Element:
    return _unless_special(x, _logarithm(x)[0], -math.inf)


@expansion("math.log2", [F64])
def _log2(node: Apply, x: Element) -> Element:
    significand, exponent = _decomposed(x)
    ratio, low = _log_near_one(significand)
    return _unless_special(x, (ratio + low) / math.log(2) + to_float(exponent, F64), -math.inf)


@expansion("math.powf", [F64])
def _pow(node: Apply, x: Element, y: Element) -> Element:
    size, y = magnitude(x), clamp(y, -(2.0**64), 2.0**64)
    high, low = _logarithm(size)
    product, lost = _exact_product(y, high)
    is_ordinary = compare("ogt", size, 0) & compare("olt", size, math.inf)
    product = select(is_ordinary, product, y * _unless_special(size, size, -math.inf))
    power = _exp_of_sum(product, lost + y * low)
    is_whole, is_even = (compare("oeq", apply("math.roundeven", v), v) for v in (y, y * 0.5))
    signed = select(is_even, power, times_sign(power, x))
    power = select(is_whole, signed, select(is_ordinary & compare("olt", x, 0), math.nan, power))
    return select(compare("oeq", y, 0) | compare("oeq", x, 1), 1, power)


@expansion("math.fpowi", [F64])
def _pow_of_integer(node: Apply, x: Element, n: Element) -> Element:
    """The sign comes from `n` itself, since an odd i64 may round to an even f64."""
    n = resize(n, I64)
    power = apply("math.powf", magnitude(x), to_float(n, F64))
    return times_sign(power, shift_left(n, 63) & bits_of(x))


_WORDS = 19
_TURNS = turns_per_radian(64 * _WORDS - 52)


def _reduce(size: Element) -> tuple[Element, Element]:
    """Quarter turns, in the top two bits, and the rest of an angle. It is Payne and Hanek's method,
    as for f32, in units of 2^-64 turn."""
    words = [constant(_TURNS >> 64 * k, I64) for k in reversed(range(_WORDS))]
    exponent = shift_right(bits_of(size) - _ONE, 52)
    for count in (8, 4, 2, 1):
        skip = compare("ne", exponent & 64 * count, 0)
        words = [select(skip, far, near) for near, far in zip(words, words[count:])]
    shift, significand = exponent & 63, bits_of(size) & _FRACTION | 2**52
    first, second, third = (
        shift_left(a, shift) | shift_right(shift_right(b, 1), 63 - shift)
        for a, b in pairwise(words)
    )
    fraction = significand * second + high_product(significand, third, signed=False)
    carry = resize(compare("ult", fraction, significand * second), I64, signed=False)
    units = significand * first + high_product(significand, second, signed=False) + carry
    beyond = to_float(shift_left(units, 2), F64) + to_float(shift_right(fraction, 1), F64) / 2**61
    rest, is_small = beyond * (math.tau / 2**66) + size * 0, compare("olt", size, 1)
    return select(is_small, 0, units + 2**61), select(is_small, size, rest)


def _sine(quarters: Element, rest: Element) -> Element:
    even, odd = ([(-1) ** k / math.factorial(2 * k + n) for k in range(10)] for n in (0, 1))
    cosine, sine = polynomial(rest * rest, even), rest * polynomial(rest * rest, odd)
    return times_sign(select(compare("slt", shift_left(quarters, 1), 0), cosine, sine), quarters)


@expansion("math.sin", [F64])
def _sin(node: Apply, x: Element) -> Element:
    return times_sign(_sine(*_reduce(magnitude(x))), x)


@expansion("math.cos", [F64])
def _cos(node: Apply, x: Element) -> Element:
    quarters, rest = _reduce(magnitude(x))
    return _sine(quarters + 2**62, rest)


@expansion("math.tan", [F64])
def _tan(node: Apply, x: Element) -> Element:
    return apply("math.sin", x) / apply("math.cos", x)


@expansion("math.atan", [F64])
def _atan(node: Apply, x: Element) -> Element:
    """Measured from the nearest of 0, 45 and 90 degrees."""
    size = magnitude(x)
    is_flat, is_steep = compare("olt", size, 0.42), compare("ogt", size, 2.4)
    ratio = select(is_flat, size, select(is_steep, -1 / size, (size - 1) / (size + 1)))
    start = select(is_flat, 0, select(is_steep, x.like(math.pi / 2), math.pi / 4))
    terms = [(-1) ** k / (2 * k + 1) for k in range(21)]
    return times_sign(start + ratio * polynomial(ratio * ratio, terms), x)


@expansion(["math.asin", "math.acos"], [F64])
def _arc(node: Apply, x: Element) -> Element:
    sides = x, apply("math.sqrt", (1 - x) * (1 + x))
    return apply("math.atan2", *(sides if node.name == "math.asin" else sides[::-1]))
