"""The vendor's `annotation` dialect."""

from collections.abc import Mapping, Sequence
from typing import Self

from xdsl.dialects.builtin import ArrayAttr, StringAttr
from xdsl.ir import Attribute, Dialect, SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, opt_prop_def, var_operand_def
from xdsl.parser import Parser
from xdsl.printer import Printer

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.structured import Value


def _strings(words: Sequence[str]) -> ArrayAttr[StringAttr]:
    return ArrayAttr(map(StringAttr, words))


@irdl_op_definition
class MarkOp(IRDLOperation):
    """Attaches attributes, and values under keys, to a value. Most marks are hints, but the key
    `bind_buffer` writes the marked tensor into the buffer.

    Syntax: `annotation.mark %t keys = ["bind_buffer"] values = [%m : memref<4xf32>]
    : tensor<4xf32>`
    """

    name = "annotation.mark"

    src = operand_def()
    values = var_operand_def()
    keys = opt_prop_def(ArrayAttr[StringAttr])
    effects = opt_prop_def(ArrayAttr[StringAttr])

    def __init__(
        self,
        src: Value,
        attributes: Mapping[str, Attribute] | None = None,
        keys: Sequence[str] = (),
        values: Sequence[Value] = (),
        effects: Sequence[str] | None = None,
    ):
        super().__init__(
            operands=[src, values],
            attributes=attributes,
            properties={
                "keys": _strings(keys) if keys else None,
                "effects": None if effects is None else _strings(effects),
            },
        )

    def value_of(self, key: str) -> SSAValue | None:
        """The value under `key`, if there is one."""
        pairs = zip(self.keys or (), self.values)
        return next((value for name, value in pairs if name.data == key), None)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_unresolved_operand()
        entries = parser.parse_optional_attr_dict()
        values: Sequence[SSAValue] = ()
        if parser.parse_optional_keyword("keys"):
            parser.parse_punctuation("=")
            entries["keys"] = parser.parse_attribute()
        if parser.parse_optional_keyword("values"):
            parser.parse_punctuation("=")
            with parser.in_square_brackets():
                values = structured.parse_values(parser)
        parser.parse_punctuation(":")
        src = parser.resolve_operand(name, parser.parse_type())
        return structured.assemble(cls, [src, values], [], entries)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_ssa_value(self.src)
        structured.print_attributes(printer, self, "keys")
        if self.keys is not None:
            printer.print_string(" keys = ")
            printer.print_attribute(self.keys)
        if self.values:
            with printer.delimited(" values = [", "]"):
                structured.print_values(printer, self.values)
        printer.print_string(" : ")
        printer.print_attribute(self.src.type)

    def verify_(self) -> None:
        shapes.expect_count("values, one for each key", len(self.values), len(self.keys or ()))
        if (buffer := self.value_of("bind_buffer")) is not None:
            shapes.expect_alike("the bound buffer", buffer.type, "the marked value", self.src.type)


Annotation = Dialect("annotation", [MarkOp])
