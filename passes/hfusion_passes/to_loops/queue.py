"""Nests that wait to be written, so that neighbours over one box can share their loops."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..nests.emit import Emitter
from ..nests.nest import Nest, slow_arguments
from ..nests.overlap import writes_overlap
from .pairs import has_gaps, interleave, paired_if_apart
from .tuning import Tuning


@dataclass
class _Waiting:
    nest: Nest
    origin: Operation
    batches: dict[SSAValue, object]
    """For each buffer that it writes, its batch. Nests of one batch write different elements."""
    may_join: bool


class Queue:
    def __init__(self, tuning: Tuning, joins: bool):
        self.tuning, self._joins = tuning, joins
        self._waiting: list[_Waiting] = []

    def add_disjoint(self, pieces: Iterable[Nest], origin: Operation) -> None:
        """Add parallel nests, no two of which write the same element."""
        batch = object()
        for piece in pieces:
            batches = dict.fromkeys(piece.written_roots, batch)
            may_join = self._joins and not any(store.accumulation for store in piece.stores)
            new = _Waiting(piece, origin, batches, may_join)
            if not (may_join and (self._join(new) or self._pair(new))):
                self._waiting.append(new)

    def add_alone(self, nest: Nest, origin: Operation) -> None:
        """Add a nest whose iterations depend on each other. It shares its loops with no other."""
        batches = dict.fromkeys(nest.written_roots, object())
        self._waiting.append(_Waiting(nest, origin, batches, may_join=False))

    def _join(self, new: _Waiting) -> bool:
        """Join a nest to an earlier one that reads the same memory, if it may run that early."""
        nest = new.nest
        reads, writes = nest.read_roots, nest.written_roots
        must_pair = False
        for earlier in reversed(self._waiting[-self.tuning.look_back :]):
            other = earlier.nest
            if other.written_roots & reads or other.read_roots & writes:
                break
            is_paired = interleave(other, nest) and not writes_overlap(other, nest)
            clashes = (earlier.batches.get(root, b) is not b for root, b in new.batches.items())
            if not is_paired and any(clashes):
                if not has_gaps(nest) or writes_overlap(other, nest):
                    break
                must_pair = True  # The piece that fills its gaps may lie further back.
            if must_pair and not is_paired:
                continue
            if (
                earlier.may_join
                and (other.extents, other.guards) == (nest.extents, nest.guards)
                and (is_paired or (_share_work(other, nest) and not other.written_roots & writes))
                and len(other.stores) + len(nest.stores) <= self.tuning.max_joined_stores
                and len(other.nodes) + len(nest.nodes) <= self.tuning.max_joined_nodes
            ):
                earlier.nest = replace(other, stores=other.stores + nest.stores)
                earlier.batches |= dict.fromkeys(writes, object()) if is_paired else new.batches
                return True
        return False

    def _pair(self, new: _Waiting) -> bool:
        """Join a nest to the last one, under a test at run time that their stores are apart."""
        last = self._waiting[-1] if self._waiting else None
        if last is None or not last.may_join or not (found := paired_if_apart(last.nest, new.nest)):
            return False
        self._waiting.pop()
        for nest in found:
            self.add_alone(nest, new.origin)
        return True

    def flush(self, before: Operation) -> None:
        for waiting in self._waiting:
            Emitter(InsertPoint.before(before), waiting.origin).nest(waiting.nest)
        self._waiting.clear()


def _share_work(a: Nest, b: Nest) -> bool:
    x, y = ({*nest.read_roots, *slow_arguments(nest.nodes)} for nest in (a, b))
    return not x.isdisjoint(y)
