"""The options that several passes share."""

from xdsl.ir import Operation

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.target.description import Target


def planned_ub_bytes(ub_bytes: int | None, target: Target, kernel: Operation) -> int:
    """The UB that the option `ub_bytes` lets a kernel use: by default, and at most, all of it."""
    if ub_bytes is None:
        return target.ub_bytes
    if ub_bytes < 1:
        raise CompileError(f"ub_bytes is at least 1, not {ub_bytes}", kernel)
    return min(ub_bytes, target.ub_bytes)


def buffer_bytes(ub_bytes: int | None, target: Target, kernel: Operation) -> int:
    """The part of that which buffers may take. Four registers' worth stays free at the top, since
    a vector load has no mask, and reads whole registers."""
    return max(planned_ub_bytes(ub_bytes, target, kernel) - 4 * target.register_bytes, 0)
