"""The rules of ops that compute each element from the elements at the same index."""

from collections.abc import Callable, Sequence

from xdsl.dialects import arith, builtin, math
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineMap

from hfusion_xdsl.algebra.convert import convert
from hfusion_xdsl.algebra.elements import (
    F64,
    I1,
    I8,
    Element,
    Kind,
    UnsupportedError,
    apply,
    bitcast,
    compare,
    integer,
    kind_of,
    read,
    resize,
    select,
    shape,
)
from hfusion_xdsl.algebra.from_ir import arithmetic, evaluate_map, inline, scalar
from hfusion_xdsl.algebra.index import Index
from hfusion_xdsl.dialects import hfusion, upstream

from .movement import At, like_last
from .registry import element_rule

Function = Callable[..., Element]


def _op(on_floats: str, on_integers: str = "") -> Function:
    def function(*xs: Element) -> Element:
        name = on_floats if xs[0].kind.is_float else on_integers or on_floats
        return apply(name, *xs)

    return function


def _on_bits(name: str) -> Function:
    def function(*xs: Element) -> Element:
        kind = xs[0].kind
        if not kind.is_float:
            return apply(name, *xs)
        return bitcast(apply(name, *(bitcast(x, integer(kind.bits)) for x in xs)), kind)

    return function


def _not(x: Element) -> Element:
    return bitcast(~bitcast(x, integer(x.kind.bits)), x.kind)


def _relu(x: Element) -> Element:
    return _FUNCTIONS["max"](x, x.like(0))


def _reciprocal(x: Element) -> Element:
    return _FUNCTIONS["div"](x.like(1), x)


def _ilogb(x: Element) -> Element:
    wide = apply("math.absf", convert(x, F64) if x.kind is not F64 else x)
    return convert(apply("math.floor", apply("math.log2", wide)), x.kind, "rint")


def _ldexp(x: Element, exponent: Element) -> Element:
    wide, power = (v if v.kind is F64 else convert(v, F64) for v in (x, exponent))
    scaled = wide * apply("math.exp2", power)
    return scaled if x.kind is F64 else convert(scaled, x.kind)


def _add(a: Element, b: Element) -> Element:
    return a | b if a.kind is I1 else a + b


def _square(x: Element) -> Element:
    return x * x


def _fma(a: Element, b: Element, c: Element) -> Element:
    return apply("math.fma", a, b, c) if a.kind.is_float else a * b + c


def _copy(x: Element) -> Element:
    return x


_MATH = "exp log ceil floor round sqrt rsqrt tanh erf sin cos tan atan log2 log10 log1p exp2 expm1"
_FUNCTIONS: dict[str, Function] = {
    **{name: _op(f"math.{name}") for name in (*_MATH.split(), "absi", "powf")},
    **{
        name: _op(f"arith.{name}")
        for name in "negf shli shrsi shrui ceildivsi ceildivui floordivsi minnumf maxnumf".split()  # noqa: SIM905
    },
    "abs": _op("math.absf", "math.absi"),
    "add": _add,
    "sub": _op("arith.subf", "arith.subi"),
    "mul": _op("arith.mulf", "arith.muli"),
    "div": _op("arith.divf", "arith.divsi"),
    "divfhp": _op("arith.divf"),
    "div_unsigned": _op("arith.divf", "arith.divui"),
    "mod": _op("arith.remf", "arith.remsi"),
    "modui": _op("arith.remf", "arith.remui"),
    "powi": _op("math.ipowi"),
    **{
        f"{side}{suffix}": _op(f"arith.{side}imumf", f"arith.{side}{sign}i")
        for side in ("min", "max")
        for suffix, sign in (("", "s"), ("f", "s"), ("_signed", "s"), ("_unsigned", "u"))
    },
    **{f"v{name}": _on_bits(f"arith.{name}i") for name in ("and", "or", "xor")},
    "vnot": _not,
    "relu": _relu,
    "rec": _reciprocal,
    "reciprocal": _reciprocal,
    "square": _square,
    "ilogb": _ilogb,
    "ldexp": _ldexp,
    "fma": _fma,
    "copy": _copy,
    "fill": _copy,
}
"""By the function's name in `hfusion` or `linalg`."""


