"""What `hfusion` and `linalg` ops share: `ins(...) outs(...)`, and functions named by an enum."""

from abc import ABC
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import (
    AnyFloat,
    BoolAttr,
    DenseArrayBase,
    IndexType,
    IntegerType,
    LocationAttr,
    MemRefType,
    TensorType,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import EffectInstance, MemoryEffect, MemoryEffectKind
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects.shapes import (
    element_of,
    expect_axes,
    expect_count,
    expect_shape,
    expect_types,
    shape_of,
)

Value = SSAValue | Operation
SEGMENTS = "operandSegmentSizes"


class TouchesItsMemRefs(MemoryEffect):
    """On tensors the op has no effect. It may read and write any memref that it is given."""

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        if any(isinstance(type, MemRefType) for type in op.operand_types):
            return {EffectInstance(MemoryEffectKind.READ), EffectInstance(MemoryEffectKind.WRITE)}
        return set()


def parse_values(parser: Parser) -> Sequence[SSAValue]:
    """Read `%a, %b : A, B`, or nothing."""
    start = parser.pos
    names = parser.parse_optional_undelimited_comma_separated_list(
        parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
    )
    if names is None:
        return ()
    parser.parse_punctuation(":")
    types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
    return parser.resolve_operands(names, types, start)


def print_values(printer: Printer, values: Sequence[SSAValue]) -> None:
    if values:
        printer.print_list(values, printer.print_ssa_value)
        printer.print_string(" : ")
        printer.print_list((value.type for value in values), printer.print_attribute)


def parse_group(parser: Parser, keyword: str) -> Sequence[SSAValue]:
    """Read `keyword(%a, %b : A, B)`, or nothing."""
    if not parser.parse_optional_keyword(keyword):
        return ()
    with parser.in_parens():
        return parse_values(parser)


def print_group(printer: Printer, keyword: str, values: Sequence[SSAValue]) -> None:
    if values:
        with printer.delimited(f" {keyword}(", ")"):
            print_values(printer, values)


def parse_results(parser: Parser) -> Sequence[Attribute]:
    """Read `-> A`, `-> A, B`, `-> (A, B)`, or nothing."""
    if not parser.parse_optional_punctuation("->"):
        return ()
    types = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
    if types is None:
        return parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
    return types


def print_results(printer: Printer, op: Operation) -> None:
    if op.results:
        with printer.delimited(*((" -> (", ")") if len(op.results) > 1 else (" -> ", ""))):
            printer.print_list(op.result_types, printer.print_attribute)


def parse_setting(parser: Parser, keyword: str) -> None:
    """Read `keyword =`."""
    parser.parse_keyword(keyword)
    parser.parse_punctuation("=")


def parse_dims(parser: Parser, keyword: str) -> DenseArrayBase:
    """Read `keyword = [0, 2]`."""
    parse_setting(parser, keyword)
    dims = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer)
    return DenseArrayBase.from_list(i64, dims)


def parse_indexing_maps(parser: Parser) -> dict[str, Attribute]:
    """Read `indexing_maps = [...]`, or nothing."""
    if not parser.parse_optional_keyword("indexing_maps"):
        return {}
    parser.parse_punctuation("=")
    return {"indexing_maps": parser.parse_attribute()}


def print_attributes(printer: Printer, op: Operation, *elsewhere: str) -> None:
    """Print properties and attributes as one dictionary, but for those that the syntax shows."""
    printer.print_op_attributes(
        dict(sorted(op.properties.items())) | op.attributes,
        reserved_attr_names=(SEGMENTS, *elsewhere),
    )


def assemble(
    cls: type[IRDLOperation],
    operands: Sequence[Value | Sequence[Value] | None],
    result_types: Sequence[Attribute | Sequence[Attribute] | None],
    entries: Mapping[str, Attribute],
    regions: Sequence[Region] = (),
) -> Any:
    """Build an op from a written dictionary, which mixes properties with other attributes."""
    own = cls.get_irdl_definition().properties
    return cls.build(
        operands=operands,
        result_types=result_types,
        properties={k: v for k, v in entries.items() if k in own and k != SEGMENTS},
        attributes={k: v for k, v in entries.items() if k not in own},
        regions=regions,
    )


def tensors_among(values: Sequence[Value]) -> list[Attribute]:
    """The result types of an op with these outputs."""
    types = [SSAValue.get(value).type for value in values]
    return [type for type in types if type.name == TensorType.name]


