"""What each scalar op computes, in NumPy alone. Operands are arrays or NumPy scalars."""

import math
import operator

import ml_dtypes
import numpy as np


def is_float(dtype):
    return dtype.kind not in "biu"


def unsigned(x):
    return x.view(f"u{x.itemsize}")


def signed(x):
    return -x.astype(np.int8) if x.dtype == bool else x


def _on_bits(function):
    return lambda *xs: function(*map(unsigned, xs)).view(xs[0].dtype)


def _wide(x):
    """As float64. An integer of over 53 bits is rounded to odd, so that it can be rounded again."""
    if x.dtype.kind not in "iu" or x.itemsize < 8:
        return x.astype(np.float64)
    size = np.where(x < 0, -x, x).view(np.uint64)
    size = np.where(size >> 53, (size >> 11 | (size & 2047 != 0)) << 11, size).astype(np.float64)
    return np.where(x < 0, -size, size)


def _half_away(x):
    whole = np.trunc(x)
    return np.where(abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _to_odd(x):
    whole = np.trunc(x)
    return np.where((whole != x) & (whole % 2 == 0), whole + np.sign(x), whole)


ROUNDINGS = {"rint": np.rint, "round": _half_away, "floor": np.floor, "ceil": np.ceil}
ROUNDINGS |= {"trunc": np.trunc, "odd": _to_odd}


def to_float(x, dtype, mode="rint"):
    x, info = _wide(x), ml_dtypes.finfo(dtype)
    step = np.ldexp(1.0, np.maximum(np.frexp(x)[1] - 1, info.minexp) - info.nmant)
    found, most = ROUNDINGS[mode](x / step) * step, float(info.max)
    stays = {"trunc": True, "odd": True, "floor": x > 0, "ceil": x < 0}.get(mode, False)
    limit = np.where(stays & np.isfinite(x), most, np.inf)
    return np.where(abs(found) > most, np.copysign(limit, x), found).astype(dtype)


def to_integer(x, dtype, sign="i"):
    """A float, rounded toward zero. It saturates, and NaN gives 0."""
    x, kind = np.trunc(_wide(x)), np.dtype(f"{sign}{dtype.itemsize}")
    low, high = kind.type(np.iinfo(kind).min), kind.type(np.iinfo(kind).max)
    inside = np.where((x > low) & (x < high), x, 0).astype(kind)
    return np.where(x >= high, high, np.where(x <= low, low, inside)).view(dtype)


def converted(x, dtype, sign="i"):
    """As the casts of `arith` do. `sign` is "u" to take integers as unsigned."""
    if is_float(x.dtype):
        return to_float(x, dtype) if is_float(dtype) else to_integer(x, dtype, sign)
    x = unsigned(x) if sign == "u" else signed(x)
    if is_float(dtype):
        return to_float(x, dtype)
    return (x & 1 if dtype.kind == "b" else x).astype(dtype)


def cast(x, dtype, mode, signs, saturates):
    """`hfusion.cast`. `signs` has an "i" or a "u" for the source and for the result."""
    wraps = mode == "truncwithoverflow"
    if dtype.kind == "b":
        return x != 0
    if not is_float(x.dtype):
        x = unsigned(x) if signs[0] == "u" or x.dtype == bool else x
        if saturates and not is_float(dtype):
            limits = np.iinfo(f"{signs[1]}{dtype.itemsize}")
            exact = [min(max(n, limits.min), limits.max) for n in x.ravel().tolist()]
            x = np.array(exact, limits.dtype).reshape(x.shape)
        if not is_float(dtype):
            return x.astype(dtype)
    if is_float(dtype) and dtype != x.dtype:
        return to_float(x, dtype, "rint" if wraps else mode)
    whole = ROUNDINGS["trunc" if wraps else mode](_wide(x))
    if is_float(dtype):
        return whole.astype(dtype)
    if wraps:
        return to_integer(whole, np.dtype(f"i{max(4, dtype.itemsize)}")).astype(dtype)
    return to_integer(whole, dtype, signs[1])


def _in_float64(function):
    return lambda *xs: to_float(np.asarray(function(*map(_wide, xs))), xs[0].dtype)


def _fma(a, b, c):
    """The product is exact in float64. The sum is rounded to odd, so that it can be rounded again."""
    total = (product := a * b) + c
    part = total - product
    error = (product - (total - part)) + (c - part)
    moves = (abs(error) > 0) & (total.view(np.int64) & 1 == 0)
    return np.where(moves, np.nextafter(total, error * np.inf), total)


def _extreme(is_better, nan_wins):
    """-0 is less than +0."""

    def pick(a, b):
        better = is_better(a, b) | ((a == b) & is_better(np.signbit(b), np.signbit(a)))
        return np.where(better | np.isnan(a if nan_wins else b), a, b)

    return pick


def _quotient(a, b):
    return a // b + ((a % b != 0) & ((a < 0) != (b < 0)))


def _quotient_up(a, b):
    return a // b + (a % b != 0)


def _ones(x):
    return np.bitwise_count(x).astype(x.dtype)


def _leading_zeros(x):
    for shift in (1, 2, 4, 8, 16, 32):
        x = x | x >> shift
    return _ones(~x)


def _shift_right(a, b):
    return a >> np.minimum(unsigned(b), 8 * a.itemsize - 1).view(a.dtype)


def _copy_sign(a, b):
    sign = 1 << 8 * a.itemsize - 1
    return a & (sign - 1) | b & sign


OPS = {
    **dict.fromkeys(("arith.addi", "arith.addf"), operator.add),
    **dict.fromkeys(("arith.subi", "arith.subf"), operator.sub),
    **dict.fromkeys(("arith.muli", "arith.mulf"), operator.mul),
    **dict.fromkeys(("math.absi", "math.absf"), np.abs),
    "arith.andi": _on_bits(operator.and_),
    "arith.ori": _on_bits(operator.or_),
    "arith.xori": _on_bits(operator.xor),
    "arith.maxsi": np.maximum,
    "arith.minsi": np.minimum,
    "arith.maxui": _on_bits(np.maximum),
    "arith.minui": _on_bits(np.minimum),
    "arith.divsi": _quotient,
    "arith.remsi": lambda a, b: a - _quotient(a, b) * b,
    "arith.floordivsi": operator.floordiv,
    "arith.ceildivsi": _quotient_up,
    "arith.divui": _on_bits(operator.floordiv),
    "arith.remui": _on_bits(operator.mod),
    "arith.ceildivui": _on_bits(_quotient_up),
    "arith.shli": _on_bits(np.left_shift),
    "arith.shrui": _on_bits(np.right_shift),
    "arith.shrsi": _shift_right,
    "math.ctpop": _on_bits(_ones),
    "math.ctlz": _on_bits(_leading_zeros),
    "math.cttz": _on_bits(lambda x: _ones(~x & (x - 1))),
    "arith.negf": operator.neg,
    "arith.maximumf": _extreme(operator.gt, nan_wins=True),
    "arith.minimumf": _extreme(operator.lt, nan_wins=True),
    "arith.maxnumf": _extreme(operator.gt, nan_wins=False),
    "arith.minnumf": _extreme(operator.lt, nan_wins=False),
    "math.copysign": _on_bits(_copy_sign),
    "arith.divf": _in_float64(np.divide),
    "arith.remf": _in_float64(np.fmod),
    "math.fma": _in_float64(_fma),
    "math.round": _in_float64(_half_away),
    "math.roundeven": _in_float64(np.rint),
    "math.rsqrt": _in_float64(lambda x: 1 / np.sqrt(x)),
    "math.erf": _in_float64(np.vectorize(math.erf, [float])),
    **{
        f"math.{name}": _in_float64(getattr(np, name))
        for name in (
            *("ceil", "floor", "trunc", "sqrt", "exp", "exp2", "expm1", "log", "log2", "log10"),
            *("log1p", "sin", "cos", "tanh", "atan"),
        )
    },
}


def compared(test, a, b):
    """`arith.cmpi` or `arith.cmpf`."""
    if is_float(a.dtype):
        unordered = np.isnan(a) | np.isnan(b)
        if test in ("ord", "uno"):
            return unordered == (test == "uno")
        return np.where(unordered, test[0] == "u", getattr(operator, test[1:])(a, b))
    view = unsigned if test[0] == "u" else signed
    return getattr(operator, test[-2:])(view(a), view(b))


def sorting_order(x, axis, is_descending):
    """NaN is the greatest, -0 is less than +0, and equal elements keep their order."""
    if is_float(x.dtype):
        bits = _wide(x).view(np.int64)
        x = np.where(np.isnan(x), 2**63 - 1, np.where(bits < 0, bits ^ (2**63 - 1), bits))
    return np.argsort(~x if is_descending else x, axis, stable=True)
