"""Loops, conditions and accesses of `scf` and `affine`, and `gpu.barrier`."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import AffineMapAttr, IndexType, UnitAttr, i1
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineBinaryOpExpr, AffineDimExpr, AffineExpr, AffineSymExpr
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsTerminator

from hfusion_xdsl.dialects import structured
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.text.syntax.common import Syntax, print_as_xdsl


def _parse_body(
    parser: Parser, terminator: str, arguments: Sequence[Parser.Argument] | None = None
) -> Region:
    """Read a region whose terminator may be left out."""
    body = parser.parse_region(arguments)
    if not body.blocks:
        body.add_block(Block())
    block = body.blocks[-1]
    if block.last_op is None or not block.last_op.has_trait(
        IsTerminator, value_if_unregistered=False
    ):
        block.add_op(parser.ctx.get_op(terminator).create())
    return body


def _parse_indices(parser: Parser, delimiter: Parser.Delimiter) -> list[SSAValue]:
    return parser.parse_comma_separated_list(delimiter, lambda: parser.parse_operand(IndexType()))


def _parse_for(parser: Parser, cls: Any) -> Operation:
    def parse_assignment(separator: str = "=") -> None:
        if separator == "=":
            names.append(parser.parse_argument(expect_type=False))
        parser.parse_characters(separator)
        values.append(parser.parse_unresolved_operand())

    start = parser.pos
    names: list[Parser.UnresolvedArgument] = []
    values: list[Any] = []
    unsigned = parser.parse_optional_keyword("unsigned")
    for separator in ("=", "to", "step"):
        parse_assignment(separator)
    if parser.parse_optional_keyword("iter_args"):
        parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_assignment)
    carried = structured.parse_results(parser)
    counter = parser.parse_type() if parser.parse_optional_punctuation(":") else IndexType()
    operands = parser.resolve_operands(values, [counter] * 3 + [*carried], start)
    arguments = [name.resolve(type) for name, type in zip(names, [counter, *carried])]
    body = _parse_body(parser, "scf.yield", arguments)
    entries = parser.parse_optional_attr_dict() | ({"unsignedCmp": UnitAttr()} if unsigned else {})
    return structured.assemble(cls, [*operands[:3], operands[3:]], [carried], entries, [body])


def _parse_parallel(parser: Parser, cls: Any) -> Operation:
    names = parser.parse_comma_separated_list(
        parser.Delimiter.PAREN, lambda: parser.parse_argument(expect_type=False)
    )
    bounds: list[Sequence[SSAValue]] = []
    for separator in ("=", "to", "step"):
        parser.parse_characters(separator)
        bounds.append(_parse_indices(parser, parser.Delimiter.PAREN))
    start, initial = parser.pos, []
    if parser.parse_optional_keyword("init"):
        initial = parser.parse_op_args_list()
    results = structured.parse_results(parser)
    operands = [*bounds, parser.resolve_operands(initial, results, start)]
    body = _parse_body(parser, "scf.reduce", [name.resolve(IndexType()) for name in names])
    return structured.assemble(cls, operands, [results], parser.parse_optional_attr_dict(), [body])


def _parse_while(parser: Parser, cls: Any) -> Operation:
    def parse_assignment() -> tuple[Parser.UnresolvedArgument, UnresolvedOperand]:
        name = parser.parse_argument(expect_type=False)
        parser.parse_punctuation("=")
        return name, parser.parse_unresolved_operand()

    start = parser.pos
    pairs = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parse_assignment)
    names, values = [name for name, _ in pairs or ()], [value for _, value in pairs or ()]
    parser.parse_punctuation(":")
    type = parser.parse_function_type()
    operands = parser.resolve_operands(values, type.inputs.data, start)
    before = parser.parse_region([name.resolve(of) for name, of in zip(names, type.inputs)])
    parser.parse_keyword("do")
    regions = [before, parser.parse_region()]
    entries = parser.parse_optional_attr_dict_with_keyword()
    own = dict(entries.data) if entries else {}
    return structured.assemble(cls, [operands], [type.outputs.data], own, regions)


def _parse_if(parser: Parser, cls: Any) -> Operation:
    condition = parser.parse_operand(i1)
    results = structured.parse_results(parser)
    regions = _parse_branches(parser, "scf.yield")
    entries = parser.parse_optional_attr_dict()
    return structured.assemble(cls, [condition], [results], entries, regions)


def _parse_branches(parser: Parser, terminator: str) -> list[Region]:
    then = _parse_body(parser, terminator)
    has_else = parser.parse_optional_keyword("else")
    return [then, _parse_body(parser, terminator) if has_else else Region()]


def _parse_barrier(parser: Parser, cls: Any) -> Operation:
    if parser.parse_optional_keyword("memfence"):  # All memory is fenced, whatever this lists.
        parser.parse_attribute()
    return cls.create(attributes=parser.parse_optional_attr_dict())


def _parse_affine_if(parser: Parser, cls: Any) -> Operation:
    entries: dict[str, Attribute] = {"condition": parser.parse_attribute()}
    operands = _parse_indices(parser, parser.Delimiter.PAREN)
    operands += (
        parser.parse_optional_comma_separated_list(
            parser.Delimiter.SQUARE, lambda: parser.parse_operand(IndexType())
        )
        or []
    )
    results = structured.parse_results(parser)
    regions = _parse_branches(parser, "affine.yield")
    entries |= parser.parse_optional_attr_dict()
    return structured.assemble(cls, [operands], [results], entries, regions)


def _print_affine_if(printer: Printer, op: Any) -> None:
    dims = op.condition.data.num_dims
    printer.print_string(" ")
    printer.print_attribute(op.condition)
    printer.print_operands(op.args[:dims])
    if symbols := op.args[dims:]:
        with printer.in_square_brackets():
            printer.print_list(symbols, printer.print_ssa_value)
    structured.print_results(printer, op)
    for word, region in zip((" ", " else "), op.regions):
        if region.blocks:
            printer.print_string(word)
            printer.print_region(region, print_block_terminators=bool(op.results))
    printer.print_op_attributes(op.attributes)


def _parse_access(parser: Parser, cls: Any) -> Operation:
    start = parser.pos
    names = parser.parse_comma_separated_list(
        parser.Delimiter.NONE, parser.parse_unresolved_operand
    )
    map, indices = parser.parse_affine_map_of_ssa_ids()
    parser.parse_punctuation(":")
    type = parser.parse_type()
    loads = cls.name == "affine.load"
    types = [type] if loads else [element_of(type), type]
    return cls.create(
        operands=[*parser.resolve_operands(names, types, start), *indices],
        result_types=[element_of(type)] if loads else [],
        properties={"map": AffineMapAttr(map)},
    )


def _varies(value: SSAValue) -> bool:
    """Whether MLIR would refuse a value as a symbol. xDSL's parser makes symbols of all."""
    seen, pending = {value}, [value]
    while pending:
        if isinstance(owner := pending.pop().owner, Block):
            if (parent := owner.parent_op()) and parent.name in ("affine.for", "affine.parallel"):
                return True
        elif owner.name == "affine.apply":
            pending += set(owner.operands) - seen
            seen.update(owner.operands)
    return False


