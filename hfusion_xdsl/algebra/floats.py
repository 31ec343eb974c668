"""Arithmetic on float constants, with the results that a machine would give."""

import operator
from collections.abc import Callable, Sequence
from math import fabs, inf, isinf, isnan, nan
from typing import cast

from xdsl.dialects import builtin

from .kinds import BF16, F16, F32, Kind

_LARGEST = {F16: 65504.0, BF16: 2.0**128 - 2.0**120, F32: 2.0**128 - 2.0**104}
"""The types that are folded, with their largest numbers. An f64 has over twice the digits of each,
so a result that is rounded to f64 first still rounds correctly to them."""


def _quotient(a: float, b: float) -> float:
    return a / b if b else nan


def _exact_exp(x: float) -> float:
    return {0: 1.0, -inf: 0.0}.get(x, nan)


OPS: dict[str, Callable[..., float]] = {
    "arith.addf": operator.add,
    "arith.subf": operator.sub,
    "arith.mulf": operator.mul,
    "arith.divf": _quotient,
    "arith.negf": float.__neg__,
    "math.absf": fabs,
    "arith.extf": float,
    "arith.truncf": float,
    "math.exp": _exact_exp,
}
"""A result of NaN means that the op is not folded, but left to the machine."""


def decoded(bits: int, kind: Kind) -> float:
    data = (bits % 2**kind.bits).to_bytes(kind.bytes, "little")
    return float(cast(builtin.AnyFloat, kind.type).unpack(data, 1)[0])


def evaluated(name: str, operands: Sequence[int | None], source: Kind, kind: Kind) -> float | None:
    """An op on the bits of some floats, before it is rounded to `kind`. None if it is not known."""
    if None in operands or source not in _LARGEST or kind not in _LARGEST:
        return None
    value = OPS[name](*(decoded(bits or 0, source) for bits in operands))
    overflows = abs(value) > _LARGEST[kind] and not isinf(value)
    return None if isnan(value) or overflows else value
