"""The function under construction, and the line of the user's Python that is building it."""

import inspect
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FrameType
from typing import NoReturn, TypeVar

from xdsl.dialects.builtin import CallSiteLoc, FileLineColLoc, IntAttr, StringAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.diagnostics import CompileError

Result = TypeVar("Result")

NO_POINTERS = (
    "pointers and grids are not supported: a kernel here takes whole tensors as arguments and "
    "returns its results (to run a pointer kernel, give its .ttadapter dump to `hfusion run`)"
)


@dataclass
class Trace:
    """One run of a kernel's Python, which adds ops to `block`."""

    block: Block
    code: CodeType
    frame: FrameType | None = None
    """The kernel's Python frame, kept because it still has the line of `return` after it ends."""

    def end(self) -> FileLineColLoc:
        if self.frame is None:
            return location(self.code, self.code.co_firstlineno)
        return location(self.code, self.frame.f_lineno, self.frame.f_lasti)


_trace: ContextVar[Trace | None] = ContextVar("trace", default=None)


@lru_cache(maxsize=64)
def _columns(code: CodeType) -> list[int]:
    return [column or 0 for _, _, column, _ in code.co_positions()]


def location(code: CodeType, line: int, instruction: int | None = None) -> FileLineColLoc:
    """A line of Python, at the column of the expression that an instruction belongs to."""
    column = 0 if instruction is None else _columns(code)[instruction // 2]
    return FileLineColLoc(StringAttr(code.co_filename), IntAttr(line), IntAttr(column + 1))


def _is_ours(frame: FrameType) -> bool:
    return frame.f_globals.get("__package__") == __package__


def _user_frames() -> list[FrameType]:
    """The innermost frame outside this package, and its callers as far as the kernel."""
    trace, frames = _trace.get(), list[FrameType]()
    frame = inspect.currentframe()
    while frame is not None:
        if not _is_ours(frame):
            frames.append(frame)
            if trace is None:
                break
        elif trace is not None and frame.f_code is run_traced.__code__:
            trace.frame = frames[-1] if frames else trace.frame
            break
        frame = frame.f_back
    return frames


def user_location() -> FileLineColLoc | CallSiteLoc:
    """The expression being evaluated, with the calls that led to it from the kernel."""
    frames = _user_frames()
    calls = [caller for callee, caller in pairwise(frames) if callee.f_code.co_name[0] != "<"]
    places = [location(f.f_code, f.f_lineno, f.f_lasti) for f in (*frames[:1], *calls)]
    if not places and (trace := _trace.get()) is not None:
        return trace.end()
    at = places.pop()
    for callee in reversed(places):
        at = CallSiteLoc(callee, at)
    return at


def fail(message: str) -> NoReturn:
    raise CompileError(message, location=user_location())


def is_tracing() -> bool:
    return _trace.get() is not None


def run_traced(trace: Trace, body: Callable[[], Result]) -> Result:
    """Run `body` with `emit` adding to `trace`. Python's own errors become located ones."""
    token = _trace.set(trace)
    try:
        return body()
    except CompileError:
        raise
    except Exception as error:
        at, entry = trace.end(), error.__traceback__
        while entry is not None:
            if entry.tb_frame.f_code.co_filename == trace.code.co_filename:
                at = location(entry.tb_frame.f_code, entry.tb_lineno, entry.tb_lasti)
            entry = entry.tb_next
        raise CompileError(f"{type(error).__name__}: {error}", location=at) from error
    finally:
        _trace.reset(token)


def emit(op: Operation) -> Operation:
    """Add `op` to the kernel, at the user's line."""
    if (trace := _trace.get()) is None:
        fail("this can only be used inside a @jit kernel, while it is called or compiled")
    for operand in op.operands:
        if trace.block is not (owner := operand.owner) and trace.block is not owner.parent:
            fail("this value belongs to another kernel, or to an earlier call of this one")
    at = user_location()
    for each in op.walk():
        each.location = at
    trace.block.add_op(op)
    return op


def value_of(op: Operation) -> SSAValue:
    """Emit `op`, and give its result."""
    return emit(op).results[0]


def checked(op: Operation) -> Operation:
    """Emit `op`, leaving it to its verifier to say what is wrong with the user's arguments."""
    try:
        emit(op).verify_()
    except VerifyException as error:
        fail(f"'{op.name}' op {error}")
    return op


def apply(
    op_class: type[Operation],
    operands: Sequence[SSAValue],
    result_type: Attribute,
    **properties: Attribute,
) -> SSAValue:
    """Emit an op of one result."""
    op = op_class.create(operands=operands, result_types=[result_type], properties=properties)
    return value_of(op)
