"""Functions. Unlike in xDSL, a declaration keeps the attributes of its arguments and results."""

from typing import Any

from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    FunctionType,
)
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.parser import Parser
from xdsl.printer import Printer

from hfusion_xdsl.text.syntax.common import Syntax, print_location


def _parse_function(parser: Parser, cls: type[Operation]) -> Operation:
    arguments: list[Parser.Argument] = []

    def parse_typed() -> tuple[Attribute, DictionaryAttr]:
        return parser.parse_type(), DictionaryAttr(parser.parse_optional_attr_dict())

    def parse_argument() -> tuple[Attribute, DictionaryAttr]:
        if name := parser.parse_optional_argument(expect_type=False):
            parser.parse_punctuation(":")
        type, attributes = parse_typed()
        location = parser.parse_optional_location()
        if name:
            arguments.append(name.resolve(type))
            arguments[-1].location = location
        return type, attributes

    properties: dict[str, Attribute] = {}
    if visibility := parser.parse_optional_visibility_keyword():
        properties["sym_visibility"] = visibility
    properties["sym_name"] = parser.parse_symbol_name()
    inputs = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_argument)
    if 0 < len(arguments) < len(inputs):
        parser.raise_error("either all arguments have names, or none has")
    outputs: list[tuple[Attribute, DictionaryAttr]] | None = []
    if parser.parse_optional_punctuation("->"):
        outputs = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parse_typed)
        outputs = [(parser.parse_type(), DictionaryAttr({}))] if outputs is None else outputs
    types = ([type for type, _ in side] for side in (inputs, outputs))
    properties["function_type"] = FunctionType.from_lists(*types)
    for key, side in (("arg_attrs", inputs), ("res_attrs", outputs)):
        if any(attributes.data for _, attributes in side):
            properties[key] = ArrayAttr(attributes for _, attributes in side)
    extra = parser.parse_optional_attr_dict_with_keyword(properties)
    body = parser.parse_optional_region(arguments or None) or Region()
    return cls.create(properties=properties, attributes=extra.data if extra else {}, regions=[body])


def _print_function(printer: Printer, op: Any) -> None:
    entry: Block | None = op.body.first_block

    def print_typed(type: Attribute, dictionaries: Any, number: int) -> None:
        printer.print_attribute(type)
        if dictionaries is not None:
            printer.print_op_attributes(dictionaries.data[number].data)

    def print_argument(number: int) -> None:
        if entry is not None:
            printer.print_ssa_value(entry.args[number])
            printer.print_string(": ")
        print_typed(inputs[number], op.arg_attrs, number)
        if entry is not None:
            print_location(printer, entry.args[number].location)

    inputs, outputs = op.function_type.inputs.data, op.function_type.outputs.data
    printer.print_string(f" {op.sym_visibility.data} " if op.sym_visibility else " ")
    printer.print_symbol_name(op.sym_name)
    with printer.in_parens():
        printer.print_list(range(len(inputs)), print_argument)
    if outputs:
        bare = len(outputs) == 1 and not op.res_attrs and not isinstance(outputs[0], FunctionType)
        with printer.delimited(*((" -> ", "") if bare else (" -> (", ")"))):
            printer.print_list(
                range(len(outputs)), lambda i: print_typed(outputs[i], op.res_attrs, i)
            )
    printer.print_op_attributes(op.attributes, print_keyword=True)
    if entry is not None:
        printer.print_string(" ")
        printer.print_region(op.body, print_entry_block_args=False, print_empty_block=False)


SYNTAX = dict.fromkeys(("func.func", "tt.func"), Syntax(_parse_function, _print_function))
