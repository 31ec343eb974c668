"""Atomic updates of global memory. Each gives what was there before."""

from collections.abc import Callable

from hfusion_xdsl.dialects import tt

from . import dtypes
from .casts import coerce
from .memory import as_mask, as_writable
from .shapes import broadcast_to
from .tracing import checked, fail
from .values import Operand, as_choice, method, tensor


def _target(pointer: object, user: str) -> tuple[tensor, dtypes.dtype]:
    address, pointee = as_writable(pointer, user)
    if pointee.is_block():
        fail(f"{user} cannot take a block pointer")
    return address, pointee


def _ordering(sem: str | None, scope: str | None) -> tuple[str, str]:
    return (
        as_choice(sem or "acq_rel", "sem", [case.keyword for case in tt.MemSemantic]),
        as_choice(scope or "gpu", "scope", [case.keyword for case in tt.MemSyncScope]),
    )


def _update(name: str, signed: str, unsigned: str, floating: str | None) -> Callable[..., tensor]:
    def function(
        pointer: tensor,
        val: Operand,
        mask: Operand | None = None,
        sem: str | None = None,
        scope: str | None = None,
    ) -> tensor:
        address, type = _target(pointer, f"tl.{name}")
        kind = floating if type.is_floating() else signed if type.is_int_signed() else unsigned
        if kind is None:
            fail(f"tl.{name} needs integers, not {type}")
        operands = coerce(val, type), as_mask(True if mask is None else mask)
        value, active = (broadcast_to(each, address.shape).handle for each in operands)
        op = tt.AtomicRMWOp(kind, address.handle, value, active, *_ordering(sem, scope))
        return tensor(checked(op).results[0], type)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"Apply `{signed}` to memory and `val`, where `mask` is true."
    return method()(function)


atomic_add = _update("atomic_add", "add", "add", "fadd")
atomic_max = _update("atomic_max", "max", "umax", "max")
atomic_min = _update("atomic_min", "min", "umin", "min")
atomic_and = _update("atomic_and", "and", "and", None)
atomic_or = _update("atomic_or", "or", "or", None)
atomic_xor = _update("atomic_xor", "xor", "xor", None)
atomic_xchg = _update("atomic_xchg", "exch", "exch", "exch")


@method()
def atomic_cas(
    pointer: tensor, cmp: Operand, val: Operand, sem: str | None = None, scope: str | None = None
) -> tensor:
    """Write `val` where memory equals `cmp`."""
    address, type = _target(pointer, "tl.atomic_cas")
    expected, value = (broadcast_to(coerce(x, type), address.shape).handle for x in (cmp, val))
    op = tt.AtomicCASOp(address.handle, expected, value, *_ordering(sem, scope))
    return tensor(checked(op).results[0], type)
