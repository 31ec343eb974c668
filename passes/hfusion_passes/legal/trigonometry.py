"""The circular functions of f32, and their inverses. docs/maths.md has their errors."""

import math
from itertools import pairwise
from typing import NamedTuple

from hfusion_xdsl.algebra.elements import (
    F32,
    F64,
    I32,
    Apply,
    Element,
    apply,
    compare,
    constant,
    select,
)

from . import coefficients
from .expansions import expansion
from .floats import (
    at_least,
    at_most,
    bits_of,
    fma,
    in_lanes,
    in_parts,
    is_from_f16,
    magnitude,
    nearest_integer,
    polynomial,
    shift_left,
    shift_right,
    times_sign,
    to_float,
)


def turns_per_radian(bits: int) -> int:
    """`2^bits / (2 pi)`, rounded down. Pi is by Machin's formula."""
    one = 1 << bits + 64

    def arc_cotangent(n: int) -> int:
        return sum((-1) ** k * (one // n ** (2 * k + 1) // (2 * k + 1)) for k in range(bits // 4))

    return (one << bits) // (32 * arc_cotangent(5) - 8 * arc_cotangent(239))


class _Reduced(NamedTuple):
    """An angle as some quarter turns, and a rest of at most 1 radian either way."""

    quarters: Element
    """In the top two bits of an i32. The other bits mean nothing."""
    rest: Element

    @property
    def is_odd(self) -> Element:
        return compare("slt", shift_left(self.quarters, 1), 0)

    @property
    def sine(self) -> Element:
        return self.rest * polynomial(self.rest * self.rest, coefficients.SIN)

    @property
    def cosine(self) -> Element:
        return polynomial(self.rest * self.rest, coefficients.COS)


def _reduce(x: Element, rounds_once: bool = False) -> _Reduced:
    """Of `|x|`. The sine and the cosine of one value share all of this."""
    size = magnitude(x)
    if not is_from_f16(x):
        return _payne_hanek(size, rounds_once)
    count = apply("math.roundeven", size * (2 / math.pi))
    for part in in_parts(math.pi / 2, 3):  # Cody and Waite's method is enough below 2^16.
        size = fma(count, -part, size)
    return _Reduced(shift_left(apply("arith.fptosi", count, to=I32), 30), size)


_WORDS = 7
_TURNS = turns_per_radian(32 * _WORDS - 23)
"""Its top bit is worth half a turn when multiplied by the significand of an f32 in [1, 2)."""


def _window(size: Element) -> list[Element]:
    """For a float `m * 2^e` from 1 up, the first three words of the fraction of `2^e / (2 pi)`."""
    words = [constant(_TURNS >> 32 * k, I32) for k in reversed(range(_WORDS))]
    exponent = bits_of(size) + (1 << 23)  # Seven bits of this have no bias.
    skips = compare("oge", size, 2.0**64), compare("slt", shift_left(exponent, 3), 0)
    for count, skip in zip((2, 1), skips):
        words = [select(skip, far, near) for near, far in zip(words, words[count:])]
    shift = shift_right(shift_left(exponent, 4), 27)  # A mask would take a register.
    # The machine's shift by 32 gives 0.
    return [shift_left(a, shift) | shift_right(b, 32 - shift) for a, b in pairwise(words)]


def _payne_hanek(size: Element, rounds_once: bool) -> _Reduced:
    """Multiplies by just those bits of `1 / (2 pi)` that matter, as whole turns do not.

    The angle is counted in units of 2^-32 turn, so that an i32 wraps with it. No f32 from 1 up is
    nearer than one unit to a quarter turn, so 24 more bits in a float are enough.
    """
    first, second, third = _window(size)
    significand = bits_of(size) & 0x7FFFFF | 0x800000
    scaled = to_float(significand) * 2.0**-24
    high = to_float(shift_right(second, 8))
    low = to_float(shift_right(shift_left(second, 24), 1) | shift_right(third, 9))
    carry = nearest_integer(scaled * high)
    fraction = fma(scaled * 2.0**-31, low, fma(scaled, high, -to_float(carry)))
    units = significand * first + carry
    beyond = shift_left(units, 2)  # From the nearest quarter turn, in quarters of a unit.
    whole = to_float(beyond)
    if rounds_once:
        fraction = fma(to_float(beyond - nearest_integer(whole)), 0.25, fraction)
    radians, correction = in_parts(math.tau / 2**34, 2)
    # The product with 0 makes a NaN of infinity.
    rest = fma(whole, radians, fma(whole, correction, fma(size, 0, fraction * (4 * radians))))
    is_small = compare("olt", size, 1)
    return _Reduced(select(is_small, 0, units + (1 << 29)), select(is_small, size, rest))


@expansion("math.sin", [F32])
def _sin(node: Apply, x: Element) -> Element:
    angle = _reduce(x)
    return times_sign(select(angle.is_odd, angle.cosine, angle.sine), angle.quarters ^ bits_of(x))


@expansion("math.cos", [F32])
def _cos(node: Apply, x: Element) -> Element:
    angle = _reduce(x)
    return times_sign(select(angle.is_odd, angle.sine, angle.cosine), angle.quarters + (1 << 30))


@expansion("math.tan", [F32])
def _tan(node: Apply, x: Element) -> Element:
    angle = _reduce(x, rounds_once=True)
    rest, factor = angle.rest, polynomial(angle.rest * angle.rest, coefficients.COT)
    return times_sign(select(angle.is_odd, -factor, rest) / select(angle.is_odd, rest, factor), x)


def _first_quadrant(ratio: Element, is_steep: Element) -> Element:
    """An angle from its tangent, or from its cotangent where it is steep."""
    if ratio.kind is F32:
        angle = ratio * polynomial(ratio * ratio, coefficients.ATAN)
    else:
        angle = apply("math.atan", ratio)
    return select(is_steep, math.pi / 2 - angle, angle)


@expansion("math.atan", [F32])
def _atan(node: Apply, x: Element) -> Element:
    size = magnitude(x)
    return times_sign(_first_quadrant(at_most(size, 1 / size), compare("ogt", size, 1)), x)


@expansion("math.atan2", [F32, F64])
def _atan2(node: Apply, y: Element, x: Element) -> Element:
    rise, run = magnitude(in_lanes(y)), magnitude(in_lanes(x))
    less, more = at_most(rise, run), at_least(rise, run)
    diagonal = select(compare("oeq", more, 0), more, 1)  # Also for two zeros or two infinities.
    ratio = select(compare("oeq", rise, run), diagonal, less / more)
    angle = _first_quadrant(ratio, compare("ogt", rise, run))
    return times_sign(select(compare("slt", bits_of(x), 0), math.pi - angle, angle), y)


def _arc(x: Element) -> tuple[Element, Element]:
    """Whether `|x|` is near 1; and then half of `acos(|x|)`, or else `asin(|x|)`."""
    size = magnitude(x)
    is_near_one, versed = compare("ogt", size, 0.57), fma(size, -0.5, 0.5)
    sine = select(is_near_one, apply("math.sqrt", versed), size)
    square = select(is_near_one, versed, x * x)
    return is_near_one, fma(sine * square, polynomial(square, coefficients.ASIN[1:]), sine)


@expansion("math.asin", [F32])
def _asin(node: Apply, x: Element) -> Element:
    is_near_one, angle = _arc(x)
    return times_sign(select(is_near_one, fma(angle, -2, math.pi / 2), angle), x)


@expansion("math.acos", [F32])
def _acos(node: Apply, x: Element) -> Element:
    is_near_one, angle = _arc(x)
    signed = times_sign(angle, x)
    outer = fma(signed, 2, select(compare("olt", x, 0), x.like(math.pi), 0))
    return select(is_near_one, outer, math.pi / 2 - signed)
