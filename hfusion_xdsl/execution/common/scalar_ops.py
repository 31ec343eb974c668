"""What each arith and math op means, for arrays of any shape. Every level uses this one table.

Call it under `np.errstate(all="ignore")`, as the engine does.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from xdsl.ir import Operation

from hfusion_xdsl.algebra.ops import SCALAR_OPS
from hfusion_xdsl.dialects import upstream
from hfusion_xdsl.execution.common.rounding import (
    F64,
    float_to_int,
    round_to_integral,
    sum_to_odd,
    to_float,
)
from hfusion_xdsl.execution.engine.dtypes import BOOL, Array, DType, bits, finfo, signed, wrap
from hfusion_xdsl.execution.engine.values import Tensor

Kernel: TypeAlias = Callable[..., Array]


def _integer(function: Kernel, read: Callable[[Array], Array] = signed) -> Kernel:
    """A function of integers that are read as signed, or by `bits` as unsigned. It wraps."""
    is_direct = read is signed and isinstance(function, np.ufunc)

    def kernel(*xs: Array) -> Array:
        if is_direct and xs[0].dtype.kind == "i" and xs[0].dtype is xs[-1].dtype:
            return function(*xs)
        return wrap(function(*map(read, xs)), xs[0].dtype)

    return kernel


def _test(function: Kernel, read: Callable[[Array], Array]) -> Kernel:
    return lambda a, b: function(read(a), read(b))  # type: ignore


def in_f64(function: Kernel) -> Kernel:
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
    usual = np.maximum if largest else np.minimum

    def kernel(a: Array, b: Array) -> Array:
        found = np.asarray(usual(a, b))
        if np.count_nonzero(abs(found) > 0) == found.size:  # There is no zero and no NaN.
            return found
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


def _zeros(count: Kernel) -> Kernel:
    """An i1 has one bit, though it is held in a byte."""
    of_integers = _integer(count, bits)

    def kernel(x: Array) -> Array:
        return ~x if x.dtype == BOOL else of_integers(x)

    return kernel


def _fused_multiply_add(a: Array, b: Array, c: Array) -> Array:
    product = a.astype(F64) * b.astype(F64)
    total = np.asarray(product + (addend := c.astype(F64)))
    if a.dtype == F64:
        return total
    # Rounding twice can go wrong only at a float or a midpoint, whose low 28 bits are all 0.
    if np.count_nonzero(bits(total) << 36) < total.size:
        total = sum_to_odd(product, addend)
    return to_float(total, a.dtype)


def _reciprocal_root(x: Array) -> Array:
    return 1 / np.sqrt(x)


def _float_power(x: Array, y: Array) -> Array:
    """The products quieten a NaN, of which the power 0 is then 1. `np.power` would take the root
    for 0.5, which is wrong at -inf."""
    return np.float_power(x * 1, y * 1)


def _integer_power(x: Array, n: Array) -> Array:
    """The sign comes from `n` itself, since an odd i64 may round to an even f64."""
    size = in_f64(_float_power)(_magnitude(x), n)
    return np.where(n.astype(np.int64) % 2 == 1, _copy_sign(size, x), size)


def _erf(x: Array) -> Array:
    return np.asarray(np.frompyfunc(math.erf, 1, 1)(x), F64)


def _is_normal(x: Array) -> Array:
    return np.isfinite(x) & (_magnitude(x) >= finfo(x.dtype).smallest_normal)


def _clamp(x: Array, low: Array, high: Array) -> Array:
    return KERNELS["arith.maximumf"](KERNELS["arith.minimumf"](x, high), low)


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
    **{f"math.{name}": getattr(np, name) for name in ("exp", "exp2", "expm1", "cbrt")},
    **{f"math.{name}": getattr(np, name) for name in ("log", "log2", "log10", "log1p")},
    **{f"math.{name}": getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"math.{name}": getattr(np, name) for name in ("asin", "acos", "atan", "atan2")},
    **{f"math.{name}": getattr(np, name) for name in ("asinh", "acosh", "atanh")},
    "math.powf": _float_power,
    "math.erf": _erf,
    "math.rsqrt": _reciprocal_root,
    "math.sqrt": np.sqrt,
}

KERNELS: dict[str, Kernel] = {
    "arith.addi": _integer(np.add),
    "arith.subi": _integer(np.subtract),
    "arith.muli": _integer(np.multiply),
    "arith.divsi": _integer(_divide),
    "arith.divui": _integer(np.floor_divide, bits),
    "arith.floordivsi": _integer(np.floor_divide),
    "arith.ceildivsi": _integer(_divide_up),
    "arith.ceildivui": _integer(_divide_up, bits),
    "arith.remsi": _integer(np.fmod),
    "arith.remui": _integer(np.fmod, bits),
    "arith.minsi": _integer(np.minimum),
    "arith.maxsi": _integer(np.maximum),
    "arith.minui": _integer(np.minimum, bits),
    "arith.maxui": _integer(np.maximum, bits),
    "arith.andi": np.bitwise_and,
    "arith.ori": np.bitwise_or,
    "arith.xori": np.bitwise_xor,
    "arith.shli": _integer(np.left_shift, bits),
    "arith.shrui": _integer(np.right_shift, bits),
    "arith.shrsi": _shift_right_signed,
    "math.absi": _integer(np.abs),
    "math.ipowi": _integer(_power),
    "math.ctlz": _zeros(_leading_zeros),
    "math.cttz": _zeros(_trailing_zeros),
    "math.ctpop": _integer(np.bitwise_count, bits),
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.remf": in_f64(np.fmod),
    "math.fpowi": _integer_power,
    "math.fma": _fused_multiply_add,
    "arith.negf": _negate,
    "math.absf": _magnitude,
    "math.copysign": _copy_sign,
    "arith.maximumf": _extreme(largest=True, nan_wins=True),
    "arith.minimumf": _extreme(largest=False, nan_wins=True),
    "arith.maxnumf": _extreme(largest=True, nan_wins=False),
    "arith.minnumf": _extreme(largest=False, nan_wins=False),
    "math.floor": _integral("floor"),
    "math.ceil": _integral("ceil"),
    "math.trunc": _integral("trunc"),
    "math.round": _integral("round"),
    "math.roundeven": _integral("rint"),
    "math.isnan": np.isnan,
    "math.isinf": np.isinf,
    "math.isfinite": np.isfinite,
    "math.isnormal": _is_normal,
    "math.clampf": _clamp,
    "arith.select": np.where,
    **{name: in_f64(function) for name, function in _TRANSCENDENTAL.items()},
}
"""By the op's name in MLIR."""