def _at(values: Sequence[SSAValue], i: At) -> list[Element]:
    """Operands at an index. A scalar or a tensor of rank 0 is the same everywhere."""
    return [
        read(v, i[: len(shape(v))]) if isinstance(v.type, builtin.ShapedType) else scalar(v)
        for v in values
    ]


def _call(op: Operation, function: str, i: At, unsigned: bool = False) -> Element:
    """A named function of the op's `ins`, each first converted to the type of its `outs`."""
    *inputs, output = op.operands
    kind, operands = kind_of(output.type), _at(inputs, i)
    conditions = [operands.pop(0)] if function == "select" else []
    operands = [_implicit(x, kind, unsigned) for x in operands]
    if conditions:
        return select(convert(conditions[0], I1), *operands)
    if function != "copy" and any(_has_sign(value) for value in op.operands):
        raise UnsupportedError("arithmetic needs signless integer types")
    return _FUNCTIONS[function](*operands)


def _implicit(value: Element, kind: Kind, unsigned: bool) -> Element:
    """The conversion of `linalg`, to which a signed true is -1."""
    if value.kind is kind:
        return value
    wide = resize(value, I8, signed=not unsigned) if value.kind is I1 else value
    return convert(wide, kind, from_unsigned=unsigned, to_unsigned=unsigned)


def _has_sign(value: SSAValue) -> bool:
    type = kind_of(value.type).type
    return isinstance(type, builtin.IntegerType) and type != builtin.IntegerType(type.bitwidth)


Named = (
    hfusion.ElemwiseUnaryOp
    | hfusion.ElemwiseBinaryOp
    | hfusion.ElemwiseTernaryOp
    | upstream.UnaryOperation
    | upstream.BinaryOperation
)


@element_rule(*Named.__args__, shape=like_last)
def named_function(op: Named, i: At) -> Element:
    return _call(op, op.function, i, unsigned=str(op.type_fn) == "cast_unsigned")


_STOCK = ("add", "sub", "mul", "max", "min", "exp", "log", "sqrt", "select", "copy", "fill")


@element_rule(
    *(
        op
        for op in vars(linalg).values()
        if getattr(op, "name", "") in [f"linalg.{n}" for n in _STOCK]
    ),
    shape=like_last,
)
def linalg_function(op: Operation, i: At) -> Element:
    return _call(op, op.name.removeprefix("linalg."), i)


@element_rule(hfusion.SelectOp, shape=like_last)
def select_op(op: hfusion.SelectOp, i: At) -> Element:
    return _call(op, "select", i)


@element_rule(hfusion.LoadOp, hfusion.StoreOp, shape=like_last)
def transfer(op: hfusion.LoadOp | hfusion.StoreOp, i: At) -> Element:
    if isinstance(op, hfusion.StoreOp) and op.atomic_kind and str(op.atomic_kind.data) != "none":
        raise UnsupportedError("atomic stores are not implemented")
    return _call(op, "copy", i)


@element_rule(hfusion.CompareOp, shape=like_last)
def compare_op(op: hfusion.CompareOp, i: At) -> Element:
    a, b = _at(op.inputs, i)
    relation = op.function[-2:]
    if a.kind.is_float:
        return compare("une" if relation == "ne" else f"o{relation}", a, b)
    if relation in ("eq", "ne"):
        return compare(relation, a, b)
    return compare(("u" if op.function.startswith("vu") else "s") + relation, a, b)


@element_rule(hfusion.CastOp, shape=like_last)
def cast_op(op: hfusion.CastOp, i: At) -> Element:
    (value,), kind = _at(op.inputs, i), kind_of(op.outputs[0].type)
    if any(_has_sign(value) for value in op.operands):
        raise UnsupportedError("a cast needs signless integer types")
    if op.type_fn is hfusion.TypeFn.BITCAST:
        return bitcast(value, kind)
    return convert(
        value,
        kind,
        op.mode,
        from_unsigned=op.source_unsigned,
        to_unsigned=op.result_unsigned,
        saturate=op.saturate,
    )


@element_rule(hfusion.BitcastOp, shape=like_last)
def bitcast_op(op: hfusion.BitcastOp, i: At) -> Element:
    return bitcast(_at(op.inputs, i)[0], kind_of(op.outputs[0].type))


