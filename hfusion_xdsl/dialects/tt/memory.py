"""Loads and stores."""

from abc import ABC
from collections.abc import Sequence
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import BoolAttr, i1
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import shape_of, with_element
from hfusion_xdsl.dialects.structured import Value
from hfusion_xdsl.dialects.tt._access import DEFAULTS, expect_mask, hints
from hfusion_xdsl.dialects.tt._syntax import (
    Dims,
    Int32,
    TritonOperation,
    dims,
    expect_kind,
    expect_type,
    keyword_of,
    parse_case,
    type_of,
)
from hfusion_xdsl.dialects.tt.enums import CacheModifier, EvictionPolicy, PaddingOption
from hfusion_xdsl.dialects.tt.types import is_block_pointer, pointee_of

_HINTS = {"cacheModifier": "cache", "evictionPolicy": "evict"}


def _parse_hints(parser: Parser) -> dict[str, Attribute]:
    """Read `cacheModifier = cg evictionPolicy = evict_last {attributes} :`."""
    entries: dict[str, Attribute] = {}
    while word := parser.parse_optional_keyword_in(_HINTS):
        parser.parse_punctuation("=")
        entries[_HINTS[word]] = parse_case(parser, _HINTS[word])
    entries |= parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    return entries


def _print_hints(printer: Printer, op: TritonOperation) -> None:
    usual = [name for name, default in DEFAULTS.items() if op.properties.get(name) == default]
    for word, name in _HINTS.items():
        if name in op.properties and name not in usual:
            printer.print_string(f" {word} = {keyword_of(op, name)}")
    structured.print_attributes(printer, op, *usual, *_HINTS.values())
    printer.print_string(" : ")


class _Access(TritonOperation, ABC):
    ENUMS: ClassVar = ("cache", "evict", "padding")

    boundary_check = prop_def(Dims, DEFAULTS["boundaryCheck"], prop_name="boundaryCheck")
    cache = prop_def(Int32, DEFAULTS["cache"])
    evict = prop_def(Int32, DEFAULTS["evict"])

    @classmethod
    def _parse(cls, parser: Parser, mask_at: int) -> tuple[list[Any], dict[str, Attribute]]:
        """The three operands, with `None` for those that are left out, and the attributes."""
        names: list[UnresolvedOperand] = parser.parse_comma_separated_list(
            parser.Delimiter.NONE, parser.parse_unresolved_operand
        )
        shapes.expect_count("operands", len(names), *range(mask_at, 4))
        entries, pointers = _parse_hints(parser), parser.parse_type()
        types = [pointers, pointee_of(pointers)]
        types.insert(mask_at, with_element(types[1], i1))
        operands = [parser.resolve_operand(name, type) for name, type in zip(names, types)]
        return [*operands, None, None][:3], entries

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_ssa_value)
        _print_hints(printer, self)
        printer.print_attribute(self.operands[0].type)

    def _expect(self, values: Attribute, mask: SSAValue | None) -> None:
        pointers, checked = self.operands[0].type, self.boundary_check.get_values()
        expect_type("the values", values, pointee_of(pointers))
        expect_kind("the values", values)
        expect_mask(mask, values)
        if not is_block_pointer(pointers):
            if checked:
                raise VerifyException("has a boundaryCheck, which only a block pointer may have")
        elif mask is not None:
            raise VerifyException("has a mask, which a block pointer may not have")
        shapes.expect_axes("checked dim", checked, len(shape_of(values)))


@irdl_op_definition
class LoadOp(_Access):
    """Reads through a pointer, a tensor of them or a block pointer. A lane that is masked off
    reads nothing, and gives `other` or 0. So does one past a dim of `boundaryCheck`, which gives 0,
    or NaN with `padding = 2`.

    Syntax: `%r = tt.load %p, %mask, %other cacheModifier = cg : tensor<4x!tt.ptr<f32>>`
    """

    name = "tt.load"

    ptr = operand_def()
    mask = opt_operand_def()
    other = opt_operand_def()
    result = result_def()
    padding = opt_prop_def(Int32)
    is_volatile = prop_def(BoolAttr, DEFAULTS["isVolatile"], prop_name="isVolatile")

    traits = traits_def(MemoryReadEffect())
    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    def __init__(
        self,
        ptr: Value,
        mask: Value | None = None,
        other: Value | None = None,
        *,
        boundary_check: Sequence[int] = (),
        padding: PaddingOption | str | None = None,
        cache: CacheModifier | str = "none",
        evict: EvictionPolicy | str = "evict_normal",
        is_volatile: bool = False,
    ):
        super().__init__(
            operands=[ptr, mask, other],
            result_types=[pointee_of(type_of(ptr))],
            properties={
                "boundaryCheck": dims(boundary_check),
                **hints(cache, evict),
                "isVolatile": BoolAttr.from_bool(is_volatile),
                "padding": None if padding is None else PaddingOption.attr(padding),
            },
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands, entries = cls._parse(parser, mask_at=1)
        return structured.assemble(cls, operands, [pointee_of(operands[0].type)], entries)

    def check(self) -> None:
        self._expect(self.result.type, self.mask)
        if self.other is not None:
            if self.mask is None:
                raise VerifyException("has an `other` but no mask")
            expect_type("`other`", self.other.type, self.result.type)
        if self.padding == PaddingOption.attr("nan"):
            expect_kind("a block that is padded with NaN", self.result.type, "floats")


@irdl_op_definition
class StoreOp(_Access):
    """Writes the lanes that are not masked off, nor past a dim of `boundaryCheck`.

    Syntax: `tt.store %p, %x, %mask : tensor<4x!tt.ptr<f32>>`
    """

    name = "tt.store"

    ptr = operand_def()
    value = operand_def()
    mask = opt_operand_def()

    traits = traits_def(MemoryWriteEffect())

    def __init__(
        self,
        ptr: Value,
        value: Value,
        mask: Value | None = None,
        *,
        boundary_check: Sequence[int] = (),
        cache: CacheModifier | str = "none",
        evict: EvictionPolicy | str = "evict_normal",
    ):
        super().__init__(
            operands=[ptr, value, mask],
            properties={"boundaryCheck": dims(boundary_check), **hints(cache, evict)},
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands, entries = cls._parse(parser, mask_at=2)
        return structured.assemble(cls, operands, [], entries)

    def check(self) -> None:
        self._expect(self.value.type, self.mask)
