"""The high half of a product, from ops that `arith` has at widths of up to 64 bits."""

from .elements import I32, I64, Element, apply, constant, integer, known, resize


def high_product(a: Element, b: Element, signed: bool = True) -> Element:
    """The bits of `a * b` that the type of `a` has no room for."""
    kind = a.kind
    if kind.bits <= 32:
        x, y = (resize(each, integer(2 * kind.bits), signed) for each in (a, b))
        return resize(apply("arith.shrsi", x * y, kind.bits), kind)
    (a0, a1), (b0, b1) = _digits(a), _digits(b)
    first = a1 * b0 + _digits(a0 * b0)[1]
    second = a0 * b1 + _digits(first)[0]
    high = resize(a1 * b1 + _digits(first)[1] + _digits(second)[1], kind)
    # Read as unsigned, a negative factor is 2**64 too large.
    return high - (a & sign_of(b)) - (b & sign_of(a)) if signed else high


def sign_of(value: Element) -> Element:
    """-1 if an integer is negative, else 0."""
    if (bits := known(value)) is not None:
        return constant(-(bits < 0), value.kind)
    return apply("arith.shrsi", value, value.kind.bits - 1)


def _digits(value: Element) -> tuple[Element, Element]:
    """The low and the high 32 bits, each as an i64."""
    value = resize(value, I64)
    bits = known(value)
    high = apply("arith.shrui", value, 32) if bits is None else constant(bits % 2**64 >> 32, I64)
    return resize(resize(value, I32), I64, signed=False), high