def _print_access(printer: Printer, op: Any) -> None:
    def print_expression(expression: AffineExpr) -> None:
        if isinstance(expression, AffineDimExpr):
            printer.print_ssa_value(op.indices[expression.position])
        elif isinstance(expression, AffineSymExpr):
            value = op.indices[op.map.data.num_dims + expression.position]
            with printer.delimited(*(("", "") if _varies(value) else ("symbol(", ")"))):
                printer.print_ssa_value(value)
        elif isinstance(expression, AffineBinaryOpExpr):
            with printer.in_parens():
                sides = expression.lhs, expression.rhs
                printer.print_list(sides, print_expression, f" {expression.kind.get_token()} ")
        else:
            printer.print_string(str(expression))

    printer.print_string(" ")
    printer.print_list(op.operands[: len(op.operands) - len(op.indices)], printer.print_ssa_value)
    with printer.in_square_brackets():
        printer.print_list(op.map.data.results, print_expression)
    printer.print_op_attributes(op.attributes)
    printer.print_string(" : ")
    printer.print_attribute(op.memref.type)


SYNTAX: dict[str, Syntax] = {
    "scf.for": Syntax(_parse_for, print_as_xdsl),
    "gpu.barrier": Syntax(_parse_barrier, structured.print_attributes),
    "scf.if": Syntax(_parse_if),
    "scf.while": Syntax(_parse_while),
    "scf.parallel": Syntax(_parse_parallel),
    "affine.if": Syntax(_parse_affine_if, _print_affine_if),
    "affine.load": Syntax(_parse_access, _print_access),
    "affine.store": Syntax(_parse_access, _print_access),
}
