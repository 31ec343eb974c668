"""The function under construction, and the line of the user's Python that is building it."""

import inspect
import re
from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import pairwise
from types import CodeType, FrameType
from typing import NoReturn, TypeVar

from xdsl.dialects.builtin import CallSiteLoc, FileLineColLoc, IntAttr, StringAttr, UnknownLoc
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.diagnostics import CompileError

Result = TypeVar("Result")

# These three limits hold for pointer kernels. One on whole tensors runs as long as Python would.
MAX_OPS = 2**15
MAX_UNROLLED = 2**17
"""The unrolled iterations and the calls of one trace, together."""
MAX_CALL_DEPTH = 64

MAX_NESTING = 100
"""Of run-time branches and loops. Passes recurse into them, on Python's stack."""

_UNBOUND = (
    " (a variable ends with the run-time loop that makes it, and outlives a run-time `if` only if"
    " every branch assigns it)"
)


@dataclass
class Trace:
    """One run of a kernel's Python, which adds ops to the last of `blocks`."""

    blocks: list[Block]
    """The function's body, and the blocks that are open in it. Their values may be used."""
    code: CodeType
    whole_tensors: bool = True
    """Whether assignments and constant loops follow Python's rules, and not Triton's."""
    has_grid: bool = False
    debug: bool = False
    """Triton's option of that name, which keeps assertions."""
    watched: str | None = None
    """A variable whose values are to be marked."""
    frame: FrameType | None = None
    """The kernel's Python frame, kept because it still has the line of `return` after it ends."""
    shared: dict[tuple[Block, Hashable], SSAValue] = field(default_factory=lambda: {})
    sub_core_ids: list[SSAValue] = field(default_factory=lambda: [])
    """The placeholders that `al.sub_vec_id` has given."""
    ops: int = 0
    unrolled: int = 0
    call_depth: int = 0
    _places: dict[int, tuple[CodeType, list[int], dict[int, FileLineColLoc]]] = field(
        default_factory=lambda: {}
    )
    """By the `id` of a code object, which is slow to hash: its columns, and locations so far."""

    def place(self, frame: FrameType) -> FileLineColLoc:
        code, instruction = frame.f_code, frame.f_lasti
        if id(code) not in self._places:
            self._places[id(code)] = code, _columns(code), {}
        _, columns, known = self._places[id(code)]
        if instruction not in known:
            known[instruction] = location(code, frame.f_lineno, columns[instruction // 2])
        return known[instruction]

    def end(self) -> FileLineColLoc:
        if self.frame is None:
            return location(self.code, self.code.co_firstlineno)
        return self.place(self.frame)


_trace: ContextVar[Trace | None] = ContextVar("trace", default=None)


def _columns(code: CodeType) -> list[int]:
    return [column or 0 for _, _, column, _ in code.co_positions()]


def location(code: CodeType, line: int, column: int = 0) -> FileLineColLoc:
    return FileLineColLoc(StringAttr(code.co_filename), IntAttr(line), IntAttr(column + 1))


def is_own_package(name: str | None) -> bool:
    """Whether a module or a package is this package, or is in it."""
    return f"{name}.".startswith(f"{__package__}.")


def _is_ours(frame: FrameType) -> bool:
    return is_own_package(frame.f_globals.get("__package__"))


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
    trace = _trace.get() or Trace([], frames[0].f_code)
    calls = [caller for callee, caller in pairwise(frames) if callee.f_code.co_name[0] != "<"]
    places = [trace.place(frame) for frame in (*frames[:1], *calls)]
    if not places:
        return trace.end()
    at = places.pop()
    for callee in reversed(places):
        at = CallSiteLoc(callee, at)
    return at


def fail(message: str) -> NoReturn:
    raise CompileError(message, location=user_location())


def _fail_deep(message: str) -> NoReturn:
    """As `fail`, without the many calls that led here."""
    raise CompileError(message, location=current().place(_user_frames()[0]))


def refusal(name: str, reason: str) -> Callable[..., NoReturn]:
    """A function of Triton's that exists here only to say why it cannot be called."""

    def refuse(*args: object, **kwargs: object) -> NoReturn:
        fail(f"{name} {reason}")

    return refuse


def is_tracing() -> bool:
    return _trace.get() is not None


def current() -> Trace:
    if (trace := _trace.get()) is None:
        fail("this can only be used inside a @jit kernel, while it is called or compiled")
    return trace


def on_whole_tensors() -> bool:
    """Whether a kernel is being traced that has no pointers and no grid."""
    return (trace := _trace.get()) is not None and trace.whole_tensors


@contextmanager
def nested(block: Block) -> Generator[Block]:
    """Make `emit` add to `block`, which will be a region of an op that is emitted afterwards."""
    blocks = current().blocks
    depth = len(blocks)
    blocks.append(block)
    try:
        yield block
    finally:
        del blocks[depth:]


def count_unrolled() -> None:
    """Count an iteration of a loop on constants, or a call."""
    trace = current()
    trace.unrolled += 1
    if trace.unrolled > MAX_UNROLLED and not trace.whole_tensors:
        fail(f"the kernel unrolls more than the limit of {MAX_UNROLLED} iterations and calls")


def inlined(call: Callable[[], Result]) -> Result:
    """Make a call of a @jit function."""
    trace = current()
    count_unrolled()
    if trace.call_depth == MAX_CALL_DEPTH and not trace.whole_tensors:
        _fail_deep(
            f"calls are nested more than {MAX_CALL_DEPTH} deep: "
            "each is inlined, so only constants can end a recursion"
        )
    trace.call_depth += 1
    try:
        return call()
    finally:
        trace.call_depth -= 1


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
            code = entry.tb_frame.f_code
            if code.co_filename == trace.code.co_filename:
                at = location(code, entry.tb_lineno, _columns(code)[entry.tb_lasti // 2])
            entry = entry.tb_next
        advice = _UNBOUND if isinstance(error, UnboundLocalError) else ""
        raise CompileError(f"{type(error).__name__}: {error}{advice}", location=at) from error
    finally:
        _trace.reset(token)


def emit(op: Operation) -> Operation:
    """Add `op` to the kernel, at the user's line."""
    trace = current()
    trace.ops += 1
    if trace.ops > MAX_OPS and not trace.whole_tensors:
        fail(f"the kernel has more than the limit of {MAX_OPS} ops: unroll less of it")
    if len(blocks := trace.blocks) > MAX_NESTING + 1:
        _fail_deep(f"run-time branches and loops are nested more than {MAX_NESTING} deep")
    for operand in op.operands:
        owner = operand.owner
        if (owner if isinstance(owner, Block) else owner.parent) not in blocks:
            fail(
                "this value belongs to another kernel, to an earlier call of this one, "
                "or to a run-time loop or branch that has ended"
            )
    op.location = at = user_location()
    for each in op.walk() if op.regions else ():
        if isinstance(each.location, UnknownLoc):
            each.location = at
    blocks[-1].add_op(op)
    return op


def value_of(op: Operation) -> SSAValue:
    """Emit `op`, and give its result."""
    return emit(op).results[0]


def shared(make: Callable[..., Operation], *arguments: Hashable) -> SSAValue:
    """The result of the pure op `make(*arguments)`, which a pointer kernel emits only once.

    Constants and broadcasts would otherwise be half of its ops.
    """
    trace, key = current(), (make, arguments)
    if trace.whole_tensors:
        return value_of(make(*arguments))
    for block in trace.blocks:
        if (known := trace.shared.get((block, key))) is not None:
            return known
    value = trace.shared[trace.blocks[-1], key] = value_of(make(*arguments))
    return value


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


def hint_name(value: SSAValue, name: str) -> None:
    """Name a value after a variable, unless it has a name. The printer adds numeric suffixes."""
    name = re.sub(r"(_\d+)+$", "", name)
    if value.name_hint is None and name.isascii() and SSAValue.is_valid_name(name):
        value.name_hint = name
