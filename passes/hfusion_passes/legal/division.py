"""Exact integer division, for which the vector unit has no instruction.

Every op comes from a division that is rounded toward zero. A divisor that is the same in all lanes
becomes a multiplier (Granlund and Montgomery, 1994). Any other is divided by in f32, which gives
some bits of the quotient at a time. A divisor of zero gives some value, and never a fault.
"""

from itertools import count

from hfusion_xdsl.algebra.elements import (
    F32,
    I32,
    I64,
    INDEX,
    Apply,
    Element,
    apply,
    bitcast,
    compare,
    constant,
    known,
    resize,
    select,
)
from hfusion_xdsl.algebra.products import high_product, sign_of
from hfusion_xdsl.target.a5_instructions import INTEGERS

from .bit_counts import leading_zeros
from .expansions import expansion
from .int64 import Pair, extend, halves, whole
from .values import is_uniform, log2

SIGNED = ("arith.divsi", "arith.remsi", "arith.floordivsi", "arith.ceildivsi")
UNSIGNED = ("arith.divui", "arith.remui", "arith.ceildivui")
_WIDTHS = (*INTEGERS, I64)

_BIAS = 2.0**-18
"""More than the relative error of an estimate: six roundings, and a division that may be 16 ulp
off. An estimate that is scaled by `1 - _BIAS` is thus too small, by under `2 * _BIAS` of itself."""


@expansion(SIGNED + UNSIGNED, [INDEX])
def _as_i64(node: Apply, a: Element, b: Element) -> Element:
    return resize(apply(node.name, resize(a, I64), resize(b, I64)), INDEX)


@expansion(SIGNED + UNSIGNED, _WIDTHS)
def _by_power_of_two(node: Apply, a: Element, b: Element) -> Element | None:
    if (shift := log2(_constant(b, node.name in SIGNED))) is None:
        return None
    # Adding the divisor less 1 to a negative number makes the shift round toward zero.
    biased = a + (sign_of(a) & (2**shift - 1))
    return {
        "arith.divui": apply("arith.shrui", a, shift),
        "arith.remui": a & (2**shift - 1),
        "arith.floordivsi": apply("arith.shrsi", a, shift),
        "arith.divsi": apply("arith.shrsi", biased, shift),
        "arith.remsi": a - (biased & -(2**shift)),
    }.get(node.name)


@expansion(["arith.remsi", "arith.remui"], _WIDTHS)
def _remainder(node: Apply, a: Element, b: Element) -> Element:
    if node.kind.bits > 16 and not is_uniform(b):
        return _by_estimates(a, b, node.name in SIGNED)[1]
    if node.kind is I64 and known(b) is None:
        return _by_long_scalar(a, b, node.name in SIGNED)[1]
    return a - apply("arith.divsi" if node.name in SIGNED else "arith.divui", a, b) * b


@expansion("arith.floordivsi", _WIDTHS)
def _floor(node: Apply, a: Element, b: Element) -> Element:
    if (known(b) or 0) > 0:  # For a negative `a`, the result is `~(~a / b)`.
        return apply("arith.divsi", a ^ sign_of(a), b) ^ sign_of(a)
    quotient, rest = apply("arith.divsi", a, b), apply("arith.remsi", a, b)
    return select(compare("ne", rest, 0), quotient + sign_of(a ^ b), quotient)


@expansion("arith.ceildivsi", _WIDTHS)
def _ceiling(node: Apply, a: Element, b: Element) -> Element:
    quotient, rest = apply("arith.divsi", a, b), apply("arith.remsi", a, b)
    return select(compare("ne", rest, 0), quotient + sign_of(a ^ b) + 1, quotient)


@expansion("arith.ceildivui", _WIDTHS)
def _unsigned_ceiling(node: Apply, a: Element, b: Element) -> Element:
    return select(compare("eq", a, 0), a, apply("arith.divui", a - 1, b) + 1)


@expansion(["arith.divsi", "arith.divui"], _WIDTHS)
def _quotient(node: Apply, a: Element, b: Element) -> Element:
    signed, bits = node.name in SIGNED, node.kind.bits
    if (divisor := _constant(b, signed)) is not None:
        return _by_constant(a, divisor, signed)
    if bits <= 16:
        return _short_quotient(a, b, signed)
    if not is_uniform(b):
        return _by_estimates(a, b, signed)[0]
    if bits == 64:
        return _by_long_scalar(a, b, signed)[0]
    return _by_signed_scalar(a, b) if signed else _by_unsigned_scalar(a, b)


