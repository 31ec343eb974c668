"""Runs the iterations of a scalar loop nest together, where that changes nothing but the time.

A batch holds its stores back. It commits them only if no access failed, no address was written
twice, and no load depended on a store. Otherwise it is dropped, and the loop goes on one iteration
at a time, which also finds and locates any error.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects import affine, memref, scf
from xdsl.dialects.builtin import ShapedType
from xdsl.ir import Block, Operation, SSAValue

from hfusion_xdsl.dialects import triton
from hfusion_xdsl.execution.common.control import build_loop, trip_count
from hfusion_xdsl.execution.engine.closures import Builder, Engine, Slots, Step, Table
from hfusion_xdsl.execution.engine.dtypes import INDEX, Array, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import Allocation, MemRef
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.folds import FoldingLanes
from hfusion_xdsl.execution.reference.region_evaluator import counter

BATCHING = Table()

MIN_LANES = 16
MAX_LANES = 2**16
_MAX_FAILURES = 3
_Loop = scf.ForOp | affine.ForOp


class _Access(NamedTuple):
    op: Operation
    view: MemRef
    at: Array
    value: Tensor | None
    """What a store writes; `None` for a load."""
    scope: object
    """Accesses share a scope if they are in one run of one block, and so have the same lanes."""


class _Batch(FoldingLanes):
    """The lanes have one axis for each level of the nest."""

    def __init__(
        self, engine: Engine, outer: Callable[[SSAValue], Any], rank: int, written: set[Allocation]
    ):
        super().__init__(engine, outer)
        self.written = written
        self.shape = [1] * rank
        self.depth = 0
        self.widest = 1
        self.steps = 0
        self.accesses: list[_Access] = []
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
            self.accesses.append(_Access(op, view, at, stored, self._scope))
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
        if view.allocation in self.written:
            self.accesses.append(_Access(op, view, self._flat(at), None, self._scope))
        return view.gather(at)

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

    def check_independence(self) -> None:
        for allocation in self.written:
            accesses = [each for each in self.accesses if each.view.allocation is allocation]
            if not (stores := [each for each in accesses if each.value is not None]):
                continue
            written = np.sort(np.concatenate([store.at for store in stores]))
            if len({each.view.dtype for each in accesses}) > 1 or not np.diff(written).all():
                raise Fault("an address is written twice")
            for load in accesses:
                if load.value is None and not any(_updates(load, store) for store in stores):
                    nearest = np.minimum(np.searchsorted(written, load.at), len(written) - 1)
                    if len(written) and (written[nearest] == load.at).any():
                        raise Fault("a load may depend on a store")


def _updates(load: _Access, store: _Access) -> bool:
    """Whether each lane loads just the address that it then stores to."""
    return (
        load.scope is store.scope
        and load.op.is_before_in_block(store.op)
        and np.array_equal(load.at, store.at)
    )


def _depth(op: Operation) -> int:
    inner = (child for region in op.regions for block in region.blocks for child in block.ops)
    return isinstance(op, _Loop) + max(map(_depth, inner), default=0)


@BATCHING.register(scf.ForOp, affine.ForOp)
def _loop(op: _Loop, builder: Builder) -> Step:
    inside = list(op.body.walk())
    made = (value for inner in inside for value in inner.results)
    is_scalar = not any(isinstance(value.type, ShapedType) for value in made)
    if op.results or not is_scalar or any(map(triton.sets_overflow, inside)):
        return build_loop(op, builder)
    engine, rank = builder.engine, _depth(op)
    places = {value: builder.slot(value) for inner in inside for value in inner.operands}
    targets = [places[s.memref] for s in inside if isinstance(s, memref.StoreOp | affine.StoreOp)]
    width = 1 if rank == 1 else 0  # Lanes for each iteration; 0 until one has been seen.
    failures = 0

    def batch(slots: Slots, iterations: range) -> range:
        nonlocal width, failures
        while iterations and failures < _MAX_FAILURES:
            if width and trip_count(iterations) * width < MIN_LANES:
                break
            count = max(1, MAX_LANES // width) if width else MIN_LANES // 4
            written = {slots[target].allocation for target in targets}
            lanes = _Batch(engine, lambda value: slots[places[value]], rank, written)
            try:
                lanes.loop(op, part := iterations[:count])
                lanes.check_independence()
                engine.meter.spend(lanes.steps)
            except Fault:
                failures += 1
                break
            for store, view, at, value, _ in lanes.accesses:
                try:
                    if value is not None:
                        view.scatter(at, value, store)
                except Fault as fault:
                    raise engine.error(fault, store) from None
            width, iterations = lanes.widest // len(part), iterations[count:]
        return iterations

    return build_loop(op, builder, batch)
