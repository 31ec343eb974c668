"""Shapes of attribute that the vendor's dialects share."""

from collections.abc import Sequence
from typing import Any, ClassVar

from xdsl.ir import Attribute, ParametrizedAttribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.str_enum import StrEnum


class Angled:
    """Mix-in for an `EnumAttribute` that is written `#dialect.name<case>`, or `<case>` in an op."""

    enum_type: ClassVar[type[StrEnum]]
    data: Any

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Any:
        start = parser.pos
        if parser.parse_optional_punctuation("<"):
            case = parser.parse_str_enum(cls.enum_type)
            parser.parse_punctuation(">")
            return case
        if not isinstance(in_full := parser.parse_optional_attribute(), cls):
            parser.raise_error("'<' expected", start)
        return in_full.data

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_string(self.data.value)


class Marker(ParametrizedAttribute):
    """An attribute with no parameters, written `#dialect.name`."""

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        return ()
