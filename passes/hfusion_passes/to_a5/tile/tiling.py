"""The pass that moves each loop nest's data through UB."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from math import inf, prod
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects import builtin, func, scf
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern
from xdsl.rewriter import InsertPoint

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.index import ONE, Index
from hfusion_xdsl.algebra.nodes import walk
from hfusion_xdsl.convention import is_triton_kernel
from hfusion_xdsl.diagnostics import CompileError, remark
from hfusion_xdsl.dialects.effects import effects_of
from hfusion_xdsl.target.cost import repacking_cycles
from hfusion_xdsl.target.record import target_of

from ...nests.bounds import fails, upper_bound
from ...nests.emit import Emitter, counter_of
from ...nests.nest import NeedsScalarUnit, Nest, Store, reads_in, slow_arguments
from ...nests.normalize import distribute, flat, normalize
from ...nests.overlap import separation
from ...nests.parallel import NEST_OPS, Loop, check_repeats, is_innermost, parallel_pieces
from ...nests.raising import raise_nest
from ...nests.refine import may_hoist
from ...nests.simplify import guard_invariants
from ...nests.views import on_chip, root_of, source_of
from ...support.cleanup import clean
from ...support.func import is_from_ttir, kernels, lowering
from ...support.liveness import Lifetimes, byte_size
from ...support.options import buffer_bytes
from ...support.slots import INDEPENDENT, SLOTS, loops_around
from ..tuning import Tuning
from .atomics import TileUpdates, plan_atomics, release_before_updates
from .cores import Cores, may_load_its_stores, spread
from .footprints import Footprint, footprints
from .functions import move_functions_to_lanes
from .pointers import LoadBackwardsByRows, ScalarStoreAsTransfer, StaleLoadAsTransfer
from .search import Choice, Resources, Search
from .shape import GivenShape
from .strides import unproved_strides, with_forward_strides, with_forward_views
from .surroundings import setting_of
from .tiles import Tiles
from .transfers import direct_transfer, is_copy, is_only_writer, movable_pieces
from .work import Work, handed_over

_MIN_BYTES = 512
"""Tiles are planned in at least this much; if it is not there, placement lists what is live."""


@dataclass(frozen=True)
class TileLoops(ModulePass):
    """Cut each nest into tiles that fit in UB, and move them by DMA."""

    name = "a5-tile"
    tuning: ClassVar[Tuning] = Tuning()

    cores: int = 1
    ub_bytes: int | None = None
    double_buffer: bool = True
    tile: tuple[int, ...] | None = None

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        functions = kernels(op)
        shape = GivenShape(self.tile, functions[0]) if self.tile and functions else None
        for function in functions:
            target = target_of(function)
            room = buffer_bytes(self.ub_bytes, target, function)
            resources = Resources(target, self.tuning, room, SLOTS if self.double_buffer else 1)
            cores, updates = spread(function, self.cores, target), plan_atomics(function)
            pattern = TileNest(function, resources, cores, shape)
            _rewrite(function, TileUpdates(pattern, updates))
            _rewrite(function, StaleLoadAsTransfer(function))
            _rewrite(function, ScalarStoreAsTransfer())
            if is_from_ttir(function):
                _rewrite(function, LoadBackwardsByRows())
            release_before_updates(function)
            clean(function)
            move_functions_to_lanes(function, target)
            function.attributes[convention.DMA_STORES] = builtin.UnitAttr()
        if shape:
            shape.check_used()


def _rewrite(function: func.FuncOp, pattern: RewritePattern) -> None:
    PatternRewriteWalker(pattern, apply_recursively=False).rewrite_region(function.body)


class TileNest(RewritePattern):
    """A loop that is no parallel nest stays as it is, and the loops in it get their turn.

    Where the tiles are right only for some run-time strides, the nest is versioned: a test chooses
    between them and a copy that runs in order. A Triton kernel's views need no test. Triton leaves
    a store through overlapping pointers unspecified, and the sign of a stride matters only to DMA.
    """

    def __init__(
        self, function: func.FuncOp, resources: Resources, cores: Cores, shape: GivenShape | None
    ):
        self.resources, self.cores, self.shape = resources, cores, shape
        self.lifetimes, self.is_triton = Lifetimes(function), is_triton_kernel(function)
        # Where the user shares out the work, nothing says which elements another core writes.
        self.is_from_ttir = is_from_ttir(function)
        is_by_hand = cores.count == 1 and not self.is_from_ttir
        self.contended = cores.shared if is_by_hand else frozenset[SSAValue]()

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
        if not self.is_from_ttir:  # DMA may load these where their condition fails.
            _unmark_loops(op, {source_of(r).root for r in whole.reads if r in whole.conditional})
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
        if self.is_triton:
            whole = raise_nest(op, trusts_views=True)
            pieces = list(map(with_forward_views, movable_pieces(whole)))
        elif proved := _proved_parallel(op, self.contended):
            whole, pieces = proved
        else:  # Take the views that it stores to as free of overlap, and test that at run time.
            pieces = movable_pieces(whole := raise_nest(op, trusts_views=True), self.contended)
            conditions += (m for s in whole.stores for m in separation(source_of(s.target)))
        check_repeats(pieces, self.resources.target.max_trip_count)
        conditions += (stride for piece in pieces for stride in unproved_strides(piece))
        if not all(may_hoist(margin, whole) for margin in conditions):
            raise NeedsScalarUnit("a stride is computed in it, and may be negative or too small")
        return guard_invariants(whole), pieces, list(dict.fromkeys(conditions))

    def _in_order(self, op: Operation, emitter: Emitter) -> None:
        """Run the outer loops of a nest one iteration at a time, until the rest needs no test."""
        try:
            nest = raise_nest(op)
        except NeedsScalarUnit:
            emitter.insert(op.clone())
            return
        with ExitStack() as stack:
            while (pieces := _proved_pieces(nest, self.contended)) is None and nest.extents:
                loop = stack.enter_context(emitter.loop(nest.extents[0]))
                nest = nest.subdivide(0, (), counter_of(loop))
            if pieces is None:
                emitter.stores(nest)
            else:
                self._tile_all(pieces, emitter, op)

    def _tile_all(self, pieces: Sequence[Nest], emitter: Emitter, op: Operation) -> None:
        live = sum(byte_size(alloc.memref) or 0 for alloc in self.lifetimes.during(op))
        room = max(self.resources.bytes - live, _MIN_BYTES)
        stores = [store for piece in pieces for store in piece.stores]
        is_alone = len(stores) == 1 and is_only_writer(op, stores[0].root)
        for piece in pieces:
            whole = replace(flat(with_forward_strides(piece)), guards=())
            with emitter.guard(piece.guards):
                for part in _parts(whole, self.resources):
                    if not self._emit_untiled(normalize(part), emitter, is_alone):
                        self._tile(part, piece, room, emitter, op)

    def _emit_untiled(self, nest: Nest, emitter: Emitter, is_alone: bool) -> bool:
        """Write a nest that needs no buffers of its own, if this is one."""
        target, (_, step) = self.resources.target, self.cores.share(nest)
        transfer = direct_transfer(nest, target, is_alone) if step is ONE else None
        if transfer and not transfer.is_worth_repacking(target):
            transfer.emit(emitter, load=on_chip(nest.stores[0].root))
            return True
        if all(map(on_chip, nest.read_roots | nest.written_roots)) and not handed_over(
            nest, target
        ):
            emitter.nest(nest)
            return True
        return False

    def _tile(self, part: Nest, piece: Nest, room: int, emitter: Emitter, op: Operation) -> None:
        """`part` is flat. The `piece` that it is a part of still has the program's views."""
        shape = self.shape if self.shape and self.shape.applies_to(part, op) else None
        nest, target = normalize(part, merge=shape is None), self.resources.target
        first, step = self.cores.share(nest)
        innermost = {stride for each in piece.accesses for stride in source_of(each).strides[-1:]}
        resources = replace(self.resources, bytes=room, cores=step.offset)

        def plan(found: list[Footprint], work: Work | None) -> tuple[Search, Choice]:
            search = Search(nest, found, work, resources)
            return search, shape.choose(search, op) if shape else search.best(setting_of(op, found))

        found = footprints(nest, self.cores.shared, innermost, target)
        if len(found) == 2 and len(nest.reads) == 1 and _may_copy(nest):
            search, choice = plan(_paired(*found), None)
            if shape is None and not search.is_at_full_rate(choice):
                repacking, other = plan(found, Work(nest, target))
                if other.cycles * resources.tuning.copy_preference < choice.cycles:
                    search, choice = repacking, other
        else:
            search, choice = plan(found, Work(nest, target))
        if choice.cycles == inf:
            raise CompileError("the target's DMA cannot move even one point of this loop", op)
        tiles = Tiles(emitter, nest, search, choice)
        if any(layout.is_strided and layout.dims[0].count > 1 for layout in tiles.layouts.values()):
            remark(
                "DMA moves one element at a time unless the innermost stride turns out to be 1",
                op,
            )
        if choice.fetches:
            remark("DMA fetches the elements of this gather one by one: its source is large", op)
        _unmark_loops(op, tiles.overread_roots())
        has_aliases = may_load_its_stores(piece)
        if search.work is None:
            tiles.emit_copy(first, step)
        elif not shape and (versions := search.versions(choice)):
            is_short, sparse = versions
            with emitter.guard(is_short):
                tiles.emit(first, step, has_aliases)
            with emitter.guard([fails(is_short)]):
                Tiles(emitter, nest, search, sparse).emit(first, step, has_aliases)
        else:
            tiles.emit(first, step, has_aliases)


