"""Highlighted IR, Python and diagnostics."""

import keyword
import tokenize
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError, VerifyException
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind

from hfusion_xdsl.diagnostics import Diagnostic
from hfusion_xdsl.html.markup import ORANGE, RED, Html, join, note, tag, tint
from hfusion_xdsl.text import to_mlir
from hfusion_xdsl.text.lexer import Lexer

MAX_LINES = 300
_MAX_COLUMNS = 400

_CLASSES = {
    Kind.PERCENT_IDENT: "value",
    Kind.CARET_IDENT: "value",
    Kind.AT_IDENT: "name",
    Kind.STRING_LIT: "good",
    Kind.INTEGER_LIT: "number",
    Kind.FLOAT_LIT: "number",
    Kind.HASH_IDENT: "type",
    Kind.EXCLAMATION_IDENT: "type",
}
_SHAPED_TYPES = ("tensor", "memref", "vector")
_BRACKETS = {Kind.LESS: 1, Kind.GREATER: -1}


def ir_lines(module: ModuleOp) -> list[str]:
    """The vendor's text without locations. A very long line is cut, and ends in an ellipsis."""
    bare = module.clone()
    for op in bare.walk():
        op.location = UnknownLoc()
        for argument in (a for region in op.regions for b in region.blocks for a in b.args):
            argument.location = UnknownLoc()
    return [clipped(line) for line in to_mlir(bare).splitlines() if line.strip()]


def clipped(line: str) -> str:
    return line if len(line) <= _MAX_COLUMNS else f"{line[:_MAX_COLUMNS]}…"


def pieces(line: str) -> Iterator[tuple[str, str]]:
    """A line of IR in pieces, each with its class. What cannot be lexed has none."""
    lexer, done, depth, last = Lexer(Input(line, "")), 0, 0, ""
    op_is_due = True
    with suppress(ParseError):
        while (token := lexer.lex()).kind is not Kind.EOF:
            yield "type" if depth else "", line[done : token.span.start]
            done, word = token.span.end, token.text
            if depth or (last == "type" and token.kind is Kind.LESS):
                depth, last = depth + _BRACKETS.get(token.kind, 0), "type"
            elif op_is_due and token.kind in (Kind.BARE_IDENT, Kind.STRING_LIT):
                op_is_due, last = False, "op"
            elif token.kind is Kind.BARE_IDENT:
                last = "type" if _is_type(word) else ""
            else:
                op_is_due &= token.kind is not Kind.CARET_IDENT
                last = _CLASSES.get(token.kind, "")
            yield last, word
    yield "", line[done:]


@lru_cache(maxsize=1024)
def _is_type(word: str) -> bool:
    with suppress(ParseError, VerifyException):
        return word in _SHAPED_TYPES or Parser(Context(), word).parse_optional_type() is not None
    return False


def _coloured(parts: Iterable[tuple[str, str]]) -> Html:
    runs = groupby((part for part in parts if part[1]), key=lambda part: part[0])
    texts = ((name, "".join(text for _, text in run)) for name, run in runs)
    return join(tag("span", text, cls=name) if name else text for name, text in texts)


def highlight(line: str) -> Html:
    return _coloured(pieces(line))


def ir_block(lines: list[str]) -> Html:
    code = tag("pre", ((highlight(line), "\n") for line in lines[:MAX_LINES]))
    if len(lines) <= MAX_LINES:
        return code
    cut = f"Cut to the first {MAX_LINES} of {len(lines):,} lines. print(to_mlir(module)) gives all."
    return join(code, note(cut))


def python_block(source: str) -> Html:
    return tag("pre", _coloured(_python_pieces(source)))


def python_lines(lines: list[str]) -> list[Html]:
    """Each line with its own markup, even where a string runs over several."""
    parts: list[list[tuple[str, str]]] = [[]]
    for name, text in _python_pieces("\n".join(lines)):
        first, *rest = text.split("\n")
        parts[-1].append((name, first))
        parts += ([(name, each)] for each in rest)
    return [*map(_coloured, parts)]


def _python_pieces(source: str) -> Iterator[tuple[str, str]]:
    lines, done = [f"{line}\n" for line in source.split("\n")], 0
    classes = {tokenize.NUMBER: "number", tokenize.STRING: "good", tokenize.COMMENT: "type"}
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(iter(lines).__next__):
            if name := "op" if keyword.iskeyword(token.string) else classes.get(token.type):
                start = sum(map(len, lines[: token.start[0] - 1])) + token.start[1]
                yield "", source[done:start]
                yield name, token.string
                done = start + len(token.string)
    yield "", source[done:]


def diagnostic(message: Diagnostic) -> Html:
    colour = RED if message.severity == "error" else ORANGE
    return tag("pre", str(message), style=f"border-left:3px solid {tint(colour, 1)}")
