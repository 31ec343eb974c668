"""`linalg.map` and `linalg.reduce`, whose region says what to do with the elements."""

from abc import ABC
from collections.abc import Sequence
from typing import Self

from xdsl.dialects.builtin import DenseArrayBase, MemRefType, TensorType, i64
from xdsl.dialects.linalg.ops import YieldOp
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    SameVariadicOperandSize,
    irdl_op_definition,
    operand_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.dialects.structured import TouchesItsMemRefs, Value
from hfusion_xdsl.dialects.upstream.names import ARITHMETIC, by_vendor_name

_Short = tuple[str, dict[str, Attribute]]


def _parse_short_form(parser: Parser) -> _Short | None:
    """Read `{ arith.addf {attributes} }`, which stands for a region of that one op."""
    if not parser.parse_optional_punctuation("{"):
        return None
    short = parser.parse_identifier(), parser.parse_optional_attr_dict()
    parser.parse_punctuation("}")
    return short


def _expand(parser: Parser, short: _Short, block: Block, order: int, result: Attribute) -> Region:
    """The region of a short form. An `order` of -1 gives the op the arguments in reverse."""
    name, entries = short
    cls = by_vendor_name(ARITHMETIC).get(name) or parser.ctx.get_optional_op(name)
    if cls is None or not issubclass(cls, IRDLOperation):
        parser.raise_error(f"unknown op '{name}'")
    own = cls.get_irdl_definition().properties
    op = cls.create(
        operands=block.args[::order],
        result_types=[result],
        properties={key: value for key, value in entries.items() if key in own},
        attributes={key: value for key, value in entries.items() if key not in own},
    )
    block.add_ops([op, YieldOp(*op.results)])
    return Region(block)


def _parse_body(parser: Parser) -> Region:
    arguments = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_argument)
    return parser.parse_region(arguments)


def _elements(values: Sequence[SSAValue]) -> list[Attribute]:
    return [element_of(value.type) for value in values]


class _WithPayload(IRDLOperation, ABC):
    res = var_result_def(TensorType)
    body = region_def("single_block")

    traits = traits_def(TouchesItsMemRefs())

    def print_body(self, printer: Printer) -> None:
        printer.print_op_attributes(self.attributes)
        with printer.delimited(" (", ") "):
            printer.print_list(self.body.block.args, printer.print_block_argument)
        printer.print_region(self.body, print_entry_block_args=False)

    def verify_body(self, taken: Sequence[SSAValue], given: Sequence[SSAValue]) -> None:
        last = self.body.block.last_op
        if last is None or last.name != "linalg.yield":
            raise VerifyException("needs a region that ends in linalg.yield")
        shapes.expect_types("the region's arguments", self.body.block.arg_types, _elements(taken))
        shapes.expect_types("the yielded types", last.operand_types, _elements(given))


@irdl_op_definition
class MapOp(_WithPayload):
    """Applies a region to the inputs' elements at each position.

    Syntax: `%r = linalg.map { arith.mulf } ins(%a, %b : tensor<4xf32>, tensor<4xf32>)
    outs(%init : tensor<4xf32>)`
    """

    name = "upstream.map"

    inputs = var_operand_def(TensorType | MemRefType)
    init = operand_def(TensorType | MemRefType)

    def __init__(self, inputs: Sequence[Value], init: Value, body: Region):
        results = structured.tensors_among([init])
        super().__init__(operands=[inputs, init], result_types=[results], regions=[body])

    @property
    def outputs(self) -> tuple[SSAValue, ...]:
        return (self.init,)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        short = _parse_short_form(parser)
        inputs = structured.parse_group(parser, "ins")
        if len(outputs := structured.parse_group(parser, "outs")) != 1:
            parser.raise_error("expected 'outs' with one operand")
        attributes = parser.parse_optional_attr_dict()
        if short:
            block = Block(arg_types=_elements(inputs))
            body = _expand(parser, short, block, 1, element_of(outputs[0].type))
        else:
            body = _parse_body(parser)
        op = cls(inputs, outputs[0], body)
        op.attributes |= attributes
        return op

    def print(self, printer: Printer) -> None:
        structured.print_group(printer, "ins", self.inputs)
        structured.print_group(printer, "outs", self.outputs)
        self.print_body(printer)

    def verify_(self) -> None:
        structured.verify_destinations(self, self.outputs)
        for number, type in enumerate(self.inputs.types):
            shapes.expect_shape(f"input {number}", type, shape_of(self.init.type), "the output's")
        self.verify_body(self.inputs, self.outputs)


@irdl_op_definition
class ReduceOp(_WithPayload):
    """Folds the inputs along `dimensions` into the outputs. The region takes an element of each
    input, then each running value.

    Syntax: `%r = linalg.reduce { arith.addf } ins(%x : tensor<2x4xf32>)
    outs(%init : tensor<2xf32>) dimensions = [1]`
    """

    name = "upstream.reduce"

    inputs = var_operand_def(TensorType | MemRefType)
    outputs = var_operand_def(TensorType | MemRefType)
    dimensions = prop_def(DenseArrayBase.constr(i64))

    irdl_options = (SameVariadicOperandSize(),)

    def __init__(
        self,
        inputs: Sequence[Value],
        outputs: Sequence[Value],
        dimensions: Sequence[int],
        body: Region,
    ):
        super().__init__(
            operands=[inputs, outputs],
            result_types=[structured.tensors_among(outputs)],
            properties={"dimensions": DenseArrayBase.from_list(i64, dimensions)},
            regions=[body],
        )

    @property
    def dims(self) -> tuple[int, ...]:
        return tuple(self.dimensions.get_values())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        short = _parse_short_form(parser)
        inputs = structured.parse_group(parser, "ins")
        outputs = structured.parse_group(parser, "outs")
        if not 0 < len(inputs) == len(outputs):
            parser.raise_error(f"expected an output for each of the {len(inputs)} inputs")
        entries = {"dimensions": structured.parse_dims(parser, "dimensions")}
        entries = parser.parse_optional_attr_dict() | entries
        if short:
            block = Block(arg_types=_elements([*inputs, *outputs]))
            body = _expand(parser, short, block, -1, element_of(outputs[0].type))
        else:
            body = _parse_body(parser)
        results = structured.tensors_among(outputs)
        return structured.assemble(cls, [inputs, outputs], [results], entries, [body])

    def print(self, printer: Printer) -> None:
        structured.print_group(printer, "ins", self.inputs)
        structured.print_group(printer, "outs", self.outputs)
        printer.print_string(f" dimensions = {list(self.dims)}")
        self.print_body(printer)

    def verify_(self) -> None:
        if not self.inputs:
            raise VerifyException("needs at least one input")
        structured.verify_destinations(self, self.outputs)
        structured.verify_reduction(self.inputs, self.outputs, self.dims)
        self.verify_body(self.operands[:], self.outputs)