@element_rule(
    hfusion.IsNanOp,
    hfusion.IsInfOp,
    hfusion.IsFiniteOp,
    upstream.ClassifyOperation,
    shape=like_last,
)
def float_test(op: Operation, i: At) -> Element:
    (x,) = _at(op.operands, i)
    if isinstance(op, hfusion.IsNanOp | upstream.IsNaNOp):
        return compare("une", x, x)
    magnitude = apply("math.absf", x if x.kind.bits > 8 else convert(x, kind_of(builtin.f32)))
    if isinstance(op, hfusion.IsInfOp | upstream.IsInfOp):
        return compare("oeq", magnitude, float("inf"))
    finite = compare("olt", magnitude, float("inf"))
    if isinstance(op, upstream.IsNormalOp):
        return finite & compare("oge", magnitude, _smallest_normal(x.kind))
    return finite


def _smallest_normal(kind: Kind) -> float:
    if (exponent := _MIN_EXPONENTS.get(kind.type)) is None:
        raise UnsupportedError(f"the A5 has no elements of {kind}")
    return 2.0**exponent


_MIN_EXPONENTS: dict[Attribute, int] = {
    builtin.Float8E4M3FNType(): -6,
    builtin.Float8E5M2Type(): -14,
    builtin.f16: -14,
    builtin.bf16: -126,
    builtin.f32: -126,
    builtin.f64: -1022,
}


@element_rule(upstream.ClampFOp, shape=like_last)
def clamp(op: upstream.ClampFOp, i: At) -> Element:
    value, low, high = _at(op.operands, i)
    return apply("arith.maximumf", apply("arith.minimumf", value, high), low)


_EXTENDED = (arith.MulSIExtendedOp, arith.MulUIExtendedOp, arith.AddUIExtendedOp)
_ARITHMETIC = [
    op
    for op in (*arith.Arith.operations, *math.Math.operations)
    if op not in (arith.ConstantOp, *_EXTENDED)
]


@element_rule(*_ARITHMETIC, upstream.RemFOp, upstream.IndexCastUIOp, shape=like_last)
def on_tensors(op: Operation, i: At) -> Element:
    return arithmetic(op, _at(op.operands, i))


@element_rule(*_EXTENDED, shape=like_last)
def extended(op: Operation, i: At) -> list[Element]:
    a, b = _at(op.operands, i)
    if isinstance(op, arith.AddUIExtendedOp):
        return [a + b, compare("ult", a + b, a)]
    if a.kind.bits > 32:
        raise UnsupportedError("the product would need more than 64 bits")
    x, y = (resize(v, integer(2 * a.kind.bits), isinstance(op, _EXTENDED[0])) for v in (a, b))
    return [a * b, resize(apply("arith.shrui", x * y, a.kind.bits), a.kind)]


@element_rule(upstream.MapOp, shape=like_last)
def map_op(op: upstream.MapOp, i: At) -> list[Element]:
    return inline(op.body.block, _at(op.inputs, i), i)


def is_atomic(op: linalg.GenericOp) -> bool:
    return "GenericAtomicRMW" in op.attributes


def generic_operands(op: linalg.GenericOp, counters: Sequence[Index]) -> list[Element]:
    """The element of each operand of a `linalg.generic` at one point of its loops."""
    if is_atomic(op):
        raise UnsupportedError("it is one of Triton's atomics, which are not implemented")
    return [
        _at([value], tuple(evaluate_map(map.data, counters)))[0]
        for value, map in zip(op.operands, op.indexing_maps)
    ]


def inverse_of_outputs(op: linalg.GenericOp) -> AffineMap | None:
    """From an output's index to the counters, if all outputs share a map that permutes those."""
    maps = {map.data for map in op.indexing_maps.data[len(op.inputs) :]}
    if len(maps) != 1 or len((map := maps.pop()).results) != map.num_dims:
        return None
    return map.inverse_permutation()


@element_rule(linalg.GenericOp, shape=like_last)
def generic(op: linalg.GenericOp, i: At) -> list[Element]:
    if (inverse := inverse_of_outputs(op)) is None:
        raise UnsupportedError("its outputs must share one map, which permutes the loops")
    counters = evaluate_map(inverse, i)
    return inline(op.body.block, generic_operands(op, counters), counters)
