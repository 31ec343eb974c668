"""Nests that wait to be written, so that neighbours over one box can share their loops."""

from dataclasses import replace

from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint

from ..nests.emit import Emitter
from ..nests.nest import Nest

_MAX_STORES = 8
_MAX_NODES = 256
_LOOK_BACK = 16


class Queue:
    def __init__(self):
        self._waiting: list[tuple[Nest, Operation]] = []

    def add(self, nest: Nest, origin: Operation) -> None:
        """Join the nest to an earlier one that reads the same memory, if it may run that early."""
        reads, writes = nest.read_roots, nest.written_roots
        for number in reversed(range(len(self._waiting))[-_LOOK_BACK:]):
            other, other_origin = self._waiting[number]
            if other.written_roots & reads or other.read_roots & writes:
                break
            if other.written_roots & writes and other_origin is not origin:
                break
            if (
                (other.extents, other.guards) == (nest.extents, nest.guards)
                and other.read_roots & reads
                and not other.written_roots & writes
                and len(other.stores) + len(nest.stores) <= _MAX_STORES
                and len(other.nodes) + len(nest.nodes) <= _MAX_NODES
                and not any(store.accumulation() for store in other.stores + nest.stores)
            ):
                joined = replace(other, stores=other.stores + nest.stores)
                self._waiting[number] = joined, other_origin
                return
        self._waiting.append((nest, origin))

    def flush(self, before: Operation) -> None:
        for nest, origin in self._waiting:
            Emitter(InsertPoint.before(before), origin).nest(nest)
        self._waiting.clear()
