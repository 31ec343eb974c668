"""MLIR 19's syntax for xDSL's own ops, where xDSL has none, or another, or drops a part."""

from collections.abc import Callable
from typing import Any, NamedTuple

from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseIntOrFPElementsAttr,
    DictionaryAttr,
    FunctionType,
    IndexType,
    MemRefType,
    ShapedType,
    StringAttr,
    TensorType,
    UnitAttr,
    VectorType,
    i1,
)
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.parser import Parser
from xdsl.printer import Printer

from hfusion_xdsl import locations
from hfusion_xdsl.dialects import structured
from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.text import constants


class Syntax(NamedTuple):
    """What follows an op's name. The reader passes the op's class, so nothing is imported early."""

    parse: Callable[[Parser, Any], Operation]
    print: Callable[[Printer, Any], None]


def is_stock(op: Operation) -> bool:
    return type(op).__module__.startswith("xdsl.")


def print_location(printer: Printer, location: Attribute) -> None:
    """Print a location that was written, and none that the reader made up."""
    if (written := locations.written(location)) is not None:
        printer.print_string(" ")
        printer.print_attribute(written)


def _print_operands(printer: Printer, op: Operation, *hidden: str) -> None:
    """Print ` %a, %b {attributes} : `."""
    printer.print_string(" ")
    printer.print_list(op.operands, printer.print_ssa_value)
    structured.print_attributes(printer, op, *hidden)
    printer.print_string(" : ")


def _parse_operands(parser: Parser):
    """Read `%a, %b {attributes} :`."""
    names = parser.parse_comma_separated_list(
        parser.Delimiter.NONE, parser.parse_unresolved_operand
    )
    entries = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    return names, entries


# `%a : A to B`, and `%a, %b : A to B`


def _parse_conversion(parser: Parser, cls: type[Operation]) -> Operation:
    start = parser.pos
    names, entries = _parse_operands(parser)
    types = [parser.parse_type()]
    parser.parse_keyword("to")
    types.append(parser.parse_type())
    taken = 2 if cls.name == "memref.copy" else 1
    operands = parser.resolve_operands(names, types[:taken], start)
    return cls.create(operands=operands, result_types=types[taken:], attributes=entries)


def _print_conversion(printer: Printer, op: Operation) -> None:
    _print_operands(printer, op)
    printer.print_list([*op.operand_types, *op.result_types], printer.print_attribute, " to ")


# `%a : A`, giving an index


def _parse_query(parser: Parser, cls: Any) -> Operation:
    start = parser.pos
    names, entries = _parse_operands(parser)
    operands = parser.resolve_operands(names, [parser.parse_type()], start)
    return cls.create(operands=operands, result_types=[IndexType()], attributes=entries)


def _print_query(printer: Printer, op: Operation) -> None:
    _print_operands(printer, op)
    printer.print_attribute(op.operand_types[0])


# Comparisons and selects, which may work on tensors and vectors


def _parse_comparison(parser: Parser, cls: type[Operation]) -> Operation:
    op = cls.parse(parser)
    result: Attribute = i1
    if isinstance(shaped := op.operand_types[0], ShapedType):
        result = (VectorType if shaped.name == VectorType.name else TensorType)(
            i1, shape_of(shaped)
        )
    if result is i1:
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
    names, entries = _parse_operands(parser)
    condition, type = i1, parser.parse_type()
    if parser.parse_optional_punctuation(","):
        condition, type = type, parser.parse_type()
    operands = parser.resolve_operands(names, [condition, type, type], start)
    return cls.create(operands=operands, result_types=[type], attributes=entries)


def _print_select(printer: Printer, op: Operation) -> None:
    _print_operands(printer, op)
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
        parser.parse_keyword("dense")
        tensor: Any = TensorType(element_of(properties["type"]), type.get_shape())
        properties["initial_value"] = parser.parse_dense_int_or_fp_elements_attr(tensor)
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


# Functions, whose declarations may have attributes on arguments and results too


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
            printer.print_list(enumerate(outputs), lambda o: print_typed(o[1], op.res_attrs, o[0]))
    printer.print_op_attributes(op.attributes, print_keyword=True)
    if entry is not None:
        printer.print_string(" ")
        printer.print_region(op.body, print_entry_block_args=False, print_empty_block=False)


# Named `linalg` ops, whose region is implied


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
        body = cls.get_hidden_region(inputs, outputs)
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

    entries: dict[str, Any] = parser.parse_optional_attr_dict()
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
_CONVERSIONS = (
    *("memref.copy", "memref.cast", "memref.memory_space_cast"),
    *("arith.extsi", "arith.extui", "arith.trunci", "arith.index_cast", "arith.bitcast"),
    *("arith.sitofp", "arith.uitofp", "arith.fptosi", "arith.fptoui"),
)

SYNTAX: dict[str, Syntax] = {
    **dict.fromkeys(_NAMED, Syntax(_parse_named, _print_named)),
    **dict.fromkeys(_CONVERSIONS, Syntax(_parse_conversion, _print_conversion)),
    **dict.fromkeys(("arith.cmpi", "arith.cmpf"), Syntax(_parse_comparison, _print_comparison)),
    **dict.fromkeys(("func.func", "tt.func"), Syntax(_parse_function, _print_function)),
    "arith.select": Syntax(_parse_select, _print_select),
    "linalg.generic": Syntax(_parse_generic, lambda printer, op: op.print(printer)),
    "memref.global": Syntax(_parse_global, _print_global),
    "memref.rank": Syntax(_parse_query, _print_query),
}
