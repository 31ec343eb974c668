"""Nests that wait to be written, so that neighbours over one box can share their loops."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..nests.emit import Emitter
from ..nests.nest import Nest

_MAX_STORES = 8
_MAX_NODES = 256
_LOOK_BACK = 16


@dataclass
class _Waiting:
    nest: Nest
    origin: Operation
    batches: dict[SSAValue, object]
    """For each buffer that it writes, its batch. Nests of one batch write different elements."""


class Queue:
    def __init__(self):
        self._waiting: list[_Waiting] = []

    def add_disjoint(self, pieces: Iterable[Nest], origin: Operation) -> None:
        """Add the pieces of one tensor, no two of which write the same element."""
        batch = object()
        for piece in pieces:
            self._add(_Waiting(piece, origin, dict.fromkeys(piece.written_roots, batch)))

    def add(self, nest: Nest, origin: Operation) -> None:
        self.add_disjoint([nest], origin)

    def _add(self, new: _Waiting) -> None:
        """Join a nest to an earlier one that reads the same memory, if it may run that early."""
        nest = new.nest
        reads, writes = nest.read_roots, nest.written_roots
        for earlier in reversed(self._waiting[-_LOOK_BACK:]):
            other = earlier.nest
            if other.written_roots & reads or other.read_roots & writes:
                break
            if any(earlier.batches.get(root, b) is not b for root, b in new.batches.items()):
                break
            if (
                (other.extents, other.guards) == (nest.extents, nest.guards)
                and other.read_roots & reads
                and not other.written_roots & writes
                and len(other.stores) + len(nest.stores) <= _MAX_STORES
                and len(other.nodes) + len(nest.nodes) <= _MAX_NODES
                and not any(store.accumulation for store in other.stores + nest.stores)
            ):
                earlier.nest = replace(other, stores=other.stores + nest.stores)
                earlier.batches |= new.batches
                return
        self._waiting.append(new)

    def flush(self, before: Operation) -> None:
        for waiting in self._waiting:
            Emitter(InsertPoint.before(before), waiting.origin).nest(waiting.nest)
        self._waiting.clear()
