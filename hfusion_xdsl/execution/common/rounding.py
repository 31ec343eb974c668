"""Conversions between number types that round once, in a given mode.

The modes are rint (ties to even), round (ties away from zero), floor, ceil, trunc and odd.
"""

from functools import cache
from typing import Any

import numpy as np

from hfusion_xdsl.execution.engine.dtypes import BOOL, SIGNED, UNSIGNED, Array, DType, bits, finfo

F32: DType = np.dtype(np.float32)
F64: DType = np.dtype(np.float64)


def round_to_integral(x: Array, mode: str) -> Array:
    """The integral value that `mode` picks, in the same float type."""
    wide = x.astype(F64)
    if mode in ("round", "odd"):
        whole = np.trunc(wide)
        away = abs(wide - whole) >= 0.5 if mode == "round" else (wide != whole) & (whole % 2 == 0)
        return np.where(away, whole + np.sign(wide), whole).astype(x.dtype)
    function = {"rint": np.rint, "floor": np.floor, "ceil": np.ceil, "trunc": np.trunc}[mode]
    return function(wide).astype(x.dtype)


@cache
def _limits(dtype: DType) -> tuple[Any, Any]:
    return dtype.type(np.iinfo(dtype).min), dtype.type(np.iinfo(dtype).max)


def float_to_int(x: Array, dtype: DType, *, unsigned: bool = False) -> Array:
    """Truncate, saturate at the width of `dtype`, and give 0 for NaN."""
    wide = np.trunc(x.astype(F64))
    if dtype == BOOL:
        return wide >= 1 if unsigned else wide <= -1
    target = (UNSIGNED if unsigned else SIGNED)[dtype.itemsize]
    low, high = _limits(target)
    if np.count_nonzero((wide > float(low)) & (wide < float(high))) == wide.size:
        return np.asarray(wide).astype(target).view(dtype)
    above, below = wide >= float(high), wide <= float(low)
    inside = np.where(above | below | np.isnan(wide), 0, wide).astype(target)
    return np.where(above, high, np.where(below, low, inside)).view(dtype)


def to_float(x: Array, dtype: DType, mode: str = "rint") -> Array:
    """Floats, or integers of the signedness that their dtype has, as floats of `dtype`."""
    if x.dtype.kind in "iu" and x.dtype.itemsize == 8:
        high, low = (x >> 32).astype(F64) * 2.0**32, (x & 0xFFFFFFFF).astype(F64)
        x = high + low if dtype == F64 else sum_to_odd(high, low)
    elif x.dtype.kind in "iub":
        x = x.astype(F64)
    elif x.dtype.itemsize < 4:
        x = x.astype(F32)
    if x.dtype.itemsize <= dtype.itemsize:
        return x.astype(dtype)
    if x.dtype == F64 and dtype.itemsize < 4:
        # Rounding to odd first keeps a second rounding, to fewer bits, exact.
        x = to_float(x, F32, "odd")
    nearest = x.astype(dtype)
    return nearest if mode == "rint" else _redirect(x, nearest, mode)


def sum_to_odd(a: Array, b: Array) -> Array:
    """`a + b` in f64, rounded to odd."""
    total = np.asarray(a + b)
    part = total - a
    error = (a - (total - part)) + (b - part)
    nudge = np.isfinite(total) & (error != 0) & (bits(total) & 1 == 0)
    return np.nextafter(total, np.copysign(np.inf, error), out=total, where=nudge)


def _redirect(x: Array, nearest: Array, mode: str) -> Array:
    """From the nearest float to the one that `mode` asks for. Neighbours differ by 1 as bits."""
    exact, near, code = abs(x.astype(F64)), abs(nearest.astype(F64)), bits(nearest)
    inexact = np.isfinite(exact) & (near != exact)
    one = code.dtype.type(1)
    inner = np.where(near < exact, code, code - one)
    if mode == "round":
        below = abs(inner.view(nearest.dtype).astype(F64))
        above = abs(np.asarray(inner + one).view(nearest.dtype).astype(F64))
        chosen = np.where(exact - below == above - exact, inner + one, code)
    elif mode == "odd":
        chosen = np.where(exact > float(finfo(nearest.dtype).max), inner, inner | one)
    else:
        outward = {"trunc": np.False_, "floor": x < 0, "ceil": x > 0}[mode]
        chosen = np.where(outward, inner + one, inner)
    return np.where(inexact, chosen, code).view(nearest.dtype)
