"""Scalar arithmetic and views as expressions, which are folded into the lines that use them."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from xdsl.dialects import affine, arith, memref, scf, vector
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    DenseArrayBase,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    i1,
    i64,
)
from xdsl.dialects.utils import get_dynamic_index_list
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)
from xdsl.utils.hints import isa

from hfusion_xdsl.algebra.ops import predicate_of, scalar_op
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.listing.names import Names
from hfusion_xdsl.listing.notation import show_attribute

_LONGEST_REPEATED = 10
_LONGEST_FOLDED = 56
_LONGEST_VIEW = 120


class _Precedence(IntEnum):
    LOGIC = 0
    SUM = 1
    PRODUCT = 2
    ATOM = 3


class Expression(NamedTuple):
    text: str
    precedence: _Precedence = _Precedence.ATOM

    def above(self, precedence: int) -> str:
        """The text, in brackets unless it binds more tightly than that."""
        return self.text if self.precedence > precedence else f"({self.text})"


_Operator = tuple[str, _Precedence]

_INFIX: dict[type[Operation], _Operator] = {
    **dict.fromkeys((arith.AddiOp, arith.AddfOp), (" + ", _Precedence.SUM)),
    **dict.fromkeys((arith.SubiOp, arith.SubfOp), (" - ", _Precedence.SUM)),
    **dict.fromkeys((arith.MuliOp, arith.MulfOp), ("*", _Precedence.PRODUCT)),
    arith.DivfOp: (" / ", _Precedence.PRODUCT),
    arith.FloorDivSIOp: (" // ", _Precedence.PRODUCT),
    arith.AndIOp: (" & ", _Precedence.LOGIC),
    arith.OrIOp: (" | ", _Precedence.LOGIC),
    arith.XOrIOp: (" ^ ", _Precedence.LOGIC),
}
_INFIX_ON_NATURALS: dict[type[Operation], _Operator] = {
    **dict.fromkeys((arith.DivUIOp, arith.DivSIOp), (" // ", _Precedence.PRODUCT)),
    **dict.fromkeys((arith.RemUIOp, arith.RemSIOp), (" % ", _Precedence.PRODUCT)),
}
"""These agree with Python's operators only where neither operand is negative."""
_AFFINE: dict[AffineBinaryOpKind, _Operator] = {
    AffineBinaryOpKind.Add: _INFIX[arith.AddiOp],
    AffineBinaryOpKind.Mul: _INFIX[arith.MuliOp],
    AffineBinaryOpKind.FloorDiv: _INFIX[arith.FloorDivSIOp],
    AffineBinaryOpKind.Mod: (" % ", _Precedence.PRODUCT),
}
_RELATIONS = {"eq": "==", "ne": "!=", "slt": "<", "sle": "<=", "sgt": ">", "sge": ">="}
_FUNCTIONS: dict[type[Operation], str] = {arith.MinSIOp: "min", arith.MaxSIOp: "max"}
_SIGNED_CASTS = (arith.IndexCastOp, arith.ExtSIOp, arith.TruncIOp)


