"""What the ops on pointers, the atomics and the ops on descriptors share."""

from collections.abc import Sequence

from xdsl.dialects.builtin import BoolAttr, i1
from xdsl.ir import Attribute, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import shape_of, with_element
from hfusion_xdsl.dialects.tt._syntax import TritonOperation, dims, expect_type
from hfusion_xdsl.dialects.tt.enums import CacheModifier, EvictionPolicy

DEFAULTS: dict[str, Attribute] = {
    "boundaryCheck": dims(()),
    "cache": CacheModifier.attr("none"),
    "evict": EvictionPolicy.attr("evict_normal"),
    "isVolatile": BoolAttr.from_bool(False),
}


def expect_per_dim(block: Attribute, **lists: Sequence[object]) -> None:
    for what, entries in lists.items():
        shapes.expect_count(f"{what} entries, one for each dim", len(entries), len(shape_of(block)))


def expect_mask(mask: SSAValue | None, values: Attribute) -> None:
    if mask is not None:
        expect_type("the mask", mask.type, with_element(values, i1))


def parse_list(parser: Parser, type: Attribute) -> list[SSAValue]:
    """Read `, [%a, %b]`."""
    parser.parse_punctuation(",")
    return parser.parse_comma_separated_list(
        parser.Delimiter.SQUARE,
        lambda: parser.resolve_operand(parser.parse_unresolved_operand(), type),
    )


def print_array(printer: Printer, op: TritonOperation, *lists: Sequence[SSAValue]) -> None:
    """Print ` %base, [%a, %b], [%c, %d] {attributes} : `."""
    printer.print_string(" ")
    printer.print_ssa_value(op.operands[0])
    for values in lists:
        with printer.delimited(", [", "]"):
            printer.print_list(values, printer.print_ssa_value)
    structured.print_attributes(printer, op)
    printer.print_string(" : ")


def hints(cache: CacheModifier | str, evict: EvictionPolicy | str) -> dict[str, Attribute]:
    return {"cache": CacheModifier.attr(cache), "evict": EvictionPolicy.attr(evict)}
