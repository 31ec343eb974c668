"""Which nests of a run share a call.

Each call has a cost of its own. But the loads between its nests must then end before it starts, and
the stores cannot start before it ends, so DMA hides less of it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from math import prod
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.target.description import Target

from ...nests.bounds import upper_bound
from ...nests.views import root_of, view_of
from ...support.aliasing import may_alias
from ...support.liveness import byte_size
from .forwarding import may_meet, may_touch, may_write
from .graph import MaskedStore, single_element, touches_memory
from .outline import Piece

_MAX_RUN = 64
"""A longer run is cut into runs of this many nests, since choosing among its cuts is quadratic."""


@dataclass
class Member:
    """A nest of a run, with the loads that come just before it and the stores just after."""

    op: Operation
    pieces: list[Piece]
    loads: list[hivm.LoadOp]
    stores: list[hivm.StoreOp] = field(default_factory=lambda: [])


def may_follow(run: Sequence[Member], new: Member) -> bool:
    """Whether the nests and the stores of a run may be put off until after a new member's loads,
    and the stores until after its nest too."""
    programs = [piece.program for member in run for piece in member.pieces]
    stores = [store for member in run for store in member.stores]
    sources = [root_of(store.src) for store in stores]
    filled = [root_of(load.dst) for load in new.loads]
    if not all(isinstance(root.owner, hivm.PointerCastOp) for root in (*sources, *filled)):
        return False
    return not (
        len(run) >= _MAX_RUN
        or any(may_write((piece.program for piece in new.pieces), root) for root in sources)
        or any(may_touch(programs, root) for root in filled)
        or any(may_meet(a, b) for a in sources for b in filled)
        or any(may_alias(root_of(a.dst), root_of(b.src)) for a in stores for b in new.loads)
    )


class _Schedule(NamedTuple):
    """Some calls, and the cycles at which their stores and the last of them end."""

    stored: float
    computed: float
    calls: tuple[Sequence[Member], ...]


def calls(run: Sequence[Member], target: Target, is_repeated: bool) -> Sequence[Sequence[Member]]:
    """Cut a run so that its last store ends soonest. In a loop, other iterations hide its DMA, and
    a cut is made only where that takes longer than a call."""
    loaded = list(accumulate(_cycles(member.loads, target) for member in run))
    stored = [0, *accumulate(_cycles(member.stores, target) for member in run)]
    costs = [[(p.program.busy_cycles(), p.program.cycles()) for p in m.pieces] for m in run]
    busy = [0, *accumulate(sum(b for b, _ in each) for each in costs)]
    fixed = [max((total - b for b, total in each), default=0) for each in costs]

    def may_cut(at: int) -> bool:
        moved = _cycles([*run[at - 1].stores, *run[at].loads], target)
        return moved > (fixed[at] if is_repeated else 0)

    def extended(before: _Schedule, start: int, end: int) -> _Schedule:
        computed = max(before.computed, loaded[end - 1])
        computed += fills[start][end - 1 - start] + busy[end] - busy[start]
        drained = max(before.stored, computed) + stored[end] - stored[start]
        drained = max(drained, loaded[end - 1] + stored[end])  # Loads and stores share a bus.
        return _Schedule(drained, computed, (*before.calls, run[start:end]))

    cuts = list(filter(may_cut, range(1, len(run))))
    if not cuts:
        return [run]
    sources = _sources(run)
    fills = {start: list(_fills(run, start, sources, target)) for start in (0, *cuts)}
    best = {0: [_Schedule(0, 0, ())]}
    for end in (*cuts, len(run)):
        found = [extended(before, start, end) for start in best for before in best[start]]
        # What follows may have to wait for either pipe.
        best[end] = [min(found, key=lambda s: s[:2]), min(found, key=lambda s: s[1::-1])]
    return best[len(run)][0].calls


class _Source(NamedTuple):
    """An earlier piece of the run, some of whose results a piece loads."""

    member: int
    piece: int
    is_in_ub: bool
    """Whether they need a barrier. A single element is passed in a register."""


def _sources(run: Sequence[Member]) -> list[list[list[_Source]]]:
    """By member and piece: the last to store to each buffer that it loads."""
    writers: dict[SSAValue, _Source] = {}
    found: list[list[list[_Source]]] = []
    for m, member in enumerate(run):
        found.append([])
        for p, piece in enumerate(member.pieces):
            nodes = list(filter(touches_memory, piece.program.instructions))
            loaded = {node.buffer.root for node in nodes if not isinstance(node, MaskedStore)}
            found[-1].append([writers[root] for root in loaded if root in writers])
            for store in (node for node in nodes if isinstance(node, MaskedStore)):
                is_in_ub = piece.trips is not None or single_element(store) is None
                writers[store.buffer.root] = _Source(m, p, is_in_ub)
    return found


def _fills(
    run: Sequence[Member], start: int, sources: list[list[list[_Source]]], target: Target
) -> Iterator[float]:
    """What a call from `start` to each later member costs besides its loops: its start, and its
    longest chain. That is paid again after each barrier that makes loads wait for stores."""
    paid, ready = target.call_cycles, dict[tuple[int, int], int]()
    for m in range(start, len(run)):
        for p, piece in enumerate(run[m].pieces):
            awaited = [source for source in sources[m][p] if source[:2] in ready]
            if any(source.is_in_ub for source in awaited):
                paid += max(ready.values()) + target.membar_store_load_cycles
                ready, awaited = {}, []
            ready[m, p] = max((ready[s[:2]] for s in awaited), default=0) + piece.program.latency
        yield paid + max(ready.values(), default=0)


def _cycles(transfers: Sequence[hivm.LoadOp | hivm.StoreOp], target: Target) -> float:
    total = 0.0
    for op in transfers:
        side = op.dst if isinstance(op, hivm.LoadOp) else op.src
        view, most = view_of(side), byte_size(root_of(side)) or target.ub_bytes
        *outer, row = map(upper_bound, view.sizes)
        if row is None or None in outer:
            total += target.transfer_cycles(1, most)
        else:
            total += target.transfer_cycles(prod(n or 0 for n in outer), row * view.kind.bytes)
    return total
