"""Ops of `arith` and `memref`."""

from typing import Any

from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerAttr,
    MemRefType,
    StringAttr,
    TensorType,
    UnitAttr,
    i1,
    i64,
)
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser
from xdsl.printer import Printer

from hfusion_xdsl.dialects import structured
from hfusion_xdsl.dialects.atomics import RMW_OPS
from hfusion_xdsl.dialects.shapes import element_of, with_element
from hfusion_xdsl.text import constants
from hfusion_xdsl.text.attribute_reader import AttributeReader
from hfusion_xdsl.text.syntax.common import Syntax, parse_operands, print_operands

# `%a : A to B`, and `%a, %b : A to B`


def _parse_conversion(parser: Parser, cls: type[Operation]) -> Operation:
    start = parser.pos
    names = parser.parse_comma_separated_list(
        parser.Delimiter.NONE, parser.parse_unresolved_operand
    )
    entries = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    types = [parser.parse_type()]
    parser.parse_keyword("to")
    types.append(parser.parse_type())
    taken = 2 if cls.name == "memref.copy" else 1
    operands = parser.resolve_operands(names, types[:taken], start)
    return cls.create(operands=operands, result_types=types[taken:], attributes=entries)


def _print_conversion(printer: Printer, op: Operation) -> None:
    print_operands(printer, op)
    printer.print_list([*op.operand_types, *op.result_types], printer.print_attribute, " to ")


# Questions about a memref, whose answer is an index


def _parse_query(parser: Parser, cls: type[Operation]) -> Operation:
    start = parser.pos
    leading = parser.parse_optional_attr_dict()
    names, entries = parse_operands(parser)
    types = [parser.parse_type(), IndexType()][: 2 if cls.name == "memref.dim" else 1]
    if parser.parse_optional_punctuation("->"):
        parser.parse_keyword("index")
    operands = parser.resolve_operands(names, types, start)
    return cls.create(operands=operands, result_types=[IndexType()], attributes=leading | entries)


# Comparisons and selects, which may work on tensors and vectors


def _parse_comparison(parser: Parser, cls: type[Operation]) -> Operation:
    op = cls.parse(parser)
    if (result := with_element(op.operand_types[0], i1)) is i1:
        return op
    typed = cls.create(operands=op.operands, result_types=[result], properties=op.properties)
    op.drop_all_references()
    return typed


def _print_comparison(printer: Printer, op: Any) -> None:
    from xdsl.dialects import arith

    floats = isinstance(op, arith.CmpfOp)
    names = arith.CMPF_COMPARISON_OPERATIONS if floats else arith.CMPI_COMPARISON_OPERATIONS
    printer.print_string(f" {names[op.predicate.value.data]}, ")
    printer.print_list(op.operands, printer.print_ssa_value)
    if floats and op.fastmath.data:
        printer.print_string(" fastmath")
        op.fastmath.print_parameter(printer)
    printer.print_op_attributes(op.attributes)
    printer.print_string(" : ")
    printer.print_attribute(op.operand_types[0])


def _parse_select(parser: Parser, cls: type[Operation]) -> Operation:
    start = parser.pos
    names, entries = parse_operands(parser)
    condition, type = i1, parser.parse_type()
    if parser.parse_optional_punctuation(","):
        condition, type = type, parser.parse_type()
    operands = parser.resolve_operands(names, [condition, type, type], start)
    return cls.create(operands=operands, result_types=[type], attributes=entries)


def _print_select(printer: Printer, op: Operation) -> None:
    print_operands(printer, op)
    printer.print_list(op.operand_types[op.operand_types[0] == i1 : 2], printer.print_attribute)


# `memref.global`


def _parse_global(parser: Parser, cls: type[Operation]) -> Operation:
    visibility = parser.parse_optional_str_literal() or "public"
    properties: dict[str, Attribute] = {"sym_visibility": StringAttr(visibility)}
    if parser.parse_optional_keyword("constant"):
        properties["constant"] = UnitAttr()
    properties["sym_name"] = parser.parse_symbol_name()
    parser.parse_punctuation(":")
    properties["type"] = type = parser.parse_type()
    if not isinstance(type, MemRefType):
        parser.raise_error(f"a global must be a memref, not {type}")
    parser.parse_punctuation("=", " and a value; a global that is defined elsewhere cannot be read")
    if parser.parse_optional_keyword("uninitialized"):
        properties["initial_value"] = UnitAttr()
    else:
        tensor: Any = TensorType(element_of(properties["type"]), type.get_shape())
        if parser.parse_keyword_in(("dense", "dense_resource")) == "dense":
            properties["initial_value"] = parser.parse_dense_int_or_fp_elements_attr(tensor)
        else:
            assert isinstance(parser, AttributeReader)
            properties["initial_value"] = parser.parse_resource(tensor)
    return cls.create(properties=properties, attributes=parser.parse_optional_attr_dict())


def _print_global(printer: Printer, op: Any) -> None:
    if op.sym_visibility.data != "public":
        printer.print_string(" ")
        printer.print_attribute(op.sym_visibility)
    printer.print_string(" constant " if "constant" in op.properties else " ")
    printer.print_symbol_name(op.sym_name)
    printer.print_string(" : ")
    printer.print_attribute(op.type)
    printer.print_string(" = ")
    if op.initial_value.name == DenseIntOrFPElementsAttr.name:
        constants.print_dense(printer, op.initial_value)
    else:
        printer.print_string("uninitialized")
    shown = "sym_visibility", "constant", "sym_name", "type", "initial_value"
    structured.print_attributes(printer, op, *shown)


# `memref.atomic_rmw`


def _parse_atomic(parser: Parser, cls: type[Operation]) -> Operation:
    start = parser.pos
    keywords = list(RMW_OPS)
    kind = IntegerAttr(keywords.index(parser.parse_keyword_in(keywords)), i64)
    names = parser.parse_comma_separated_list(
        parser.Delimiter.NONE, parser.parse_unresolved_operand
    )
    indices = parser.parse_comma_separated_list(
        parser.Delimiter.SQUARE, lambda: parser.parse_operand(IndexType())
    )
    parser.parse_punctuation(":")
    type = parser.parse_function_type()
    return cls.create(
        operands=[*parser.resolve_operands(names, type.inputs.data, start), *indices],
        result_types=type.outputs.data,
        properties={"kind": kind},
    )


_CONVERSIONS = (
    *("memref.copy", "memref.cast", "memref.memory_space_cast"),
    *("arith.extsi", "arith.extui", "arith.trunci", "arith.index_cast", "arith.bitcast"),
    *("arith.sitofp", "arith.uitofp", "arith.fptosi", "arith.fptoui", "arith.extf", "arith.truncf"),
)
_QUERIES = ("memref.dim", "memref.rank", "memref.extract_aligned_pointer_as_index")

SYNTAX: dict[str, Syntax] = {
    **dict.fromkeys(_CONVERSIONS, Syntax(_parse_conversion, _print_conversion)),
    **dict.fromkeys(_QUERIES, Syntax(_parse_query)),
    **dict.fromkeys(("arith.cmpi", "arith.cmpf"), Syntax(_parse_comparison, _print_comparison)),
    "arith.select": Syntax(_parse_select, _print_select),
    "memref.atomic_rmw": Syntax(_parse_atomic),
    "memref.global": Syntax(_parse_global, _print_global),
}
