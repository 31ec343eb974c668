"""Report what goes wrong in a user's function at its own line."""

import traceback
from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import Any

from xdsl.dialects.builtin import CallSiteLoc, FileLineColLoc, IntAttr, StringAttr
from xdsl.ir import Operation

from hfusion_xdsl.algebra.elements import UnsupportedError
from hfusion_xdsl.diagnostics import CompileError

_PACKAGE = __name__.partition(".")[0]


def is_built_in(function: Callable[..., Any]) -> bool:
    return (function.__module__ or "").partition(".")[0] == _PACKAGE


@contextmanager
def blaming(function: Callable[..., Any], role: str, op: Operation) -> Generator[None]:
    """Turn an exception into an error at the last line of the function's file that it left."""
    try:
        yield
    except Exception as error:
        if is_built_in(function):
            raise
        is_ours = isinstance(error, UnsupportedError)
        reason = str(error) if is_ours else f"{type(error).__name__}: {error}"
        message = f"in the {role} of '{op.name}': {reason}"
        code = getattr(function, "__code__", None)
        if code is None:
            raise CompileError(message, op) from error
        line, column = code.co_firstlineno, 0
        for frame in traceback.extract_tb(error.__traceback__):
            if frame.filename == code.co_filename:
                line, column = frame.lineno or line, frame.colno or 0
        place = FileLineColLoc(StringAttr(code.co_filename), IntAttr(line), IntAttr(column + 1))
        raise CompileError(message, op, CallSiteLoc(place, op.location)) from error
