"""The accesses of one call of a vector function, and those among them that need a `membar`.

Inside a call only register dependences order accesses. Two stores to one byte are an error. A load
that may pass a store, or be passed by one, gives undefined lanes. That is known only when the call
is over, so a call in which it happens is run again, with those bytes in `AccessLog.unordered`.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from xdsl.dialects import scf
from xdsl.ir import Block, Operation, SSAValue

from hfusion_xdsl.dialects import ave
from hfusion_xdsl.execution.a5.ub import describe
from hfusion_xdsl.execution.engine.dtypes import Array
from hfusion_xdsl.execution.engine.limits import Fault

_MAX_SLICES = 16
"""Beyond this many ranges, one index array is quicker than a slice for each."""


class Order(IntEnum):
    """The kind of a `membar`: which earlier access it orders before which later one."""

    ALL = 0
    STORE_LOAD = 1
    LOAD_STORE = 2
    STORE_STORE = 3


class Access(NamedTuple):
    """One run of a load, gather or store. It touches bytes of UB from `start` up to `end`."""

    start: int
    end: int
    time: int
    op: Operation
    scattered: Array | None = None
    """The bytes that it touches, if not all of those."""
    taken: slice | Array = slice(0)
    """For a store, the bytes of its register that go there."""

    @property
    def addresses(self) -> Array:
        return np.arange(self.start, self.end) if self.scattered is None else self.scattered

    @property
    def place(self) -> slice | Array:
        """The same bytes, as the quickest index."""
        return slice(self.start, self.end) if self.scattered is None else self.scattered


class Overwrite(Fault):
    """A store that needs a `membar` before it."""

    def __init__(self, message: str, op: Operation):
        super().__init__(message)
        self.op = op


class AccessLog:
    """What the running call has done to UB so far. Each access and barrier has a time, from 1."""

    def __init__(self):
        self.loads: list[Access] = []
        self.stores: list[Access] = []
        self._barriers: dict[Order, list[int]] = {order: [] for order in Order}
        self.time = 0
        self.unordered: dict[int, Array] = {}
        """By the time of a load, the bytes that it reads as undefined."""

    def restart(self, unordered: dict[int, Array]) -> None:
        for entries in (self.loads, self.stores, *self._barriers.values()):
            entries.clear()
        self.time = 0
        self.unordered = unordered

    def tick(self) -> int:
        self.time += 1
        return self.time

    def add_barrier(self, order: Order) -> None:
        time = self.tick()
        for each in Order if order is Order.ALL else (order,):
            self._barriers[each].append(time)

    def barrier_before(self, order: Order, time: int) -> int:
        """When the last such barrier before `time` was. The start of the call counts as one."""
        earlier = bisect_right(self._barriers[order], time)
        return self._barriers[order][earlier - 1] if earlier else 0

    def barrier_after(self, order: Order, time: int) -> int:
        """When the first such barrier after `time` is. The end of the call counts as one."""
        times = self._barriers[order]
        earlier = bisect_right(times, time)
        return times[earlier] if earlier < len(times) else self.time + 1


class Footprint:
    """The bytes that some accesses touch."""

    def __init__(self, accesses: list[Access]):
        self.accesses = accesses

    @cached_property
    def hulls(self) -> list[range]:
        """Disjoint ranges, in order, that cover the accesses and their gaps."""
        return _merge(self.accesses)

    @cached_property
    def places(self) -> list[slice | Array]:
        """The exact bytes, as a few indices into UB."""
        scattered = [each.scattered for each in self.accesses if each.scattered is not None]
        solid = _merge(a for a in self.accesses if a.scattered is None) if scattered else self.hulls
        if len(solid) > _MAX_SLICES:
            scattered += [np.arange(span.start, span.stop) for span in solid]
            solid = []
        places: list[slice | Array] = [slice(span.start, span.stop) for span in solid]
        return [*places, np.concatenate(scattered)] if scattered else places

    def may_overlap_itself(self) -> bool:
        return sum(map(len, self.hulls)) < sum(each.end - each.start for each in self.accesses)

    def meets(self, start: int, end: int) -> bool:
        after = bisect_right(self.hulls, start, key=lambda span: span.stop)
        return after < len(self.hulls) and self.hulls[after].start < end

    def may_overlap(self, other: "Footprint") -> bool:
        return any(self.meets(span.start, span.stop) for span in other.hulls)

    def op_at(self, byte: int) -> Operation:
        return next(a.op for a in self.accesses if a.start <= byte < a.end and byte in a.addresses)


def _merge(accesses: Iterable[Access]) -> list[range]:
    merged: list[range] = []
    low = high = -1
    for start, end in sorted((access.start, access.end) for access in accesses):
        if start > high:
            merged.append(range(low, high))
            low = start
        if end > high:
            high = end
    return [*merged, range(low, high)][1:]


def check_stores(log: AccessLog, written: Footprint) -> None:
    """Refuse two stores to one byte with no barrier between them: a write-after-write hazard."""
    if not written.may_overlap_itself():
        return
    for store, previous in _nearest_stores(log.stores, log):
        if (unordered := previous > log.barrier_before(Order.STORE_STORE, store.time)).any():
            other = next(each for each in log.stores if each.time == previous[unordered][0])
            raise Overwrite(
                f"missing membar: byte {store.addresses[unordered][0]} of UB is stored here and "
                f"by {describe(other.op)} in the same call; "
                f"put a membar {Order.STORE_STORE} between them",
                store.op,
            )


def unordered_loads(log: AccessLog, read: Footprint, written: Footprint) -> dict[int, Array]:
    """By the time of a load, its bytes that no barrier or dependence orders with a store."""
    if not written.may_overlap(read):
        return {}
    loads = [load for load in log.loads if written.meets(load.start, load.end)]
    found: dict[int, list[Array]] = {}
    for load, addresses in (*_reads_after_writes(loads, log), *_writes_after_reads(loads, log)):
        found.setdefault(load.time, []).append(addresses)
    return {time: np.concatenate(parts) for time, parts in found.items()}


def _reads_after_writes(loads: list[Access], log: AccessLog) -> Iterator[tuple[Access, Array]]:
    """The loads that may overtake an earlier store, each with the bytes at stake."""
    for load, previous in _nearest_stores(loads, log):
        if (unordered := previous > log.barrier_before(Order.STORE_LOAD, load.time)).any():
            yield load, load.addresses[unordered]


def _writes_after_reads(loads: list[Access], log: AccessLog) -> Iterator[tuple[Access, Array]]:
    """The loads that a later store may overtake, each with the bytes at stake.

    A store waits for the loads that it depends on. That is the latest run of such a load's op, and
    the earlier runs too if the dependence is carried by a loop.
    """
    stores = {store.time: store.op for store in log.stores}
    is_carried = {op: _loads_behind(op) for op in set(stores.values())}
    next_run = _next_runs(log)
    for load, following in _nearest_stores(loads, log, later=True):
        barrier = log.barrier_after(Order.LOAD_STORE, load.time)
        for time in set(following[following < barrier].tolist()):
            sources = is_carried[stores[time]]
            waits = load.op in sources and (sources[load.op] or time < next_run[load.time])
            if not waits:
                yield load, load.addresses[following == time]


def _nearest_stores(
    accesses: list[Access], log: AccessLog, *, later: bool = False
) -> Iterator[tuple[Access, Array]]:
    """Each access, with the time of the previous store to each of its bytes, or of the next one.

    Where there is none, the time is that of the call's start, or of its end.
    """
    asked, stores = ({each.time: each for each in group} for group in (accesses, log.stores))
    events = asked | stores
    size = max((each.end for each in events.values()), default=0)
    nearest = np.full(size, log.time + 1 if later else 0, np.int32)
    for time in sorted(events, reverse=later):
        place = events[time].place
        if time in asked:
            yield events[time], nearest[place]
        if time in stores:
            nearest[place] = time


def _next_runs(log: AccessLog) -> dict[int, int]:
    """By the time of a load, when its op next runs."""
    upcoming: dict[Operation, int] = {}
    runs: dict[int, int] = {}
    for load in reversed(log.loads):
        runs[load.time] = upcoming.get(load.op, log.time + 1)
        upcoming[load.op] = load.time
    return runs


def _loads_behind(store: Operation) -> dict[Operation, bool]:
    """The loads that a store depends on, and for each whether a loop carries the dependence."""
    loads: dict[Operation, bool] = {}
    seen: set[tuple[SSAValue, bool]] = set()
    work = [(operand, False) for operand in store.operands]
    while work:
        if (item := work.pop()) in seen:
            continue
        seen.add(item)
        value, carried = item
        owner = value.owner
        if isinstance(owner, ave.AccessOperation):
            loads[owner] = carried or loads.get(owner, False)
        if isinstance(owner, Block):
            loop = owner.parent_op()
            if isinstance(loop, scf.ForOp) and (index := owner.args.index(value)):
                assert owner.last_op is not None
                work += [(loop.iter_args[index - 1], carried)]
                work += [(owner.last_op.operands[index - 1], True)]
        elif owner.regions:
            index = owner.results.index(value)
            ends = [block.last_op for region in owner.regions for block in region.blocks]
            work += [(end.operands[index], carried) for end in ends if end is not None]
        else:
            work += [(operand, carried) for operand in owner.operands]
    return loads
