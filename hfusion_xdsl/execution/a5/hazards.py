"""The accesses of one call of a vector function, and those among them that need a `membar`.

Inside a call only register dependences order accesses. Two stores to one byte are an error. A load
that may pass a store, or be passed by one, gives undefined lanes. That is known only when the call
is over, so a call in which it happens is run again, with those bytes in `AccessLog.unordered`.
"""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import TypeAlias

import numpy as np
from xdsl.dialects import scf
from xdsl.ir import Block, Operation, SSAValue

from hfusion_xdsl import target
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.execution.a5.ub import describe
from hfusion_xdsl.execution.engine.dtypes import Array
from hfusion_xdsl.execution.engine.limits import Fault

ALL, STORE_LOAD, LOAD_STORE, STORE_STORE = range(4)
"""Kinds of `membar`."""
_FEW = 16

Access: TypeAlias = tuple[int, int, int, Operation, Array | None]
"""The first byte, the end, the place in the call's order, the op, and the bytes if it has gaps."""


class Overwrite(Fault):
    """A store that needs a `membar` before it."""

    def __init__(self, message: str, op: Operation):
        super().__init__(message)
        self.op = op


class AccessLog:
    """What the running call has done to UB so far."""

    def __init__(self):
        self.loads: list[Access] = []
        self.stores: list[Access] = []
        self.barriers: list[tuple[int, int]] = []
        """The place in the order, and the kind."""
        self.count = 0
        self.unordered: dict[int, Array] = {}
        """By the place of a load in the order, the bytes that it reads as undefined."""

    def restart(self, unordered: dict[int, Array]) -> None:
        for entries in (self.loads, self.stores, self.barriers):
            entries.clear()
        self.count = 0
        self.unordered = unordered


class Footprint:
    """The bytes that some accesses touch."""

    def __init__(self, accesses: list[Access]):
        self.accesses = accesses

    @cached_property
    def hulls(self) -> list[range]:
        """Disjoint ranges, in order, that cover the accesses and their gaps."""
        return _merge(self.accesses)

    def places(self) -> list[slice | Array]:
        """The exact bytes, as a few indices into UB."""
        scattered = [access[4] for access in self.accesses if access[4] is not None]
        solid = _merge(a for a in self.accesses if a[4] is None) if scattered else self.hulls
        if len(solid) > _FEW:
            scattered += [np.arange(span.start, span.stop) for span in solid]
            solid = []
        places: list[slice | Array] = [slice(span.start, span.stop) for span in solid]
        return [*places, np.concatenate(scattered)] if scattered else places

    def overlaps_itself(self) -> bool:
        return sum(map(len, self.hulls)) < sum(end - start for start, end, *_ in self.accesses)

    def meets(self, start: int, end: int) -> bool:
        after = bisect_right(self.hulls, start, key=lambda span: span.stop)
        return after < len(self.hulls) and self.hulls[after].start < end

    def op_at(self, byte: int) -> Operation:
        return next(a[3] for a in self.accesses if a[0] <= byte < a[1] and byte in _bytes(a))


def _merge(accesses: Iterable[Access]) -> list[range]:
    merged: list[range] = []
    low = high = -1
    for start, end in sorted(access[:2] for access in accesses):
        if start > high:
            merged.append(range(low, high))
            low = start
        if end > high:
            high = end
    return [*merged, range(low, high)][1:]


def _bytes(access: Access) -> Array:
    return np.arange(access[0], access[1]) if access[4] is None else access[4]


def _key(access: Access) -> slice | Array:
    return slice(access[0], access[1]) if access[4] is None else access[4]


def unordered_loads(log: AccessLog, read: Footprint, written: Footprint) -> dict[int, Array]:
    """The bytes of each load that no barrier or dependence orders with a store. Checks stores."""
    shared = any(written.meets(span.start, span.stop) for span in read.hulls)
    if not shared and not written.overlaps_itself():
        return {}
    loads = [load for load in log.loads if written.meets(load[0], load[1])] if shared else []
    stores = {store[2]: store for store in log.stores}
    accesses = sorted((*loads, *log.stores), key=lambda access: access[2])
    fences = {
        kind: [-1, *(at for at, made in log.barriers if made in (ALL, kind)), log.count + 1]
        for kind in (STORE_LOAD, LOAD_STORE, STORE_STORE)
    }

    def fence(kind: int, at: int, side: int) -> int:
        """The nearest barrier of a kind before (-1) or after (0) an access."""
        return fences[kind][bisect_right(fences[kind], at) + side]

    found: dict[int, Array] = {}
    previous = np.full(target.UB_BYTES, -1, np.int32)
    for access in accesses:
        at, before = access[2], previous[_key(access)]
        unfenced = before > fence(STORE_STORE if at in stores else STORE_LOAD, at, -1)
        if np.count_nonzero(unfenced):
            if at in stores:
                raise Overwrite(
                    f"missing membar: byte {_bytes(access)[unfenced][0]} of UB is stored here and "
                    f"by {describe(stores[int(before[unfenced][0])][3])} in the same call; "
                    f"put a membar {STORE_STORE} between them",
                    access[3],
                )
            found[at] = _bytes(access)[unfenced]
        if at in stores:
            previous[_key(access)] = at

    following = np.full(target.UB_BYTES, log.count + 1, np.int32)
    next_run = _next_runs(log)
    sources = {op: _loads_behind(op) for op in {store[3] for store in log.stores}}
    for access in reversed(accesses if loads else []):
        at, op = access[2], access[3]
        if at in stores:
            following[_key(access)] = at
            continue
        after = following[_key(access)]
        for store in set(after[after < fence(LOAD_STORE, at, 0)].tolist()):
            carried = sources[stores[store][3]].get(op)
            if carried is None or not (carried or store < next_run[at]):
                passed = _bytes(access)[after == store]
                found[at] = np.append(found[at], passed) if at in found else passed
    return found


def _next_runs(log: AccessLog) -> dict[int, int]:
    """For each load, when its op next runs."""
    upcoming: dict[Operation, int] = {}
    runs: dict[int, int] = {}
    for _, _, at, op, _ in reversed(log.loads):
        runs[at] = upcoming.get(op, log.count + 1)
        upcoming[op] = at
    return runs


def _loads_behind(store: Operation) -> dict[Operation, bool]:
    """The loads that a store depends on, and whether also on their earlier iterations."""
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
