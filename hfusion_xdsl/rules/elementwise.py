"""The rules of ops that compute each element from the elements at the same index."""

from collections.abc import Callable, Sequence
from math import inf
from typing import get_args

from xdsl.dialects import arith, builtin
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineMap

from hfusion_xdsl.algebra.convert import convert
from hfusion_xdsl.algebra.elements import (
    F32,
    F64,
    I1,
    I8,
    I32,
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
    signless,
    without_sign,
)
from hfusion_xdsl.algebra.from_ir import arithmetic, evaluate_map, inline, scalar
from hfusion_xdsl.algebra.functions import COMPARE_FUNCTIONS, FIXED, FUNCTIONS, Named, function_name
from hfusion_xdsl.algebra.index import Index
from hfusion_xdsl.algebra.ops import BY_CLASS, float_predicate
from hfusion_xdsl.algebra.products import high_product
from hfusion_xdsl.dialects import hfusion, upstream
from hfusion_xdsl.dialects.atomics import is_atomic
from hfusion_xdsl.dialects.upstream import shaped

from .movement import At, like_last
from .registry import destinations, element_rule

_ATOMIC = "it is atomic, which no element rule says. `hfusion-to-loops` lowers it"


def _at_least_f32(x: Element) -> Element:
    return x if x.kind in (F32, F64) else convert(x, F32)


def _ilogb(x: Element) -> Element:
    """The nearest power of two may be above. It is compared in halves, as it may overflow."""
    size = apply("math.absf", _at_least_f32(x))
    near = apply("math.roundeven", apply("math.log2", size))
    half = apply("math.floor", near * 0.5)
    is_below = compare("olt", size * apply("math.exp2", -half), apply("math.exp2", near - half))
    exponent = select(is_below, near - 1, near)
    return exponent if exponent.kind is x.kind else convert(exponent, x.kind)


def _ldexp(x: Element, exponent: Element) -> Element:
    """In three factors, of which only the last can round a result that is not 0."""
    scaled, power = _at_least_f32(x), _at_least_f32(exponent)
    if scaled.kind is F32:
        bounded = apply("arith.minnumf", apply("arith.maximumf", power, -370), 370)
        whole = apply("math.roundeven", bounded)
        early = whole - apply("arith.minimumf", apply("arith.maximumf", whole, -125), 125)
        half = apply("arith.shrsi", count := apply("arith.fptosi", early, to=I32), 1)
        for part in (half, count - half):
            scaled *= bitcast(apply("arith.shli", part + 127, 23), F32)
        power = select(compare("olt", apply("math.absf", power), inf), bounded, power) - early
    scaled *= apply("math.exp2", power)
    return scaled if scaled.kind is x.kind else convert(scaled, x.kind)


_COMPOSITE: dict[str, Callable[..., Element]] = {"ilogb": _ilogb, "ldexp": _ldexp}


def apply_function(name: str, *xs: Element) -> Element:
    """A function by its name in `hfusion` or `linalg`."""
    function, kind = FUNCTIONS[name], xs[0].kind
    if function.form == "composite":
        return _COMPOSITE[name](*xs)
    if function.form == "bits" and kind.is_float:
        return bitcast(apply_function(name, *(bitcast(x, integer(kind.bits)) for x in xs)), kind)
    if name == "fma" and not kind.is_float:
        return apply_function("add", xs[0] * xs[1], xs[2])
    if name == "negf":
        return -xs[0]
    if (op := function.op_for(is_float=kind.is_float, is_boolean=kind is I1)) is None:
        raise UnsupportedError(f"'{name}' is not defined on {kind}")
    operands = [xs[0] if each == "x" else xs[0].like(each) for each in function.operands]
    return apply(op.name, *(operands or xs))


def _at(values: Sequence[SSAValue], i: At) -> list[Element]:
    """Operands at an index. A scalar or a tensor of rank 0 is the same everywhere."""
    return [
        read(v, i[: len(shape(v))]) if isinstance(v.type, builtin.ShapedType) else scalar(v)
        for v in values
    ]


def _converted(op: Operation, inputs: Sequence[SSAValue], i: At) -> list[Element]:
    """Inputs at an index, each converted to the element type of the op's `outs`, less its sign."""
    kind = signless(kind_of(op.operands[-1].type))
    unsigned = isinstance(op, Named) and op.type_fn == hfusion.TypeFn.CAST_UNSIGNED
    return [implicit(x, kind, unsigned) for x in _signless_at(inputs, i)]


