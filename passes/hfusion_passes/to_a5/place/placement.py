"""The pass that gives each UB buffer its address."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from itertools import accumulate, chain
from types import UnionType

from xdsl.context import Context
from xdsl.dialects import builtin, func, memref, scf
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra.elements import I64, position, resize
from hfusion_xdsl.algebra.index import as_index
from hfusion_xdsl.convention import is_triton_kernel
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.locations import position_of
from hfusion_xdsl.target.description import Target
from hfusion_xdsl.target.record import target_of

from ...nests.emit import Emitter
from ...nests.views import memref_type, users_of
from ...support.cleanup import clean
from ...support.func import kernels
from ...support.liveness import Lifetime, Lifetimes, byte_size
from ...support.options import buffer_bytes
from ...support.slots import SLOTS, loops_around, slot_of
from .groups import group_iterations
from .reloads import reloads
from .scalars import hoist_scalar_loads


class _Room(IntEnum):
    """What the buffers that DMA moves in a loop are given, from the most to the least."""

    NEST = auto()
    """Two slots each, which nothing else uses in all the loops around."""
    LOOP = auto()
    """Two slots each, which nothing else uses in the loop."""
    LOADS = auto()
    """Only those that are loaded have two slots."""
    APART = auto()
    """One slot each, so that a load waits only for those that read the last."""
    SHARED = auto()
    """Their live ranges alone, like any other buffer."""


@dataclass(frozen=True, eq=False)
class _Request:
    life: Lifetime
    size: int
    copies: int


@dataclass(frozen=True)
class PlaceBuffers(ModulePass):
    """Place buffers by live range. If there is room, a load that is repeated is made once,
    a loop takes short rows in groups, and the buffers that DMA moves in a loop get two slots."""

    name = "a5-place"

    ub_bytes: int | None = None
    double_buffer: bool = True

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        for kernel in kernels(op):
            clean(kernel)
            self._place(kernel)
            clean(kernel)

    def _place(self, kernel: func.FuncOp) -> None:
        room = buffer_bytes(self.ub_bytes, target_of(kernel), kernel)
        hoist_scalar_loads(kernel)
        lifetimes = _remove_reloads(kernel, room)
        if self.double_buffer and group_iterations(kernel, target_of(kernel), room):
            clean(kernel)
            lifetimes = Lifetimes(kernel)
        loops = {life.alloc: loop for life in lifetimes.all if (loop := _moving_loop(life.alloc))}
        given = dict.fromkeys(loops.values(), _Room.NEST if self.double_buffer else _Room.SHARED)
        while True:
            requests = [
                _in_loop(life, given[loop], lifetimes)
                if (loop := loops.get(life.alloc))
                else _single(life)
                for life in lifetimes.all
            ]
            if isinstance(found := _fit(requests, room), dict):
                break
            crowd = [r for r in requests if r.life.overlaps(found.life)]
            culprits = {loops[r.life.alloc] for r in crowd if r.life.alloc in loops}
            # The slots of any other loop may have pushed the crowd apart.
            if not _take_room(given, culprits) and not _take_room(given, given):
                if (found := _fit_at_both_ends(requests, room)) is None:
                    raise _overflow(requests, room)
                break
        if is_triton_kernel(kernel):  # Its tiles are the author's, and often leave room.
            span = lifetimes.spans[kernel]  # With bytes of its own, a buffer waits for no other.
            own = [replace(r, life=Lifetime(r.life.alloc, *span)) for r in requests]
            for wider in (own, [_loaded_early(request, lifetimes) for request in requests]):
                if isinstance(apart := _fit(wider, room), dict):
                    requests, found = wider, apart
                    break
        for request in requests:
            alloc, where = request.life.alloc, as_index(found[request])
            if request.copies == SLOTS:
                where += slot_of(loops[alloc]) * request.size
            emitter = Emitter(InsertPoint.before(alloc), alloc)
            placed = hivm.PointerCastOp(
                emitter.value(resize(position(where), I64)), memref_type(alloc.memref)
            )
            Rewriter.replace_op(alloc, (), [emitter.insert(placed).result])
            placed.result.name_hint = "buffer"


def _single(life: Lifetime) -> _Request:
    return _Request(life, byte_size(life.alloc.memref) or 0, 1)


def _remove_reloads(kernel: func.FuncOp, room: int) -> Lifetimes:
    """Remove each for whose buffer there is room. Gives the lifetimes after that."""
    lifetimes = Lifetimes(kernel)
    for reload in reloads(kernel):
        if isinstance(_fit(list(map(_single, reload.lives_without(lifetimes))), room), dict):
            reload.remove()
            lifetimes = Lifetimes(kernel)
    return lifetimes


def _moving_loop(alloc: memref.AllocOp) -> scf.ForOp | None:
    """The loop that makes a buffer, if DMA moves it."""
    is_moved = _is_used_by(hivm.LoadOp | hivm.StoreOp, alloc.memref)
    return next(loops_around(alloc), None) if is_moved else None


def _in_loop(life: Lifetime, given: _Room, lifetimes: Lifetimes) -> _Request:
    if given is _Room.SHARED:
        return _single(life)
    loops, is_loaded = list(loops_around(life.alloc)), _is_used_by(hivm.LoadOp, life.alloc.memref)
    span = lifetimes.spans[loops[-1 if given is _Room.NEST else 0]]
    is_doubled = given <= (_Room.LOADS if is_loaded else _Room.LOOP)
    return replace(_single(Lifetime(life.alloc, *span)), copies=SLOTS if is_doubled else 1)


def _take_room(given: dict[scf.ForOp, _Room], culprits: Iterable[scf.ForOp]) -> bool:
    """Give some loops less: first those that lose least, then the outer ones. False if none can."""
    ranks = {
        loop: 0 if given[loop] is _Room.NEST else 1 + len(list(loops_around(loop)))
        for loop in culprits
        if given[loop] is not _Room.SHARED
    }
    for loop in (loop for loop, rank in ranks.items() if rank == min(ranks.values())):
        given[loop] = _Room(given[loop] + 1)
    return bool(ranks)


def _loaded_early(request: _Request, lifetimes: Lifetimes) -> _Request:
    """Fusion moves a load down to its use. With bytes of its own from the start of its block, it
    still need not wait for the vector code before it."""
    life = request.life
    first = life.alloc.parent.first_op if life.alloc.parent else None
    if first is None or not _is_used_by(hivm.LoadOp, life.alloc.memref):
        return request
    return replace(request, life=replace(life, start=min(life.start, lifetimes.spans[first][0])))


def _is_used_by(kind: type[Operation] | UnionType, buffer: SSAValue) -> bool:
    return any(isinstance(op, kind) for op, _ in users_of(buffer))


_ORDERS: tuple[Callable[[_Request], int], ...] = (
    lambda request: request.life.start - request.life.end,
    lambda request: -request.size * request.copies,
    lambda request: -request.life.end,
)
"""The orders in which first fit is tried. The longest live range first tends to leave the rest of
UB in one piece; then the largest buffer first; then the one that dies last."""


def _fit(requests: Sequence[_Request], room: int) -> dict[_Request, int] | _Request:
    """An address for each request, or a request that found none."""
    tries = (_first_fit(sorted(requests, key=order), room) for order in _ORDERS)
    first = next(tries)
    return next((found for found in chain([first], tries) if isinstance(found, dict)), first)


def _first_fit(requests: Sequence[_Request], room: int) -> dict[_Request, int] | _Request:
    addresses: dict[_Request, int] = {}
    for request in requests:
        address, size = 0, request.size * request.copies
        neighbours = (other for other in addresses if other.life.overlaps(request.life))
        for other in sorted(neighbours, key=addresses.__getitem__):
            if addresses[other] >= address + size:
                break
            address = max(address, addresses[other] + other.size * other.copies)
        if address + size > room:
            return request
        addresses[request] = address
    return addresses


def _fit_at_both_ends(requests: Sequence[_Request], room: int) -> dict[_Request, int] | None:
    """Each goes as near to either end of UB as it can, the longest live range first. First fit may
    leave a buffer in the middle, with no gap on either side for a large tile."""
    addresses: dict[_Request, int] = {}
    room -= room % Target.block_bytes
    for request in sorted(requests, key=_ORDERS[0]):
        size = request.size * request.copies
        taken = sorted(
            (start, start + other.size * other.copies)
            for other, start in addresses.items()
            if other.life.overlaps(request.life)
        )
        lows = accumulate((end for _, end in taken), max, initial=0)
        gaps = zip(lows, [*(start for start, _ in taken), room])
        places = [at for low, high in gaps if high - low >= size for at in (low, high - size)]
        if not places:
            return None
        addresses[request] = min(places, key=lambda at: min(at, room - size - at))
    return addresses


def _overflow(requests: Sequence[_Request], room: int) -> CompileError:
    """Lists the buffers that are live where most bytes are."""
    starts = (request.life.start for request in requests)
    moments = ([r for r in requests if r.life.start <= at <= r.life.end] for at in starts)
    live = sorted(max(moments, key=lambda rs: sum(r.size for r in rs)), key=lambda r: -r.size)
    lines: list[str] = []
    for request in live:
        at = position_of(request.life.alloc.location)
        type = memref_type(request.life.alloc.memref)
        shape = "x".join(map(str, (*type.get_shape(), type.element_type)))
        lines.append(f"  {request.size} bytes ({shape})" + (f" from {at[0]}:{at[1]}" if at else ""))
    needed = sum(request.size for request in live)
    message = f"these buffers are live at once, and do not fit in UB ({needed} bytes in {room}):"
    if not room:
        message = (
            "`ub_bytes` leaves no room for buffers, since four registers' worth of UB stays free. "
            f"These need {needed} bytes more than that:"
        )
    elif needed <= room:
        message = (
            "the buffers do not fit in UB because of the gaps between them: each keeps its address "
            f"while it is live. At most {needed} bytes of {room} are live at once, in these:"
        )
    return CompileError("\n".join([message, *lines]), live[0].life.alloc)
