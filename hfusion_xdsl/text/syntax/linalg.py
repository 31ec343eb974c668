"""`linalg.generic`, and the named ops, whose region is implied."""

from typing import Any

from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    StringAttr,
    TensorType,
)
from xdsl.ir import Block, Operation, Region
from xdsl.parser import Parser
from xdsl.printer import Printer

from hfusion_xdsl.dialects import structured
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.text.syntax.common import Syntax, print_as_xdsl


def _parse_named(parser: Parser, cls: Any) -> Operation:
    from xdsl.dialects.linalg.ops import YieldOp

    start = parser.pos
    entries = parser.parse_optional_attr_dict()
    inputs, outputs = structured.parse_group(parser, "ins"), structured.parse_group(parser, "outs")
    arity = _NAMED[cls.name]
    if len(inputs) != arity or len(outputs) != 1:
        found = f"{len(inputs)} and {len(outputs)}"
        parser.raise_error(f"expected {arity} 'ins' and 1 'outs', but found {found}", start)
    if setting := _SETTINGS.get(cls.name):
        entries[setting] = structured.parse_dims(parser, setting)
    if parser.parse_optional_keyword("attrs"):
        parser.parse_punctuation("=")
    entries |= parser.parse_optional_attr_dict()
    results = structured.tensors_among(outputs) if setting else structured.parse_results(parser)
    if setting or cls.name in ("linalg.fill", "linalg.copy"):
        body = Region(Block(arg_types=[element_of(value.type) for value in (*inputs, *outputs)]))
        body.block.add_op(YieldOp(body.block.args[0]))
    else:
        # xDSL builds the region from shaped operands only, but an input may be a scalar.
        types = (TensorType(element_of(value.type), ()) for value in (*inputs, *outputs))
        *shaped, output = Block(arg_types=types).args
        body = cls.get_hidden_region(shaped, [output])
    return structured.assemble(cls, [inputs, outputs], [results], entries, [body])


def _print_named(printer: Printer, op: Any) -> None:
    if not (setting := _SETTINGS.get(op.name)):
        structured.print_attributes(printer, op)
    structured.print_group(printer, "ins", op.operands[:-1])
    structured.print_group(printer, "outs", op.operands[-1:])
    if setting:
        printer.print_string(f" {setting} = {list(op.properties[setting].get_values())}")
        printer.print_op_attributes(op.attributes)
    else:
        structured.print_results(printer, op)


def _parse_generic(parser: Parser, cls: Any) -> Operation:
    from xdsl.dialects.linalg.attrs import IteratorType, IteratorTypeAttr

    start, trait = parser.pos, parser.parse_attribute()  # It may be an alias.
    if not isinstance(trait, DictionaryAttr):
        parser.raise_error("expected a dictionary with indexing_maps and iterator_types", start)
    entries: dict[str, Any] = dict(trait.data)
    entries["iterator_types"] = ArrayAttr(
        IteratorTypeAttr(IteratorType(kind.data)) if isinstance(kind, StringAttr) else kind
        for kind in entries.get("iterator_types", ())
    )
    operands = structured.parse_group(parser, "ins"), structured.parse_group(parser, "outs")
    if parser.parse_optional_keyword("attrs"):
        parser.parse_punctuation("=")
        entries |= parser.parse_optional_attr_dict()
    body = parser.parse_region()
    return structured.assemble(cls, operands, [structured.parse_results(parser)], entries, [body])


_NAMED = {
    f"linalg.{name}": arity
    for arity, names in (
        (1, ("fill", "copy", "transpose", "broadcast", "exp", "log", "sqrt")),
        (2, ("add", "sub", "mul", "max", "min")),
        (3, ("select",)),
    )
    for name in names
}
_SETTINGS = {"linalg.transpose": "permutation", "linalg.broadcast": "dimensions"}

SYNTAX: dict[str, Syntax] = {
    **dict.fromkeys(_NAMED, Syntax(_parse_named, _print_named)),
    "linalg.generic": Syntax(_parse_generic, print_as_xdsl),
}