def implicit(value: Element, kind: Kind, unsigned: bool) -> Element:
    """The conversion of `linalg`, to which a signed true is -1."""
    if value.kind is kind:
        return value
    wide = resize(value, I8, signed=not unsigned) if value.kind is I1 else value
    return convert(wide, kind, from_unsigned=unsigned, to_unsigned=unsigned)


def expect_signless(op: Operation) -> None:
    if any(signless(kind) is not kind for kind in map(kind_of, op.operand_types)):
        raise UnsupportedError("it needs signless integer types")


def _signless_at(values: Sequence[SSAValue], i: At) -> list[Element]:
    """As `_at`. It is the op that says whether an integer is signed, whatever its type says."""
    return list(map(without_sign, _at(values, i)))


def _as_output(value: Element, op: Operation) -> Element:
    return bitcast(value, kind_of(op.operands[-1].type))


@element_rule(*get_args(Named), *FIXED, shape=like_last)
def named_function(op: Operation, i: At) -> Element:
    name, inputs = function_name(op), op.operands[:-1]
    assert name is not None
    if name == "select":
        condition = convert(_signless_at(inputs, i)[0], I1)
        return _as_output(select(condition, *_converted(op, inputs[1:], i)), op)
    return _as_output(apply_function(name, *_converted(op, inputs, i)), op)


@element_rule(linalg.CopyOp, linalg.FillOp, hfusion.LoadOp, hfusion.StoreOp, shape=like_last)
def transfer(op: Operation, i: At) -> Element:
    if is_atomic(op):
        raise UnsupportedError(_ATOMIC)
    return _as_output(_converted(op, op.operands[:1], i)[0], op)


@element_rule(hfusion.CompareOp, shape=like_last)
def compare_op(op: hfusion.CompareOp, i: At) -> Element:
    (a, b), test = _signless_at(op.inputs, i), COMPARE_FUNCTIONS[op.function]
    return compare(float_predicate(test.relation) if a.kind.is_float else test.predicate, a, b)


@element_rule(hfusion.CastOp, shape=like_last)
def cast_op(op: hfusion.CastOp, i: At) -> Element:
    (value,), kind = _at(op.inputs, i), kind_of(op.outputs[0].type)
    if op.type_fn is hfusion.TypeFn.BITCAST:
        return bitcast(value, kind)
    converted = convert(
        without_sign(value),
        signless(kind),
        op.mode,
        from_unsigned=op.source_unsigned or _is_unsigned(value.kind),
        to_unsigned=op.result_unsigned or _is_unsigned(kind),
        saturate=op.saturate,
    )
    return _as_output(converted, op)


def _is_unsigned(kind: Kind) -> bool:
    return kind.type == builtin.IntegerType(kind.bits, builtin.Signedness.UNSIGNED)


@element_rule(shaped.BitcastOp, hfusion.BitcastOp, shape=like_last)
def bitcast_op(op: Operation, i: At) -> Element:
    return bitcast(_at(op.operands[:1], i)[0], kind_of(destinations(op)[0].type))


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
    magnitude = apply("math.absf", x if x.kind.bits > 8 else convert(x, F32))
    if isinstance(op, hfusion.IsInfOp | upstream.IsInfOp):
        return compare("oeq", magnitude, inf)
    finite = compare("olt", magnitude, inf)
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


@element_rule(*BY_CLASS, upstream.IndexCastUIOp, shape=like_last)
def on_tensors(op: Operation, i: At) -> Element:
    return arithmetic(op, _at(op.operands, i))


@element_rule(*_EXTENDED, hfusion.MulExtOp, shape=like_last)
def extended(op: Operation, i: At) -> list[Element]:
    a, b = _signless_at(op.operands, i)
    if isinstance(op, arith.AddUIExtendedOp):
        return [_as_output(a + b, op), compare("ult", a + b, a)]
    high = high_product(a, b, signed=not isinstance(op, arith.MulUIExtendedOp))
    return [_as_output(a * b, op), _as_output(high, op)]


@element_rule(upstream.MapOp, shape=like_last)
def map_op(op: upstream.MapOp, i: At) -> list[Element]:
    return inline(op.body.block, _at(op.inputs, i), i)


def generic_operands(op: linalg.GenericOp, counters: Sequence[Index]) -> list[Element]:
    """The element of each operand of a `linalg.generic` at one point of its loops."""
    if is_atomic(op):
        raise UnsupportedError(_ATOMIC)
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
