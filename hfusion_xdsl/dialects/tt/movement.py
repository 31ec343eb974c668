"""The ops that make a tensor, or move its elements. Those may be pointers."""

from abc import ABC
from collections.abc import Sequence

from xdsl.dialects.builtin import I64, IntegerAttr, TensorType, UnitAttr, i32, i64
from xdsl.ir import Attribute
from xdsl.irdl import (
    AnyAttr,
    VarConstraint,
    base,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects.shapes import element_of, shape_of, show
from hfusion_xdsl.dialects.structured import Value
from hfusion_xdsl.dialects.tt._syntax import (
    Dims,
    Int32,
    TritonOperation,
    dims,
    expect_kind,
    expect_type,
    like,
    type_of,
)

_SAME = VarConstraint("T", base(TensorType))
_ELEMENT = VarConstraint("E", AnyAttr())
_TYPES = " attr-dict `:` type($src) `->` type($result)"


@irdl_op_definition
class MakeRangeOp(TritonOperation):
    """The integers from `start` up to `end`.

    Syntax: `%r = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>`
    """

    name = "tt.make_range"

    result = result_def(TensorType)
    end = prop_def(Int32)
    start = prop_def(Int32)

    traits = traits_def(Pure())
    assembly_format = "attr-dict `:` type($result)"

    def __init__(self, start: int, end: int):
        super().__init__(
            result_types=[TensorType(i32, [end - start])],
            properties={"end": IntegerAttr(end, i32), "start": IntegerAttr(start, i32)},
        )

    def check(self) -> None:
        start, end = self.start.value.data, self.end.value.data
        if end <= start:
            raise VerifyException(f"needs an end after its start, {start}, but has {end}")
        expect_type("the result", self.result.type, TensorType(i32, [end - start]))


@irdl_op_definition
class SplatOp(TritonOperation):
    """A tensor with one value everywhere.

    Syntax: `%r = tt.splat %x : f32 -> tensor<4xf32>`
    """

    name = "tt.splat"

    src = operand_def()
    result = result_def(TensorType)

    traits = traits_def(Pure())
    assembly_format = "$src" + _TYPES

    def __init__(self, src: Value, shape: Sequence[int]):
        super().__init__(operands=[src], result_types=[like(src, shape)])

    def check(self) -> None:
        expect_kind("the source", self.src.type)
        shapes.expect_shape("the source", self.src.type, (), "a scalar")
        shapes.expect_element("the result", self.result.type, "the source", self.src.type)


@irdl_op_definition
class UnsplatOp(TritonOperation):
    """The only element of a tensor. Release 3.2.0 lacks this op.

    Syntax: `%r = tt.unsplat %x : tensor<1x1xf32>`
    """

    name = "tt.unsplat"

    src = operand_def(TensorType.constr(_ELEMENT))
    result = result_def(_ELEMENT)

    traits = traits_def(Pure())
    assembly_format = "$src attr-dict `:` type($src)"

    def __init__(self, src: Value):
        super().__init__(operands=[src], result_types=[element_of(type_of(src))])

    def check(self) -> None:
        ones = [1] * len(shape_of(self.src.type))
        shapes.expect_shape("the source", self.src.type, ones, "one element")


class _Rearranging(TritonOperation, ABC):
    src = operand_def(TensorType)
    result = result_def(TensorType)

    traits = traits_def(Pure())
    assembly_format = "$src" + _TYPES

    def __init__(self, src: Value, shape: Sequence[int], **properties: Attribute | None):
        super().__init__(operands=[src], result_types=[like(src, shape)], properties=properties)

    def _expect(self, shape: Sequence[int]) -> None:
        expect_type("the result", self.result.type, like(self.src, shape))


@irdl_op_definition
class ExpandDimsOp(_Rearranging):
    """Adds a dim of size 1.

    Syntax: `%r = tt.expand_dims %x {axis = 1 : i32} : tensor<4xf32> -> tensor<4x1xf32>`
    """

    name = "tt.expand_dims"

    axis = prop_def(Int32)

    def __init__(self, src: Value, axis: int):
        shape = shape_of(type_of(src))
        super().__init__(src, (*shape[:axis], 1, *shape[axis:]), axis=IntegerAttr(axis, i32))

    def check(self) -> None:
        shape, axis = shape_of(self.src.type), self.axis.value.data
        shapes.expect_axis("axis", axis, len(shape) + 1)
        self._expect((*shape[:axis], 1, *shape[axis:]))


@irdl_op_definition
class BroadcastOp(_Rearranging):
    """Repeats dims of size 1.

    Syntax: `%r = tt.broadcast %x : tensor<4x1xf32> -> tensor<4x8xf32>`
    """

    name = "tt.broadcast"

    def check(self) -> None:
        before, after = shape_of(self.src.type), shape_of(self.result.type)
        if len(before) != len(after) or any(a not in (1, b) for a, b in zip(before, after)):
            raise VerifyException(f"cannot broadcast {show(before)} to {show(after)}")
        self._expect(after)


@irdl_op_definition
class ReshapeOp(_Rearranging):
    """The same elements in another shape. They keep their order, even with `allow_reorder`.

    Syntax: `%r = tt.reshape %x allow_reorder : tensor<4x8xf32> -> tensor<32xf32>`
    """

    name = "tt.reshape"

    allow_reorder = opt_prop_def(UnitAttr)
    efficient_layout = opt_prop_def(UnitAttr)

    assembly_format = (
        "$src (`allow_reorder` $allow_reorder^)? (`efficient_layout` $efficient_layout^)?" + _TYPES
    )

    def __init__(self, src: Value, shape: Sequence[int], allow_reorder: bool = False):
        super().__init__(src, shape, allow_reorder=UnitAttr() if allow_reorder else None)

    def check(self) -> None:
        shapes.expect_reshape(self.src.type, self.result.type)


@irdl_op_definition
class TransOp(_Rearranging):
    """Dim `i` of the result is dim `order[i]` of the source.

    Syntax: `%r = tt.trans %x {order = array<i32: 1, 0>} : tensor<4x8xf32> -> tensor<8x4xf32>`
    """

    name = "tt.trans"

    order = prop_def(Dims)

    def __init__(self, src: Value, order: Sequence[int]):
        shape = shape_of(type_of(src))
        super().__init__(src, [shape[dim] for dim in order], order=dims(order))

    def check(self) -> None:
        shape, order = shape_of(self.src.type), self.order.get_values()
        shapes.expect_count("dims in its order", len(order), len(shape))
        shapes.expect_axes("dim", order, len(shape))
        self._expect([shape[dim] for dim in order])


@irdl_op_definition
class FlipOp(_Rearranging):
    """Reverses a dim, which may be counted from the end.

    Syntax: `%r = tt.flip %x, 1 : tensor<4x8xf32> -> tensor<4x8xf32>`
    """

    name = "tt.flip"

    dim = prop_def(IntegerAttr[I64])

    assembly_format = "$src `,` $dim" + _TYPES

    def __init__(self, src: Value, dim: int):
        super().__init__(src, shape_of(type_of(src)), dim=IntegerAttr(dim, i64))

    def check(self) -> None:
        shape = shape_of(self.src.type)
        shapes.expect_axis("dim", self.dim.value.data, len(shape), from_end=True)
        self._expect(shape)


class _Pairing(TritonOperation, ABC):
    lhs = operand_def(_SAME)
    rhs = operand_def(_SAME)
    result = result_def(TensorType)

    traits = traits_def(Pure())
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)"

    def __init__(self, lhs: Value, rhs: Value):
        type = like(lhs, self._shape(shape_of(type_of(lhs))))
        super().__init__(operands=[lhs, rhs], result_types=[type])

    @staticmethod
    def _shape(operands: tuple[int, ...]) -> tuple[int, ...]:
        return (*operands, 2)

    def check(self) -> None:
        type = like(self.lhs, self._shape(shape_of(self.lhs.type)))
        expect_type("the result", self.result.type, type)


