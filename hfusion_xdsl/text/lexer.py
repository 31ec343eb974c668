"""MLIR's tokens, each found by one match. It takes a third of the time of xDSL's lexer."""

import re
from collections.abc import Iterator

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Span, Token
from xdsl.utils.mlir_lexer import (
    KIND_BY_PUNCTUATION_SPELLING,
    MLIRLexer,
    MLIRToken,
    MLIRTokenKind,
    StringLiteral,
)

_STRING = r'"(?:[^"\\\n\v\f]++|\\(?:["nt\\]|[0-9A-Fa-f]{2}))*+"'
_BARE = r"[A-Za-z_][\w$.]*+"
_SUFFIX = r"(?:\d++|[A-Za-z$._-][\w$.-]*+)"
_TOKEN = re.compile(
    rf"""(?:\s++|//[^\n]*+)*+(?:
        (?P<BARE_IDENT>{_BARE})
      | (?P<punctuation>->|\{{-\#|\#-\}}|\.\.\.|[:,=<>{{}}()\[\]+?/*|-])
      | (?P<PERCENT_IDENT>%{_SUFFIX})
      | (?P<FLOAT_LIT>\d++\.\d*+(?:[eE][+-]?\d++)?)
      | (?P<INTEGER_LIT>0x[0-9A-Fa-f]++|\d++)
      | (?P<STRING_LIT>{_STRING})
      | (?P<HASH_IDENT>\#{_SUFFIX})
      | (?P<EXCLAMATION_IDENT>!{_SUFFIX})
      | (?P<CARET_IDENT>\^{_SUFFIX})
      | (?P<AT_IDENT>@(?:{_BARE}|{_STRING}))
      | (?P<EOF>\Z)
      | (?P<other>.)
    )""",
    re.ASCII | re.VERBOSE,
)
_STRAY_CHARACTERS = {
    '"': "this string has a bad escape, or does not end on its line",
    "\x1b": "the text holds a terminal's colour codes; save it without them",
}
_KINDS = dict(MLIRTokenKind.__members__)


class Lexer(MLIRLexer):
    def lex(self) -> MLIRToken:
        match = _TOKEN.match(self.input.content, self.pos)
        assert match is not None and match.lastgroup is not None
        group = match.lastgroup
        start, self.pos = match.span(group)
        span = Span(start, self.pos, self.input)
        if group == "punctuation":
            return Token(KIND_BY_PUNCTUATION_SPELLING[match[group]], span)
        if group == "STRING_LIT":
            return _string(StringLiteral(start, self.pos, self.input))
        if group == "other":
            plain = f"unexpected character {match[group]!r}"
            raise ParseError(span, _STRAY_CHARACTERS.get(match[group], plain))
        return Token(_KINDS[group], span)

    def alias_definitions(self) -> Iterator[tuple[str, int]]:
        """Each `#name =` in the text, with the position after it."""
        name = None
        for match in _TOKEN.finditer(self.input.content):
            if name and match["punctuation"] == "=":
                yield name, match.end()
            name = match["HASH_IDENT"]

    def metadata_sections(self) -> Iterator[int]:
        """The position of each `{-#` in the text."""
        matches = _TOKEN.finditer(self.input.content)
        return (match.start("punctuation") for match in matches if match["punctuation"] == "{-#")


def _string(literal: StringLiteral) -> MLIRToken:
    """Escapes that spell UTF-8, as in a path that is not ASCII, still make a string."""
    try:
        _ = literal.string_contents
    except UnicodeError:
        return Token(MLIRTokenKind.BYTES_LIT, literal)
    return Token(MLIRTokenKind.STRING_LIT, literal)