def in_32_bits(name: str, a: Pair, b: Pair) -> Pair | None:
    """A division of 64 bits, if both operands were extended from 32."""
    if name in UNSIGNED and known(a.high) == known(b.high) == 0:
        return extend(apply(name, a.low, b.low), signed=False)
    if name not in SIGNED or not (a.is_narrow and b.is_narrow):
        return None
    low = apply(name, a.low, b.low)
    if name == "arith.remsi" or known(b.low) not in (None, -1):
        return extend(low)
    return Pair(low, sign_of(low & (a.low ^ b.low)))  # `-2**31 / -1` is positive.


def _constant(value: Element, signed: bool) -> int | None:
    bits = known(value)
    return bits if signed or bits is None else bits % (1 << value.kind.bits)


# By a multiplier


def _by_constant(a: Element, divisor: int, signed: bool) -> Element:
    kind = a.kind
    if divisor == 0:
        return a
    if abs(divisor) >= 1 << kind.bits - 1:  # The quotient is 0 or 1.
        return resize(compare("eq" if signed else "uge", a, divisor), kind, signed=False)
    if divisor < 0:
        return 0 - apply("arith.divsi", a, -divisor)
    wide = resize(a, I32, signed) if kind.bits < 32 else a
    width = wide.kind.bits
    factor, shift = _multiplier(divisor, 1 << kind.bits - signed, width)
    if signed or kind.bits < 32:
        high = high_product(wide, wide.like(factor))
        high = high + wide if factor >> width - 1 else high  # It was read as `factor - 2**width`.
        floor = apply("arith.shrsi", high, shift)
        return resize(floor - sign_of(wide) if signed else floor, kind)
    high = high_product(a, a.like(factor), signed=False)
    if factor >> width:  # The top bit of the factor adds `a`. Halving the sum keeps its carry.
        high, shift = high + apply("arith.shrui", a - high, 1), shift - 1
    return apply("arith.shrui", high, shift)


