"""The pass that moves each loop nest's data through UB."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from math import prod

from xdsl.context import Context
from xdsl.dialects import builtin, func, scf
from xdsl.ir import Block, Operation, Region
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern
from xdsl.rewriter import InsertPoint

from hfusion_xdsl import target
from hfusion_xdsl.algebra.index import ONE, Index
from hfusion_xdsl.diagnostics import CompileError, remark
from hfusion_xdsl.target.record import target_of

from ...nests.bounds import upper_bound
from ...nests.emit import Emitter, counter_of
from ...nests.nest import NeedsScalarUnit, Nest, Store, reads_in
from ...nests.normalize import distribute, flat, normalize
from ...nests.overlap import separation
from ...nests.parallel import NEST_OPS, Loop, is_innermost, parallel_pieces
from ...nests.raising import raise_nest
from ...nests.refine import may_hoist
from ...nests.simplify import guard_divisions
from ...nests.views import on_chip, source_of
from ...support.cleanup import clean
from ...support.func import is_triton_kernel, kernels, lowering
from ...support.liveness import SLACK_BYTES, Lifetimes, byte_size
from .cores import Cores
from .footprints import Footprint, footprints
from .search import Search
from .strides import unproved_strides, with_forward_strides, with_forward_views
from .tiles import Tiles, handed_over, stored_kind
from .transfers import direct_transfer, is_copy, movable_pieces

_MIN_BUDGET = 512
"""Tiles are planned in at least this much; if it is not there, placement lists what is live."""
_MIN_COPIED_ROW = 64
"""Bytes. Many shorter rows move faster as dense tiles that vector code repacks."""
_FEW_ROWS = 64


@dataclass(frozen=True)
class TileLoops(ModulePass):
    """Cut each nest into tiles that fit in UB, and move them by DMA."""

    name = "a5-tile"

    cores: int = 1
    ub_bytes: int = target.UB_BYTES

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        if not 1 <= self.cores <= target.VECTOR_CORES:
            raise CompileError(f"the A5 has 1 to {target.VECTOR_CORES} cores, not {self.cores}")
        for function in kernels(op):
            pattern = TileNest(function, self.ub_bytes, Cores(function, self.cores))
            PatternRewriteWalker(pattern, apply_recursively=False).rewrite_region(function.body)
            clean(function)


class TileNest(RewritePattern):
    """A loop that is no parallel nest stays as it is, and the loops in it get their turn.

    Where the tiles are right only for some run-time strides, the nest is versioned: a test chooses
    between them and a copy that runs in order. A Triton kernel's views need no test. Triton leaves
    a store through overlapping pointers unspecified, and DMA refuses a negative stride.
    """

    def __init__(self, function: func.FuncOp, ub_bytes: int, cores: Cores):
        self.lifetimes, self.ub_bytes, self.cores = Lifetimes(function), ub_bytes, cores
        self.is_triton = is_triton_kernel(function)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if not isinstance(op, NEST_OPS):
            return
        emitter = Emitter(InsertPoint.before(op), op)
        try:
            with lowering(op):
                whole, pieces, conditions = self._plan(op)
        except NeedsScalarUnit as reason:
            if isinstance(op, Loop) and not _unwrap_points(op, rewriter):
                return
            remark(f"this loop runs on the scalar unit: {reason}", op)
            if not isinstance(op, Loop):
                with lowering(op):
                    emitter.nest(raise_nest(op))
                rewriter.erase(op)
            return
        with lowering(op), ExitStack() as stack:
            if conditions:
                stack.enter_context(emitter.guard(whole.guards))
                fast, slow = Block([scf.YieldOp()]), Block([scf.YieldOp()])
                test = emitter.condition(conditions)
                emitter.insert(scf.IfOp(test, [], Region(fast), Region(slow)))
                self._in_order(op, Emitter(InsertPoint.at_start(slow), op))
                emitter = Emitter(InsertPoint.at_start(fast), op)
            self._tile_all(pieces, emitter, op)
        rewriter.erase(op)

    def _plan(self, op: Operation) -> tuple[Nest, list[Nest], list[Index]]:
        """A nest, its parallel pieces, and the margins that must hold for those to be right."""
        conditions: list[Index] = []
        try:
            pieces = movable_pieces(whole := raise_nest(op, trusts_views=self.is_triton))
        except NeedsScalarUnit:
            if self.is_triton:
                raise
            pieces = movable_pieces(whole := raise_nest(op, trusts_views=True))
            conditions += (m for s in whole.stores for m in separation(source_of(s.target)))
        if self.is_triton:
            pieces = list(map(with_forward_views, pieces))
        conditions += (stride for piece in pieces for stride in unproved_strides(piece))
        if not all(may_hoist(margin, whole) for margin in conditions):
            raise NeedsScalarUnit("a stride is computed in it, and may be negative or too small")
        return guard_divisions(whole), pieces, list(dict.fromkeys(conditions))

    def _in_order(self, op: Operation, emitter: Emitter) -> None:
        """Run the outer loops of a nest one iteration at a time, until the rest needs no test."""
        try:
            nest = raise_nest(op)
        except NeedsScalarUnit:
            emitter.insert(op.clone())
            return
        with ExitStack() as stack:
            while (pieces := _proved_pieces(nest)) is None and nest.extents:
                loop = stack.enter_context(emitter.loop(nest.extents[0]))
                nest = nest.subdivide(0, (), counter_of(loop))
            if pieces is None:
                emitter.stores(nest)
            else:
                self._tile_all(pieces, emitter, op)

    def _tile_all(self, pieces: Sequence[Nest], emitter: Emitter, op: Operation) -> None:
        live = sum(byte_size(alloc.memref) or 0 for alloc in self.lifetimes.during(op))
        budget = max(self.ub_bytes - SLACK_BYTES - live, _MIN_BUDGET)
        for piece in pieces:
            with emitter.guard(piece.guards):
                for part in _parts(replace(flat(with_forward_strides(piece)), guards=())):
                    self._tile(normalize(part), emitter, budget, op)

    def _tile(self, nest: Nest, emitter: Emitter, budget: int, op: Operation) -> None:
        first, step = self.cores.share(nest)
        if step is ONE and (transfer := direct_transfer(nest)):
            transfer.emit(emitter, load=on_chip(nest.stores[0].root))
            return
        found, handed = footprints(nest), handed_over(nest, target_of(op))
        if not found and not handed:
            emitter.nest(nest)
            return
        copied = len(found) == 2 and len(nest.reads) == 1 and _is_worth_copying(nest)
        if copied:
            _pair(*found)
        temporary = sum(stored_kind(value.kind).bytes for value in handed)
        # A copy uses one buffer for both of its footprints.
        search = Search(nest, found, temporary, budget * (1 + copied), step.offset)
        tiles = Tiles(emitter, nest, search, search.best(), handed)
        if any(layout.is_strided and layout.dims[0].count > 1 for layout in tiles.layouts.values()):
            remark(
                "DMA moves one element at a time unless the innermost stride turns out to be 1",
                op,
            )
        (tiles.emit_copy if copied else tiles.emit)(first, step)


def _proved_pieces(nest: Nest) -> list[Nest] | None:
    try:
        pieces = parallel_pieces(nest)
    except NeedsScalarUnit:
        return None
    return None if any(map(unproved_strides, pieces)) else pieces


def _unwrap_points(loop: Loop, rewriter: PatternRewriter) -> bool:
    """If the nests in a sequential loop each handle one point, make them plain scalar code: a
    transfer and a vector call for each element would be slower. False if one does more."""
    inner = [op for op in loop.body.walk() if isinstance(op, NEST_OPS)]
    try:
        points = [(op, parallel_pieces(raise_nest(op))) for op in inner if is_innermost(op)]
    except NeedsScalarUnit:
        return False
    if len(points) < len(inner) or any(piece.extents for _, pieces in points for piece in pieces):
        return False
    for op, pieces in points:
        emitter = Emitter(InsertPoint.before(op), op)
        for piece in pieces:
            with emitter.guard(piece.guards):
                emitter.stores(piece)
        rewriter.erase(op)
    return True


def _is_worth_copying(nest: Nest) -> bool:
    if not is_copy(nest) or nest.read_roots & nest.written_roots:
        return False
    *rows, row = [upper_bound(extent) or target.UB_BYTES for extent in nest.extents or (ONE,)]
    return row * nest.stores[0].value.kind.bytes >= _MIN_COPIED_ROW or prod(rows) <= _FEW_ROWS


def _pair(source: Footprint, destination: Footprint) -> None:
    """Give both sides of a copy one layout."""
    strides = {run.key: run.stride for run in source.runs}
    source.runs = [
        replace(run, stride=strides[run.key], twin=run.stride) for run in destination.runs
    ]
    destination.runs = [replace(run, twin=strides[run.key]) for run in destination.runs]


def _parts(nest: Nest) -> list[Nest]:
    """Separate the stores that share no memory, and the copies that DMA can do alone."""
    if len(nest.stores) == 1:
        return [nest]
    copies = {s for s in nest.stores if _is_worth_copying(normalize(replace(nest, stores=(s,))))}
    computed = set(reads_in(store.value for store in nest.stores if store not in copies))

    def links(store: Store) -> list[object]:
        if store in copies and store.value not in computed:
            return [store]
        return [store.root, *(source_of(read).root for read in reads_in([store.value]))]

    return distribute(nest, links)
