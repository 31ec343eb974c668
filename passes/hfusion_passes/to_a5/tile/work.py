"""What a nest asks of the vector and scalar units, as far as that is known before it is tiled."""

from collections.abc import Iterable, Sequence
from math import ceil, lcm

from hfusion_xdsl.algebra.elements import I1, I8, I16, I64, INDEX, Element, Kind, Read
from hfusion_xdsl.algebra.index import ZERO, Axis
from hfusion_xdsl.algebra.nodes import Node
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.target import Target, Timing
from hfusion_xdsl.target.cost import load_timing, port_cycles, store_timing

from ...legal.support import arithmetic_timings, scalar_only
from ...legal.values import carrier, is_uniform
from ...nests.bounds import varying
from ...nests.nest import Nest
from .pressure import spilled


class Work:
    """The instructions for one register of each store, priced by the target's cost model.

    The arithmetic is what the vectorizer will select. Loads and stores are estimated from their
    strides along the lanes, since the layout in UB is still to be chosen.
    """

    def __init__(self, nest: Nest, target: Target):
        self._target = target
        self.handed = handed_over(nest, target)
        self.bytes = sum(stored_kind(value.kind).bytes for value in self.handed)
        """The UB that each point needs apart from its footprints."""
        self._scalar_accesses = len(self.handed) if self.handed and scalar_only(nest, target) else 0
        values = (n for n in nest.nodes if isinstance(n, Element) and n.axes)
        kinds = [n.kind for n in (*values, *nest.accesses) if n.kind is not INDEX]
        self._lanes = target.register_bytes // max((carrier(k).bytes for k in kinds), default=4)
        lanes, arithmetic = lane_counter(nest), arithmetic_timings(nest, target)
        gathered = (r for r in nest.reads if _is_gathered(r, lanes) or self._has_gaps(r, nest))
        gathers = _registers_of(gathered)
        stores = _registers_of(store.target for store in nest.stores if not nest.reduces(store))
        loads = _registers_of(nest.reads) - gathers
        # Rounds of `vintlv` merge two or four stores. Others take a gather for each read and slot.
        slots = abs(nest.stores[0].address.stride(lanes.number).constant or 1)
        if slots & (slots - 1) and len(nest.stores) > 1:
            loads, gathers = 0, ceil(slots * self._lanes / self._filled(slots)) * (loads + gathers)
        self._per_register = self._pace(loads, gathers, stores, arithmetic)
        self._per_call = target.call_cycles + sum(timing.latency for timing in arithmetic)
        """The latency is that of one long chain, which is the worst case."""

    def cycles(self, points: int, row: int) -> float:
        """Of a tile with so many points, `row` of them along the lanes."""
        scalar = points * self._scalar_accesses * self._target.scalar_access_cycles
        return self._per_call + self._registers(points, row) * self._per_register + scalar

    def piece_cycles(self, points: int, row: int) -> float:
        """To take from one piece of a gather's source the elements that it has. That loads the
        indices and the results so far. The gather hides the compare and the select."""
        pace = self._pace(loads=2, gathers=1, stores=1)
        return self._target.call_cycles + self._registers(points, row) * pace

    def _has_gaps(self, read: Read, nest: Nest) -> bool:
        """Whether the rows that share a register have another pitch in UB than those that are
        stored, so that it takes a gather."""
        lanes, target = lane_counter(nest).number, self._target
        row = nest.extents[lanes].constant if lanes else None
        if row is None or 2 * row > self._lanes:
            return False
        (source,), stored = read.index, nest.stores[0].address
        if ZERO in (source.stride(lanes), source.stride(lanes - 1)):
            return False
        # DMA loads the gaps between short rows with them, and stores rows from whole blocks.
        return any(
            address.stride(lanes - 1) is not address.stride(lanes) * row
            and row * read.kind.bytes % unit > 0
            for address, unit in ((source, target.dma_burst_bytes), (stored, target.block_bytes))
        )

    def _pace(self, loads: int, gathers: int, stores: int, others: Sequence[Timing] = ()) -> float:
        target = self._target
        timings = [
            *[load_timing(target, ave.LoadDist.NORM, is_unaligned=False)] * loads,
            *[target.timings["gather"]] * gathers,
            *[store_timing(target, is_unaligned=False)] * stores,
            *others,
        ]
        # A gather has lanes of at least 16 bits, so a register of bytes takes two.
        halves = ceil(self._lanes * I16.bytes / target.register_bytes)
        return max(port_cycles(target, timings, gathers * halves * target.gather_min_cycles))

    def _registers(self, points: int, row: int) -> float:
        """Rows share a register only if they are at most half as long."""
        lanes = self._lanes
        return points / row * ceil(row / lanes) if 2 * row > lanes else points / self._filled(row)

    def _filled(self, row: int) -> int:
        """The lanes that short rows take in one register: whole blocks, if possible."""
        lanes, target = self._lanes, self._target
        step = lcm(row, lanes * target.block_bytes // target.register_bytes)
        return lanes // step * step or lanes // row * row or lanes


def lane_counter(nest: Nest) -> Axis:
    """The loop that the vector lanes will follow: the innermost one that moves the stores."""
    return Axis(max(nest.stores[0].address.axes, default=0))


def _registers_of(accesses: Iterable[Read]) -> int:
    """A value of 64 bits takes two."""
    return sum(2 if access.kind.bits == 64 else 1 for access in accesses)


def _is_gathered(read: Read, lanes: Axis) -> bool:
    """Whether it is neither a broadcast, nor a plain load, nor a deinterleaving one."""
    (address,) = read.index
    is_looked_up = any(atom is not lanes and lanes.axes <= atom.axes for atom in varying(address))
    return is_looked_up or address.stride(lanes.number).constant not in (0, 1, 2)


def handed_over(nest: Nest, target: Target) -> list[Element]:
    """The values that pass through UB from one loop to another: between vector code and the scalar
    loops of ops with no instruction, or for want of registers."""
    slow = scalar_only(nest, target)
    results = (store.value for store in nest.stores if not nest.reduces(store))
    crossing: dict[Node, None] = dict.fromkeys(value for value in results if value in slow)
    crossing |= dict.fromkeys(spilled(nest, target))
    for node in nest.nodes if slow else ():
        for child in node.children:
            if (child in slow) != (node in slow) and not isinstance(child, Read):
                crossing[child] = None
    return [n for n in nest.nodes if n in crossing and isinstance(n, Element) and not is_uniform(n)]


def stored_kind(kind: Kind) -> Kind:
    return {I1: I8, INDEX: I64}.get(kind, kind)
