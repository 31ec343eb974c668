"""The floats of 8 bits. A register holds them as bytes, and they are computed on as f32."""

from math import nan
from typing import NamedTuple

from xdsl.dialects import builtin

from hfusion_xdsl.algebra.convert import convert
from hfusion_xdsl.algebra.elements import (
    F16,
    F32,
    I1,
    I8,
    I16,
    I32,
    Apply,
    Constant,
    Element,
    Kind,
    apply,
    bitcast,
    compare,
    constant,
    kind_of,
    resize,
    select,
)
from hfusion_xdsl.algebra.ops import SCALAR_OPS
from hfusion_xdsl.target.a5_instructions import FLOATS, INTEGERS

from .casts import sum_to_odd
from .expansions import SIGN_OPS, expansion, set_sign
from .floats import number_in


class _Format(NamedTuple):
    fraction: int
    """How many bits follow the exponent."""
    bias: int
    overflow: int
    """The code after that of the largest number: infinity, or NaN if there is none."""
    nan: int


E4M3, E5M2 = kind_of(builtin.Float8E4M3FNType()), kind_of(builtin.Float8E5M2Type())
_FORMATS = {E4M3: _Format(3, 7, 0x7F, 0x7F), E5M2: _Format(2, 15, 0x7C, 0x7E)}
KINDS = tuple(_FORMATS)


def _decode(x: Element) -> Element:
    """As an f32, by way of the f16 with the same fields, which has the subnormals too."""
    if isinstance(x, Constant) and (number := number_in(x)) is not None:
        return constant(number, F32)
    code = resize(bitcast(x, I8), I16)
    if x.kind is E5M2:
        return apply("arith.extf", bitcast(apply("arith.shli", code, 8), F16), to=F32)
    half = bitcast(apply("arith.shli", code, 7) & ~0x4000, F16)
    half = select(compare("eq", code & 0x7F, 0x7F), nan, half)
    return apply("arith.extf", half, to=F32) * 2**8


def _encode(x: Element, kind: Kind) -> Element:
    """An f32, rounded to nearest even."""
    format, bits = _FORMATS[kind], bitcast(x, I32)
    dropped, magnitude = 23 - format.fraction, bits & 2**31 - 1
    is_odd = apply("arith.shrui", magnitude, dropped) & 1
    rounded = magnitude + is_odd + ((1 << dropped - 1) - 1 - (127 - format.bias << 23))
    code = apply("arith.minui", apply("arith.shrui", rounded, dropped), format.overflow)
    if format.nan != format.overflow:
        code = select(compare("une", x, x), format.nan, code)
    # Added to a power of two whose last place is the least subnormal, a subnormal is its code.
    smallest_normal, real = 2.0 ** (1 - format.bias), bitcast(magnitude, F32)
    subnormal = bitcast(real + smallest_normal * 2**dropped, I32)
    code = select(compare("olt", real, smallest_normal), subnormal, code)
    return bitcast(resize(code | apply("arith.shrui", bits, 24) & 0x80, I8), kind)


@expansion("arith.truncf", FLOATS)
def _from_float(node: Apply, x: Element) -> Element | None:
    if node.kind not in _FORMATS:
        return None
    return _encode(convert(x, F32), node.kind)


@expansion(["arith.sitofp", "arith.uitofp"], [I1, *INTEGERS])
def _from_integer(node: Apply, x: Element) -> Element | None:
    """An integer that f32 has to round overflows either way."""
    return _encode(apply(node.name, x, to=F32), node.kind) if node.kind in _FORMATS else None


@expansion("arith.extf", KINDS)
def _to_float(node: Apply, x: Element) -> Element | None:
    if node.kind not in FLOATS:
        return None
    return convert(_decode(x), node.kind)


expansion(SIGN_OPS, KINDS)(set_sign)


@expansion("math.fma", KINDS)
def _fused(node: Apply, a: Element, b: Element, c: Element) -> Element:
    """The product is exact in f32, but the sum is not."""
    return _encode(sum_to_odd(_decode(a) * _decode(b), _decode(c)), node.kind)


@expansion([op.name for op in SCALAR_OPS.values() if op.takes == "floats"], KINDS)
def _in_f32(node: Apply, *operands: Element) -> Element | None:
    """f32 has over twice the digits, so a sum, product, quotient or root may be rounded twice."""
    wide = (_decode(x) if x.kind in _FORMATS else x for x in operands)
    if node.kind in _FORMATS:
        return _encode(apply(node.name, *wide), node.kind)
    if node.kind.is_float:
        return None
    return apply(node.name, *wide, to=node.kind, predicate=node.predicate)
