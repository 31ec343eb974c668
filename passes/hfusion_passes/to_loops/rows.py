"""Join the pieces of short rows again, where DMA would waste most of each burst on them.

A concat of 3 and 5 columns of f32 is cut into two nests, which store rows of 12 and 20 bytes. Each
costs a whole burst. Joined, one nest stores rows of 32 bytes that follow each other in memory.
Pieces that are too wide or too few for that can still meet in a buffer, and leave by one transfer.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, inf, prod

from hfusion_xdsl.algebra.atoms import may_fault
from hfusion_xdsl.algebra.elements import Read, Undefined, compare, lookup, position, select
from hfusion_xdsl.algebra.index import ONE, ZERO, Index, as_index, axis
from hfusion_xdsl.algebra.nodes import Node, Rewrite
from hfusion_xdsl.target import Target
from hfusion_xdsl.target.cost import repacking_cycles

from ..nests.bounds import is_linear, upper_bound
from ..nests.nest import Nest, Store
from ..nests.normalize import natural
from ..nests.refine import is_plain
from ..nests.views import address_of, flat_view, is_pointer, on_chip, source_of, strided_read
from .tuning import Tuning


@dataclass(frozen=True)
class _Part:
    """One store of a piece, as a nest whose last loop walks `width` neighbours in memory."""

    nest: Nest
    width: int
    origin: tuple[Nest, Store]

    @property
    def start(self) -> Index:
        return self.nest.stores[0].address - axis(len(self.nest.extents) - 1)


def join_rows(pieces: Sequence[Nest], target: Target, tuning: Tuning) -> list[Nest]:
    """Each element of a joined row reads all parts, at an index clamped into each, and selects.

    Stores that shared an iteration may no longer do so. So if they read what they write, it is the
    result that must be checked for hazards.
    """
    runs = [run for run in _all_runs(pieces) if _is_wasteful(run, target, tuning)]
    taken = {part.origin for run in runs for part in run}
    left = [replace(p, stores=tuple(s for s in p.stores if (p, s) not in taken)) for p in pieces]
    return [piece for piece in left if piece.stores] + [_join(run) for run in runs]


def is_worth_staging(pieces: Sequence[Nest], target: Target, tuning: Tuning) -> bool:
    """Whether pieces that store to GM take fewer modelled cycles by way of a buffer in UB."""
    if all(map(_copies_one_row, pieces)):
        copies = (replace(piece, stores=(store,)) for piece in pieces for store in piece.stores)
        pieces = [copy.subdivide(0, [ONE, *copy.extents], axis(1)) for copy in copies]
    if len(pieces) < 2 or any(on_chip(root) for piece in pieces for root in piece.written_roots):
        return False
    size = sum(
        prod(upper_bound(extent) or inf for extent in piece.extents) * store.value.kind.bytes
        for piece in pieces
        for store in piece.stores
    )
    if size > tuning.staged_share * target.ub_bytes:
        return False
    gain = sum(_staging_gain(run, target) for run in _all_runs(pieces) if _are_apart(run))
    return gain > tuning.min_staging_gain * target.transfer_cycles(1, int(size))


def _copies_one_row(piece: Nest) -> bool:
    """Whether each store is one transfer from GM."""
    values = [store.value for store in piece.stores]
    reads = [x for x in values if isinstance(x, Read) and not on_chip(source_of(x).root)]
    addresses = [*map(address_of, reads), *(store.address for store in piece.stores)]
    is_copy = len(piece.extents) == 1 and len(reads) == len(values)
    return is_copy and all(is_linear(each) and each.stride(0) is ONE for each in addresses)


def _staging_gain(run: Sequence[_Part], target: Target) -> float:
    first = run[0].nest
    size, width = first.stores[0].value.kind.bytes, sum(part.width for part in run)
    rows = prod(upper_bound(extent) or 0 for extent in first.extents[:-1])
    last, row = len(first.extents) - 1, width * size
    is_dense = last > 0 and run[0].start.stride(last - 1).constant == width
    bursts, length = (1, rows * row) if is_dense else (rows, row)
    gain = -target.transfer_cycles(bursts, length)
    is_aligned = all(part.width * size % target.block_bytes == 0 for part in run)
    for part in run:
        apart = target.transfer_cycles(rows, length := part.width * size)
        is_copy = isinstance(part.origin[1].value, Read)
        is_loaded_in_place = is_copy and is_aligned and rows == 1
        gain += apart - (0 if is_loaded_in_place else repacking_cycles(target, rows, length))
        if is_copy:  # It also loads its rows one by one.
            gain += apart - target.transfer_cycles(1, rows * length)
    return gain


def _all_runs(pieces: Sequence[Nest]) -> list[list[_Part]]:
    rows: dict[object, list[_Part]] = {}
    for piece in pieces:
        for store in piece.stores:
            if (part := _as_part(piece, store)) is not None:
                key = part.nest.extents[:-1], piece.guards, part.start - part.start.offset
                rows.setdefault(key, []).append(part)
    return [run for parts in rows.values() for run in _runs(parts)]


def _as_part(piece: Nest, store: Store) -> _Part | None:
    nest, last = replace(piece, stores=(store,)), len(piece.extents) - 1
    if last < 0 or not is_plain(nest) or source_of(store.target).strides[-1:] != (ONE,):
        return None
    if store.address.stride(last) is ONE:
        width = nest.extents[last].constant
        return _Part(nest, width, (piece, store)) if width and last else None
    *outer, inner = store.target.index
    column = Read(store.target.kind, store.target.source, (*outer, inner + axis(last + 1)))
    return _Part(
        Nest((*nest.extents, ONE), (Store(column, store.value),), nest.guards), 1, (piece, store)
    )


def _runs(parts: Sequence[_Part]) -> list[list[_Part]]:
    """The parts, grouped into those that follow each other in one row."""
    runs: list[list[_Part]] = []
    for part in sorted(parts, key=lambda part: part.start.offset):
        before = runs[-1][-1] if runs else None
        if before and before.start + before.width is part.start and _same_row(before, part):
            runs[-1].append(part)
        else:
            runs.append([part])
    return runs


def _same_row(a: _Part, b: _Part) -> bool:
    return a.nest.stores[0].target.index[:-1] == b.nest.stores[0].target.index[:-1]


def _are_apart(run: Sequence[_Part]) -> bool:
    """Whether the parts would leave by several transfers. The stores of one nest meet in one tile
    in UB. Plain copies are the exception: each is done by its own DMA."""
    has_copy = any(part.width > 1 and isinstance(part.origin[1].value, Read) for part in run)
    return len(run) > 1 and (has_copy or len({part.origin[0] for part in run}) > 1)


def _is_wasteful(run: Sequence[_Part], target: Target, tuning: Tuning) -> bool:
    if len(run) > tuning.max_row_parts or not _are_apart(run):
        return False
    size, burst = run[0].nest.stores[0].value.kind.bytes, target.dma_burst_bytes
    row = sum(part.width for part in run) * size
    moved = sum(ceil(part.width * size / burst) * burst for part in run)
    count = prod(upper_bound(extent) or inf for extent in run[0].nest.extents[:-1])
    if count * row < tuning.small_share * target.ub_bytes:
        return count > tuning.few_rows and moved >= tuning.min_waste_if_small * row
    return moved >= tuning.min_waste * row


def _in_views(nest: Nest) -> Nest:
    """With a view of just what is read behind each pointer. A pointer has no size, so only a view
    can tell DMA how far a clamped index reaches."""

    def step(node: Node) -> Node:
        if not isinstance(node, Read) or not is_pointer(root := source_of(node).root):
            return node
        address = address_of(node)
        if source_of(node) != flat_view(root) or not is_linear(address) or may_fault(address):
            return node
        return strided_read(root, address, list(map(natural, nest.extents)))

    return nest.map(Rewrite(step))


def _join(run: Sequence[_Part]) -> Nest:
    first = run[0].nest
    last = len(first.extents) - 1
    end, value = ZERO, Undefined(first.stores[0].value.kind)
    for part in run:
        column = position(axis(last) - end)
        inside = lookup(column, part.width) if part.width > 1 else ZERO
        own = _in_views(part.nest).subdivide(last, [as_index(part.width)], inside).stores[0].value
        value = select(compare("slt", column, 0), value, own)
        end += part.width
    return Nest((*first.extents[:-1], end), (Store(first.stores[0].target, value),), first.guards)
