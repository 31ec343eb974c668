"""The pass that gives each UB buffer its address."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from xdsl.context import Context
from xdsl.dialects import builtin, func, memref, scf
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra.elements import I64, position, resize
from hfusion_xdsl.algebra.index import as_index
from hfusion_xdsl.diagnostics import CompileError, position_of
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.target.record import target_of

from ..nests.emit import Emitter
from ..nests.views import VIEW_OPS, memref_type
from ..support.cleanup import clean
from ..support.func import is_triton_kernel, kernels
from ..support.liveness import Lifetime, Lifetimes, byte_size
from ..support.options import buffer_bytes
from ..support.slots import SLOTS, slot_of


def is_pipelined(op: Operation | None) -> bool:
    """Whether a loop moves data by DMA, and holds no loop that has buffers of its own."""
    if not isinstance(op, scf.ForOp):
        return False
    inside = list(op.body.walk())
    buffers = (o for o in inside if isinstance(o, memref.AllocOp))
    flat = all(buffer.parent is op.body.block for buffer in buffers)
    return flat and any(isinstance(o, hivm.LoadOp | hivm.StoreOp) for o in inside)


@dataclass(frozen=True, eq=False)
class _Request:
    life: Lifetime
    size: int
    copies: int


@dataclass(frozen=True)
class PlaceBuffers(ModulePass):
    """Place buffers by live range. Those of a loop that runs DMA get two slots if they fit."""

    name = "a5-place"

    ub_bytes: int | None = None
    double_buffer: bool = True

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        for kernel in kernels(op):
            clean(kernel)
            self._place(kernel)
            clean(kernel)

    def _place(self, kernel: func.FuncOp) -> None:
        lifetimes, room = Lifetimes(kernel), buffer_bytes(self.ub_bytes, target_of(kernel), kernel)
        single = [_Request(life, byte_size(life.alloc.memref) or 0, 1) for life in lifetimes.all]
        loops = {r.life.alloc.parent_op() for r in single}
        doubled = {loop for loop in loops if self.double_buffer and is_pipelined(loop)}
        while True:
            requests = [
                replace(r, life=Lifetime(r.life.alloc, *lifetimes.spans[loop]), copies=SLOTS)
                if (loop := r.life.alloc.parent_op()) and loop in doubled
                else r
                for r in single
            ]
            if isinstance(found := _fit(requests, room), dict):
                break
            crowd = [r for r in requests if r.life.overlaps(found.life)]
            if not (culprits := doubled & {r.life.alloc.parent_op() for r in crowd}):
                raise _overflow(crowd, room)
            doubled -= culprits
        if is_triton_kernel(kernel):  # Its tiles are the author's, and often leave room.
            early = [_loaded_early(request, lifetimes) for request in requests]
            if isinstance(apart := _fit(early, room), dict):
                requests, found = early, apart
        for request in requests:
            alloc, where = request.life.alloc, as_index(found[request])
            if request.copies == SLOTS and isinstance(loop := alloc.parent_op(), scf.ForOp):
                where += slot_of(loop) * request.size
            emitter = Emitter(InsertPoint.before(alloc), alloc)
            placed = hivm.PointerCastOp(
                emitter.value(resize(position(where), I64)), memref_type(alloc.memref)
            )
            Rewriter.replace_op(alloc, (), [emitter.insert(placed).result])
            placed.result.name_hint = "buffer"


def _loaded_early(request: _Request, lifetimes: Lifetimes) -> _Request:
    """Fusion moves a load down to its use. With bytes of its own from the start of its block, it
    still need not wait for the vector code before it."""
    life = request.life
    first = life.alloc.parent.first_op if life.alloc.parent else None
    if first is None or not _is_loaded(life.alloc.memref):
        return request
    return replace(request, life=replace(life, start=min(life.start, lifetimes.spans[first][0])))


def _is_loaded(buffer: SSAValue) -> bool:
    return any(
        isinstance(op, hivm.LoadOp) or (isinstance(op, VIEW_OPS) and _is_loaded(op.results[0]))
        for op in (use.operation for use in buffer.uses)
    )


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


def _overflow(crowd: Sequence[_Request], room: int) -> CompileError:
    moments = ([r for r in crowd if r.life.start <= at.life.start <= r.life.end] for at in crowd)
    live = sorted(max(moments, key=lambda rs: sum(r.size for r in rs)), key=lambda r: -r.size)
    lines: list[str] = []
    for request in live:
        at = position_of(request.life.alloc.location)
        type = memref_type(request.life.alloc.memref)
        shape = "x".join(map(str, (*type.get_shape(), type.element_type)))
        lines.append(f"  {request.size} bytes ({shape})" + (f" from {at[0]}:{at[1]}" if at else ""))
    needed = sum(request.size for request in live)
    message = f"these buffers are live at once, and do not fit in UB ({needed} bytes in {room}):"
    return CompileError("\n".join([message, *lines]), live[0].life.alloc)