@irdl_op_definition
class JoinOp(_Pairing):
    """Pairs two tensors along a new last dim.

    Syntax: `%r = tt.join %a, %b : tensor<4xf32> -> tensor<4x2xf32>`
    """

    name = "tt.join"


@irdl_op_definition
class CatOp(_Pairing):
    """One tensor after the other along the first dim. Triton itself promises no order.

    Syntax: `%r = tt.cat %a, %b : tensor<4xf32> -> tensor<8xf32>`
    """

    name = "tt.cat"

    @staticmethod
    def _shape(operands: tuple[int, ...]) -> tuple[int, ...]:
        if not operands:
            raise VerifyException("needs tensors with at least one dim")
        return (2 * operands[0], *operands[1:])


@irdl_op_definition
class SplitOp(TritonOperation):
    """The two halves of a last dim of size 2.

    Syntax: `%a, %b = tt.split %x : tensor<4x2xf32> -> tensor<4xf32>`
    """

    name = "tt.split"

    src = operand_def(TensorType)
    out_lhs = result_def(_ELEMENT)
    out_rhs = result_def(_ELEMENT)

    traits = traits_def(Pure())
    assembly_format = "$src attr-dict `:` type($src) `->` type($out_lhs)"

    def __init__(self, src: Value):
        half = like(src, shape_of(type_of(src))[:-1])
        super().__init__(operands=[src], result_types=[half, half])

    def check(self) -> None:
        half = self.out_lhs.type
        expect_type("the source", self.src.type, like(self.out_lhs, (*shape_of(half), 2)))


@irdl_op_definition
class GatherOp(TritonOperation):
    """Picks elements along an axis, as `numpy.take_along_axis` does.

    Syntax: `%r = tt.gather %x[%i] {axis = 1 : i32} : (tensor<4x8xf32>, tensor<4x2xi32>)
    -> tensor<4x2xf32>`
    """

    name = "tt.gather"

    src = operand_def(TensorType)
    indices = operand_def(TensorType)
    result = result_def(TensorType)
    axis = prop_def(Int32)
    efficient_layout = opt_prop_def(UnitAttr)

    traits = traits_def(Pure())
    assembly_format = "$src `[` $indices `]` attr-dict `:` functional-type(operands, results)"

    def __init__(self, src: Value, indices: Value, axis: int):
        super().__init__(
            operands=[src, indices],
            result_types=[like(src, shape_of(type_of(indices)))],
            properties={"axis": IntegerAttr(axis, i32)},
        )

    def check(self) -> None:
        source, picks = shape_of(self.src.type), shape_of(self.indices.type)
        axis = self.axis.value.data
        expect_kind("the indices", self.indices.type, "integers")
        shapes.expect_axis("axis", axis, len(source))
        wanted = (*source[:axis], *(picks[axis : axis + 1] or [1]), *source[axis + 1 :])
        shapes.expect_shape("the indices", self.indices.type, wanted, "the source's, off the axis")
        expect_type("the result", self.result.type, like(self.src, picks))
