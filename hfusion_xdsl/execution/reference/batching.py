"""Runs the iterations of a scalar loop nest together, where that changes nothing but the time.

A batch holds its stores back. It commits them only if no access failed, no address was written
twice, and no load depended on a store. Otherwise it is dropped, and the loop goes on one iteration
at a time, which also finds and locates any error.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from xdsl.dialects import affine, memref, scf
from xdsl.dialects.builtin import ShapedType
from xdsl.ir import Block, Operation, SSAValue

from hfusion_xdsl.dialects import triton
from hfusion_xdsl.execution.common.control import build_loop, trip_count
from hfusion_xdsl.execution.engine.closures import (
    Builder,
    Engine,
    Slots,
    Static,
    Step,
    Table,
    merged,
)
from hfusion_xdsl.execution.engine.dtypes import INDEX, Array, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import Allocation, MemRef
from hfusion_xdsl.execution.engine.values import Tensor, check_sizes
from hfusion_xdsl.execution.reference.folds import FoldingLanes
from hfusion_xdsl.execution.reference.region_evaluator import counter

BATCHING = Table()

MIN_LANES = 16
MAX_LANES = 2**16
_MAX_FAILURES = 3
_Loop = scf.ForOp | affine.ForOp


class Access(NamedTuple):
    op: Operation
    view: MemRef
    at: Array
    value: Tensor | None
    """What a store writes; `None` for a load."""
    scope: object
    """Accesses share a scope if they are in one run of one block, and so have the same lanes."""

    def cells(self, grain: int) -> Array:
        """The places that it touches, in units of so many bytes."""
        each = self.view.dtype.itemsize // grain
        return self.at if each == 1 else (self.at[:, None] * each + np.arange(each)).ravel()


class Nest(FoldingLanes):
    """The lanes have one axis for each level of the nest."""

    lists_every_load = False

    def __init__(
        self, engine: Engine, outer: Callable[[SSAValue], Any], rank: int, written: set[Allocation]
    ):
        self._views: dict[SSAValue, MemRef] = {}
        """Those that the nest makes. Each has an array for its offset."""
        super().__init__(engine, lambda value: self._views.get(value) or outer(value))
        self.written = written
        self.shape = [1] * rank
        self.depth = 0
        self.widest = 1
        self.steps = 0
        self.accesses: list[Access] = []
        self._scope = object()

    def block(self, block: Block, arguments: Sequence[Tensor] = ()) -> list[Tensor]:
        outer, self._scope = self._scope, object()
        results = super().block(block, arguments)
        self._scope = outer
        return results

    def loop(self, op: _Loop, iterations: range) -> None:
        count = trip_count(iterations)
        self.shape[self.depth] = count
        self.widest = max(self.widest, lanes := math.prod(self.shape))
        if lanes > 2 * MAX_LANES or max(abs(iterations.start), abs(iterations.stop)) > 2**62:
            raise Fault("too many lanes")
        if count:
            values = np.arange(count, dtype=INDEX) * iterations.step + iterations.start
            self.depth += 1
            self._body(op, [counter(values, self.depth - 1, len(self.shape))])
            self.depth -= 1
        self.shape[self.depth] = 1

    def _body(self, op: _Loop, arguments: list[Tensor]) -> list[Tensor]:
        self.steps += math.prod(self.shape) * len(op.body.block.ops)
        first = arguments[0].data.astype(dtype_of(op.body.block.args[0].type), copy=False)
        return self.block(op.body.block, [Tensor(first), *arguments[1:]])

    def evaluate(self, op: Any) -> Sequence[Tensor]:
        if isinstance(op, memref.StoreOp | affine.StoreOp):
            view, value = self.outer(op.memref), self.get(op.value)
            marks = None if value.undefined is None else self._flat(value.undefined)
            at = self._flat(self.addresses(op, view))
            stored = Tensor(self._flat(value.data), marks)
            self.accesses.append(Access(op, view, at, stored, self._scope))
            return ()
        if isinstance(op, memref.ReinterpretCastOp):
            self._views[op.result] = self._reinterpreted(op)
            return ()
        if not isinstance(op, _Loop):
            return super().evaluate(op)
        iterations = self._iterations(op)
        if not op.results:
            self.loop(op, iterations)
            return ()
        if math.prod(self.shape) < MIN_LANES // 4 or trip_count(iterations) > MAX_LANES:
            raise Fault("too few lanes")
        carried = [self.get(v) for v in (op.iter_args if isinstance(op, scf.ForOp) else op.inits)]
        for index in iterations:
            carried = self._body(op, [Tensor(np.array(index, INDEX)), *carried])
        return carried

    def load(self, op: Operation, view: MemRef) -> Tensor:
        at = self.addresses(op, view)
        if self.lists_every_load or view.allocation in self.written:
            self.accesses.append(Access(op, view, self._flat(at), None, self._scope))
        return view.gather(at)

    def commit(self) -> None:
        """Do the stores, once the batch has passed `check`."""
        for store, view, at, value, _ in self.accesses:
            try:
                if value is not None:
                    view.scatter(at, value, store)
            except Fault as fault:
                raise self.engine.error(fault, store) from None

    def _reinterpreted(self, op: memref.ReinterpretCastOp) -> MemRef:
        def uniform(values: Sequence[SSAValue], static: Static) -> list[int]:
            return merged([self._uniform(self.get(value)) for value in values], static)

        source, sizes = self.outer(op.source), uniform(op.sizes, op.static_sizes)
        check_sizes(sizes)
        (offset,) = merged(
            [cast(Any, self.known(self.get(v))) for v in op.offsets], op.static_offsets
        )
        if not (np.abs(np.asarray(offset, float)) < 2**62).all():
            raise Fault("an offset may wrap")
        return source.view(source.base + offset, sizes, uniform(op.strides, op.static_strides))

    def _flat(self, array: Array) -> Array:
        """The active lanes, in order."""
        full = np.broadcast_to(array, self.shape)
        return full[np.broadcast_to(self.active, self.shape)] if self.active.ndim else full.ravel()

    def _iterations(self, op: _Loop) -> range:
        if isinstance(op, scf.ForOp):
            start, stop, step = (self._uniform(self.get(v)) for v in (op.lb, op.ub, op.step))
        else:
            lower = self.mapped(op.lowerBoundMap.data, op.lowerBoundOperands)
            upper = self.mapped(op.upperBoundMap.data, op.upperBoundOperands)
            start, stop = max(map(self._uniform, lower)), min(map(self._uniform, upper))
            step = op.step.value.data
        if step <= 0:
            raise Fault("a bad step")
        return range(start, stop, step)

    def _uniform(self, value: Tensor) -> int:
        if value.undefined is not None or value.data.min() != value.data.max():
            raise Fault("lanes differ in a loop bound")
        return int(value.data.min())

    def check(self) -> None:
        """Refuse a batch that might not do what its iterations do in order."""
        for allocation in self.written:
            accesses = [each for each in self.accesses if each.view.allocation is allocation]
            if not (stores := [each for each in accesses if each.value is not None]):
                continue
            grain = min(each.view.dtype.itemsize for each in accesses)
            written = np.sort(np.concatenate([store.cells(grain) for store in stores]))
            if not np.diff(written).all():
                raise Fault("an address is written twice")
            for load in accesses:
                if load.value is None and not any(_updates(load, store) for store in stores):
                    read = load.cells(grain)
                    nearest = np.minimum(np.searchsorted(written, read), len(written) - 1)
                    if len(written) and (written[nearest] == read).any():
                        raise Fault("a load may depend on a store")


def _updates(load: Access, store: Access) -> bool:
    """Whether each lane loads just the address that it then stores to."""
    return (
        load.scope is store.scope
        and load.op.is_before_in_block(store.op)
        and load.view.dtype.itemsize == store.view.dtype.itemsize
        and np.array_equal(load.at, store.at)
    )


def _depth(op: Operation) -> int:
    inner = (child for region in op.regions for block in region.blocks for child in block.ops)
    return isinstance(op, _Loop) + max(map(_depth, inner), default=0)


def _buffer(view: SSAValue, loop: _Loop) -> SSAValue:
    """The memref from outside a loop that a view is cut from."""
    while isinstance(view.owner, memref.ReinterpretCastOp) and loop.is_ancestor(view.owner):
        view = view.owner.source
    return view


@BATCHING.register(scf.ForOp, affine.ForOp)
def build_nest(op: _Loop, builder: Builder, nest: type[Nest] = Nest) -> Step:
    inside = list(op.body.walk())
    made = (
        v for each in inside if not isinstance(each, memref.ReinterpretCastOp) for v in each.results
    )
    is_scalar = not any(isinstance(value.type, ShapedType) for value in made)
    if op.results or not is_scalar or any(map(triton.sets_overflow, inside)):
        return build_loop(op, builder)
    engine, rank = builder.engine, _depth(op)
    places = {value: builder.slot(value) for inner in inside for value in inner.operands}
    stores = (each for each in inside if isinstance(each, memref.StoreOp | affine.StoreOp))
    targets = [builder.slot(_buffer(store.memref, op)) for store in stores]
    width = 1 if rank == 1 else 0  # Lanes for each iteration; 0 until one has been seen.
    failures = 0

    def batch(slots: Slots, iterations: range) -> range:
        nonlocal width, failures
        while iterations and failures < _MAX_FAILURES:
            if width and trip_count(iterations) * width < MIN_LANES:
                break
            count = max(1, MAX_LANES // width) if width else MIN_LANES // 4
            written = {slots[target].allocation for target in targets}
            lanes = nest(engine, lambda value: slots[places[value]], rank, written)
            try:
                lanes.loop(op, part := iterations[:count])
                engine.meter.expect(lanes.steps)
                lanes.check()
            except Fault:
                failures += 1
                break
            engine.meter.spend(lanes.steps)
            lanes.commit()
            width, iterations = lanes.widest // len(part), iterations[count:]
        return iterations

    return build_loop(op, builder, batch)
