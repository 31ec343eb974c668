"""What a nest asks of the vector and scalar units, as far as that is known before it is tiled."""

from math import ceil

from hfusion_xdsl.algebra.elements import I1, I8, I64, INDEX, Element, Kind, Read
from hfusion_xdsl.algebra.nodes import Node
from hfusion_xdsl.target.description import Target

from ...legal.support import scalar_only
from ...legal.values import is_uniform
from ...nests.nest import Nest


class Work:
    def __init__(self, nest: Nest, target: Target):
        self._target = target
        self.handed = handed_over(nest, target)
        self.bytes = sum(stored_kind(value.kind).bytes for value in self.handed)
        """The UB that each point needs apart from its footprints."""
        self._lanes = target.register_bytes // 4
        self._per_register = 2 + len(nest.reads)

    def cycles(self, points: int, row: int) -> float:
        """Of a tile with so many points, `row` of them along the lanes."""
        return self._target.call_cycles + self._registers(points, row) * self._per_register

    def piece_cycles(self, points: int, row: int) -> float:
        """To take from one piece of a gather's source the elements that it has."""
        return self._target.call_cycles + self._registers(points, row) * 14

    def _registers(self, points: int, row: int) -> float:
        """Rows share a register only if they are at most half as long."""
        lanes = self._lanes
        return points / row * ceil(row / lanes) if 2 * row > lanes else points / lanes


def handed_over(nest: Nest, target: Target) -> list[Element]:
    """The values that pass between vector code and the scalar loops of ops with no instruction."""
    slow = scalar_only(nest, target)
    results = (store.value for store in nest.stores if not nest.reduces(store))
    crossing: dict[Node, None] = dict.fromkeys(value for value in results if value in slow)
    for node in nest.nodes if slow else ():
        for child in node.children:
            if (child in slow) != (node in slow) and not isinstance(child, Read):
                crossing[child] = None
    return [n for n in nest.nodes if n in crossing and isinstance(n, Element) and not is_uniform(n)]


def stored_kind(kind: Kind) -> Kind:
    return {I1: I8, INDEX: I64}.get(kind, kind)
