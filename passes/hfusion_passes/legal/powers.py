"""Powers and remainders of f32, which need more than its 24 bits on the way."""

import math

from hfusion_xdsl.algebra.convert import convert
from hfusion_xdsl.algebra.elements import (
    F32,
    I32,
    Apply,
    Element,
    apply,
    bitcast,
    compare,
    known,
    resize,
    select,
)
from hfusion_xdsl.target.a5_instructions import FLOATS

from . import coefficients
from .expansions import expansion
from .floats import (
    at_least,
    bits_of,
    clamp,
    fma,
    in_lanes,
    is_from_f16,
    magnitude,
    nearest_integer,
    number_in,
    polynomial,
    shift_left,
    times_sign,
    to_float,
)

_ROOT_HALF = 0x3F3504F3
_LOG_2_HIGH = round(math.log(2) * 2**16) / 2**16
"""Its product with an exponent is exact."""
_LARGEST_LOG = math.floor(128 * math.log(2) * 2**17) / 2**17
"""The last f32 whose exponential is finite."""
_LARGEST_POWER = 2**31 - 128
"""An even number that is both an f32 and an i32. Such a power is already 0, 1 or infinite."""
_MULTIPLIED_POWERS = range(-4, 9)
"""Each factor adds to the error, and a reciprocal adds twice."""


def _normal_bits(size: Element) -> Element:
    """The bits of a positive float, with an exponent field below 1 if it is subnormal."""
    scaled = bits_of(size * 2.0**24) + (-24 << 23)
    return select(compare("olt", size, 2.0**-126), scaled, bits_of(size))


def _logarithm(size: Element) -> tuple[Element, Element]:
    """That of a positive, finite float to 28 bits, as a sum whose second term is at most 1%."""
    offset = _normal_bits(size) + -_ROOT_HALF
    exponent = to_float(apply("arith.shrsi", offset, 23))
    excess = bitcast((offset & 0x7FFFFF) + _ROOT_HALF, F32) + -1
    # 1 + excess is (2 + ratio) / (2 - ratio).
    inverse = 1 / fma(excess, 0.5, 1)
    ratio = excess * inverse
    residue, square = fma(ratio, excess * -0.5, excess - ratio), ratio * ratio
    high = fma(exponent, _LOG_2_HIGH, ratio)
    low = fma(residue, inverse, ratio - fma(exponent, -_LOG_2_HIGH, high))
    low = fma(exponent, math.log(2) - _LOG_2_HIGH, low)
    return high, fma(ratio * square, polynomial(square, coefficients.LOG), low)


def _power_of_magnitude(x: Element, y: Element, y_low: Element | None = None) -> Element:
    """`|x|^(y + y_low)` for a finite `y` that is not 0."""
    size = magnitude(x)
    high, low = _logarithm(size)
    small = y * low if y_low is None else fma(y_low, high + low, y * low)
    # What rounding or clamping takes from the exponent is put back to first order.
    exponent = clamp(fma(y, high, small), -128, _LARGEST_LOG)
    power = apply("math.exp", exponent)
    power = fma(power, fma(y, high, -exponent) + small, power)
    rough = apply("math.log", size)
    is_ordinary = compare("olt", magnitude(rough), math.inf)
    return select(is_ordinary, power, apply("math.exp", y * rough))


def _by_multiplying(x: Element, count: int) -> Element:
    if count <= 0:
        return _by_multiplying(1 / x, -count) if count else x.like(1)
    if count == 1:
        return x
    half = _by_multiplying(x, count // 2)
    return half * half * x if count % 2 else half * half


@expansion("math.powf", [F32])
def _pow(node: Apply, x: Element, y: Element) -> Element:
    if (fixed := number_in(y)) is not None and fixed in _MULTIPLIED_POWERS:
        return _by_multiplying(x, int(fixed))
    if fixed == 0.5:
        return select(compare("oeq", x, -math.inf), math.inf, magnitude(apply("math.sqrt", x)))
    base, x, y = number_in(x), in_lanes(x), clamp(in_lanes(y), -_LARGEST_POWER, _LARGEST_POWER)
    power, is_one = _power_of_magnitude(x, y), compare("oeq", y, 0)
    if base is not None and base > 0 and base != 1:
        return select(is_one, 1, power)
    count = nearest_integer(y)
    signed = times_sign(power, shift_left(count, 31) & bits_of(x))
    has_no_root = compare("olt", x, 0) & compare("ogt", x, -math.inf)
    is_whole = compare("oeq", to_float(count), y)
    power = select(is_whole, signed, select(has_no_root, math.nan, power))
    return select(is_one | compare("oeq", x, 1), 1, power)


@expansion("math.fpowi", FLOATS)
def _pow_of_integer(node: Apply, x: Element, n: Element) -> Element:
    if x.kind is not F32:
        return convert(apply(node.name, convert(x, F32), n), x.kind)
    if (fixed := known(n)) is not None and fixed in _MULTIPLIED_POWERS:
        return _by_multiplying(x, fixed)
    x, count = in_lanes(x), n if n.kind.bits > 32 else resize(n, I32)
    count = apply("arith.minsi", apply("arith.maxsi", count, -_LARGEST_POWER), _LARGEST_POWER)
    y = to_float(count := in_lanes(resize(count, I32)))
    power = _power_of_magnitude(x, y, to_float(count - nearest_integer(y)))
    signed = times_sign(power, shift_left(resize(n, I32), 31) & bits_of(x))
    return select(compare("eq", count, 0), 1, signed)


_DIGIT_BITS = 22
"""A quotient of one more bit is still rounded to a neighbouring integer by a division of 1 ulp."""


@expansion("arith.remf", [F32])
def _remainder(node: Apply, x: Element, y: Element) -> Element:
    """Long division, for as many digits as the types or a constant divisor allow. Each step takes
    off a multiple of the divisor, times a power of two, and `fma` does that exactly."""
    rest, divisor = magnitude(in_lanes(x)), magnitude(in_lanes(y))
    highest = 15 if is_from_f16(x) else 127
    lowest = -24 if is_from_f16(y) else -149
    if fixed := number_in(y):
        lowest = math.frexp(fixed)[1] - 1
    scale = bitcast(_normal_bits(divisor) & 0x7FFFFF | 127 - _DIGIT_BITS << 23, F32)
    for left in reversed(range(max(math.ceil((highest - lowest) / _DIGIT_BITS), 1))):
        step = at_least(bitcast(bits_of(rest) & 0x7F800000, F32) * scale, divisor)
        step = step if left else divisor
        rest = fma(-apply("math.roundeven", rest / step), step, rest)
    rest = select(compare("olt", rest, 0), rest + divisor, rest)
    return select(compare("olt", magnitude(in_lanes(x)), divisor), x, times_sign(rest, x))
