"""The options that several passes share. One that cannot be honoured is refused."""

from xdsl.ir import Operation

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.target.description import Target


def planned_ub_bytes(ub_bytes: int | None, target: Target, kernel: Operation) -> int:
    """The UB that the option `ub_bytes` lets a kernel use: by default, all of it."""
    if ub_bytes is None:
        return target.ub_bytes
    if not 1 <= ub_bytes <= target.ub_bytes:
        message = f"ub_bytes is from 1 to the {target.ub_bytes} that the target has, not {ub_bytes}"
        raise CompileError(message, kernel)
    return ub_bytes


def buffer_bytes(ub_bytes: int | None, target: Target, kernel: Operation) -> int:
    """The part of that which buffers may take. Four registers' worth stays free at the top, since
    a vector load has no mask, and reads whole registers."""
    return planned_ub_bytes(ub_bytes, target, kernel) - 4 * target.register_bytes