def _multiplier(divisor: int, largest: int, width: int) -> tuple[int, int]:
    """A factor and the least shift with which `n * factor >> width + shift` is `n // divisor`, for
    `n` up to `largest`. The factor is rounded up; that must add less than `1 / divisor`."""
    shift = next(s for s in count() if -(1 << width + s) % divisor * largest < 1 << width + s)
    return -(-(1 << width + shift) // divisor), shift


def _by_unsigned_scalar(a: Element, b: Element) -> Element:
    """The scalar unit works out the factor: `2**(32 + bits) // b + 1`, without its top bit."""
    divisor = apply("arith.maxui", b, 1)
    bits = 32 - leading_zeros(divisor - 1)
    wide = resize(divisor, I64, signed=False)
    excess = apply("arith.shli", constant(1, I64), resize(bits, I64)) - wide
    factor = resize(apply("arith.divui", apply("arith.shli", excess, 32), wide), I32) + 1
    high, first = high_product(a, factor, signed=False), apply("arith.minui", bits, 1)
    return apply("arith.shrui", high + apply("arith.shrui", a - high, first), bits - first)


def _by_signed_scalar(a: Element, b: Element) -> Element:
    """The scalar unit works out the factor: `2**(32 + shift) // |b| + 1`, less `2**32`."""
    magnitude = apply("arith.maxui", apply("math.absi", b), 1)
    shift = apply("arith.maxsi", 31 - leading_zeros(magnitude - 1), 0)
    power = apply("arith.shli", constant(2**32, I64), resize(shift, I64))
    factor = resize(apply("arith.divui", power, resize(magnitude, I64, signed=False)), I32) + 1
    floor = apply("arith.shrsi", high_product(a, factor) + a, shift)
    return (floor - sign_of(a)) * (sign_of(b) | 1)


def _by_long_scalar(a: Element, b: Element, signed: bool) -> tuple[Element, Element]:
    """The quotient and the remainder. An exact factor would take a scalar division of 128 bits, so
    the product is an estimate. What that leaves is below `2 * b`, and fits in 64 bits."""
    x, y = (apply("math.absi", each) if signed else each for each in (a, b))
    quotient = _long_estimate(x, y)
    rest = x - quotient * y
    if not signed:
        return _corrected(quotient, rest, y)
    # One increment both corrects and negates: `-q` is `~q + 1`, and `-(q + 1)` is `~q`.
    step = select(compare("uge", rest, y) ^ compare("slt", a ^ b, 0), a.like(1), 0)
    rest = _corrected(quotient, rest, y)[1]
    return (quotient ^ sign_of(a ^ b)) + step, select(compare("slt", a, 0), 0 - rest, rest)


def _long_estimate(a: Element, b: Element) -> Element:
    """The unsigned `a // b`, or 1 less, modulo `2**64`. From `b = 2**63` up it is 0.

    With `f` the integer nearest to `2**64 / b`, `a * f / 2**64` is within 1/2 of `a / b`, on a side
    that the scalar unit knows. Less a margin, it is too small by 1/4 to 3/4. That leaves room to
    add up its fraction in 29 bits, with no carries.

    The machine's high product is signed. So the product is taken as `(c - a) * -f + c * f`, where
    `c` has `2**31 - 1` in each half: both `c - a` and `-f` then have two signed digits.
    """

    def down(value: Element, bits: int) -> Element:
        return apply("arith.shrui", value, bits)

    point = 29
    one, is_usual, is_one = 2**point, compare("sgt", b, 1), compare("eq", b, 1)
    below = apply("arith.divui", constant(-1, I64), apply("arith.maxui", b, 1))
    rounds_up = compare("ugt", 0 - below * b, down(b, 1))
    f = select(is_usual, below + resize(rounds_up, I64, signed=False), 0)
    margin = select(is_usual, select(rounds_up, b.like(one * 3 // 4), one // 4), 0)
    # `c * f / 2**64` is `f / 2 - f / 2**33 - f / 2**64`.
    units = down(f, 1) - down(f, 33)
    fraction = (f & 1) * (one // 2) - (down(f, 33 - point) & one - 1) - down(f, 64 - point) - margin

    x0, x1 = (half ^ 2**31 - 1 for half in halves(a))
    y0, y1 = halves(0 - f).low, halves(2**31 - f).high
    lows = down(x1 * y0, 32 - point) + down(x0 * y1, 32 - point)
    least = apply("arith.shrsi", high_product(x0, y0), 32 - point) + resize(fraction, I32)
    carried = apply("arith.shrsi", lows + least, point)  # The sum is between -2.5 and 2.5.

    # The middle products add less than 2**31 either way. With a bias, they can only carry.
    bias = select(is_usual, b.like(2**31), 0)
    top = halves(select(is_one, a, resize(x1, I64) * resize(y1, I64) + (units - bias)))
    low = top.low + resize(bias, I32) + (high_product(x1, y0) + high_product(x0, y1)) + carried
    return whole(Pair(low, select(compare("ult", low, top.low), top.high + 1, top.high)))


def _corrected(quotient: Element, rest: Element, b: Element) -> tuple[Element, Element]:
    """An unsigned quotient that may be 1 too small, and its remainder, put right."""
    is_short = compare("uge", rest, b)
    return select(is_short, quotient + 1, quotient), select(is_short, rest - b, rest)


# By estimates in f32


def _short_quotient(a: Element, b: Element, signed: bool) -> Element:
    """With 16 bits, an estimate that is biased up is off by under `1 / b`, so truncates right."""
    x, y = (apply("arith.sitofp", resize(each, I32, signed), to=F32) for each in (a, b))
    return resize(apply("arith.fptosi", x * ((1 + _BIAS) / y), to=I32), a.kind)


def _by_estimates(a: Element, b: Element, signed: bool) -> tuple[Element, Element]:
    """The quotient and the remainder.

    Each round takes an estimate that is too small off the remainder, which so keeps its sign and
    cannot overflow. `left` bounds the part of the quotient that is still to be found: a round
    multiplies it by `2 * _BIAS`, and truncation adds 1. Once it is below 2, one test ends the work.
    """
    kind = a.kind
    reciprocal = (1 - _BIAS) / _approximated(b, signed)
    quotient, rest, left = constant(0, kind), a, 2.0**kind.bits
    if not signed and kind is I32:
        # The first round divides `a / 2`, which the machine's signed casts can take, and doubles
        # the result. The dropped bit loses up to 1 of the quotient, and truncation up to 2.
        estimate = _approximated(apply("arith.shrui", a, 1), True) * reciprocal
        half = apply("arith.fptosi", estimate, to=kind)
        quotient, rest, left = half + half, a - half * (b + b), left * 2 * _BIAS + 3
    while left >= 2:
        estimate = _approximated(rest, signed) * reciprocal
        if left < 2**31:
            part = resize(apply("arith.fptosi", estimate, to=I32), kind)
        else:
            part = apply("arith.fptosi" if signed else "arith.fptoui", estimate, to=kind)
        quotient, rest, left = quotient + part, rest - part * b, left * 2 * _BIAS + 1
    if not signed:
        return _corrected(quotient, rest, b)
    is_short = compare("uge", apply("math.absi", rest), apply("math.absi", b))
    unit = sign_of(a ^ b) | 1
    return select(is_short, quotient + unit, quotient), select(is_short, rest - unit * b, rest)


def _approximated(n: Element, signed: bool) -> Element:
    """An integer as an f32, rounded at most twice."""
    if signed or n.kind is not I32:
        return apply("arith.sitofp" if signed else "arith.uitofp", n, to=F32)
    excess = sign_of(n) & bitcast(constant(2.0**32, F32), I32)
    return apply("arith.sitofp", n, to=F32) + bitcast(excess, F32)
