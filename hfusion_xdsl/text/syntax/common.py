"""What the syntax entries share."""

from collections.abc import Callable
from typing import Any, NamedTuple

from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from hfusion_xdsl import locations
from hfusion_xdsl.dialects import structured


class Syntax(NamedTuple):
    """What follows an op's name. The reader passes the op's class, so nothing is imported early."""

    parse: Callable[[Parser, Any], Operation]
    print: Callable[[Printer, Any], None] | None = None
    """None leaves the choice between xDSL's printer and the generic form to the writer."""


def print_as_xdsl(printer: Printer, op: Operation) -> None:
    """For an op whose own printer is right, attributes included."""
    op.print(printer)


def is_stock(op: Operation) -> bool:
    return type(op).__module__.startswith("xdsl.")


def print_location(printer: Printer, location: Attribute) -> None:
    """Print a location that was written, and none that the reader made up."""
    if (written := locations.written(location)) is not None:
        printer.print_string(" ")
        printer.print_attribute(written)


def print_operands(printer: Printer, op: Operation, *hidden: str) -> None:
    """Print ` %a, %b {attributes} : `."""
    printer.print_string(" ")
    printer.print_list(op.operands, printer.print_ssa_value)
    structured.print_attributes(printer, op, *hidden)
    printer.print_string(" : ")


def parse_operands(parser: Parser) -> tuple[list[UnresolvedOperand], dict[str, Attribute]]:
    """Read `%a, %b {attributes} :`."""
    names = parser.parse_comma_separated_list(
        parser.Delimiter.NONE, parser.parse_unresolved_operand
    )
    entries = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    return names, entries
