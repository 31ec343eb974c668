"""A listing, as text and as HTML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.html.highlight import MAX_LINES
from hfusion_xdsl.html.markup import Figure, Html, join, note, tag


class Line(NamedTuple):
    """`results = mnemonic operands  # comment`. Any of the four may be empty."""

    ops: tuple[Operation, ...]
    """The op that it stands for, or a run of flags."""
    depth: int
    results: str = ""
    mnemonic: str = ""
    operands: str = ""
    comment: str = ""

    def __str__(self) -> str:
        return self.indent + "".join(text for _, text in self._pieces())

    @property
    def indent(self) -> str:
        return "  " * self.depth

    def html(self) -> Html:
        """Without the indent."""
        return join(tag("span", text, cls=cls) if cls else text for cls, text in self._pieces())

    def _pieces(self) -> list[tuple[str, str]]:
        pieces = [("value", self.results), ("", " = ")] if self.results else []
        gap = " " if self.mnemonic and self.operands not in ("", ":") else ""
        pieces += [("op", self.mnemonic), ("", gap + self.operands)]
        pieces.append(("faint", self.comment and f"  # {self.comment}"))
        return [piece for piece in pieces if piece[1]]


@dataclass(frozen=True, eq=False, repr=False)
class Listing:
    """`str()` gives the text, and a notebook displays it."""

    lines: Sequence[Line]
    names: Mapping[SSAValue, str]
    """Of each value that is not folded into its uses."""

    def __repr__(self) -> str:
        return "\n".join(map(str, self.lines))

    def block(self) -> Html:
        code = tag("pre", ((line.indent, line.html(), "\n") for line in self.lines[:MAX_LINES]))
        if len(self.lines) <= MAX_LINES:
            return code
        cut = f"Cut to the first {MAX_LINES} of {len(self.lines):,} lines."
        return join(code, note(cut, " print(listing(module)) gives all."))

    def _repr_html_(self) -> str:
        return Figure("", self.block()).html()
