"""Where an op comes from: the line of IR that it was read from, and its author's line.

Both live in `op.location`, so a pass keeps both with `new.location = old.location`. The reader
gives each op a `FileLineColLoc` whose file name is a `Source`. If the op has a written `loc(...)`,
the two are fused.
"""

import linecache
import os
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self, cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    IntAttr,
    LocationAttr,
    NameLoc,
    StringAttr,
    UnknownLoc,
)
from xdsl.ir import Attribute

_LARGEST_QUOTED_FILE = 1 << 24


class Source(str):
    """The name of a text that the reader read, which carries that text for messages to quote."""

    text: str

    def __new__(cls, name: str, text: str = "") -> Self:
        source = super().__new__(cls, name)
        source.text = text
        return source


class Position(NamedTuple):
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def source_line(self) -> str:
        """The text of the line, or nothing if it cannot be had."""
        if isinstance(self.file, Source):
            lines = self.file.text.split("\n", self.line)
            return lines[self.line - 1] if 0 < self.line <= len(lines) else ""
        # Notebook cells are in the cache only. Any other name must be an ordinary file.
        if self.file in linecache.cache or (
            os.path.isfile(self.file) and os.path.getsize(self.file) <= _LARGEST_QUOTED_FILE
        ):
            linecache.checkcache(self.file)
            return linecache.getline(self.file, self.line).rstrip("\r\n")
        return ""


def parts(location: FusedLoc) -> tuple[Attribute, ...]:
    return cast(ArrayAttr[Attribute], location.locations).data


def positions(location: Attribute | None) -> Iterator[Position]:
    """Each position in a location. A callee comes before its callers, and the IR line last."""
    match location:
        case FileLineColLoc():
            yield Position(location.filename.data, location.line.data, location.column.data)
        case NameLoc():
            yield from positions(location.location)
        case CallSiteLoc():
            yield from positions(location.callee)
            yield from positions(location.caller)
        case FusedLoc():
            for part in parts(location):
                yield from positions(part)
        case _:
            pass


def position_of(location: Attribute | None) -> Position | None:
    """The author's line if there is one, or else the line of IR."""
    return next(positions(location), None)


def callers(location: Attribute | None) -> Iterator[Position]:
    """The calls that led to the first position of a location, innermost first."""
    match location:
        case NameLoc():
            yield from callers(location.location)
        case CallSiteLoc():
            yield from callers(location.callee)
            if caller := position_of(location.caller):
                yield caller
            yield from callers(location.caller)
        case FusedLoc():
            yield from callers(next(filter(position_of, parts(location)), None))
        case _:
            pass


def _made_up(location: Attribute) -> bool:
    return isinstance(location, FileLineColLoc) and isinstance(location.filename.data, Source)


def written(location: Attribute) -> Attribute | None:
    """A location without what the reader added to it."""
    if isinstance(location, UnknownLoc) or _made_up(location):
        return None
    if isinstance(location, FusedLoc) and len(both := parts(location)) == 2 and _made_up(both[1]):
        return both[0]
    return location


def called_from(location: LocationAttr, call: LocationAttr) -> LocationAttr:
    """The location of an op once it is inlined at a call, if the author of each is known."""
    callee, caller = written(location), written(call)
    if callee is None or caller is None:
        return location
    site = CallSiteLoc(cast(LocationAttr, callee), cast(LocationAttr, caller))
    if isinstance(location, FusedLoc) and callee is not location:
        return FusedLoc((site, *parts(location)[1:]), location.metadata)
    return site


def definition_of(function: Callable[..., object]) -> FileLineColLoc | UnknownLoc:
    """Where a Python function is defined."""
    if (code := getattr(function, "__code__", None)) is None:
        return UnknownLoc()
    return FileLineColLoc(StringAttr(code.co_filename), IntAttr(code.co_firstlineno), IntAttr(1))