class Expressions:
    """The text of each value of a function."""

    def __init__(self, names: Names):
        self._names = names
        self._folded: dict[SSAValue, Expression] = {}
        self._quotients: set[SSAValue] = set()
        """And remainders, of numbers that are not negative."""

    def __getitem__(self, value: SSAValue | int) -> Expression:
        if isinstance(value, int):
            return Expression(str(value))
        return self._folded.get(value) or Expression(self._names.of(value))

    def listed(self, values: Iterable[SSAValue | int]) -> str:
        return ", ".join(self[value].text for value in values)

    def element(self, base: SSAValue, indices: Iterable[SSAValue]) -> str:
        return f"{self[base].text}[{self.listed(indices)}]"

    def of(self, op: Operation) -> Expression | None:
        """`None`, unless the op's one result depends on its operands alone."""
        if op.attributes or len(op.results) != 1:
            return None
        if isinstance(op, vector.BitcastOp):
            return Expression(f"{self[op.source].text}.{element_of(op.result.type)}")
        if isinstance(op, memref.ReinterpretCastOp | memref.SubviewOp):
            return Expression(self._view(op))
        if isinstance(op, affine.ApplyOp):
            return self._affine(op, op.map.data.results[0])
        if not isinstance(op.results[0].type, IntegerType | IndexType | AnyFloat):
            return None
        if isinstance(op, arith.ConstantOp):
            return Expression(show_attribute(op.value))
        return self._arithmetic(op) if scalar_op(op) else None

    def fold(self, op: Operation, expression: Expression) -> bool:
        """Let the uses of an op spell it out, if that keeps them short. Say whether they do."""
        (result,) = op.results
        uses, length = result.uses.get_length(), len(expression.text)
        longest = _LONGEST_VIEW if isinstance(result.type, MemRefType) else _LONGEST_FOLDED
        is_short = length <= (longest if uses == 1 else _LONGEST_REPEATED)
        is_free = isinstance(op, arith.ConstantOp | vector.BitcastOp)
        # A value has a name already if a block that is listed earlier uses it.
        if (is_free or (uses and is_short)) and result not in self._names.given:
            self._folded[result] = expression
        return result in self._folded

    def _arithmetic(self, op: Operation) -> Expression:
        operands, source, result = list(op.operands), op.operands[0].type, op.results[0].type
        predicate = predicate_of(op)
        name = predicate or op.name.rpartition(".")[2]
        if isinstance(op, arith.AddiOp | arith.MuliOp):
            # A constant factor comes first and a constant term last, as in 4*i + 1.
            is_sum = isinstance(op, arith.AddiOp)
            operands.sort(key=lambda value: (constant(value) is None) != is_sum)
            if is_sum and (term := constant(operands[1]) or 0) < 0:
                return _infix(_INFIX[arith.SubiOp], self[operands[0]], self[-term])
        parts = [self[operand] for operand in operands]
        if operator := _INFIX.get(type(op)):
            return _infix(operator, *parts)
        if (operator := _INFIX_ON_NATURALS.get(type(op))) and all(map(self._is_natural, operands)):
            self._quotients.add(op.results[0])
            return _infix(operator, *parts)
        # An i1 is written as true or false, which hides that a signed op takes true for -1.
        if source != i1:
            if isinstance(op, arith.CmpiOp) and predicate in _RELATIONS:
                return _infix((f" {_RELATIONS[predicate]} ", _Precedence.LOGIC), *parts)
            if isinstance(op, arith.IndexCastOp) and i64 in (source, result):
                return parts[0]
            name = str(result) if isinstance(op, _SIGNED_CASTS) else _FUNCTIONS.get(type(op), name)
        if len(operands) == 1 and source != result and name != str(result):
            name = f"{name}_{result}"
        return Expression(f"{name}({self.listed(operands)})")

    def _is_natural(self, value: SSAValue) -> bool:
        """Whether an integer is plainly not negative."""
        if isinstance(value, BlockArgument):
            loop = value.block.parent_op()
            return isinstance(loop, scf.ForOp) and value.index == 0 and self._is_natural(loop.lb)
        return value in self._quotients or ((number := constant(value)) is not None and number >= 0)

    def _affine(self, op: affine.ApplyOp, expression: AffineExpr) -> Expression:
        if isinstance(expression, AffineConstantExpr):
            return self[expression.value]
        if isinstance(expression, AffineDimExpr | AffineSymExpr):
            first = op.map.data.num_dims if isinstance(expression, AffineSymExpr) else 0
            return self[op.mapOperands[first + expression.position]]
        assert isinstance(expression, AffineBinaryOpExpr)
        left, right = self._affine(op, expression.lhs), self._affine(op, expression.rhs)
        if expression.kind is AffineBinaryOpKind.CeilDiv:
            return Expression(f"ceildivsi({left.text}, {right.text})")
        return _infix(_AFFINE[expression.kind], left, right)

    def _view(self, op: memref.ReinterpretCastOp | memref.SubviewOp) -> str:
        def entries(static: DenseArrayBase[IntegerType], given: Iterable[SSAValue]):
            mixed = get_dynamic_index_list(static.get_values(), list(given), DYNAMIC_INDEX)
            return [self[entry] for entry in mixed]

        offsets = entries(op.static_offsets, op.offsets)
        dims = [
            size.text if stride.text == "1" else f"{size.text} by {stride.text}"
            for size, stride in zip(
                entries(op.static_sizes, op.sizes), entries(op.static_strides, op.strides)
            )
        ]
        if isinstance(op, memref.SubviewOp):
            ranges = (f"at {offset.text}: {dim}" for offset, dim in zip(offsets, dims))
            return f"{self[op.source].text}[{', '.join(ranges)}]"
        return f"{self[op.source].text}{{at {offsets[0].text}: {', '.join(dims)}}}"


def constant(value: SSAValue) -> int | None:
    if isinstance(op := value.owner, arith.ConstantOp) and isa(op.value, IntegerAttr):
        return None if value.type == i1 else op.value.value.data
    return None


def _infix(operator: _Operator, left: Expression, right: Expression) -> Expression:
    """Sums and products group from the left. Comparisons and logic are never chained."""
    sign, precedence = operator
    first = left.above(max(precedence - 1, _Precedence.LOGIC))
    return Expression(f"{first}{sign}{right.above(precedence)}", precedence)
