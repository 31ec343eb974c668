"""The device's maths library: Triton-Ascend's, and the portable one of Triton (docs/library.md)."""
# The lambdas of the table all take tensors, which `Function` cannot say for any arity.
# pyright: reportUnknownLambdaType=false, reportUnknownArgumentType=false
# pyright: reportUnknownVariableType=false

from collections.abc import Callable
from functools import partial, reduce
from math import inf, sqrt

from xdsl.dialects import math
from xdsl.ir import Operation

from hfusion_xdsl.dialects import tt, upstream

from . import dtypes, elementwise, movement, rounding, special
from .casts import cast, convert
from .elementwise import PropagateNan, as_floats, maximum, uniform
from .operators import where
from .shapes import broadcast_all
from .tracing import fail, refusal, value_of
from .values import Operand, as_operand, tensor

Function = Callable[..., tensor]
Entry = tuple[int, Function]
"""The number of operands, and the function."""


def _alike(*operands: Operand) -> list[tensor]:
    """In one type and one shape. A number takes the type of the tensors."""
    sides = [as_operand(each) for each in operands]
    types = [each.dtype for each in sides if isinstance(each, tensor)]
    numbers = [each for each in sides if not isinstance(each, tensor)]
    first = types[0] if types else dtypes.dtype_of(numbers[0])
    type = reduce(dtypes.promote, [*types, *numbers], first)
    return broadcast_all(*(convert(each, type) for each in sides))


def _floats(arity: int, function: Function) -> Entry:
    def call(*operands: Operand) -> tensor:
        return function(*(as_floats(each, "this function") for each in _alike(*operands)))

    return arity, call


def _op(op: type[Operation], arity: int = 1) -> Entry:
    return _floats(arity, partial(uniform, op))


def _single(arity: int, function: Function) -> Entry:
    """A composition that is accurate in float32, and so for narrower floats."""

    def call(*operands: tensor) -> tensor:
        if (type := operands[0].dtype).is_fp64():
            fail("this function has no float64 form: use .to(tl.float32)")
        return cast(function(*(cast(each, dtypes.float32) for each in operands)), type)

    return _floats(arity, call)


def _integers(arity: int, function: Function) -> Entry:
    def call(*operands: Operand) -> tensor:
        if not (alike := _alike(*operands))[0].dtype.is_int():
            fail(f"this function needs integers, not {alike[0].dtype}")
        return function(*alike)

    return arity, call


def _pow(x: Operand, y: Operand) -> tensor:
    base, exponent = _alike(x, y)
    return uniform(math.IPowIOp if base.dtype.is_int() else math.PowFOp, base, exponent)


def _vendor(symbol: str, *operands: tensor) -> tensor:
    op = tt.ExternElementwiseOp([each.handle for each in operands], symbol, dtypes.float32.ir)
    return tensor(value_of(op), dtypes.float32)


def _ldexp(x: Operand, exponent: Operand) -> tensor:
    def scaled(x: tensor) -> tensor:
        return _vendor("__hmf_ldexpf", *broadcast_all(x, cast(exponent, dtypes.float32)))

    return _single(1, scaled)[1](x)


def _count(op: type[Operation]) -> Function:
    return lambda x: cast(uniform(op, x), dtypes.int32)


def _mulhi(x: tensor, y: tensor) -> tensor:
    high = elementwise.umulhi(x, y)
    return high - where(x < 0, y, 0) - where(y < 0, x, 0) if x.dtype.is_int_signed() else high


def _bitcast(source: dtypes.dtype, target: dtypes.dtype) -> Entry:
    return 1, lambda x: cast(cast(x, source), target, bitcast=True)


def _to_integer(op: type[Operation], type: dtypes.dtype) -> Entry:
    """Round, and stop at the type's limits. A NaN gives 0."""

    def function(x: tensor) -> tensor:
        whole = uniform(op, cast(x, dtypes.promote(x.dtype, dtypes.float32)))
        least, most = type.get_int_min_value(), type.get_int_max_value()
        is_low, is_high = whole < float(least), whole >= float(most + 1)
        fitting = cast(where(is_low | is_high | (whole != whole), 0.0, whole), type)
        return where(is_low, least, where(is_high, most, fitting))

    return _floats(1, function)


