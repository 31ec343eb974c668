"""HTML in which all text is escaped, and the look that the views share.

No view knows the theme. Text inherits its colour or is mixed with it, and fills are translucent.
Fills and positions are inline, since Jupyter drops `<style>` from a notebook that is not trusted.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from typing import TypeAlias

from hfusion_xdsl.text.source import write_output


class Html(str):
    """Markup. Any other string is text."""


Content: TypeAlias = "str | Iterable[Content]"
Colour: TypeAlias = tuple[int, int, int]

BLUE, ORANGE, GREEN = (40, 130, 240), (240, 135, 20), (25, 170, 100)
PURPLE, PINK, TEAL = (155, 95, 235), (235, 80, 160), (10, 175, 195)
RED, GREY = (240, 60, 60), (128, 128, 128)
_SERIES = (BLUE, ORANGE, GREEN, PINK, TEAL, RED, PURPLE, (190, 170, 0))


def series(number: int) -> Colour:
    return _SERIES[number % len(_SERIES)]


def tint(colour: Colour, strength: float) -> str:
    return "rgba({},{},{},{:.2f})".format(*colour, strength)


def fill(colour: Colour, strength: float) -> str:
    return f"background-color:{tint(colour, strength)}"


def shade(share: float) -> float:
    """A strength that grows from share 0 to share 1, and on which text stays readable."""
    return 0.2 + 0.48 * share


def join(*content: Content) -> Html:
    return Html("".join(map(_markup, content)))


def _markup(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Html) else escape(content, quote=False)
    return join(*content)


def tag(name: str, *content: Content, cls: str = "", **attributes: str) -> Html:
    pairs = {"class": cls, **attributes}.items()
    written = "".join(f' {key}="{escape(value)}"' for key, value in pairs if value)
    return Html(f"<{name}{written}>{join(*content)}</{name}>")


def note(*content: Content) -> Html:
    return tag("div", *content, cls="note")


def caption(*content: Content) -> Html:
    return tag("div", *content, cls="caption")


def swatch(style: str) -> Html:
    return tag("span", "\N{NO-BREAK SPACE}" * 4, style=style)


def legend(entries: Iterable[tuple[str, str]]) -> Html:
    """Signs and swatches, each with what it means."""
    return note(tag("span", sign, f" {text}\N{EM SPACE}", cls="key") for sign, text in entries)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _ink(colour: Colour) -> str:
    return "color:color-mix(in srgb,rgb({},{},{}) 68%,currentColor)".format(*colour)


MONOSPACE = "font-family:ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace"
_RULES = {
    "": "font-size:13px;line-height:1.4;width:100%;margin:4px 0",
    ".title": "font-weight:600;font-size:14px;margin-bottom:4px",
    ".caption": "margin:8px 0 2px",
    ".note": "opacity:.8;font-size:12px;margin:4px 0",
    ".key": "display:inline-block",
    ".beside": "display:inline-block;vertical-align:top;max-width:100%;margin-right:24px",
    ".scroll": "overflow-x:auto",
    "pre": f"{MONOSPACE};font-size:12px;line-height:1.4;margin:4px 0;padding:6px 8px;color:inherit;"
    f"background:{tint(GREY, 0.08)};white-space:pre;overflow:auto;max-height:44em",
    "pre .all": "width:max-content;min-width:100%",
    "summary": "cursor:pointer;display:list-item",
    "table": "border-collapse:separate;border-spacing:1px;table-layout:auto;margin:0;color:inherit",
    "table tbody tr": "background:none",
    "table :is(td,th)": "padding:1px 4px;text-align:left;font-size:13px;max-width:none",
    "table th": "font-weight:400;opacity:.75;white-space:nowrap",
    ".grid :is(td,th)": f"{MONOSPACE};font-size:11px;text-align:center;white-space:nowrap",
    ".grid td": "min-width:22px",
    ".grid td div": "padding:0 4px",
    ".grid th:first-child": "text-align:right",
    ".grid.lanes th:first-child": "text-align:left;opacity:1",
    ".grid.tight :is(td,th)": "padding:1px 0;min-width:16px;font-size:10px",
    ".op": f"{_ink(PURPLE)};font-weight:600",
    ".value": _ink(BLUE),
    ".type": _ink(TEAL),
    ".number": _ink(ORANGE),
    ".name": _ink(PINK),
    ".faint": "opacity:.62",
    ".good": _ink(GREEN),
    ".bad": _ink(RED),
}


def style_sheet(rules: Mapping[str, str], more: str = "") -> Html:
    """Rules that hold within a view, by selector, and then `more` CSS as it is."""
    # The class is doubled to outrank Jupyter's own rules for tables and code.
    return tag(
        "style", (Html(f".hx.hx {name}{{{rule}}}") for name, rule in rules.items()), Html(more)
    )


STYLE = style_sheet(_RULES)
_PAGE_STYLE = Html(
    ":root{color-scheme:light dark}"
    "body{font-family:system-ui,sans-serif;max-width:1500px;margin:auto;padding:16px}"
    "body>.hx.hx{margin-bottom:28px}"
)


@dataclass(frozen=True, repr=False)
class Figure:
    """A view. A notebook displays it, and `save` writes it as a page of its own."""

    title: str
    body: Html

    def __repr__(self) -> str:
        return f"<figure: {self.title}>"

    def html(self) -> str:
        """The view with its styles, to put in a page."""
        return str(join(STYLE, _section(self)))

    _repr_html_ = html

    def save(self, path: str | os.PathLike[str]) -> None:
        write_page(path, self.title, [self])


def _section(figure: Figure) -> Html:
    title = tag("div", tag("b", figure.title), cls="title") if figure.title else ""
    # The last two classes keep MathJax from reading `$` as the start of a formula.
    return tag("div", title, figure.body, cls="hx tex2jax_ignore mathjax_ignore")


def write_page(path: str | os.PathLike[str], title: str, figures: Iterable[Figure]) -> None:
    """Write one file, which follows the browser's light or dark theme."""
    head = Html('<meta charset="utf-8"><meta name="viewport" content="width=device-width">')
    page = tag(
        "html",
        tag("head", head, tag("title", title), tag("style", _PAGE_STYLE), STYLE),
        tag("body", (_section(figure) for figure in figures)),
        lang="en",
    )
    write_output(os.fspath(path), f"<!DOCTYPE html>\n{page}\n".encode(errors="replace"))
