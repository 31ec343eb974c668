"""What atomics compute. Lanes with one address take turns, and each sees what the last left."""

from collections.abc import Callable, Sequence

import numpy as np
from xdsl.ir import Operation

from hfusion_xdsl.dialects.hfusion import AtomicKind
from hfusion_xdsl.execution.common.scalar_ops import KERNELS, with_marks
from hfusion_xdsl.execution.engine.dtypes import BOOL, INDEX, Array, bits, is_float
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import Tensor

_Update = Callable[..., Array]
"""From what memory holds and the op's values, to what it holds next."""


def _compare_and_swap(old: Array, expected: Array, new: Array) -> Array:
    return np.where(bits(old) == bits(expected), new, old)


_ON_INTEGERS: dict[AtomicKind, _Update] = {
    AtomicKind.AND: KERNELS["arith.andi"],
    AtomicKind.OR: KERNELS["arith.ori"],
    AtomicKind.XOR: KERNELS["arith.xori"],
    AtomicKind.ADD: KERNELS["arith.addi"],
    AtomicKind.MAX: KERNELS["arith.maxsi"],
    AtomicKind.MIN: KERNELS["arith.minsi"],
    AtomicKind.UMAX: KERNELS["arith.maxui"],
    AtomicKind.UMIN: KERNELS["arith.minui"],
    AtomicKind.XCHG: lambda old, new: new,  # type: ignore
    AtomicKind.CAS: _compare_and_swap,
}
_ON_FLOATS = _ON_INTEGERS | {
    AtomicKind.ADD: KERNELS["arith.addf"],
    AtomicKind.MAX: KERNELS["arith.maxnumf"],
    AtomicKind.MIN: KERNELS["arith.minnumf"],
}


def _in_turns(update: _Update, held: Array, cells: Array, values: Sequence[Array]) -> Array:
    """Apply each lane to its cell of `held`, in place. Returns what each lane found there."""
    order, counts = np.argsort(cells, kind="stable"), np.bincount(cells)
    found, waiting = np.empty(cells.shape, held.dtype), np.arange(len(held))
    starts = np.cumsum(counts) - counts
    for turn in range(counts.max(initial=0)):
        waiting = waiting[counts[waiting] > turn]
        lanes = order[starts[waiting] + turn]
        found[lanes] = old = held[waiting]
        held[waiting] = update(old, *(value[lanes] for value in values))
    return found


def updated(
    kind: AtomicKind, before: Tensor, cells: Array, values: Sequence[Tensor], is_used: bool
) -> tuple[Tensor, Tensor]:
    """What the cells hold after each lane has updated its own, and what each lane found there.
    The latter means nothing unless it `is_used`."""
    held, unknown = before.data.copy(), before.mask().copy()
    update = (_ON_FLOATS if is_float(held.dtype) else _ON_INTEGERS)[kind]
    if not is_used and update in (_ON_INTEGERS[AtomicKind.ADD], np.add) and held.dtype != BOOL:
        np.add.at(held, cells, found := values[0].data)
    else:
        found = _in_turns(update, held, cells, [value.data for value in values])
    for value in values:
        unknown[cells[value.mask()]] = True
    return with_marks(held, unknown), with_marks(found, unknown[cells])


def places_of(view: MemRef) -> Array:
    """Where each element of a view is in its allocation, row by row, after a bounds check."""
    view.windows("write")
    places = np.full((), view.offset, INDEX)
    for size, stride in zip(view.shape, view.strides):
        places = np.add.outer(places, np.arange(size) * stride)
    return places.ravel()


def update_view(kind: AtomicKind, view: MemRef, value: Tensor, op: Operation) -> None:
    """Combine a tensor into a view of its shape, which may overlap itself."""
    places, cells = np.unique(places_of(view), return_inverse=True)
    after, _ = updated(kind, view.gather(places), cells, [value.rearranged(np.ravel)], False)
    view.scatter(places, after, op)