def _directed(arity: int, operation: Callable[..., rounding.Rounded], mode: str) -> Entry:
    return _floats(arity, lambda *operands: rounding.MODES[mode](*operation(*operands)))


_ROUNDED: dict[str, tuple[int, Callable[..., rounding.Rounded]]] = {
    "add": (2, rounding.total),
    "sub": (2, lambda x, y: rounding.total(x, special.negated(y))),
    "mul": (2, rounding.product),
    "div": (2, rounding.quotient),
    "rcp": (1, lambda x: rounding.quotient(*_alike(1.0, x))),
    "sqrt": (1, rounding.root),
}
_TO_WHOLE = {"rn": math.RoundEvenOp, "rz": math.TruncOp, "rd": math.FloorOp, "ru": math.CeilOp}
_C_INTEGERS = {"int": dtypes.int32, "uint": dtypes.uint32, "ll": dtypes.int64, "ull": dtypes.uint64}
_C_FLOATS = {"float": dtypes.float32, "double": dtypes.float64}

_TABLE: dict[str, Entry] = {
    "tan": _op(math.TanOp),
    "asin": _op(math.AsinOp),
    "acos": _op(math.AcosOp),
    "atan": _op(math.AtanOp),
    "atan2": _op(math.Atan2Op, 2),
    "sinh": _op(math.SinhOp),
    "cosh": _op(math.CoshOp),
    "asinh": _op(math.AsinhOp),
    "acosh": _op(math.AcoshOp),
    "atanh": _op(math.AtanhOp),
    "expm1": _op(math.ExpM1Op),
    "log1p": _op(math.Log1pOp),
    "log10": _op(math.Log10Op),
    "cbrt": _op(math.CbrtOp),
    "trunc": _op(math.TruncOp),
    "round": _op(math.RoundOp),
    "rint": _op(math.RoundEvenOp),
    "copysign": _op(math.CopySignOp, 2),
    "fmod": _op(upstream.RemFOp, 2),
    "pow": (2, _pow),
    "ldexp": (2, _ldexp),
    "ilogb": _single(1, partial(_vendor, "__hmf_ilogbf")),
    "exp10": _floats(1, partial(_pow, 10.0)),
    "reciprocal": _single(1, lambda x: 1 / x),
    "rcbrt": _single(1, lambda x: 1 / uniform(math.CbrtOp, x)),
    "relu": _single(1, lambda x: maximum(x, 0.0, PropagateNan.ALL)),
    "saturatef": _single(1, lambda x: elementwise.minimum(maximum(x, 0.0), 1.0)),
    "fdim": _floats(2, lambda x, y: where(x <= y, 0.0, x - y)),
    "isnan": _floats(1, lambda x: x != x),
    "isinf": _floats(1, lambda x: abs(x) == inf),
    "isfinited": _floats(1, lambda x: abs(x) < inf),
    "signbit": _floats(1, rounding.signbit),
    "nextafter": _floats(2, rounding.nextafter),
    "sinpi": _single(1, special.sinpi),
    "cospi": _single(1, special.cospi),
    "erfc": _single(1, special.erfc),
    "erfinv": _single(1, special.erfinv),
    "normcdf": _single(1, lambda x: special.erfc(x * -sqrt(0.5)) * 0.5),
    "gamma": _single(1, special.gamma),
    "lgamma": _single(1, special.lgamma),
    "cyl_bessel_i0": _single(1, special.cyl_bessel_i0),
    "clz": _integers(1, _count(math.CountLeadingZerosOp)),
    "popc": _integers(1, _count(math.CtPopOp)),
    "ffs": _integers(1, lambda x: where(x == 0, 0, _count(math.CountTrailingZerosOp)(x) + 1)),
    "mulhi": _integers(2, _mulhi),
    "hadd": _integers(2, lambda x, y: (x & y) + ((x ^ y) >> 1)),
    "rhadd": _integers(2, lambda x, y: (x | y) - ((x ^ y) >> 1)),
    "llrint": _to_integer(math.RoundEvenOp, dtypes.int64),
    "llround": _to_integer(math.RoundOp, dtypes.int64),
    "float_as_int": _bitcast(dtypes.float32, dtypes.int32),
    "float_as_uint": _bitcast(dtypes.float32, dtypes.uint32),
    "int_as_float": _bitcast(dtypes.int32, dtypes.float32),
    "uint_as_float": _bitcast(dtypes.uint32, dtypes.float32),
    "double_as_longlong": _bitcast(dtypes.float64, dtypes.int64),
    "longlong_as_double": _bitcast(dtypes.int64, dtypes.float64),
    "add_rn": _floats(2, lambda x, y: x + y),
    "sub_rn": _floats(2, lambda x, y: x - y),
    "mul_rn": _floats(2, lambda x, y: x * y),
    "rcp_rn": _floats(1, lambda x: elementwise.div_rn(*_alike(1.0, x))),
    "double2float_rn": _floats(1, lambda x: cast(x, dtypes.float32)),
}
for _name, _arity in (("hypot", 2), ("norm3d", 3), ("norm4d", 4)):
    _TABLE[_name] = _single(_arity, special.hypot)
    _TABLE[f"r{_name}"] = _single(_arity, lambda *sides: 1 / special.hypot(*sides))
