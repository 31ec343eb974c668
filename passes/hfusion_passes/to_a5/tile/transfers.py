"""DMA between a box of GM and a buffer in UB."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from math import prod

from xdsl.dialects import builtin, memref, scf
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.algebra.elements import F64, INDEX, Read, kind_of
from hfusion_xdsl.algebra.index import ONE, ZERO, Index, as_index
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.target.cost import repacking_cycles
from hfusion_xdsl.target.description import Target

from ...nests.bounds import Domain, is_linear, upper_bound
from ...nests.emit import Emitter, counter_of
from ...nests.nest import NeedsScalarUnit, Nest
from ...nests.normalize import natural
from ...nests.parallel import parallel_pieces
from ...nests.views import View, flat_view, on_chip, source_of, users_of
from ...support.slots import INDEPENDENT

UNMOVABLE = (F64, INDEX)
"""The types that DMA does not move."""


@dataclass(frozen=True)
class Transfer:
    """Two views of one shape."""

    gm: View
    ub: View

    def emit(self, emitter: Emitter, load: bool, max_rank: int = Target.dma_max_rank) -> None:
        gm, ub = self.gm, self.ub
        with ExitStack() as stack:
            while len(gm.sizes) > max_rank:
                loop = stack.enter_context(emitter.loop(gm.sizes[0]))
                mark_independent(loop)
                gm, ub = (_row(view, counter_of(loop)) for view in (gm, ub))
            sides = emitter.memref(gm), emitter.memref(ub)
            emitter.insert(hivm.LoadOp(*sides) if load else hivm.StoreOp(*sides[::-1]))

    def is_worth_repacking(self, target: Target) -> bool:
        """Whether short rows that adjoin in GM take longer than one row and a vector call would."""
        *outer, row = (upper_bound(size) or 0 for size in self.gm.sizes)
        if not outer or not self.gm.is_dense:
            return False
        rows, row = prod(outer), row * self.gm.kind.bytes
        dense = target.transfer_cycles(1, rows * row) + repacking_cycles(target, rows, row)
        return dense < target.transfer_cycles(rows, row)

    def vanishes_with(self, extent: Index) -> bool:
        """Whether the transfer is a harmless one of size 0 when `extent` is 0."""
        sizes = self.gm.sizes
        return len(sizes) <= 2 and any(size - size // extent * extent is ZERO for size in sizes)


def movable_pieces(nest: Nest, shared: Container[SSAValue] = ()) -> list[Nest]:
    """As `parallel_pieces`, for data of the types that DMA moves."""
    pieces = parallel_pieces(nest, shared)
    for root in (root for piece in pieces for root in piece.read_roots | piece.written_roots):
        if (kind := kind_of(root.type)) in UNMOVABLE and not on_chip(root):
            raise NeedsScalarUnit(f"DMA does not move {kind}")
    return pieces


def are_pitches_legal(strides: Iterable[Index], element_bytes: int, target: Target) -> bool:
    """Whether DMA can step so far from row to row in GM. A run-time stride is taken to be near."""
    return all((s.constant or 0) * element_bytes <= target.dma_max_gm_pitch_bytes for s in strides)


def mark_independent(loop: scf.ForOp) -> None:
    loop.attributes[INDEPENDENT] = builtin.UnitAttr()


def _row(view: View, number: Index) -> View:
    offset = view.offset + number * view.strides[0]
    return replace(view, offset=offset, sizes=view.sizes[1:], strides=view.strides[1:])


def is_copy(nest: Nest) -> bool:
    """Whether a flat, normalized nest moves rows that are contiguous on both sides."""
    store, *others = nest.stores
    if others or not isinstance(store.value, Read) or not is_linear(store.value.index[0]):
        return False
    for address in (store.address, store.value.index[0]):
        strides = [address.stride(number) for number in range(len(nest.extents))]
        if any(not s.terms or nest.is_backward(s) for s in strides) or strides[-1:] not in (
            [],
            [ONE],
        ):
            return False
    return True


def direct_transfer(nest: Nest, target: Target, is_alone: bool = False) -> Transfer | None:
    """The one transfer that does a copy between GM and a whole buffer in UB, if DMA allows it.
    With `is_alone`, nothing else has put a value in the buffer that it writes."""
    source, destination = nest.stores[0].value, nest.stores[0].target
    if not is_copy(nest) or not isinstance(source, Read):
        return None
    load = on_chip(source_of(destination).root)
    if load == on_chip(source_of(source).root):
        return None
    sizes = [natural(extent) for extent in nest.extents or (ONE,)]
    gm, ub = (
        _view(access, sizes)
        for access in ((source, destination) if load else (destination, source))
    )
    block = target.block_bytes // ub.kind.bytes
    rows = [upper_bound(size) for size in sizes[:-1]]
    if not all(part.is_multiple_of(block) for part in (ub.offset, *ub.strides[:-1])):
        return None
    if None in rows or prod(row or 1 for row in rows) > target.dma_max_rows:
        return None
    if not are_pitches_legal(gm.strides[:-1], gm.kind.bytes, target):
        return None
    if len(sizes) > 2 and not all(Domain().holds(size - 1) for size in sizes):
        return None
    # A load overwrites the rest of its last block, which must hold nothing.
    ends_buffer = len(sizes) == 1 and ub.offset + sizes[0] is flat_view(ub.root).sizes[0]
    is_safe = not load or is_alone or ends_buffer or sizes[-1].is_multiple_of(block)
    return Transfer(gm, ub) if is_safe else None


def is_only_writer(op: Operation, root: SSAValue) -> bool:
    """Whether an op runs at most once for each new buffer, and no other op writes to that."""
    if not isinstance(root.owner, memref.AllocOp):
        return False
    around = op
    while around.parent is not root.owner.parent:
        if not isinstance(around := around.parent_op(), scf.IfOp):
            return False
    return all(
        isinstance(user, memref.LoadOp | hivm.StoreOp) or op.is_ancestor(user)
        for user, _ in users_of(root)
    )


def _view(access: Read, sizes: Sequence[Index]) -> View:
    (address,) = access.index
    strides = (*(address.stride(number) for number in range(len(sizes) - 1)), ONE)
    return View(source_of(access).root, address.fixed, tuple(sizes), strides)


def staged_view(
    buffer: SSAValue, front: int, sizes: Sequence[Index], pitches: Sequence[int]
) -> View:
    return View(buffer, as_index(front), tuple(sizes), tuple(map(as_index, pitches)))
