"""Ops that the vector unit lacks, written with ones that it has. Each step may need another."""

from __future__ import annotations

import math

from hfusion_xdsl.rules.casts import ROUNDERS
from hfusion_xdsl.rules.elements import (
    BF16,
    F16,
    F32,
    I1,
    I8,
    I16,
    I32,
    Apply,
    Element,
    Kind,
    apply,
    bitcast,
    compare,
    constant,
    integer,
    known,
    resize,
    select,
)

from .support import log2, short_name

TO_INTEGER = "ave.vfptosi"
"""f32 to i32, saturating, in the rounding mode that its predicate names."""

_MODES = {name: mode for mode, name in ROUNDERS.items()}
_OPPOSITES = {"ueq": "one", "ult": "oge", "ule": "ogt", "ugt": "ole", "uge": "olt", "uno": "ord"}
_IN_F32 = ("exp2", "log2", "log10", "rsqrt", "floor", "ceil", "round", "roundeven", "trunc")


def expand(node: Apply) -> Element | None:
    """An equivalent of `node`, or None if it is an instruction as it stands."""
    name, first = short_name(node), node.operands[0]
    if name in ("select", "bitcast") and node.kind is not I1:
        return None
    if name in ("sitofp", "uitofp"):
        return _to_float(first, node.kind, signed=name == "sitofp")
    if name in ("fptosi", "fptoui"):
        return _to_integer(first, node.kind, signed=name == "fptosi")
    if name == "cmpf":
        return _compare_floats(node.predicate, *node.operands)
    if first.kind.is_float:
        return _on_floats(name, node)
    if I1 in (node.kind, first.kind):
        return _on_masks(name, node)
    return _on_integers(name, node)


def _widen(value: Element) -> Element:
    return value if value.kind is F32 else apply("arith.extf", value, to=F32)


def _narrow(value: Element, kind: Kind) -> Element:
    return value if kind is F32 else apply("arith.truncf", value, to=kind)


def _on_floats(name: str, node: Apply) -> Element | None:
    kind, (a, *rest) = node.kind, node.operands
    bits, sign = integer(kind.bits), 1 << (kind.bits - 1)
    if name == "copysign":
        return bitcast(bitcast(a, bits) & ~sign | bitcast(rest[0], bits) & sign, kind)
    if name in ("negf", "absf") and kind is BF16:
        return bitcast(
            bitcast(a, bits) ^ sign if name == "negf" else bitcast(a, bits) & ~sign, kind
        )
    if name in ("maxnumf", "minnumf"):
        both = apply(f"arith.{name[:3]}imumf", a, rest[0])
        return select(
            compare("une", rest[0], rest[0]), a, select(compare("une", a, a), rest[0], both)
        )
    if kind is not F32 and (
        name in _IN_F32 or (kind is BF16 and name in ("divf", "exp", "log", "sqrt"))
    ):
        return _narrow(apply(node.name, *map(_widen, node.operands)), kind)
    if name == "rsqrt":
        return 1 / apply("math.sqrt", a)
    if name == "exp2":
        return _exp2(a)
    if name == "log2":
        return _log2(a)
    if name == "log10":
        return apply("math.log", a) * (1 / math.log(10))
    if node.name in _MODES:  # From 2**23 up, every f32 is integral.
        whole = apply(
            "arith.sitofp", apply(TO_INTEGER, a, to=I32, predicate=_MODES[node.name]), to=F32
        )
        return select(
            compare("olt", apply("math.absf", a), 2.0**23), apply("math.copysign", whole, a), a
        )
    return None


def _exp2(x: Element) -> Element:
    """Exact at integers. The power of two comes in two factors, so that neither overflows."""
    whole = apply(TO_INTEGER, x, to=I32, predicate="rint")
    whole = apply("arith.minsi", apply("arith.maxsi", whole, -252), 254)
    result = apply("math.exp", (x - apply("arith.sitofp", whole, to=F32)) * math.log(2))
    half = apply("arith.shrsi", whole, 1)
    for part in (half, whole - half):
        result *= bitcast(apply("arith.shli", part + 127, 23), F32)
    return result