_COMPARISONS: dict[str, dict[str, Kernel]] = {
    "arith.cmpi": {
        **_EQUALITIES,
        **{f"s{name}": _test(function, signed) for name, function in _ORDERS.items()},
        **{f"u{name}": _test(function, bits) for name, function in _ORDERS.items()},
    },
    "arith.cmpf": {
        "one": _ordered(np.not_equal),
        **{f"u{name}": _unordered(f) for name, f in (_EQUALITIES | _ORDERS).items()},
        **{f"o{name}": f for name, f in _ORDERS.items()},  # These are false for a NaN as they are.
        "oeq": np.equal,
        "une": np.not_equal,
        "ord": _ordered(_always(True)),
        "uno": _unordered(_always(False)),
        "true": _always(True),
        "false": _always(False),
    },
}
"""By the op's name, then by its predicate."""

CASTS: dict[str, Callable[[Array, DType], Array]] = {
    "arith.bitcast": lambda x, dtype: x.view(dtype),
    "arith.extsi": lambda x, dtype: wrap(signed(x), dtype),
    "arith.extui": lambda x, dtype: wrap(bits(x), dtype),
    "arith.trunci": wrap,
    "arith.index_cast": lambda x, dtype: wrap(signed(x), dtype),
    "arith.index_castui": lambda x, dtype: wrap(bits(x), dtype),
    "arith.extf": to_float,
    "arith.truncf": to_float,
    "arith.sitofp": lambda x, dtype: to_float(signed(x), dtype),
    "arith.uitofp": lambda x, dtype: to_float(bits(x), dtype),
    "arith.fptosi": float_to_int,
    "arith.fptoui": lambda x, dtype: float_to_int(x, dtype, unsigned=True),
}

NAMES: dict[type[Operation], str] = {
    **{op.op_class: op.name for op in SCALAR_OPS.values()},
    **{op: name for name, op in upstream.BY_VENDOR_NAME.items() if name in KERNELS | CASTS},
}
"""The name in MLIR of each op class that has a meaning here."""


_DECIDED_BY = {"arith.andi": False, "arith.ori": True}
"""The boolean that fixes the result even if the other operand is undefined, as a mask does."""


def kernel_of(name: str, predicate: str = "") -> Kernel:
    """The meaning of an op that is no cast."""
    return _COMPARISONS[name][predicate] if predicate else KERNELS[name]


def divides(name: str) -> bool:
    """Whether an op's result is undefined where its second operand is 0."""
    return name in SCALAR_OPS and SCALAR_OPS[name].may_trap


def apply(name: str, operands: Sequence[Tensor], dtype: DType, predicate: str = "") -> Tensor:
    """One op, by its name in MLIR, with undefined elements tracked. Operands broadcast."""
    arrays = [operand.data for operand in operands]
    data = CASTS[name](arrays[0], dtype) if name in CASTS else kernel_of(name, predicate)(*arrays)
    for operand in operands:
        if operand.undefined is not None:
            break
    else:
        if not divides(name):
            return Tensor(np.asarray(data))
    if name == "arith.select":
        condition, first, second = operands
        marks = [condition.undefined, np.where(condition.data, first.mask(), second.mask())]
    else:
        marks = [operand.undefined for operand in operands]
    if dtype == BOOL and name in _DECIDED_BY and any(mark is not None for mark in marks):
        a, b = ((x.data == _DECIDED_BY[name]) & ~x.mask() for x in operands)
        marks = [np.asarray((operands[0].mask() | operands[1].mask()) & ~(a | b))]
    if divides(name):
        marks.append(np.asarray(arrays[1] == 0))
    return with_marks(np.asarray(data), *marks)


def with_marks(data: Array, *marks: Array | None) -> Tensor:
    """A tensor that is undefined wherever one of `marks` is set."""
    found = [mark for mark in marks if mark is not None and mark.any()]
    if not found:
        return Tensor(data)
    return Tensor(data, np.broadcast_to(reduce(np.logical_or, found), data.shape))