def _unmark_loops(op: Operation, overread: set[SSAValue]) -> None:
    """A loop that is marked parallel promises nothing of the elements that it does not use. If DMA
    loads such elements, another iteration may be storing them."""
    for loop in loops_around(op) if overread else ():
        is_marked = INDEPENDENT in loop.attributes
        if is_marked and not overread.isdisjoint(map(root_of, effects_of(loop).writes)):
            del loop.attributes[INDEPENDENT]


def _proved_parallel(op: Operation, shared: frozenset[SSAValue]) -> tuple[Nest, list[Nest]] | None:
    """A nest and its pieces, if it is parallel even where a view may overlap itself."""
    try:
        return (whole := raise_nest(op)), movable_pieces(whole, shared)
    except NeedsScalarUnit:
        return None


def _proved_pieces(nest: Nest, shared: frozenset[SSAValue]) -> list[Nest] | None:
    """The parallel pieces of a nest, if they need no test at run time."""
    try:
        pieces = parallel_pieces(nest, shared)
    except NeedsScalarUnit:
        return None
    return None if any(map(unproved_strides, pieces)) else pieces


def _unwrap_points(loop: Loop, rewriter: PatternRewriter) -> bool:
    """If the nests in a sequential loop each handle one point, make them plain scalar code: a
    transfer and a vector call for each element would be slower. False if one does more."""
    points: list[tuple[Operation, list[Nest]]] = []
    for op in (op for op in loop.body.walk() if isinstance(op, NEST_OPS)):
        try:
            with lowering(op):
                pieces = parallel_pieces(raise_nest(op)) if is_innermost(op) else None
        except NeedsScalarUnit:
            return False
        if pieces is None or any(piece.extents for piece in pieces):
            return False
        points.append((op, pieces))
    for op, pieces in points:
        emitter = Emitter(InsertPoint.before(op), op)
        for piece in pieces:
            with emitter.guard(piece.guards):
                emitter.stores(piece)
        rewriter.erase(op)
    return True


