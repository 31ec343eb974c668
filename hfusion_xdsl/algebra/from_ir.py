"""Scalar IR, read as elements and indices."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import cast

from xdsl.dialects import affine, arith, builtin, math, memref, scf, tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
    AffineSymExpr,
)

from hfusion_xdsl.dialects import upstream
from hfusion_xdsl.text import float_bits

from .elements import (
    INDEX,
    Constant,
    Element,
    Scalar,
    UnsupportedError,
    apply,
    bitcast,
    constant,
    index_of,
    kind_of,
    position,
    read,
    resize,
    select,
    signless,
    size,
    without_sign,
    wrap,
)
from .index import Index, as_index, ceil_div, maximum, minimum
from .ops import SCALAR_OPS, predicate_of, scalar_op

_SEEN_THROUGH = (
    arith.AddiOp,
    arith.SubiOp,
    arith.MuliOp,
    arith.FloorDivSIOp,
    arith.DivUIOp,
    arith.RemUIOp,
    arith.MinSIOp,
    arith.MaxSIOp,
    arith.IndexCastOp,
    affine.ApplyOp,
    affine.MinOp,
    upstream.AffineMaxOp,
    memref.DimOp,
)
"""The ops on `index` that are followed back from a value. Any other result is opaque."""

_MAY_FAULT = (
    *(op.op_class for op in SCALAR_OPS.values() if op.may_trap),
    *(math.IPowIOp, affine.ApplyOp, affine.MinOp, upstream.AffineMaxOp, tensor.ExtractOp),
)
"""Both sides of a branch may be computed, and one selected, unless they hold one of these."""

_MAX_DEPTH = 48


class Scalars:
    """What SSA values mean. `bound` has those that a caller or an earlier `define` settled."""

    def __init__(self, bound: Iterable[tuple[SSAValue, Element]] = ()):
        self.bound = dict(bound)
        self._depth = 0

    def element(self, value: SSAValue) -> Element:
        if (found := self.bound.get(value)) is None:
            op, kind = value.owner, kind_of(value.type)
            follow = kind is INDEX and isinstance(op, _SEEN_THROUGH) and self._depth < _MAX_DEPTH
            if isinstance(op, Operation) and (follow or isinstance(op, arith.ConstantOp)):
                self._depth += 1
                found = self.meaning(op)
                self._depth -= 1
            found = self.bound[value] = Scalar(kind, value) if found is None else found
        return found

    def index(self, value: SSAValue) -> Index:
        return index_of(self.element(value))

    def mixed(
        self, static: builtin.DenseArrayBase[builtin.I64], dynamic: Sequence[SSAValue]
    ) -> list[Index]:
        """A list of offsets, sizes or strides that an op holds partly as operands."""
        values = iter(dynamic)
        return [
            self.index(next(values)) if entry == builtin.DYNAMIC_INDEX else as_index(entry)
            for entry in static.get_values()
        ]

    def affine(self, map: AffineMap, operands: Sequence[SSAValue]) -> list[Index]:
        return evaluate_map(map, [self.index(operand) for operand in operands])

    def define(self, op: Operation) -> bool:
        """Bind the result of a pure scalar op. False if it is no such op."""
        if (found := self.meaning(op)) is not None:
            self.bound[op.results[0]] = found
        return found is not None

    def meaning(self, op: Operation) -> Element | None:
        if len(op.results) != 1 or isinstance(op.results[0].type, builtin.ContainerType):
            return None
        match op:
            case arith.ConstantOp():
                return from_attribute(op.value)
            case affine.ApplyOp():
                return position(self.affine(op.map.data, op.operands)[0])
            case affine.MinOp():
                return position(reduce(minimum, self.affine(op.map.data, op.operands)))
            case upstream.AffineMaxOp():
                return position(reduce(maximum, self.affine(op.map.data, op.operands)))
            case memref.DimOp():
                dim = self.index(op.index).constant
                return None if dim is None else position(size(op.source, dim))
            case _ if is_arithmetic(op):
                return arithmetic(op, [self.element(operand) for operand in op.operands])
            case _:
                return None


def is_arithmetic(op: Operation) -> bool:
    is_cast = isinstance(op, upstream.IndexCastUIOp) or upstream.is_sign_cast(op)
    return is_cast or scalar_op(op) is not None


def arithmetic(op: Operation, operands: Sequence[Element]) -> Element:
    """An `arith` or `math` op on these elements, in place of its own operands."""
    kind = kind_of(op.results[0].type)
    if upstream.is_sign_cast(op):
        return bitcast(operands[0], kind)
    if isinstance(op, upstream.IndexCastUIOp):
        return resize(operands[0], kind, signed=False)
    if (entry := scalar_op(op)) is None:
        raise UnsupportedError(f"'{op.name}' is no scalar op that the compiler knows")
    if isinstance(op, arith.SelectOp):
        return apply(entry.name, *operands, to=kind)
    bare = map(without_sign, operands)
    value = apply(entry.name, *bare, to=signless(kind), predicate=predicate_of(op))
    return value if value.kind is kind else bitcast(value, kind)


def from_attribute(value: Attribute) -> Element | None:
    if isinstance(value, builtin.IntegerAttr):
        number = cast(builtin.IntegerAttr, value)
        return constant(number.value.data, number.type)
    if isinstance(value, builtin.FloatAttr):
        real = cast(builtin.FloatAttr, value)
        kind = kind_of(real.type)
        return Constant(kind, wrap(float_bits(real), kind.bits))
    return None


def evaluate_map(map: AffineMap, operands: Sequence[Index]) -> list[Index]:
    def evaluate(expr: AffineExpr) -> Index:
        if isinstance(expr, AffineDimExpr):
            return operands[expr.position]
        if isinstance(expr, AffineSymExpr):
            return operands[map.num_dims + expr.position]
        if isinstance(expr, AffineConstantExpr):
            return as_index(expr.value)
        assert isinstance(expr, AffineBinaryOpExpr)
        a, b = evaluate(expr.lhs), evaluate(expr.rhs)
        match expr.kind:
            case AffineBinaryOpKind.Add:
                return a + b
            case AffineBinaryOpKind.Mul:
                return a * b
            case AffineBinaryOpKind.Mod:
                return a % b
            case AffineBinaryOpKind.FloorDiv:
                return a // b
            case AffineBinaryOpKind.CeilDiv:
                return ceil_div(a, b)

    return [evaluate(result) for result in map.results]


def scalar(value: SSAValue) -> Element:
    """A scalar operand, as an element."""
    return Scalars().element(value)


def offset(value: SSAValue) -> Index:
    """An integer operand, as an index."""
    return Scalars().index(value)


def inline(
    body: Block, arguments: Sequence[Element], counters: Sequence[Index] = ()
) -> list[Element]:
    """What a region of scalar ops yields for these arguments; `counters` answer `linalg.index`."""
    return _yielded(body, Scalars(zip(body.args, arguments)), counters)


def _yielded(body: Block, scalars: Scalars, counters: Sequence[Index]) -> list[Element]:
    *ops, terminator = body.ops
    for op in ops:
        if isinstance(op, linalg.IndexOp):
            scalars.bound[op.result] = position(counters[op.dim.value.data])
        elif isinstance(op, tensor.ExtractOp):
            scalars.bound[op.result] = read(op.tensor, [scalars.index(i) for i in op.indices])
        elif isinstance(op, scf.IfOp) and op.results:
            if unsafe := next((o for o in op.walk() if isinstance(o, _MAY_FAULT)), None):
                raise UnsupportedError(f"its body holds '{unsafe.name}' under a condition")
            sides = [_yielded(region.block, scalars, counters) for region in op.regions]
            for result, then, otherwise in zip(op.results, *sides):
                scalars.bound[result] = select(scalars.element(op.cond), then, otherwise)
        elif not scalars.define(op):
            raise UnsupportedError(f"its body holds '{op.name}', which is no scalar arithmetic")
    return [scalars.element(value) for value in terminator.operands]