for _name, _operation in _ROUNDED.items():
    _TABLE.update({f"{_name}_{mode}": _directed(*_operation, mode) for mode in rounding.MODES})
for _integer, _type in _C_INTEGERS.items():
    for _float, _float_type in _C_FLOATS.items():
        _TABLE[f"{_integer}2{_float}_rn"] = _integers(1, partial(cast, dtype=_float_type))
        _TABLE.update(
            {
                f"{_float}2{_integer}_{mode}": _to_integer(op, _type)
                for mode, op in _TO_WHOLE.items()
            }
        )


def _public(name: str, arity: int, function: Function) -> Function:
    keywords = [f"arg{number}" for number in range(arity)]

    def call(*args: Operand, **kwargs: Operand) -> tensor:
        if len(args) > arity or set(kwargs) != set(keywords[len(args) :]):
            fail(f"libdevice.{name} takes ({', '.join(keywords)})")
        return function(*args, *(kwargs[each] for each in keywords[len(args) :]))

    call.__name__ = call.__qualname__ = name
    return call


_OF_TL = """abs ceil cos div_rn erf exp exp2 fdiv floor fma log log2 rsqrt sin sqrt sqrt_rn tanh
umulhi"""
_FAST = "sin cos tan tanh exp exp10 log log2 log10 pow"
_OTHER_NAMES = {
    **{f"fast_{name}f": name for name in _FAST.split()},
    "fast_dividef": "fdiv",
    "fma_rn": "fma",
    "finitef": "isfinited",
    "nearbyint": "rint",
    "scalbn": "ldexp",
    "logb": "ilogb",
    "tgamma": "gamma",
}
_MISSING = """brev byte_perm mul24 sad rcp64h rsqrt_rn hiloint2double double2loint double2hiint
remainder j0 j1 jn y0 y1 yn cyl_bessel_i1 erfcx erfcinv normcdfinv"""
_NEAREST_ONLY = "fma double2float int2float uint2float ll2float ull2float ll2double ull2double"

FUNCTIONS: dict[str, Function] = {name: _public(name, *entry) for name, entry in _TABLE.items()}
FUNCTIONS.update({name: getattr(elementwise, name) for name in _OF_TL.split()})
FUNCTIONS.update({name: FUNCTIONS[same] for name, same in _OTHER_NAMES.items()})
FUNCTIONS.update(
    {
        name: refusal(
            f"libdevice.{name}", "is not in Triton-Ascend's library, and has no form here"
        )
        for name in [
            *_MISSING.split(),
            *(f"{stem}_{mode}" for stem in _NEAREST_ONLY.split() for mode in rounding.MODES),
        ]
    }
)
FUNCTIONS["flip"] = movement.flip

globals().update(FUNCTIONS)
__all__ = sorted(FUNCTIONS)  # pyright: ignore[reportUnsupportedDunderAll]
