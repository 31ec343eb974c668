"""Located errors, warnings and remarks, in MLIR's format."""

import sys
import warnings
from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Attribute, Operation
from xdsl.utils.exceptions import DiagnosticException

from hfusion_xdsl.convention import is_triton_kernel
from hfusion_xdsl.locations import Position, Source, callers, position_of, positions

_QUOTED_WIDTH = 200
_TRITON_NAMES = {
    **{f"hfusion.{name}": name for name in ("cumsum", "cumprod", "sort", "histogram")},
    **{f"hfusion.{name}": name for name in ("atomic_cas", "atomic_xchg")},
    **{f"triton_{name}": name for name in ("cumsum", "cumprod", "sort")},
    **dict.fromkeys(("linalg.matmul", "upstream.matmul", "upstream.batch_matmul"), "dot"),
    **dict.fromkeys(("hfusion.matmul_mx", "tt.dot_scaled"), "dot_scaled"),
    **dict.fromkeys(("hfusion.cummax", "hfusion.cummin", "tt.scan"), "associative_scan"),
    "tt.elementwise_inline_asm": "inline_asm_elementwise",
}
"""The function of `tl` that an op stands for, or a call of a declaration."""
_TRITON_ATOMICS = {"fadd": "add", "umax": "max", "umin": "min", "exch": "xchg"}
"""The kinds of atomic that `tl` has another word for."""


def _report(at: Position, severity: str, message: str) -> str:
    """One message, with its source line and a caret. A long line is cut around the caret."""
    head = f"{at}: {severity}: {message}"
    if not (line := at.source_line()).strip():
        return head
    caret = min(max(at.column - 1, 0), len(line))
    start = max(0, caret - _QUOTED_WIDTH // 2) if len(line) > _QUOTED_WIDTH else 0
    end = start + _QUOTED_WIDTH
    before = "..." * (start > 0) + line[start:caret]
    quoted = before + line[caret:end] + "..." * (end < len(line))
    quoted = "".join(char if char.isprintable() or char == "\t" else "?" for char in quoted)
    indent = "".join(char if char == "\t" else " " for char in before)
    return f"{head}\n{quoted}\n{indent}^"


def _nearest_location(op: Operation | None) -> Attribute | None:
    while op is not None and position_of(op.location) is None:
        op = op.parent_op()
    return None if op is None else op.location


def _triton_name(op: Operation) -> str | None:
    kind = op.attributes.get("GenericAtomicRMW") or op.get_attr_or_prop("atomic_kind")
    if (kind := str(getattr(kind, "data", "none"))) != "none":
        return f"atomic_{_TRITON_ATOMICS.get(kind, kind)}"
    if isinstance(callee := op.properties.get("callee"), SymbolRefAttr):
        return _TRITON_NAMES.get(callee.string_value().rstrip("_0123456789"))
    return _TRITON_NAMES.get(op.name)


def _as_written(op: Operation | None) -> str:
    """`in tl.dot: ` and the like, for an op of a Triton kernel whose own name does not say so."""
    name = None
    while op is not None:
        name = name or _triton_name(op)
        if name and (op.dialect_name() == "tt" or is_triton_kernel(op)):
            return f"in tl.{name}: "
        op = op.parent_op()
    return ""


@dataclass(frozen=True)
class Diagnostic:
    """One message, and where it points: at `location`, or else at `op` or the op around it."""

    severity: str
    message: str
    op: Operation | None = None
    location: Attribute | None = None
    notes: "tuple[Diagnostic, ...]" = ()
    """The other places that it concerns."""

    def __post_init__(self) -> None:
        # The op may have left its parent by the time that the message is shown.
        if self.location is None:
            object.__setattr__(self, "location", _nearest_location(self.op))

    @property
    def topic(self) -> str:
        """Its line, and its words up to a colon or a figure. A launch warns once of each topic."""
        at = position_of(self.location)
        words = "".join(takewhile(lambda char: char not in ":0123456789", self.message))
        return words if at is None else f"{at.file}:{at.line}: {words}"

    def __str__(self) -> str:
        return "\n".join([self._without_notes(), *map(str, self.notes)])

    def _without_notes(self) -> str:
        message = _as_written(self.op) + self.message
        if (at := position_of(self.location)) is None:
            return f"{self.severity}: {message}"
        reports = [_report(at, self.severity, message)]
        reports += [_report(call, "note", "called from here") for call in callers(self.location)]
        *_, last = positions(self.location)
        if isinstance(last.file, Source) and not isinstance(at.file, Source):
            reports.append(_report(last, "note", "in the IR here"))
        return "\n".join(reports)


class CompileError(DiagnosticException):
    """A fault in the user's program or data. `str()` gives the text to show."""

    def __init__(
        self,
        message: str,
        op: Operation | None = None,
        location: Attribute | None = None,
        *,
        notes: tuple[Diagnostic, ...] = (),
    ):
        self.diagnostic = Diagnostic("error", message, op, location, notes)
        super().__init__(str(self.diagnostic))

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback."""
        return [str(self)]


class KernelWarning(UserWarning):
    """What a launch says of something in a kernel that looks wrong, but may be meant."""


_collected: ContextVar[list[Diagnostic] | None] = ContextVar("remarks", default=None)


@contextmanager
def collect_remarks() -> Generator[list[Diagnostic]]:
    """Gather remarks and warnings in a list, in place of printing them."""
    found: list[Diagnostic] = []
    token = _collected.set(found)
    try:
        yield found
    finally:
        _collected.reset(token)


def remark(message: str, op: Operation | None = None, severity: str = "remark") -> None:
    """Tell the user of something that is no error, such as a slow path."""
    show(Diagnostic(severity, message, op))


def show(diagnostic: Diagnostic) -> None:
    """Print a remark or a warning, unless they are being collected."""
    if (found := _collected.get()) is None:
        print(diagnostic, file=sys.stderr)
    else:
        found.append(diagnostic)


def warn(diagnostic: Diagnostic) -> None:
    """As `show`, but through Python's `warnings`, whose filters may drop it or raise it."""
    if _collected.get() is not None:
        return show(diagnostic)
    at = position_of(diagnostic.location) or Position("<kernel>", 0, 0)
    notes = [(call, "called from here") for call in callers(diagnostic.location)]
    notes += [(position_of(note.location) or at, note.message) for note in diagnostic.notes]
    lines = [_as_written(diagnostic.op) + diagnostic.message]
    lines += [f"    {Path(place.file).name}:{place.line}: {text}" for place, text in notes]
    warning = KernelWarning("\n".join(lines))
    warning.add_note(_report(at, "note", "the warning points here"))  # Shown if it is raised.
    warnings.warn_explicit(warning, KernelWarning, at.file, at.line, Path(at.file).stem)
