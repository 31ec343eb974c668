"""Reads the vendor's text, and gives every op a location."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import cache
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import (
    FileLineColLoc,
    FusedLoc,
    IntAttr,
    LocationAttr,
    ModuleOp,
    NoneAttr,
    StringAttr,
    UnknownLoc,
)
from xdsl.ir import Attribute, BlockArgument, Dialect, Operation, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.parser import UnresolvedOperand
from xdsl.universe import Universe
from xdsl.utils.exceptions import ParseError, VerifyException
from xdsl.utils.lexer import Position, Span
from xdsl.utils.mlir_lexer import MLIRTokenKind, PunctuationSpelling

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.locations import Source
from hfusion_xdsl.text import limits, newer, triton
from hfusion_xdsl.text.attribute_reader import AttributeReader
from hfusion_xdsl.text.metadata import parse_metadata
from hfusion_xdsl.text.source import check_size, normalise
from hfusion_xdsl.text.syntax import SYNTAX, is_stock
from hfusion_xdsl.text.verifier import explain, verify

_INCOMPLETE_DIALECTS = (
    "linalg.",
    "bufferization.",
    "arith.",
    "affine.",
    "llvm.",
    "math.",
    "memref.",
    "scf.",
    "tensor.",
    "vector.",
)
_NO_METADATA = NoneAttr()


@cache
def _dialects() -> dict[str, Callable[[], Dialect]]:
    return Universe.get_multiverse().all_dialects


_registered: dict[str, Callable[[], Dialect]] = {}


def register_dialect(dialect: Dialect) -> None:
    """Let this process read a dialect that is not installed. It replaces any of its name."""
    if dialect.name in _dialects():
        raise CompileError(f"a dialect '{dialect.name}' is installed, so choose another name")
    for member in (*dialect.operations, *dialect.attributes):
        if not member.name.startswith(f"{dialect.name}."):
            raise CompileError(f"the name '{member.name}' must start with '{dialect.name}.'")
    _registered[dialect.name] = lambda: dialect


def make_context() -> Context:
    """A context that loads any installed or registered dialect when it is first named."""
    ctx = Context()
    for name, factory in (_dialects() | _registered).items():
        ctx.register_dialect(name, factory)
    return ctx


def parse(text: str, filename: str = "<input>") -> ModuleOp:
    """Read and verify a module. Messages call the text `filename`."""
    module = read(make_context(), text, filename)
    verify(module)
    return module


def read(ctx: Context, text: str, filename: str) -> ModuleOp:
    """Read a module without verifying it."""
    check_size(text, filename)
    lines = _Lines(Source(filename, text := normalise(text)))
    reader = None
    try:
        reader = _Reader(ctx, lines)
        return reader.read_module()
    except ParseError as error:
        at, message = error.span.start, error.msg.strip().rstrip("!.")
    except CompileError:
        raise
    except RecursionError:
        at, message = reader.pos if reader else 0, "this nests too deeply"
    except Exception as error:
        # xDSL's ops and attributes refuse what they cannot hold with all kinds of exception.
        at, name = reader.open_ops[-1] if reader and reader.open_ops else (None, "")
        message = f"invalid '{name}' op: {explain(error)}" if name else explain(error)
        at = at if at is not None else reader.pos if reader else 0
    if message[1:2].islower():
        message = message[0].lower() + message[1:]
    raise CompileError(message, location=lines.locate(min(at, len(text.rstrip()))))


class _Lines:
    """Turns positions into locations, in time that grows with the distance between them."""

    def __init__(self, source: Source):
        self.source = source
        self._name = StringAttr(source)
        self._at, self._line, self._line_start = 0, 1, 0

    def locate(self, at: Position) -> FileLineColLoc:
        if at < self._at:
            self._at, self._line, self._line_start = 0, 1, 0
        text = self.source.text
        if crossed := text.count("\n", self._at, at):
            self._line += crossed
            self._line_start = text.rfind("\n", self._at, at) + 1
        self._at = at
        return FileLineColLoc(self._name, IntAttr(self._line), IntAttr(at - self._line_start + 1))


class _Reader(AttributeReader):
    def __init__(self, ctx: Context, lines: _Lines):
        super().__init__(ctx, lines.source.text, lines.source)
        self._lines = lines
        self.open_ops: list[tuple[Position, str]] = []
        self._stray: dict[str, Attribute] = {}
        """The current op's flags and attributes that xDSL's own syntax has no place for."""
        self._first_uses: dict[str, Span] = {}
        self._argument_locations: dict[Position, LocationAttr] = {}

    def read_module(self) -> ModuleOp:
        start = self._lines.locate(self.pos)
        ops: list[Operation] = []
        while (kind := self._current_token.kind) is not MLIRTokenKind.EOF:
            if kind in (MLIRTokenKind.HASH_IDENT, MLIRTokenKind.EXCLAMATION_IDENT):
                self._parse_alias_def()
            elif kind is MLIRTokenKind.FILE_METADATA_BEGIN:
                parse_metadata(self)
            else:
                ops.append(self.expect(self.parse_optional_operation, "expected an op"))
        for name in self.forward_ssa_references:
            self.raise_error(f"use of undefined value %{name}", self._first_uses[name])
        if len(ops) == 1 and isinstance(ops[0], ModuleOp):
            return ops[0]
        module = ModuleOp(ops)
        module.location = start
        return module

    def parse_operation(self) -> Operation:
        start = self.pos
        read_at = self._lines.locate(start)
        bound = self._parse_op_result_list()
        token = self._current_token
        custom = self._parse_optional_token(MLIRTokenKind.BARE_IDENT) is not None
        name = (
            token.text if custom else self.expect(self.parse_optional_str_literal, "expected an op")
        )
        cls = self._op_class(name, token.span)

        if len(self.open_ops) > limits.NESTING:
            self.raise_error(f"regions nest deeper than the limit of {limits.NESTING}", start)
        self.open_ops.append((start, name))
        self._parser_state.dialect_stack.append(cls.dialect_name())
        outer, self._stray = self._stray, {}
        if custom:
            syntax = triton.SYNTAX.get(name) or SYNTAX.get(cls.name)
            op = syntax.parse(self, cls) if syntax else cls.parse(self)
            op.attributes |= self._stray
            op.location = self.parse_optional_location() or op.location
        else:
            op = self._parse_generic_operation(cls)
        self._stray = outer
        _sort_attributes(op)
        try:
            op = newer.as_mlir_19(op, name)
            if any(parent == "tt.func" for _, parent in self.open_ops):
                op = triton.as_release_3_2(op)
        except VerifyException as error:
            _locate(op, read_at)
            raise CompileError(f"'{name}' op {explain(error)}", op) from None
        self._parser_state.dialect_stack.pop()
        self.open_ops.pop()

        _locate(op, read_at)
        self._bind(op, bound, start)
        return op

    def _op_class(self, name: str, at: Span) -> type[Operation]:
        if name == "linalg.elementwise":
            from hfusion_xdsl.text.elementwise import ElementwiseOp

            return ElementwiseOp
        if name.startswith(_INCOMPLETE_DIALECTS):
            from hfusion_xdsl.dialects.upstream import BY_VENDOR_NAME

            if own := BY_VENDOR_NAME.get(name):
                return own
        stack = self._parser_state.dialect_stack
        if cls := self.ctx.get_optional_op(triton.RENAMED.get(name, name), dialect_stack=stack):
            return cls
        known = [
            op.name for op in self.ctx.loaded_ops if op.dialect_name() == name.partition(".")[0]
        ]
        near = get_close_matches(name[:100], known, 1, 0.9)
        self.raise_error(
            f"unknown op '{name}'" + "".join(f"; did you mean '{n}'?" for n in near), at
        )

    def _bind(self, op: Operation, bound: list[tuple[Span, int]], at: Position) -> None:
        # Since MLIR 21, `memref.assume_alignment` returns its operand.
        results = op.operands[:] if op.name == "upstream.assume_alignment" else op.results
        if bound and (count := sum(size for _, size in bound)) != len(results):
            self.raise_error(f"the op has {len(results)} results, but {count} are named", at)
        first = 0
        for span, size in bound:
            self._register_ssa_definition(span.text[1:], results[first : first + size], span)
            first += size

    def parse_optional_argument(self, expect_type: bool = True) -> Any:
        # xDSL has no place for the location of an argument whose type comes later.
        argument = super().parse_optional_argument(expect_type)
        if argument is not None and (location := self.parse_optional_location()) is not None:
            self._argument_locations[argument.name.start] = location
        return argument

    def _register_ssa_definition(self, name: str, values: Sequence[SSAValue], span: Span) -> None:
        hints = [value.name_hint for value in values]
        super()._register_ssa_definition(name, values, span)
        for value, earlier in zip(values, hints):
            if earlier:
                value.name_hint = earlier
            if isinstance(value, BlockArgument):
                value.location = self._argument_locations.pop(span.start, value.location)
            # xDSL takes one `_1` off a hint and adds its own, so one that is left could clash.
            while (hint := value.name_hint) != value.extract_valid_name(hint or None) and hint:
                value.name_hint = hint

    def resolve_operand(self, operand: UnresolvedOperand, type: Any) -> Any:
        name = operand.operand_name
        if name not in self.ssa_values and name not in self.forward_ssa_references:
            self._first_uses[name] = operand.span
        return super().resolve_operand(operand, type)

    def parse_punctuation(
        self, punctuation: PunctuationSpelling, context_msg: str = ""
    ) -> PunctuationSpelling:
        # In MLIR an op's flags and attributes come before its colon. xDSL leaves many of them out.
        if punctuation == ":" and not self._depth and self.open_ops:
            at_word = self._current_token.kind is MLIRTokenKind.BARE_IDENT
            if at_word and self.open_ops[-1][1].startswith("arith."):
                self._stray |= newer.parse_flags(self)
            self._stray |= self.parse_optional_attr_dict()
        return super().parse_punctuation(punctuation, context_msg)


def _sort_attributes(op: Operation) -> None:
    """xDSL and MLIR 19 differ in which attributes of an upstream op are properties."""
    if isinstance(op, IRDLOperation) and is_stock(op):
        own = op.get_irdl_definition().properties
        for name in [name for name in op.properties if name not in own]:
            op.attributes[name] = op.properties.pop(name)
        for name in [name for name in op.attributes if name in own]:
            op.properties[name] = op.attributes.pop(name)
        if op.name == "memref.global":
            op.properties.setdefault("sym_visibility", StringAttr("public"))


def _locate(op: Operation, read_at: LocationAttr) -> None:
    """Add the line of IR to the op's location. Ops that its syntax implies get the same."""
    if isinstance(op.location, UnknownLoc):
        op.location = read_at
    else:
        op.location = FusedLoc((op.location, read_at), _NO_METADATA)
    for region in op.regions:
        for inner in (inner for block in region.blocks for inner in block.ops):
            if isinstance(inner.location, UnknownLoc):
                inner.location = op.location
