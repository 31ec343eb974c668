"""What each arith and math op means, for arrays of any shape. Every level uses this one table.

Call it under `np.errstate(all="ignore")`, as the engine does.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from xdsl.dialects import arith
from xdsl.ir import Operation

from hfusion_xdsl.execution.common.rounding import (
    F64,
    float_to_int,
    round_to_integral,
    sum_to_odd,
    to_float,
)
from hfusion_xdsl.execution.engine.dtypes import Array, DType, bits, finfo, signed, wrap
from hfusion_xdsl.execution.engine.values import Tensor

Kernel: TypeAlias = Callable[..., Array]


def _integer(function: Kernel, read: Callable[[Array], Array] = signed) -> Kernel:
    """A function of integers that are read as signed, or by `bits` as unsigned. It wraps."""
    return lambda *xs: wrap(function(*map(read, xs)), xs[0].dtype)  # type: ignore


def _test(function: Kernel, read: Callable[[Array], Array]) -> Kernel:
    return lambda a, b: function(read(a), read(b))  # type: ignore


def _in_f64(function: Kernel) -> Kernel:
    """A function that is worked out in f64 and rounded to its first operand's type."""

    def kernel(*xs: Array) -> Array:
        return to_float(np.asarray(function(*(x.astype(F64) for x in xs))), xs[0].dtype)

    return kernel


def _integral(mode: str) -> Kernel:
    def kernel(x: Array) -> Array:
        return round_to_integral(x, mode)

    return kernel


def _extreme(*, largest: bool, nan_wins: bool) -> Kernel:
    """A maximum or minimum in which -0 is less than +0."""

    def kernel(a: Array, b: Array) -> Array:
        first = (a > b if largest else a < b) | ((a == b) & (np.signbit(a) != largest))
        return np.where(first | np.isnan(a if nan_wins else b), a, b)

    return kernel


def _sign_bit(x: Array) -> Any:
    return bits(x).dtype.type(1 << (8 * x.itemsize - 1))


def _negate(x: Array) -> Array:
    return (bits(x) ^ _sign_bit(x)).view(x.dtype)


def _magnitude(x: Array) -> Array:
    return (bits(x) & ~_sign_bit(x)).view(x.dtype)


def _copy_sign(a: Array, b: Array) -> Array:
    return (bits(_magnitude(a)) | (bits(b) & _sign_bit(b))).view(a.dtype)


def _divide(a: Array, b: Array) -> Array:
    return (a - np.fmod(a, b)) // b


def _divide_up(a: Array, b: Array) -> Array:
    return a // b + (a % b != 0)


def _shift_right_signed(a: Array, b: Array) -> Array:
    return wrap(signed(a) >> signed(np.minimum(bits(b), 8 * a.itemsize - 1)), a.dtype)


def _power(base: Array, exponent: Array) -> Array:
    """A negative power is the truncated quotient, so 0 unless the base is 1 or -1."""
    power = np.power(base, np.where(exponent < 0, exponent & 1, exponent))
    return np.where((exponent < 0) & (abs(base) != 1), 0, power)


def _leading_zeros(x: Array) -> Array:
    width = 8 * x.itemsize
    for shift in (1, 2, 4, 8, 16, 32):
        x = x | (x >> shift)
    return width - np.bitwise_count(x)


def _trailing_zeros(x: Array) -> Array:
    return np.bitwise_count(~x & (x - 1))


def _fused_multiply_add(a: Array, b: Array, c: Array) -> Array:
    product = a.astype(F64) * b.astype(F64)
    return product + c if a.dtype == F64 else to_float(sum_to_odd(product, c.astype(F64)), a.dtype)


def _reciprocal_root(x: Array) -> Array:
    return 1 / np.sqrt(x)


def _erf(x: Array) -> Array:
    return np.asarray(np.frompyfunc(math.erf, 1, 1)(x), F64)


def _is_normal(x: Array) -> Array:
    return np.isfinite(x) & (_magnitude(x) >= finfo(x.dtype).smallest_normal)


def _clamp(x: Array, low: Array, high: Array) -> Array:
    return FUNCTIONS["maximumf"](FUNCTIONS["minimumf"](x, high), low)


def _ordered(function: Kernel) -> Kernel:
    return lambda a, b: function(a, b) & ~(np.isnan(a) | np.isnan(b))  # type: ignore


def _unordered(function: Kernel) -> Kernel:
    return lambda a, b: function(a, b) | np.isnan(a) | np.isnan(b)  # type: ignore


def _always(answer: bool) -> Kernel:
    return lambda a, b: np.full(np.broadcast(a, b).shape, answer)  # type: ignore


_EQUALITIES: dict[str, Kernel] = {"eq": np.equal, "ne": np.not_equal}
_ORDERS: dict[str, Kernel] = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
_TRANSCENDENTAL: dict[str, Kernel] = {
    **{name: getattr(np, name) for name in ("exp", "exp2", "expm1", "cbrt")},
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "log1p")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: getattr(np, name) for name in ("asin", "acos", "atan", "atan2")},
    **{name: getattr(np, name) for name in ("asinh", "acosh", "atanh")},
    "powf": np.power,
    "fpowi": np.power,
    "erf": _erf,
    "rsqrt": _reciprocal_root,
    "sqrt": np.sqrt,
}