def flag(value: bool | None) -> BoolAttr | None:
    """An optional boolean property."""
    return None if value is None else BoolAttr.from_bool(value)


def verify_destinations(op: Operation, outputs: Sequence[SSAValue]) -> None:
    """Check that each tensor output comes back as a result, and that no memref is mixed in."""
    kinds = {type.name for type in op.operand_types}
    if {TensorType.name, MemRefType.name} <= kinds:
        raise VerifyException("must work on tensors only or on memrefs only, but has both")
    expect_types(
        "the result types, as of its tensor outputs,", op.result_types, tensors_among(outputs)
    )


def verify_reduction(
    inputs: Sequence[SSAValue], outputs: Sequence[SSAValue], dims: Sequence[int]
) -> None:
    """Check that the inputs have one shape, and the outputs that shape without `dims`."""
    shape = shape_of(inputs[0].type)
    expect_axes("dimension", dims, len(shape))
    if list(dims) != sorted(dims):
        raise VerifyException(f"dimensions {list(dims)} must be in increasing order")
    kept = [size for dim, size in enumerate(shape) if dim not in dims]
    for number, value in enumerate(inputs):
        expect_shape(f"input {number}", value.type, shape, "that of input 0")
    for number, value in enumerate(outputs):
        expect_shape(f"output {number}", value.type, kept, f"the input's without {list(dims)}")


class ImpliedBody(IRDLOperation, ABC):
    """An op whose generic form in MLIR has a region that its name and properties imply.

    The region is dropped on reading, so the writer always gives such an op its custom form.
    """

    @classmethod
    def create(
        cls,
        *,
        operands: Sequence[SSAValue] = (),
        result_types: Sequence[Attribute] = (),
        properties: Mapping[str, Attribute] = {},
        attributes: Mapping[str, Attribute] = {},
        location: LocationAttr | None = None,
        successors: Sequence[Block] = (),
        regions: Sequence[Region] = (),
    ) -> Self:
        for region in regions:
            region.drop_all_references()
        return super().create(
            operands=operands,
            result_types=result_types,
            properties=properties,
            attributes=attributes,
            location=location,
            successors=successors,
        )


class StructuredOperation(ImpliedBody, ABC):
    """`{attributes} ins(...) outs(...) -> results`: a result for each tensor output."""

    inputs = var_operand_def()
    outputs = var_operand_def(TensorType | MemRefType)
    res = var_result_def(TensorType)

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(TouchesItsMemRefs())

    ARITY: ClassVar[int]

    def __init__(self, inputs: Sequence[Value], init: Value, **properties: Attribute | None):
        super().__init__(
            operands=[inputs, [init]], result_types=[tensors_among([init])], properties=properties
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries = parser.parse_optional_attr_dict()
        operands = parse_group(parser, "ins"), parse_group(parser, "outs")
        entries |= parser.parse_optional_attr_dict()
        return assemble(cls, operands, [parse_results(parser)], entries)

    def print(self, printer: Printer) -> None:
        print_attributes(printer, self)
        print_group(printer, "ins", self.inputs)
        print_group(printer, "outs", self.outputs)
        print_results(printer, self)

    def verify_(self) -> None:
        expect_count("inputs", len(self.inputs), self.ARITY)
        expect_count("output", len(self.outputs), 1)
        verify_destinations(self, self.outputs)
        self.verify_types()

    def verify_types(self) -> None:
        """The op's own rules. The operand counts are known to be right."""


class ElementwiseOperation(StructuredOperation, ABC):
    """Each output element comes from the inputs' elements at its position. A scalar is repeated."""

    def verify_types(self) -> None:
        shape = shape_of(self.outputs[0].type)
        for number, type in enumerate(self.inputs.types):
            if shape_of(type):
                expect_shape(f"input {number}", type, shape, "the output's")
        for type in self.operand_types:
            scalar = element_of(type) if type.name in (TensorType.name, MemRefType.name) else type
            if not isinstance(scalar, AnyFloat | IntegerType | IndexType):
                raise VerifyException(f"works on integers and floats, but has {type}")
        self.verify_elements()

    def verify_elements(self) -> None:
        """The op's rules for element types."""

    def expect_kind(self, function: str, *, floats: bool) -> None:
        """Check that the output's elements are of the only kind that `function` works on."""
        element = element_of(self.outputs[0].type)
        if isinstance(element, AnyFloat) != floats:
            kind = "floats" if floats else "integers"
            raise VerifyException(f"'{function}' works on {kind}, but the output has {element}")
