"""Patterns for `tt.dot` and `tt.dot_scaled`."""

from math import nan
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, f32, f64, i32
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import tt, upstream
from hfusion_xdsl.dialects.shapes import element_of, shape_of

from .build import Builder, bits_of, is_integer
from .movement import broadcast


def _as_float(new: Builder, value: SSAValue, to: Attribute) -> SSAValue:
    """`to` is the value's own type, or has another width."""
    if element_of(value.type) == to:
        return value
    return new.apply(
        arith.ExtFOp if bits_of(value.type) < bits_of(to) else arith.TruncFOp, value, to=to
    )


def _multiply_add(new: Builder, a: SSAValue, b: SSAValue, c: SSAValue) -> SSAValue:
    """`linalg` converts the factors to the type of `c`. Where that rounds, `c` is widened."""
    name = "linalg.matmul" if len(shape_of(c.type)) == 2 else "linalg.batch_matmul"
    product: Any = upstream.BY_VENDOR_NAME[name]
    result, factors = element_of(c.type), [element_of(each.type) for each in (a, b)]
    is_exact = all(each == result or bits_of(each) < bits_of(result) for each in factors)
    if is_exact or not isinstance(result, AnyFloat):
        return new.value(product([a, b], c))
    wide = _as_float(new, c, f64 if f64 in factors else f32)
    return _as_float(new, new.value(product([a, b], wide)), result)


class DotAsMatmul(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.DotOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        new.finish([_multiply_add(new, op.a, op.b, op.c)])


class DotScaledAsMatmul(RewritePattern):
    """The factors are decoded and scaled in f32."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.DotScaledOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        new.finish([_multiply_add(new, _factor(new, op, 0), _factor(new, op, 1), op.c)])


def _factor(new: Builder, op: tt.DotScaledOp, side: int) -> SSAValue:
    value, format = op.operands[side], tt.ScaleDotElemType.of((op.lhs_type, op.rhs_type)[side])
    if (dim := op.packed_dim(side)) is not None and is_integer(value.type):
        value = (
            _unpacked(new, value)
            if dim == -1
            else _turned(new, _unpacked(new, _turned(new, value)))
        )
    elif is_integer(value.type) or dim is not None:
        held = op.FORMATS.get(format)
        if held is None or bits_of(held) != bits_of(value.type):
            reason = f"cannot lower '{format.keyword}' held in {element_of(value.type)}"
            raise CompileError(reason, op)
        value = new.bitcast(value, held)
    value = _as_float(new, value, f32)
    if (scale := op.scale_pair[side]) is None:
        return value
    scales = _scales(new, op, SSAValue.get(scale))
    *rows, groups = shape_of(scales.type)
    depth = shape_of(value.type)[-1 - side]
    scales = broadcast(
        new, new.reshape(scales, [*rows, groups, 1]), (*rows, groups, depth // groups)
    )
    scales = new.reshape(scales, [*rows, depth])
    return new.apply(arith.MulfOp, value, _turned(new, scales) if side else scales)


def _turned(new: Builder, value: SSAValue) -> SSAValue:
    *batch, rows, columns = range(len(shape_of(value.type)))
    return new.value(tt.TransOp(value, [*batch, columns, rows]))


def _with(new: Builder, op: type[Operation], value: SSAValue, number: int) -> SSAValue:
    return new.apply(op, value, new.constant(number, value.type))


def _power_of_two(new: Builder, exponent: SSAValue) -> SSAValue:
    return new.bitcast(_with(new, arith.ShLIOp, _with(new, arith.AddiOp, exponent, 127), 23), f32)


def _scales(new: Builder, op: tt.DotScaledOp, scale: SSAValue) -> SSAValue:
    """As f32. The least are subnormal, so each is the product of two halves."""
    if not is_integer(scale.type):
        return _as_float(new, scale, f32)
    if bits_of(scale.type) != 8:
        raise CompileError(f"cannot lower a scale of {element_of(scale.type)}, only of i8", op)
    code = new.resize(scale, i32, signed=op.has_signed_scales)
    exponent = code if op.has_signed_scales else _with(new, arith.SubiOp, code, 127)
    half = _with(new, arith.ShRSIOp, exponent, 1)
    halves = [_power_of_two(new, each) for each in (half, new.apply(arith.SubiOp, exponent, half))]
    power = new.apply(arith.MulfOp, *halves)
    is_nan = new.compare("eq", code, new.constant(255, code.type))
    return new.select(is_nan, new.constant(nan, power.type), power)


def _unpacked(new: Builder, packed: SSAValue) -> SSAValue:
    """Two `e2m1` from each byte along the last dim, as f32."""
    code = new.resize(packed, i32, signed=False)
    halves: list[SSAValue] = []
    for nibble in (code, _with(new, arith.ShRUIOp, code, 4)):
        size = _with(new, arith.AndIOp, nibble, 7)
        normal = _with(new, arith.ShLIOp, _with(new, arith.AddiOp, size, 2 * 126), 22)
        is_small = new.compare("ult", size, new.constant(2, size.type))
        bits = new.select(is_small, _with(new, arith.MuliOp, size, 126 << 23), normal)  # 0 or 0.5
        sign = _with(new, arith.ShLIOp, _with(new, arith.AndIOp, nibble, 8), 28)
        halves.append(new.bitcast(new.apply(arith.OrIOp, bits, sign), f32))
    *rows, columns = shape_of(packed.type)
    return new.reshape(new.value(tt.JoinOp(*halves)), [*rows, 2 * columns])


PATTERNS = (DotAsMatmul(), DotScaledAsMatmul())
