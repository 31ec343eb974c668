"""Write one nest as a loop over tiles: load, compute in UB, store."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import ExitStack, contextmanager
from math import inf

from xdsl.dialects import builtin, scf
from xdsl.ir import SSAValue

from hfusion_xdsl.algebra.elements import (
    I1,
    I32,
    I64,
    Element,
    Kind,
    Read,
    Scalar,
    compare,
    index_of,
    lookup,
    position,
    resize,
    select,
)
from hfusion_xdsl.algebra.index import (
    ONE,
    ZERO,
    Index,
    as_index,
    axes,
    axis,
    ceil_div,
    minimum,
    product,
    total,
)
from hfusion_xdsl.algebra.nodes import Node, Rewrite
from hfusion_xdsl.dialects import hivm

from ...nests.bounds import Domain
from ...nests.emit import Emitter, counter_of, opaque
from ...nests.nest import Nest, Store, substitution
from ...nests.normalize import natural
from ...nests.simplify import simplify
from ...nests.views import View, dense_strides, on_chip, source_of, view_of
from ...support.slots import PREFETCH
from .footprints import Footprint, Run
from .search import Choice, Search, is_invariant
from .transfers import Transfer, mark_independent, staged_view
from .work import stored_kind


class Tiles:
    """`starts` and `counts` hold, for each key, its range in the tile that is being written."""

    def __init__(self, emitter: Emitter, nest: Nest, search: Search, choice: Choice):
        self.handed = set(search.work.handed if search.work else ())
        self.emitter, self.nest, self.search, self.choice = emitter, nest, search, choice
        self.tile = choice.tile
        self.layouts = {fp: search.layout(fp, self.tile) for fp in search.footprints}
        self.extents = {key: natural(extent) for key, extent in search.extents.items()}
        self.starts = dict.fromkeys(self.extents, ZERO)
        self.counts = dict(self.extents)
        self.buffers: dict[Footprint, SSAValue] = {}
        self.tiled = [key for key in search.counters if search.is_cut(key, self.tile)]

    def emit(self, first: Index, step: Index, has_aliases: bool) -> None:
        """`first` and `step` pick this core's tiles. With aliases, one tile may load what another
        stores, and so they keep their order."""
        uniform, nest = self.choice.uniform, self.nest
        whole = [fp for fp in self.layouts if not self._pieces(fp)]
        outer = [key for key in self.tiled if key in self.choice.outer]
        inner = [key for key in self.tiled if key not in outer]
        early = [fp for fp in whole if inner and is_invariant(fp, inner, uniform)]
        summed = any(
            not on_chip(store.root) and not key.axes <= store.address.axes
            for store in nest.stores
            for key in self.tiled
        )
        independent = not summed and not has_aliases
        with self.emitter.guard(self._risks(whole, early)), ExitStack() as stack:
            if outer:
                stack.enter_context(self._walk(outer, first, step, independent))
                first, step = ZERO, ONE
            for footprint in early:
                self._load(footprint)
            if inner or step is not ONE:
                loop = stack.enter_context(self._walk(inner, first, step, independent))
                if self.choice.prefetches:
                    loop.attributes[PREFETCH] = builtin.UnitAttr()
            origin = substitution([self.starts[key] for key in self.search.counters])
            for key in uniform:
                self.starts[key], self.counts[key] = as_index(origin(as_index(key))), ONE
            for footprint in whole:
                if footprint not in early:
                    self._load(footprint)
            self._compute()
            for footprint in whole:
                if footprint.stored:
                    self._transfer(footprint).emit(self.emitter, load=False)

    def emit_copy(self, first: Index, step: Index) -> None:
        """For a plain copy: store each tile from where it was loaded."""
        source, destination = self.layouts
        with self.emitter.guard(self._risks(list(self.layouts), [])), ExitStack() as stack:
            if self.tiled or step is not ONE:
                stack.enter_context(self._walk(self.tiled, first, step, independent=True))
            self._load(source)
            self.buffers[destination] = self.buffers[source]
            self._transfer(destination).emit(self.emitter, load=False)

    def overread_roots(self) -> set[SSAValue]:
        """The buffers of which DMA may load more than the nest uses: tables, and gaps."""
        sources = self.search.sources
        return {fp.root for fp, layout in self.layouts.items() if layout.has_gaps or fp in sources}

    def _risks(self, whole: Sequence[Footprint], early: Sequence[Footprint]) -> list[Index]:
        """Margins to test first, so that no transfer runs for a nest that is empty.

        A loop over tiles needs none, since it then has no trips, unless a load comes before it.
        Nor does a nest whose transfers all get a size of 0, which is harmless.
        """
        risks: list[Index] = []
        for key in self.search.counters:
            extent = self.extents[key]
            if Domain().holds(extent - 1) or (key in self.tiled and not early):
                continue
            simple = not self.tiled and not self.search.lookups and len(whole) == len(self.layouts)
            if not simple or not all(self._shape(fp).vanishes_with(extent) for fp in whole):
                risks.append(extent - 1)
        return risks

    @contextmanager
    def _walk(
        self, keys: Sequence[Node], first: Index, step: Index, independent: bool
    ) -> Generator[scf.ForOp]:
        """One loop over all tiles of `keys`, so that the pipes stay busy from row to row."""
        trips = [ceil_div(self.extents[key], self.tile.sizes[key]) for key in keys]
        with self.emitter.loop(product(trips), start=first, step=step) as loop:
            if independent:
                mark_independent(loop)
            left = counter_of(loop)
            for number in reversed(range(len(keys))):
                key, size = keys[number], self.tile.sizes[keys[number]]
                self.starts[key] = (
                    opaque("arith.remui", left, trips[number]) if number else left
                ) * size
                rest = self.extents[key] - self.starts[key]
                ragged = key in self.tile.ragged and size > 1
                self.counts[key] = minimum(rest, size) if ragged else as_index(size)
                left = opaque("arith.divui", left, trips[number])
            yield loop

    def _pieces(self, footprint: Footprint) -> list[Node]:
        """The lookups whose range is too long for UB, and is walked in pieces."""
        keys = [run.key for run in footprint.runs if run.key in self.search.lookups]
        return [
            k
            for k in keys
            if k and k not in self.choice.uniform and self.search.is_cut(k, self.tile)
        ]

    def _count(self, run: Run) -> Index:
        return as_index(run.count) if run.key is None else self.counts[run.key]

    def _shape(self, footprint: Footprint, buffer: SSAValue | None = None) -> Transfer:
        layout, offset = self.layouts[footprint], footprint.base
        for run in footprint.runs:
            if run.key is not None:
                start = self.starts[run.key]
                offset += (-start - self._count(run) + 1 if run.backwards else start) * run.stride
        dims = layout.dims[::-1]
        sizes = [1 + total((self._count(run) - 1) * step for run, step in d.parts) for d in dims]
        gm = View(footprint.root, offset, tuple(sizes), tuple(dim.stride for dim in dims))
        pitches = [dim.pitch for dim in dims]
        return Transfer(gm, staged_view(buffer or footprint.root, layout.front, sizes, pitches))

    def _transfer(self, footprint: Footprint) -> Transfer:
        return self._shape(footprint, self.buffers[footprint])

    def _load(self, footprint: Footprint) -> None:
        length = as_index(self.layouts[footprint].elements)
        self.buffers[footprint] = self.emitter.alloc(footprint.kind, [length], hivm.UB)
        if footprint.loaded:
            self._transfer(footprint).emit(self.emitter, load=True)

    def _staged(self, footprint: Footprint, access: Read, local: dict[Node, Index]) -> Read:
        """Where an access is in its footprint's buffer. `local` has the value of each run's key."""
        layout = self.layouts[footprint]
        address = as_index(layout.front)
        for run, stride in layout.steps():
            at = as_index(footprint.members[access][run]) if run.key is None else local[run.key]
            address += (self._count(run) - 1 - at if run.backwards else at) * stride
        return view_of(self.buffers[footprint]).read([address])

    def _temporary(self, kind: Kind, spacing: int = 1) -> Read:
        sizes = [as_index(self.tile.sizes[key]) for key in self.search.counters]
        view = view_of(self.emitter.alloc(kind, [product(sizes) * spacing], hivm.UB))
        dense = total(i * s for i, s in zip(axes(len(sizes)), dense_strides(sizes)))
        return view.read([dense * spacing])

    def _run(self, *stores: Store) -> None:
        extents = tuple(simplify(self.counts[key]) for key in self.search.counters)
        self.emitter.nest(Nest(extents, stores))

    def _compute(self) -> None:
        counters = self.search.counters
        rewrite = substitution([self.starts[key] + axis(n) for n, key in enumerate(counters)])
        local: dict[Node, Index] = dict(zip(counters, axes(len(counters))))
        reading = {a: fp for fp in self.layouts if fp.loaded for a in fp.members}
        writing = {a: fp for fp in self.layouts if fp.stored for a in fp.members}
        for node in self.nest.nodes:
            if node in self.search.lookups:
                local[node] = as_index(rewrite(node))
            if isinstance(node, Read) and node in reading and node not in rewrite.done:
                footprint = reading[node]
                if self._pieces(footprint) and self.choice.fetches:
                    rewrite.done |= self._fetch(footprint, local)
                elif self._pieces(footprint):
                    rewrite.done |= self._gather_in_pieces(footprint, local)
                else:
                    rewrite.done[node] = self._staged(footprint, node, local)
            elif isinstance(node, Element) and node in self.handed:
                place = self._temporary(stored_kind(node.kind))
                self._run(
                    Store(place, resize(rewrite(node), place.kind, signed=node.kind is not I1))
                )
                rewrite.done[node] = (
                    compare("ne", place, 0) if node.kind is I1 else resize(place, node.kind)
                )
        # Not `rewrite`, which would turn a target that is also read into the value that was loaded.
        addresses = substitution([self.starts[key] + axis(n) for n, key in enumerate(counters)])
        self._run(
            *(
                Store(
                    self._staged(writing[s.target], s.target, local)
                    if s.target in writing
                    else addresses(s.target),
                    rewrite(s.value),
                )
                for s in self.nest.stores
            )
        )

    def _index_kind(self, key: Node) -> Kind:
        """A type that holds each value of a lookup, and each difference of two."""
        return I32 if (self.search.limits[key] or inf) < 2**31 else I64

    def _fetch(self, footprint: Footprint, local: dict[Node, Index]) -> dict[Node, Node]:
        """Move each element that is asked for by a transfer of its own, into a block of its own."""
        search, emitter, kind = self.search, self.emitter, footprint.kind
        wanted: dict[Node, Read] = {}
        for key in (run.key for run in footprint.runs if run.key and run.key in search.lookups):
            wanted[key] = self._temporary(self._index_kind(key))
            self._run(Store(wanted[key], resize(position(local[key]), wanted[key].kind)))
        spacing = search.target.block_bytes // kind.bytes
        places = {access: self._temporary(kind, spacing) for access in footprint.members}
        with ExitStack() as stack:
            loops = [stack.enter_context(emitter.loop(self.counts[k])) for k in search.counters]
            here = substitution(counters := list(map(counter_of, loops)))
            given: dict[Node, Node] = {
                key: self.starts[key] + counter for key, counter in zip(search.counters, counters)
            }
            for key, index in wanted.items():
                given[key] = index_of(Scalar(index.kind, emitter.value(here(index))))
            for access, place in places.items():
                gm = View(footprint.root, Rewrite(given=given)(access.index[0]), (ONE,), (ONE,))
                ub = View(source_of(place).root, here(place.index[0]), (ONE,), (ONE,))
                Transfer(gm, ub).emit(emitter, load=True)
        return dict[Node, Node](places.items())

    def _gather_in_pieces(self, footprint: Footprint, local: dict[Node, Index]) -> dict[Node, Node]:
        """Walk a source that does not fit, and keep each element from the piece that has it."""
        keys = self._pieces(footprint)
        backward = {run.key for run in footprint.runs if run.backwards}
        places = {access: self._temporary(access.kind) for access in footprint.members}
        starts, counts = dict(self.starts), dict(self.counts)
        with self._walk(keys, ZERO, ONE, independent=True):
            self._load(footprint)
            inner, hit = dict(local), None
            for key in keys:
                at, start = position(local[key]), position(self.starts[key])
                distance = resize(at, kind := self._index_kind(key)) - resize(start, kind)
                inside = compare("ult", distance, self.tile.sizes[key])
                hit = inside if hit is None else hit & inside
                # A backward run is laid out from its end, which comes early in the last piece.
                reach = self.counts[key] if key in backward else self.tile.sizes[key]
                inner[key] = lookup(distance, reach)
            assert hit is not None
            self._run(
                *(
                    Store(place, select(hit, self._staged(footprint, access, inner), place))
                    for access, place in places.items()
                )
            )
        self.starts, self.counts = starts, counts
        return dict[Node, Node](places.items())