def _may_copy(nest: Nest) -> bool:
    """Whether DMA alone can do a nest, with no vector code between the load and the store."""
    return is_copy(nest) and nest.read_roots.isdisjoint(nest.written_roots)


def _is_worth_copying(nest: Nest, resources: Resources) -> bool:
    """Whether a store should leave the others of its nest, with which it might share its bursts."""
    if not _may_copy(nest):
        return False
    target, tuning = resources.target, resources.tuning
    *outer, row = (upper_bound(n) or tuning.assumed_extent for n in nest.extents or (ONE,))
    rows, row = prod(outer), row * nest.stores[0].value.kind.bytes
    dense = 2 * target.transfer_cycles(1, rows * row) * tuning.copy_preference
    return 2 * target.transfer_cycles(rows, row) <= dense + repacking_cycles(target, rows, row)


def _paired(source: Footprint, destination: Footprint) -> list[Footprint]:
    """Both sides of a copy, with one layout."""
    strides = {run.key: run.stride for run in source.runs}
    loaded = [replace(run, stride=strides[run.key], twin=run.stride) for run in destination.runs]
    stored = [replace(run, twin=strides[run.key]) for run in destination.runs]
    return [replace(source, runs=loaded), replace(destination, runs=stored)]


def _parts(nest: Nest, resources: Resources) -> list[Nest]:
    """Separate the stores that share no memory, and the copies that DMA can do alone."""
    if len(nest.stores) == 1:
        return [nest]
    alone = {store: normalize(replace(nest, stores=(store,))) for store in nest.stores}
    copies = {store for store in nest.stores if _is_worth_copying(alone[store], resources)}
    computed = set(reads_in(store.value for store in nest.stores if store not in copies))

    def links(store: Store) -> list[object]:
        if store in copies and store.value not in computed:
            return [store]
        roots = (source_of(read).root for read in reads_in([store.value]))
        return [store.root, *roots, *slow_arguments(walk([store.value]))]

    return distribute(nest, links)
