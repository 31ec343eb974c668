"""The pieces from which the expansions of float functions are built."""

from collections.abc import Sequence
from functools import reduce

from xdsl.dialects.builtin import AnyFloat, f32

from hfusion_xdsl.algebra.elements import (
    F16,
    F32,
    Apply,
    Constant,
    Element,
    Kind,
    apply,
    bitcast,
    integer,
)

from .values import Splat, is_uniform


def fma(a: Element, b: Element | float, c: Element | float) -> Element:
    return apply("math.fma", a, b, c)


def polynomial(x: Element, coefficients: Sequence[float]) -> Element:
    """By Horner's rule. The lowest term comes first."""
    *rest, highest = coefficients
    return reduce(lambda total, each: fma(x, total, each), reversed(rest), x.like(highest))


def magnitude(x: Element) -> Element:
    return apply("math.absf", x)


def at_most(x: Element, limit: Element | float) -> Element:
    """A NaN stays, here and in `at_least` and `clamp`."""
    return apply("arith.minimumf", x, limit)


def at_least(x: Element, limit: Element | float) -> Element:
    return apply("arith.maximumf", x, limit)


def clamp(x: Element, low: float, high: float) -> Element:
    return at_most(at_least(x, low), high)


def bits_of(x: Element) -> Element:
    return bitcast(x, integer(x.kind.bits))


def times_sign(x: Element, signed: Element) -> Element:
    """`x`, negated where the top bit of `signed`, a float or an integer as wide, is set."""
    return bitcast(bits_of(x) ^ bits_of(signed) & 1 << x.kind.bits - 1, x.kind)


def shift_left(n: Element, amount: Element | int) -> Element:
    return apply("arith.shli", n, amount)


def shift_right(n: Element, amount: Element | int) -> Element:
    """Zeros come in."""
    return apply("arith.shrui", n, amount)


def to_float(n: Element, kind: Kind = F32) -> Element:
    return apply("arith.sitofp", n, to=kind)


def nearest_integer(x: Element) -> Element:
    return apply("arith.fptosi", apply("math.roundeven", x), to=integer(x.kind.bits))


def in_parts(value: float, count: int) -> list[float]:
    """A number as a sum of so many f32, the largest first."""
    parts: list[float] = []
    for _ in range(count):
        parts.append(f32.round(value - sum(parts)))
    return parts


def number_in(x: Element) -> float | None:
    """The value of a float constant, perhaps a widened one."""
    if isinstance(x, Apply) and x.name == "arith.extf":
        x = x.operands[0]
    if not isinstance(x, Constant) or not isinstance(x.kind.type, AnyFloat):
        return None
    return x.kind.type.unpack(x.bits.to_bytes(x.kind.bytes, "little", signed=True), 1)[0]


def in_lanes(x: Element) -> Element:
    """What is worked out from this is left to the vector unit, even if `x` is uniform."""
    return Splat(x.kind, x) if is_uniform(x) else x


def is_from_f16(x: Element) -> bool:
    """Then it is a multiple of 2^-24, and below 2^16 if it is finite."""
    return isinstance(x, Apply) and x.name == "arith.extf" and x.operands[0].kind is F16
