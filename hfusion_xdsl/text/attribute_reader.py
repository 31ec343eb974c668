"""Attributes, types and locations as MLIR writes them."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar, get_args

from xdsl.context import Context
from xdsl.dialects.builtin import (
    AnyDenseElement,
    ArrayAttr,
    BytesAttr,
    ComplexType,
    DenseIntOrFPElementsAttr,
    FileLineColLoc,
    FloatAttr,
    FusedLoc,
    IndexType,
    IntAttr,
    IntegerAttr,
    IntegerType,
    LocationAttr,
    MemRefType,
    NoneAttr,
    RankedStructure,
    ShapedType,
    StringAttr,
    UnregisteredAttr,
)
from xdsl.ir import Attribute, SSAValue, TypeAttribute
from xdsl.ir.affine import AffineMap, AffineSet
from xdsl.parser import Parser, ParserState
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.lexer import Input, Position
from xdsl.utils.mlir_lexer import MLIRTokenKind

from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.text import constants, limits
from hfusion_xdsl.text.affine_reader import AffineReader
from hfusion_xdsl.text.lexer import Lexer
from hfusion_xdsl.text.metadata import parse_metadata
from hfusion_xdsl.text.source import SPLIT_HINT

_T = TypeVar("_T")

_SHAPED = ("tensor", "memref", "vector")
_LOCATIONS = get_args(LocationAttr)
_RENAMED = {f"linalg.{kind}_fn": f"upstream.{kind}_fn" for kind in ("unary", "binary", "type")}
_COMPLETE_DIALECTS = ("hfusion.", "ave.", "upstream.", "arith.", "linalg.", "dlti.")
DLTI_MAPS = ("dlti.target_system_spec", "dlti.target_device_spec", "dlti.dl_spec")


class AttributeReader(Parser):
    """xDSL's parser, with MLIR 19's attributes, exact constants and limits."""

    def __init__(self, ctx: Context, text: str, name: str):
        super().__init__(ctx, "", name)
        self._text = text
        self._lexer = Lexer(Input(text, name))
        self._parser_state = ParserState(self._lexer)
        self._types: dict[str, TypeAttribute] = {}
        self._in_type = False
        self._depth = self._deepest = 0
        self._size = len(text)
        """Of the text, with each alias that has been used so far spelt out."""
        self._constant_bytes = 0
        self._aliases: dict[str, tuple[Attribute, int, int]] = {}
        """Each alias's value, with the size and the nesting of the text that it stands for."""

    def _nested(self, parse: Callable[[], _T]) -> _T:
        self._reach(1)
        self._depth += 1
        try:
            return parse()
        finally:
            self._depth -= 1

    def _reach(self, levels: int) -> None:
        self._deepest = max(self._deepest, self._depth + levels)
        if self._deepest > limits.NESTING:
            self.raise_error(f"attributes or types nest deeper than the limit of {limits.NESTING}")

    # Types

    def parse_optional_type(self) -> TypeAttribute | None:
        token = self._current_token
        start = token.span.start
        # Most of a module's text is the same few types, so each spelling is read once.
        if (word := token.text) in _SHAPED:
            end = start
            for _ in range(3):
                end = self._text.find(">", end, start + 200) + 1
                if known := self._types.get(self._text[start:end]):
                    self._resume_from(end)
                    return known
                if not end:
                    break
        elif known := self._types.get(word):
            self._consume_token()
            return known
        outer, self._in_type, size = self._in_type, True, self._size
        try:
            type = self._nested(super().parse_optional_type)
        finally:
            self._in_type = outer
        if type is not None:
            self._check_type(type, start)
            spelling = self._text[start : self.pos].rstrip()
            if size == self._size and (word in _SHAPED or spelling.isalnum()):
                self._types[spelling] = type
        return type

    def _check_type(self, type: Attribute, at: Position) -> None:
        if isinstance(type, IntegerType) and not 0 < type.bitwidth <= limits.INTEGER_WIDTH:
            self.raise_error(f"an integer must have 1 to {limits.INTEGER_WIDTH} bits", at)
        if not isinstance(type, ShapedType):
            return
        if (rank := type.get_num_dims()) > limits.RANK:
            self.raise_error(f"rank {rank} is above the limit of {limits.RANK}", at)
        if any(size >> 63 > 0 for size in type.get_shape()):
            self.raise_error("a dim must be below 2^63", at)
        if element_of(type).name == "tensor":
            self.raise_error(f"{element_of(type)} cannot be an element type", at)
        if isinstance(type, MemRefType) and type.layout.name == "strided":
            count = len(type.layout.strides)  # pyright: ignore
            if count != rank:
                self.raise_error(f"a memref of rank {rank} needs {rank} strides, not {count}", at)

    # Attributes

    def parse_optional_attribute(self) -> Attribute | None:
        return self._nested(super().parse_optional_attribute)

    def parse_optional_builtin_int_or_float_attr(self) -> IntegerAttr | FloatAttr | None:
        start, literal = self.pos, self._current_token.text
        attr = super().parse_optional_builtin_int_or_float_attr()
        if isinstance(attr, IntegerAttr) and isinstance(attr.type, IndexType):
            if not -(1 << 63) <= attr.value.data < 1 << 63:
                self.raise_error("an index must fit in 64 signed bits", start)
        elif isinstance(attr, FloatAttr) and attr.type.bitwidth > 64:
            self.raise_error(f"a constant of type {attr.type} is not supported", start)
        elif isinstance(attr, FloatAttr) and literal.startswith("0x"):
            return constants.float_attr(int(literal, 16), attr.type)
        return attr

    def _parse_dialect_type_or_attribute_body(
        self, attr_name: str, is_type: bool, is_opaque: bool, starting_opaque_pos: Position | None
    ) -> Any:
        name = _RENAMED.get(attr_name, attr_name)
        if name in DLTI_MAPS and not is_type:
            return self._parse_dlti_map(name)
        if name == "linalg.elementwise_kind" and not is_type:
            with self.in_angle_brackets():
                return StringAttr(self.parse_identifier())
        may_be_new = not (self._in_type or name.startswith(_COMPLETE_DIALECTS))
        if may_be_new and self.ctx.get_optional_attr(name) is None:
            return self._parse_unknown_attribute(name, starting_opaque_pos)
        start = self.pos
        try:
            return super()._parse_dialect_type_or_attribute_body(
                name, is_type, is_opaque, starting_opaque_pos
            )
        except VerifyException as error:
            self.raise_error(f"invalid '{attr_name}': {error}", start)

    def _parse_unknown_attribute(self, name: str, opaque_start: Position | None) -> Attribute:
        """An attribute that no dialect here defines is kept as its text."""
        body = ""
        if opaque_start is not None:
            end = self._raw_scan_balanced(opaque_start)
            body = self._text[opaque_start:end]
            self._resume_from(end)
        elif self._current_token.kind is MLIRTokenKind.LESS:
            body = self._parse_dialect_symbol_body()
        cls = UnregisteredAttr.with_name_and_type(name, False)
        return cls(name, False, opaque_start is not None, body)

    def _parse_dlti_map(self, name: str) -> Attribute:
        from xdsl.dialects import dlti

        def parse_entry() -> Attribute:
            if isinstance(key := self.parse_attribute(), dlti.DataLayoutEntryAttr):
                return key
            if not self.parse_optional_punctuation("="):
                self.parse_punctuation(":")
            return dlti.DataLayoutEntryAttr.new((key, self.parse_attribute()))

        cls = self.ctx.get_attr(name)
        assert issubclass(cls, dlti.DLTIEntryMap)
        entries = self.parse_comma_separated_list(self.Delimiter.ANGLE, parse_entry)
        return cls.new((ArrayAttr(entries),))

    def parse_affine_map(self) -> AffineMap:
        return AffineReader(self._parser_state).parse_affine_map()

    def parse_affine_set(self) -> AffineSet:
        return AffineReader(self._parser_state).parse_affine_set()

    def parse_affine_map_of_ssa_ids(self) -> tuple[AffineMap, Sequence[SSAValue[IndexType]]]:
        reader = AffineReader(self._parser_state)
        map, names = reader.parse_subscripts(self.parse_optional_unresolved_operand)
        return map, [self.resolve_operand(name, IndexType()) for name in names]

    # Dense constants

    def parse_dense_int_or_fp_elements_attr(
        self, type: RankedStructure[AnyDenseElement] | None
    ) -> DenseIntOrFPElementsAttr:
        start = self.pos
        with self.in_angle_brackets():
            blob = self.parse_optional_str_literal()
            empty = blob is not None or self._current_token.kind is MLIRTokenKind.GREATER
            listed, shape = ([], None) if empty else self._parse_tensor_literal()
        given = type
        if type is None:
            self.parse_punctuation(":", " in dense attribute")
            type = self._parse_dense_literal_type()
        element, count = type.element_type, math.prod(type.get_shape())
        self._count_bytes(count * element.compile_time_size, start)
        if isinstance(element, ComplexType):
            self._resume_from(start)
            return super().parse_dense_int_or_fp_elements_attr(given)
        if blob is not None:
            data = self._blob(blob, count, element, start)
        elif shape is None and count:
            self.raise_error(f"the constant is empty, but its type has {count} elements", start)
        elif shape and (listed or count) and shape != list(type.get_shape()):
            self.raise_error(f"the constant has shape {shape}, but its type is {type}", start)
        else:
            data = b"".join(self._element(item, element) for item in listed)
            data *= 1 if shape else count
        return DenseIntOrFPElementsAttr(type, BytesAttr(data))

    def _count_bytes(self, size: int, at: Position) -> None:
        self._constant_bytes += size
        if self._constant_bytes > limits.CONSTANT_BYTES:
            limit = limits.CONSTANT_BYTES >> 20
            self.raise_error(f"dense constants take more than the limit of {limit} MiB", at)

    def _parse_builtin_dense_resource_attr(self) -> Any:
        return self.parse_resource(None)

    def parse_resource(self, type: RankedStructure[AnyDenseElement] | None) -> Attribute:
        """Read what follows `dense_resource`, as a dense constant."""
        start = self.pos
        with self.in_angle_brackets():
            name = self.parse_identifier_or_str_literal()
        if type is None:
            self.parse_punctuation(":", " in dense_resource attribute")
            type = self._parse_dense_literal_type()
        if (blob := self._resources.get(name)) is None:
            self.raise_error(
                f"the file has no data for resource '{name}'; print it without "
                "--mlir-elide-elementsattrs-if-larger, and keep its '{-# ... #-}' section",
                start,
            )
        element, count = type.element_type, math.prod(type.get_shape())
        self._count_bytes(size := count * element.compile_time_size, start)
        if len(blob) != size:
            self.raise_error(
                f"resource '{name}' has {len(blob)} bytes, but {type} has {size}", start
            )
        if isinstance(element, IntegerType) and constants.is_bit(element):
            blob = constants.blob_bytes(blob, count, element)
        return DenseIntOrFPElementsAttr(type, BytesAttr(blob))

    @cached_property
    def _resources(self) -> dict[str, bytes]:
        """MLIR prints these after the module."""
        here, blobs = self.pos, dict[str, bytes]()
        for start in self._lexer.metadata_sections():
            self._resume_from(start)
            blobs |= self._nested(lambda: parse_metadata(self))
        self._resume_from(here)
        return blobs

    def _blob(self, blob: str, count: int, element: constants.Element, at: Position) -> bytes:
        try:
            if not blob.startswith("0x"):
                raise ValueError('it must start with "0x"')
            return constants.blob_bytes(bytes.fromhex(blob[2:]), count, element)
        except ValueError as error:
            self.raise_error(f"invalid dense string: {error}", at)

    def _element(self, item: "Parser._TensorLiteralElement", type: constants.Element) -> bytes:  # pyright: ignore[reportPrivateUsage]
        try:
            if isinstance(item.value, tuple):
                raise ValueError(f"a complex number is no {type}")
            return constants.element_bytes(item.value, item.span.text, type)
        except (ValueError, OverflowError) as error:
            self.raise_error(str(error), item.span)

    def _parse_tensor_literal(self):
        if self._current_token.kind is MLIRTokenKind.L_SQUARE:
            return self._nested(super()._parse_tensor_literal)
        return [self._parse_tensor_literal_element()], list[int]()

    # Aliases and locations

    def _parse_alias_def(self) -> None:
        name = self._consume_token().text
        if name in self.attribute_aliases:
            self.raise_error(f"alias '{name}' is defined twice{SPLIT_HINT}")
        self.parse_punctuation("=", " after the name of an alias")
        self.attribute_aliases[name] = self._parse_alias_value(name)

    def _parse_alias_value(self, name: str) -> Attribute:
        start, size, deepest = self.pos, self._size, self._deepest
        self._deepest = self._depth
        value = self.parse_attribute()
        expanded = self.pos - start + self._size - size
        self._aliases[name] = value, expanded, self._deepest - self._depth
        self._size, self._deepest = size, deepest
        return value

    def _use_alias(self, name: str) -> Attribute:
        value, size, depth = self._aliases[name]
        self._reach(depth - 1)
        self._size += size
        if self._size > limits.TEXT_SIZE:
            limit = limits.TEXT_SIZE >> 20
            self.raise_error(
                f"with its aliases spelt out, the text passes the limit of {limit} MiB"
            )
        return value

    def _parse_extended_type_or_attribute(self, attr_or_dialect_name: str, is_type: bool) -> Any:
        name = ("!" if is_type else "#") + attr_or_dialect_name
        if name in self._aliases and self._current_token.kind is not MLIRTokenKind.LESS:
            value = self._use_alias(name)
            if is_type and not isinstance(value, TypeAttribute):
                self.raise_error(f"'{name}' stands for {value}, which is no type")
            return value
        return super()._parse_extended_type_or_attribute(attr_or_dialect_name, is_type)  # pyright: ignore

    @cached_property
    def _definitions(self) -> dict[str, Position]:
        return dict(self._lexer.alias_definitions())

    def _parse_location(self) -> LocationAttr:
        return self._nested(self._parse_one_location)

    def _parse_one_location(self) -> LocationAttr:
        token = self._current_token
        if self.parse_optional_keyword("fused"):
            metadata: Attribute = NoneAttr()
            if self.parse_optional_punctuation("<"):
                metadata = self.parse_attribute()
                self.parse_punctuation(">")
            fused = self.parse_comma_separated_list(self.Delimiter.SQUARE, self._parse_location)
            return FusedLoc(tuple(fused), metadata)
        if token.kind is MLIRTokenKind.STRING_LIT:
            name = StringAttr(self.parse_str_literal())
            if self.parse_optional_punctuation(":"):
                return self._parse_line_and_column(name)
            self._resume_from(token.span.start)
        if token.kind is not MLIRTokenKind.HASH_IDENT:
            return super()._parse_location()
        if token.text not in self._aliases:
            # MLIR prints these definitions after the module.
            if token.text not in self._definitions:
                self.raise_error(f"location alias '{token.text}' is never defined")
            self._resume_from(self._definitions[token.text])
            self._parse_alias_value(token.text)
        self._resume_from(token.span.end)
        location: Any = self._use_alias(token.text)
        if not isinstance(location, _LOCATIONS):
            self.raise_error(f"'{token.text}' is no location", token.span)
        return location

    def _parse_line_and_column(self, file: StringAttr) -> LocationAttr:
        """Read `3`, `3:4`, `3:4 to :9` or `3:4 to 5:9`. MLIR 19 has only the start of a range."""
        line, column = self.parse_integer(False, False), 0
        if self.parse_optional_punctuation(":"):
            column = self.parse_integer(False, False)
            if self.parse_optional_keyword("to"):
                self.parse_optional_integer(False, False)
                self.parse_punctuation(":")
                self.parse_integer(False, False)
        return FileLineColLoc(file, IntAttr(line), IntAttr(column))
