"""Located errors, warnings and remarks, in MLIR's format."""

import sys
from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from xdsl.dialects.builtin import FileLineColLoc
from xdsl.ir import Operation
from xdsl.utils.exceptions import DiagnosticException


@dataclass(frozen=True)
class Diagnostic:
    """One message, and where it points."""

    severity: str
    message: str
    op: Operation | None = None

    def __str__(self) -> str:
        at = self.op.location if self.op else None
        if isinstance(at, FileLineColLoc):
            where = f"{at.filename.data}:{at.line.data}:{at.column.data}: "
            return f"{where}{self.severity}: {self.message}"
        return f"{self.severity}: {self.message}"


class CompileError(DiagnosticException):
    """A fault in the user's program or data. `str()` gives the text to show."""

    def __init__(self, message: str, op: Operation | None = None):
        self.diagnostic = Diagnostic("error", message, op)
        super().__init__(str(self.diagnostic))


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
    diagnostic = Diagnostic(severity, message, op)
    if (found := _collected.get()) is None:
        print(diagnostic, file=sys.stderr)
    else:
        found.append(diagnostic)