def _log2(x: Element) -> Element:
    """Exact at powers of two: the exponent is taken out, and leaves a value around 1."""
    bits, root_half, smallest, infinity = bitcast(x, I32), 0x3F3504F3, 0x00800000, 0x7F800000
    normal = compare("ult", bits - smallest, infinity - smallest)
    exponent = select(normal, apply("arith.shrsi", bits - root_half, 23), 0)
    rest = bitcast(bits - apply("arith.shli", exponent, 23), F32)
    return apply("math.log", rest) * (1 / math.log(2)) + apply("arith.sitofp", exponent, to=F32)


def _compare_floats(predicate: str, *operands: Element) -> Element | None:
    a, b = operands
    if predicate in _OPPOSITES:
        return ~compare(_OPPOSITES[predicate], a, b)
    if predicate == "one":
        return compare("olt", a, b) | compare("ogt", a, b)
    if predicate == "ord":
        return compare("oeq", a, a) & compare("oeq", b, b)
    return constant(predicate == "true", I1) if predicate in ("true", "false") else None


def _to_float(value: Element, kind: Kind, signed: bool) -> Element | None:
    source = value.kind
    if source is I1:
        return select(value, constant(-1 if signed else 1, kind), 0)
    if signed and (source, kind) in ((I32, F32), (I16, F16)):
        return None
    if source is not I32:
        wide = I16 if (source, kind) == (I8, F16) else I32
        exact = apply("arith.sitofp", resize(value, wide, signed), to=F16 if wide is I16 else F32)
        return exact if wide is I16 else _narrow(exact, kind)
    if kind is BF16:  # Fold what f32 would round away into a sticky bit, so as to round once.
        bias = 2**24 if signed else 0
        sticky = (value | ((value & 0xFF) + 0xFF) & 0x100) & ~0xFF
        value = select(compare("ult", value + bias, 2**24 + bias), value, sticky)
    if signed:
        return _narrow(apply("arith.sitofp", value, to=F32), kind)
    high, low = (
        apply("arith.sitofp", v, to=F32) for v in (apply("arith.shrui", value, 16), value & 0xFFFF)
    )
    return _narrow(high * 65536 + low, kind)


def _to_integer(value: Element, kind: Kind, signed: bool) -> Element:
    mode = "trunc"
    if isinstance(value, Apply) and value.name in _MODES:
        mode, value = _MODES[value.name], value.operands[0]
    value = _widen(value)
    whole = apply(TO_INTEGER, value, to=I32, predicate=mode)
    if kind is I32 and signed:
        return whole
    if kind is I32:
        upper = apply(TO_INTEGER, value - 2.0**31, to=I32, predicate=mode) ^ 2**31
        return select(compare("oge", value, 2.0**31), upper, apply("arith.maxsi", whole, 0))
    low = -(2 ** (kind.bits - 1)) if signed else 0
    return resize(
        apply("arith.minsi", apply("arith.maxsi", whole, low), low + 2**kind.bits - 1), kind
    )


def _on_masks(name: str, node: Apply) -> Element | None:
    a, *rest = node.operands
    if name == "select":
        return a & rest[0] | ~a & rest[1]
    if name in ("extui", "extsi", "index_cast") and a.kind is I1:
        return select(a, constant(1 if name == "extui" else -1, node.kind), 0)
    if name in ("trunci", "index_cast"):
        return compare("ne", a & 1, 0)
    if a.kind is not I1 or name in ("andi", "ori", "xori"):
        return None
    # As a signed number, true is -1; that also keeps the unsigned order.
    wide = apply(
        node.name,
        *(resize(x, I8) for x in node.operands),
        to=I1 if node.predicate else I8,
        predicate=node.predicate,
    )
    return resize(wide, I1)


def _on_integers(name: str, node: Apply) -> Element | None:
    kind, (a, *rest) = node.kind, node.operands
    if name == "muli" and kind is I8:
        return resize(resize(a, I16, False) * resize(rest[0], I16, False), I8)
    if name not in ("divui", "remui", "divsi", "remsi", "floordivsi"):
        return None
    shift = log2(known(rest[0])) or 0
    if name in ("divui", "remui"):
        return apply("arith.shrui", a, shift) if name == "divui" else a & (2**shift - 1)
    if name == "floordivsi":
        return apply("arith.shrsi", a, shift)
    biased = a + (apply("arith.shrsi", a, kind.bits - 1) & (2**shift - 1))
    return apply("arith.shrsi", biased, shift) if name == "divsi" else a - (biased & -(2**shift))
