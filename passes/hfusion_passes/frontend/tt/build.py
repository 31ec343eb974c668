"""Builds the small expressions that the conversion needs, on scalars and on tensors alike."""

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects import arith, scf, tensor
from xdsl.dialects.builtin import (
    AnyFloat,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    TensorType,
    i1,
    i64,
)
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.utils.hints import isa

from hfusion_passes.support.replacement import Replacement
from hfusion_xdsl.dialects import tt
from hfusion_xdsl.dialects.shapes import element_of, shape_of, with_element


def is_integer(type: Attribute) -> bool:
    """Whether this is an integer or a tensor of them."""
    return isinstance(element_of(type), IntegerType)


def bits_of(type: Attribute) -> int:
    element = element_of(type)
    assert isa(element, IntegerType | AnyFloat)
    return element.bitwidth


def known(value: SSAValue) -> int | None:
    """The value of a scalar integer constant."""
    if isinstance(op := value.owner, arith.ConstantOp) and isa(op.value, IntegerAttr):
        return op.value.value.data
    return None


def uniform(value: SSAValue) -> SSAValue | None:
    """The scalar that each lane holds, if there is one. A scalar is its own."""
    if isinstance(op := value.owner, tt.SplatOp):
        return op.src
    return None if isa(value.type, TensorType) else value


class Builder(Replacement):
    """Inserts ops before another, at its source location."""

    @staticmethod
    def before(op: Operation) -> "Builder":
        return Builder(op, PatternRewriter(op))

    def constant(self, number: float, type: Attribute) -> SSAValue:
        """A scalar, or a tensor that holds it everywhere. An integer wraps to fit."""
        element: Any = element_of(type)
        if isinstance(element, AnyFloat):
            attribute = FloatAttr(float(number), element)
        else:
            attribute = IntegerAttr(int(number), element, truncate_bits=True)
        return self.spread(self.value(arith.ConstantOp(attribute)), type)

    def index(self, number: int) -> SSAValue:
        return self.constant(number, IndexType())

    def empty(self, element: Attribute, shape: Sequence[int]) -> SSAValue:
        return self.value(tensor.EmptyOp((), TensorType(element, shape)))

    def fill(self, scalar: SSAValue, shape: Sequence[int]) -> SSAValue:
        init = self.empty(scalar.type, shape)
        return self.value(linalg.FillOp([scalar], [init], [init.type]))

    def spread(self, value: SSAValue, like: Attribute) -> SSAValue:
        """A scalar in each lane, if `like` is a tensor type. Otherwise the value as it is."""
        if isa(like, TensorType) and not isa(value.type, TensorType):
            return self.value(tt.SplatOp(value, shape_of(like)))
        return value

    def only_element(self, value: SSAValue) -> SSAValue:
        origin = [self.index(0) for _ in shape_of(value.type)]
        return self.value(tensor.ExtractOp(value, origin, element_of(value.type)))

    def reshape(self, value: SSAValue, shape: Sequence[int]) -> SSAValue:
        """Reshapes in a row become one, and none if they cancel."""
        if isinstance(earlier := value.owner, tensor.ReshapeOp):
            self.leftovers.append(value)
            value = earlier.source
        if shape_of(value.type) == tuple(shape):
            return value
        if not shape or not shape_of(value.type):
            return self.fill(self.only_element(value), shape)
        listed = DenseIntOrFPElementsAttr.from_list(TensorType(i64, [len(shape)]), list(shape))
        type = TensorType(element_of(value.type), shape)
        return self.value(tensor.ReshapeOp(value, self.value(arith.ConstantOp(listed)), type))

    def apply(
        self, op: type[Operation], *operands: SSAValue, to: Attribute | None = None
    ) -> SSAValue:
        """An op of `arith` or `math`. Its result is like its last operand, with elements `to`."""
        like = operands[-1].type
        return self.value(_create(op, operands, with_element(like, to or element_of(like))))

    def compare(self, predicate: str, lhs: SSAValue, rhs: SSAValue) -> SSAValue:
        number = IntegerAttr(arith.CMPI_COMPARISON_OPERATIONS.index(predicate), i64)
        return self.value(
            arith.CmpiOp.create(
                operands=[lhs, rhs],
                result_types=[with_element(lhs.type, i1)],
                properties={"predicate": number},
            )
        )

    def resize(self, value: SSAValue, to: Attribute, signed: bool = True) -> SSAValue:
        """An integer in another width."""
        have, want = bits_of(value.type), bits_of(to)
        if have == want:
            return value
        if signed and (number := known(value)) is not None:
            return self.constant(number, to)
        widen = arith.ExtSIOp if signed else arith.ExtUIOp
        return self.apply(widen if have < want else arith.TruncIOp, value, to=to)

    def bitcast(self, value: SSAValue, to: Attribute) -> SSAValue:
        return value if element_of(value.type) == to else self.apply(arith.BitcastOp, value, to=to)

    def plus(self, lhs: SSAValue, rhs: SSAValue) -> SSAValue:
        """An integer sum. A scalar is added to each lane of a tensor."""
        if 0 in (known(lhs), known(rhs)):
            return rhs if known(lhs) == 0 else lhs
        if (a := known(lhs)) is not None and (b := known(rhs)) is not None:
            return self.constant(a + b, lhs.type)
        return self.apply(arith.AddiOp, self.spread(lhs, rhs.type), self.spread(rhs, lhs.type))

    def times(self, lhs: SSAValue, rhs: SSAValue | int) -> SSAValue:
        """An integer product. A scalar multiplies each lane of a tensor, and 0 gives a scalar."""
        if isinstance(rhs, int):
            if (number := known(lhs)) is not None and rhs != 1:
                return self.constant(number * rhs, lhs.type)
            return lhs if rhs == 1 else self.times(lhs, self.constant(rhs, element_of(lhs.type)))
        if 1 in (known(lhs), known(rhs)):
            return rhs if known(lhs) == 1 else lhs
        if 0 in (known(lhs), known(rhs)):
            return self.constant(0, element_of(lhs.type))
        return self.apply(arith.MuliOp, self.spread(lhs, rhs.type), self.spread(rhs, lhs.type))

    def both(self, first: SSAValue | None, second: SSAValue) -> SSAValue:
        return second if first is None else self.apply(arith.AndIOp, first, second)

    def select(self, condition: SSAValue, then: SSAValue, otherwise: SSAValue) -> SSAValue:
        return self.apply(arith.SelectOp, self.spread(condition, then.type), then, otherwise)

    def branch(
        self, condition: SSAValue, *sides: Callable[["Builder"], Sequence[SSAValue]]
    ) -> Sequence[SSAValue]:
        """An `scf.if`. Each side is a function that adds its ops and gives what it yields."""
        ends = [scf.YieldOp() for _ in sides]
        regions = [Region(Block([end])) for end in ends]
        for end, side in zip(ends, sides):
            end.location = self.old.location
            end.operands = side(Builder.before(end))
        self.add(op := scf.IfOp(condition, ends[0].operand_types, regions[0], regions[1]))
        return op.results

    def like(self, op: Operation, operands: Sequence[SSAValue], types: Sequence[Attribute]):
        """An op such as `op`, on other operands. Gives its results."""
        copy = type(op).create(
            operands=operands,
            result_types=types,
            properties=dict(op.properties),
            attributes=dict(op.attributes),
        )
        self.add(copy)
        return copy.results


def _create(op: Any, operands: Sequence[SSAValue], type: Attribute) -> Operation:
    """Unlike the constructors of xDSL's `arith`, this takes tensors."""
    return op.create(operands=operands, result_types=[type])
