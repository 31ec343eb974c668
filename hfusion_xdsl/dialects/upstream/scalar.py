"""The `arith`, `affine` and `llvm` ops that xDSL lacks."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    AffineMapAttr,
    IndexType,
    IntegerType,
    UnrealizedConversionCastOp,
    i1,
)
from xdsl.ir import Attribute, Operation
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.dialects.structured import Value


@irdl_op_definition
class IndexCastUIOp(IRDLOperation):
    """Converts between `index` and an integer, as unsigned.

    Syntax: `%i = arith.index_castui %n : i32 to index`
    """

    name = "upstream.index_castui"

    input = operand_def()
    result = result_def()

    traits = traits_def(Pure())
    assembly_format = "$input attr-dict `:` type($input) `to` type($result)"

    def __init__(self, input: Value, type: Attribute):
        super().__init__(operands=[input], result_types=[type])

    def verify_(self) -> None:
        source, result = self.input.type, self.result.type
        shapes.expect_shape("the result", result, shape_of(source), "the input's")
        elements = element_of(source), element_of(result)
        if IndexType() not in elements or not any(map(shapes.is_signless, elements)):
            raise VerifyException(f"needs index and an integer, but has {source} and {result}")


@irdl_op_definition
class RemFOp(arith.FloatingPointLikeBinaryOperation):
    """The remainder of a float division, with the sign of the dividend.

    Syntax: `%r = arith.remf %a, %b : f32`
    """

    name = "upstream.remf"

    traits = traits_def(Pure())


@irdl_op_definition
class AffineMaxOp(IRDLOperation):
    """The greatest result of an affine map.

    Syntax: `%r = affine.max affine_map<(d0)[s0] -> (d0, s0, 0)>(%i)[%n]`
    """

    name = "upstream.affine_max"

    arguments = var_operand_def(IndexType)
    result = result_def(IndexType)
    map = prop_def(AffineMapAttr)

    traits = traits_def(Pure())

    @classmethod
    def parse(cls, parser: Parser) -> "AffineMaxOp":
        def parse_index() -> Value:
            return parser.parse_operand(IndexType())

        map = parser.parse_attribute()
        dims = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_index)
        symbols = parser.parse_optional_comma_separated_list(parser.Delimiter.SQUARE, parse_index)
        entries = parser.parse_optional_attr_dict() | {"map": map}
        return structured.assemble(cls, [dims + (symbols or [])], [IndexType()], entries)

    def print(self, printer: Printer) -> None:
        dims = self.map.data.num_dims
        printer.print_string(" ")
        printer.print_attribute(self.map)
        printer.print_operands(self.arguments[:dims])
        if self.map.data.num_symbols:
            with printer.in_square_brackets():
                printer.print_list(self.arguments[dims:], printer.print_ssa_value)
        printer.print_op_attributes(self.attributes)

    def verify_(self) -> None:
        map = self.map.data
        shapes.expect_count("operands", len(self.arguments), map.num_dims + map.num_symbols)
        if not map.results:
            raise VerifyException("needs a map with at least one result")


@irdl_op_definition
class AssumeOp(IRDLOperation):
    """Promises that a condition holds, as `tl.assume` does. MLIR 19 has only its generic form.

    Syntax: `"llvm.intr.assume"(%condition) : (i1) -> ()`
    """

    name = "upstream.intr.assume"

    condition = operand_def(i1)

    def __init__(self, condition: Value):
        super().__init__(operands=[condition])

    @classmethod
    def parse(cls, parser: Parser) -> "AssumeOp":
        name, entries = parser.parse_unresolved_operand(), parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        condition = parser.resolve_operand(name, parser.parse_type())
        return structured.assemble(cls, [condition], [], entries)


def is_sign_cast(op: Operation) -> bool:
    """Whether an op only changes the signedness of an integer, as from `ui8` to `i8`. MLIR has no
    other way to say that, since `arith` takes only signless integers."""
    if (
        not isinstance(op, UnrealizedConversionCastOp)
        or len(op.inputs) != 1
        or len(op.outputs) != 1
    ):
        return False
    old, new = op.inputs[0].type, op.outputs[0].type
    return isa(old, IntegerType) and isa(new, IntegerType) and old.bitwidth == new.bitwidth
