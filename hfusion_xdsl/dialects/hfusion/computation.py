"""The ops whose result elements each depend on many input elements, and `mulext`."""

from abc import ABC
from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    I32,
    I64,
    BoolAttr,
    DenseArrayBase,
    IntegerAttr,
    IntegerType,
    MemRefType,
    TensorType,
    i1,
    i32,
    i64,
)
from xdsl.ir import SSAValue
from xdsl.irdl import (
    AnyAttr,
    IRDLOperation,
    ParsePropInAttrDict,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.hfusion.attributes import ReduceWithIndexKind, ReduceWithIndexKindAttr
from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.dialects.structured import StructuredOperation, TouchesItsMemRefs, Value, flag


class Cumulative(IRDLOperation, ABC):
    """Gives each element combined with all before it along one dim, or all after it."""

    input = operand_def(TensorType)
    result = result_def(TensorType)
    cum_dims = prop_def(DenseArrayBase.constr(i64))
    reverse = prop_def(BoolAttr)

    irdl_options = (ParsePropInAttrDict(),)
    traits = traits_def(Pure())
    assembly_format = (
        "$input attr-dict `:` type($input) `cum_dims` `=` $cum_dims `reverse` `=` $reverse"
        "`->` type($result)"
    )

    def __init__(self, input: Value, dim: int, reverse: bool = False):
        super().__init__(
            operands=[input],
            result_types=[SSAValue.get(input).type],
            properties={"cum_dims": DenseArrayBase.from_list(i64, [dim]), "reverse": flag(reverse)},
        )

    def verify_(self) -> None:
        dims = self.cum_dims.get_values()
        shapes.expect_count("entry in cum_dims", len(dims), 1)
        shapes.expect_axes("cum_dim", dims, len(shape_of(self.input.type)))
        shapes.expect_alike("the result", self.result.type, "the input", self.input.type)


@irdl_op_definition
class CumsumOp(Cumulative):
    """The running sum along a dim.

    Syntax: `%r = hfusion.cumsum %x : tensor<4xf32> cum_dims = [0] reverse = false -> tensor<4xf32>`
    """

    name = "hfusion.cumsum"


@irdl_op_definition
class CumprodOp(Cumulative):
    """The running product along a dim.

    Syntax: `%r = hfusion.cumprod %x : tensor<4xf32> cum_dims = [0] reverse = true -> tensor<4xf32>`
    """

    name = "hfusion.cumprod"


class _CumulativeExtreme(Cumulative, ABC):
    propagate_nan = opt_prop_def(BoolAttr)

    def __init__(
        self, input: Value, dim: int, reverse: bool = False, propagate_nan: bool | None = None
    ):
        super().__init__(input, dim, reverse)
        self.propagate_nan = flag(propagate_nan)


@irdl_op_definition
class CummaxOp(_CumulativeExtreme):
    """The running maximum along a dim. NaN wins unless `propagate_nan` is false.

    Syntax: `%r = hfusion.cummax %x {propagate_nan = false} : tensor<4xf32> cum_dims = [0]
    reverse = false -> tensor<4xf32>`
    """

    name = "hfusion.cummax"


@irdl_op_definition
class CumminOp(_CumulativeExtreme):
    """The running minimum along a dim. NaN wins unless `propagate_nan` is false.

    Syntax: `%r = hfusion.cummin %x : tensor<4xf32> cum_dims = [0] reverse = false -> tensor<4xf32>`
    """

    name = "hfusion.cummin"


@irdl_op_definition
class SortOp(IRDLOperation):
    """Sorts along an axis. A second result says where each element came from. NaN is the
    greatest value, and equal elements keep their order.

    Syntax: `%r = hfusion.sort ins(%x : tensor<4xf32>) descending = true sort_axis = 0
    -> tensor<4xf32>`
    """

    name = "hfusion.sort"

    input = operand_def(TensorType | MemRefType)
    res = var_result_def(TensorType)
    descending = prop_def(BoolAttr)
    sort_axis = prop_def(IntegerAttr[I64])

    traits = traits_def(TouchesItsMemRefs())
    assembly_format = (
        "attr-dict `ins` `(` $input `:` type($input) `)` `descending` `=` $descending"
        "`sort_axis` `=` $sort_axis (`->` type($res)^)?"
    )

    def __init__(
        self, input: Value, axis: int = -1, descending: bool = False, with_indices: bool = False
    ):
        type = SSAValue.get(input).type
        elements = [element_of(type), i32] if with_indices else [element_of(type)]
        super().__init__(
            operands=[input],
            result_types=[[TensorType(element, shape_of(type)) for element in elements]],
            properties={"descending": flag(descending), "sort_axis": IntegerAttr(axis, i64)},
        )

    def verify_(self) -> None:
        shape = shape_of(self.input.type)
        shapes.expect_axis("sort_axis", self.sort_axis.value.data, len(shape), from_end=True)
        shapes.expect_count("results", len(self.res), 1, 2)
        shapes.expect_element("the result", self.res[0].type, "the input", self.input.type)
        for type in self.result_types:
            shapes.expect_shape("each result", type, shape, "the input's")


@irdl_op_definition
class ReduceWithIndexOp(StructuredOperation):
    """The minimum or maximum along some dims, with its position. A second input gives the
    positions, which otherwise count through those dims in row-major order.

    Syntax: `%v, %i = hfusion.reduce_with_index {tie_break_left = true, unsigned_src = false} <max>
    ins(%x : tensor<2x4xf32>) outs(%best, %at : tensor<2xf32>, tensor<2xi32>) dimensions = [1]
    -> tensor<2xf32>, tensor<2xi32>`
    """

    name = "hfusion.reduce_with_index"

    reduce_kind = prop_def(ReduceWithIndexKindAttr)
    dimensions = prop_def(DenseArrayBase.constr(i64))
    tie_break_left = opt_prop_def(BoolAttr)
    unsigned_src = prop_def(BoolAttr)

    def __init__(
        self,
        kind: ReduceWithIndexKind | str,
        inputs: Sequence[Value],
        inits: Sequence[Value],
        dimensions: Sequence[int],
        tie_break_left: bool = True,
        unsigned: bool = False,
    ):
        """`inits` are those of the values and of the positions."""
        IRDLOperation.__init__(
            self,
            operands=[inputs, inits],
            result_types=[structured.tensors_among(inits)],
            properties={
                "reduce_kind": ReduceWithIndexKindAttr(ReduceWithIndexKind(kind)),
                "dimensions": DenseArrayBase.from_list(i64, dimensions),
                "tie_break_left": flag(tie_break_left),
                "unsigned_src": flag(unsigned),
            },
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries = parser.parse_optional_attr_dict()
        kind = ReduceWithIndexKindAttr.parse_parameter(parser)
        entries["reduce_kind"] = ReduceWithIndexKindAttr(kind)
        operands = structured.parse_group(parser, "ins"), structured.parse_group(parser, "outs")
        entries["dimensions"] = structured.parse_dims(parser, "dimensions")
        return structured.assemble(cls, operands, [structured.parse_results(parser)], entries)

    def print(self, printer: Printer) -> None:
        structured.print_attributes(printer, self, "reduce_kind", "dimensions")
        printer.print_string(f" <{self.reduce_kind.data}>")
        structured.print_group(printer, "ins", self.inputs)
        structured.print_group(printer, "outs", self.outputs)
        printer.print_string(f" dimensions = {list(self.dimensions.get_values())}")
        if self.res:
            printer.print_string(" -> ")
            printer.print_list(self.result_types, printer.print_attribute)

    def verify_(self) -> None:
        shapes.expect_count("inputs", len(self.inputs), 1, 2)
        shapes.expect_count("outputs", len(self.outputs), 2)
        structured.verify_destinations(self, self.outputs)
        structured.verify_reduction(self.inputs, self.outputs, self.dimensions.get_values())
        for number, (input, output) in enumerate(zip(self.inputs.types, self.outputs.types)):
            shapes.expect_element(f"output {number}", output, f"input {number}", input)
        shapes.expect_integers("positions", self.outputs[1].type)


@irdl_op_definition
class HistogramOp(IRDLOperation):
    """Counts how often each of the values 0 to `num_bins - 1` occurs, where the mask is true.

    Syntax: `%r = hfusion.histogram %x, 4, %mask : tensor<8xi32>, tensor<8xi1> -> tensor<4xi32>`
    """

    name = "hfusion.histogram"

    input = operand_def(TensorType)
    mask = opt_operand_def(TensorType)
    result = result_def(TensorType)
    num_bins = prop_def(IntegerAttr[I64])

    traits = traits_def(Pure())
    assembly_format = (
        "$input `,` $num_bins (`,` $mask^)? attr-dict `:` type($input) (`,` type($mask)^)?"
        "`->` type($result)"
    )

    def __init__(
        self, input: Value, bins: int, mask: Value | None = None, count_type: IntegerType = i32
    ):
        super().__init__(
            operands=[input, mask],
            result_types=[TensorType(count_type, [bins])],
            properties={"num_bins": IntegerAttr(bins, i64)},
        )

    def verify_(self) -> None:
        shapes.expect_integers("values", self.input.type)
        shapes.expect_integers("counts", self.result.type)
        shapes.expect_shape("the result", self.result.type, [self.num_bins.value.data], "the bins")
        if self.mask is not None:
            like = TensorType(i1, shape_of(self.input.type))
            shapes.expect_alike("the mask", self.mask.type, "a condition on the input", like)


@irdl_op_definition
class MulExtOp(IRDLOperation):
    """The signed product of each pair of elements, as its low and its high half.

    Syntax: `%low, %high = hfusion.mulext %a, %b : tensor<4xi32>`
    """

    name = "hfusion.mulext"
    T: ClassVar = VarConstraint("T", AnyAttr())

    lhs = operand_def(T)
    rhs = operand_def(T)
    low = result_def(T)
    high = result_def(T)

    traits = traits_def(Pure())
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($lhs)"

    def __init__(self, lhs: Value, rhs: Value):
        super().__init__(operands=[lhs, rhs], result_types=[SSAValue.get(lhs).type] * 2)

    def verify_(self) -> None:
        shapes.expect_integers("factors", self.lhs.type)


@irdl_op_definition
class GroupMatmulOp(StructuredOperation):
    """Multiplies each group of tokens by the weights of its own expert. The inputs are the
    weights, the tokens, and the number of tokens for each expert.

    Syntax: `%r = hfusion.group_matmul
    ins(%w, %x, %n : tensor<2x4x4xf32>, tensor<4x4xf32>, tensor<2xi32>)
    outs(%init : tensor<4x4xf32>) -> tensor<4x4xf32>`
    """

    name = "hfusion.group_matmul"
    ARITY: ClassVar = 3

    def __init__(self, weights: Value, tokens: Value, tokens_per_expert: Value, init: Value):
        super().__init__([weights, tokens, tokens_per_expert], init)

    def verify_types(self) -> None:
        ranks = [len(shape_of(type)) for type in self.operand_types]
        if ranks != [3, 2, 1, 2]:
            raise VerifyException(f"needs operands of ranks [3, 2, 1, 2], but has {ranks}")


@irdl_op_definition
class MatmulMxOp(IRDLOperation):
    """Adds to `acc` a matrix product whose factors have a scale for each block of elements.

    Syntax: `%r = hfusion.matmul_mx ins(%a, %b, %sa, %sb : tensor<4x32xf8E5M2>,
    tensor<32x8xf8E5M2>, tensor<4x1xi8>, tensor<8x1xi8>) outs(%acc : tensor<4x8xf32>)
    -> tensor<4x8xf32>`
    """

    name = "hfusion.matmul_mx"

    lhs = operand_def(TensorType | MemRefType)
    rhs = operand_def(TensorType | MemRefType)
    lhs_scale = operand_def(TensorType | MemRefType)
    rhs_scale = operand_def(TensorType | MemRefType)
    acc = operand_def(TensorType | MemRefType)
    result = result_def(TensorType | MemRefType)
    lhs_format = opt_prop_def(IntegerAttr[I32], prop_name="lhsFormat")
    rhs_format = opt_prop_def(IntegerAttr[I32], prop_name="rhsFormat")

    irdl_options = (ParsePropInAttrDict(),)
    traits = traits_def(TouchesItsMemRefs())
    assembly_format = (
        "attr-dict `ins` `(` $lhs `,` $rhs `,` $lhs_scale `,` $rhs_scale `:` type($lhs) `,`"
        "type($rhs) `,` type($lhs_scale) `,` type($rhs_scale) `)`"
        "`outs` `(` $acc `:` type($acc) `)` `->` type($result)"
    )

    def __init__(
        self,
        lhs: Value,
        rhs: Value,
        lhs_scale: Value,
        rhs_scale: Value,
        acc: Value,
        lhs_format: int | None = None,
        rhs_format: int | None = None,
    ):
        formats = {"lhsFormat": lhs_format, "rhsFormat": rhs_format}
        super().__init__(
            operands=[lhs, rhs, lhs_scale, rhs_scale, acc],
            result_types=[SSAValue.get(acc).type],
            properties={key: IntegerAttr(n, i32) for key, n in formats.items() if n is not None},
        )

    def verify_(self) -> None:
        shapes.expect_types("the result type", self.result_types, [self.acc.type])
        if len({type.name for type in self.operand_types}) > 1:
            raise VerifyException("must work on tensors only or on memrefs only, but has both")
        for what, type in (("the left factor", self.lhs.type), ("the right factor", self.rhs.type)):
            shapes.expect_shape(what, type, [DYNAMIC_INDEX] * 2, "a matrix")
        (rows, depth), (_, columns) = shape_of(self.lhs.type), shape_of(self.rhs.type)
        shapes.expect_shape("the output", self.acc.type, [rows, columns], "the product's")
        # Factors of an integer type may pack two elements into a byte.
        if not any(isinstance(element_of(v.type), IntegerType) for v in (self.lhs, self.rhs)):
            shapes.expect_shape("the right factor", self.rhs.type, [depth, columns], "to multiply")