FUNCTIONS: dict[str, Kernel] = {
    "addi": _integer(np.add),
    "subi": _integer(np.subtract),
    "muli": _integer(np.multiply),
    "divsi": _integer(_divide),
    "divui": _integer(np.floor_divide, bits),
    "floordivsi": _integer(np.floor_divide),
    "ceildivsi": _integer(_divide_up),
    "ceildivui": _integer(_divide_up, bits),
    "remsi": _integer(np.fmod),
    "remui": _integer(np.fmod, bits),
    "minsi": _integer(np.minimum),
    "maxsi": _integer(np.maximum),
    "minui": _integer(np.minimum, bits),
    "maxui": _integer(np.maximum, bits),
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    "shli": _integer(np.left_shift, bits),
    "shrui": _integer(np.right_shift, bits),
    "shrsi": _shift_right_signed,
    "absi": _integer(np.abs),
    "ipowi": _integer(_power),
    "ctlz": _integer(_leading_zeros, bits),
    "cttz": _integer(_trailing_zeros, bits),
    "ctpop": _integer(np.bitwise_count, bits),
    "addf": np.add,
    "subf": np.subtract,
    "mulf": np.multiply,
    "divf": np.divide,
    "remf": _in_f64(np.fmod),
    "fma": _fused_multiply_add,
    "negf": _negate,
    "absf": _magnitude,
    "copysign": _copy_sign,
    "maximumf": _extreme(largest=True, nan_wins=True),
    "minimumf": _extreme(largest=False, nan_wins=True),
    "maxnumf": _extreme(largest=True, nan_wins=False),
    "minnumf": _extreme(largest=False, nan_wins=False),
    "floor": _integral("floor"),
    "ceil": _integral("ceil"),
    "trunc": _integral("trunc"),
    "round": _integral("round"),
    "roundeven": _integral("rint"),
    "isnan": np.isnan,
    "isinf": np.isinf,
    "isfinite": np.isfinite,
    "isnormal": _is_normal,
    "clampf": _clamp,
    "select": np.where,
    **{name: _in_f64(function) for name, function in _TRANSCENDENTAL.items()},
    **{f"cmpi {name}": function for name, function in _EQUALITIES.items()},
    **{f"cmpi s{name}": _test(function, signed) for name, function in _ORDERS.items()},
    **{f"cmpi u{name}": _test(function, bits) for name, function in _ORDERS.items()},
    **{f"cmpf o{name}": _ordered(f) for name, f in (_EQUALITIES | _ORDERS).items()},
    **{f"cmpf u{name}": _unordered(f) for name, f in (_EQUALITIES | _ORDERS).items()},
    "cmpf ord": _ordered(_always(True)),
    "cmpf uno": _unordered(_always(False)),
    "cmpf true": _always(True),
    "cmpf false": _always(False),
}
"""By the op's name without its dialect, then its predicate: `addf`, `cmpi slt`."""

CASTS: dict[str, Callable[[Array, DType], Array]] = {
    "bitcast": lambda x, dtype: x.view(dtype),
    "extsi": lambda x, dtype: wrap(signed(x), dtype),
    "extui": lambda x, dtype: wrap(bits(x), dtype),
    "trunci": wrap,
    "index_cast": lambda x, dtype: wrap(signed(x), dtype),
    "index_castui": lambda x, dtype: wrap(bits(x), dtype),
    "extf": to_float,
    "truncf": to_float,
    "sitofp": lambda x, dtype: to_float(signed(x), dtype),
    "uitofp": lambda x, dtype: to_float(bits(x), dtype),
    "fptosi": float_to_int,
    "fptoui": lambda x, dtype: float_to_int(x, dtype, unsigned=True),
}

DIVISIONS = frozenset(("divsi", "divui", "floordivsi", "ceildivsi", "ceildivui", "remsi", "remui"))
"""Integer ops whose result is undefined where the second operand is 0."""
INEXACT = frozenset((*_TRANSCENDENTAL, "divf"))
"""Functions that a machine may work out in another way, with another last digit."""

_DIALECTS = ("arith", "math", "upstream")
OP_NAMES = frozenset(
    f"{dialect}.{name.split()[0]}" for name in (*FUNCTIONS, *CASTS) for dialect in _DIALECTS
)
"""The names that an op with a meaning here may have."""


def name_of(op: Operation) -> str:
    """The key in `FUNCTIONS` or `CASTS` for an op in `OP_NAMES`."""
    name = op.name.rpartition(".")[2]
    if name not in ("cmpi", "cmpf"):
        return name
    known = arith.CMPI_COMPARISON_OPERATIONS if name == "cmpi" else arith.CMPF_COMPARISON_OPERATIONS
    predicate: Any = op.properties["predicate"]
    return f"{name} {known[predicate.value.data]}"


def apply(name: str, operands: Sequence[Tensor], dtype: DType) -> Tensor:
    """One function of the table, with undefined elements tracked. Operands broadcast."""
    arrays = [operand.data for operand in operands]
    data = CASTS[name](arrays[0], dtype) if name in CASTS else FUNCTIONS[name](*arrays)
    if name == "select" and any(operand.undefined is not None for operand in operands):
        condition, first, second = operands
        marks = [condition.undefined, np.where(condition.data, first.mask(), second.mask())]
    else:
        marks = [operand.undefined for operand in operands]
    if name in DIVISIONS:
        marks.append(np.asarray(arrays[1] == 0))
    return with_marks(np.asarray(data), *marks)


def with_marks(data: Array, *marks: Array | None) -> Tensor:
    """A tensor that is undefined wherever one of `marks` is set."""
    found = [mark for mark in marks if mark is not None and mark.any()]
    if not found:
        return Tensor(data)
    return Tensor(data, np.broadcast_to(reduce(np.logical_or, found), data.shape))
