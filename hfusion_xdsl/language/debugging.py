"""Printing and assertions while a kernel runs."""

from typing import TypeAlias
from typing import cast as cast_type

from xdsl.dialects.builtin import UnitAttr

from hfusion_xdsl import convention
from hfusion_xdsl.dialects import tt

from . import dtypes
from .casts import cast
from .tracing import checked, current, fail
from .values import Operand, as_tensor, tensor

Target: TypeAlias = "str | tuple[Target, ...]"
"""The left side of an assignment: a name, a tuple of targets, or "" for anything else."""


def device_print(prefix: str, *args: Operand, hex: bool = False) -> None:
    """Print each element of each argument, in each program."""
    if not isinstance(prefix, str) or not prefix.isascii():  # pyright: ignore[reportUnnecessaryIsInstance]
        fail(f"printing at run time needs an ASCII string first, not {prefix!r}")
    if args:
        prefix = prefix.removesuffix(" ").removesuffix(":") + ": "
    if len(prefix) > 2:
        prefix = " " + prefix.removeprefix(" ")
    values = [as_tensor(each) for each in args]
    signs = [each.dtype.is_int_signed() for each in values]
    checked(tt.PrintOp(prefix, [each.handle for each in values], bool(hex), signs))


def watch(target: Target, value: object) -> None:
    """Mark what an assignment to `target` gives the variable that is watched."""
    if (name := current().watched) is None:
        return
    if isinstance(target, tuple):
        entries = cast_type(list[object], value if isinstance(value, tuple | list) else [])
        for part, entry in zip(target, entries):
            watch(part, entry)
    elif (
        target == name and isinstance(value, tensor) and not tt.is_block_pointer(value.handle.type)
    ):
        mark = checked(tt.PrintOp(name, [value.handle], False, [value.dtype.is_int_signed()]))
        mark.attributes[convention.WATCHED] = UnitAttr()


def device_assert(cond: Operand, msg: str = "", mask: Operand | None = None) -> None:
    """Stop unless `cond` holds wherever `mask` does. It needs `debug=True` or TRITON_DEBUG=1."""
    if current().debug:
        holds = cast(cond, dtypes.int1)
        holds = holds if mask is None else holds | ~cast(mask, dtypes.int1)
        checked(tt.AssertOp(holds.handle, str(msg)))
